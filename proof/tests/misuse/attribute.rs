use proof::prelude::*;

#[check(severty = Warn)]
async fn unknown_option(_: &Context) {}

#[check(alone, alone)]
async fn repeated_option(_: &Context) {}

#[check(severity = Fatal)]
async fn unknown_severity(_: &Context) {}

#[check(area = "two words")]
async fn bad_area(_: &Context) {}

#[rule(snippets = [value])]
fn option_of_checks(_: &Audit) {}

#[check]
fn not_async(_: &Context) {}

#[check]
async fn no_context() {}

#[rule]
async fn async_rule(_: &Audit<'_>) {}

#[check]
struct NotAFunction;

fn main() {}
