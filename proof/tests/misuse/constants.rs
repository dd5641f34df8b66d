use proof::prelude::*;

#[rule]
fn some_rule(_: &Audit) {}

#[check(requires = [some_rule])]
async fn requires_a_rule(_: &Context) {}

fn main() {}
