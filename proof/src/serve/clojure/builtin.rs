//! How functions written in Rust are described and called.

use futures::future::BoxFuture;

use super::error::{Outcome, Unwind};
use super::eval::Machine;
use super::value::Value;

pub struct Builtin {
    pub name: &'static str,
    /// Enforced by [`Self::call`], so a body may index the arguments that these promise.
    pub arglists: &'static [&'static str],
    pub doc: &'static str,
    body: Body,
}

type Immediate = fn(&mut Machine, &[Value]) -> Outcome;
type Waiting = for<'a> fn(&'a mut Machine, &'a [Value]) -> BoxFuture<'a, Outcome>;

enum Body {
    Immediate(Immediate),
    Waiting(Waiting),
}

pub const fn function(
    name: &'static str,
    arglists: &'static [&'static str],
    doc: &'static str,
    body: Immediate,
) -> Builtin {
    Builtin { name, arglists, doc, body: Body::Immediate(body) }
}

pub const fn waiting(
    name: &'static str,
    arglists: &'static [&'static str],
    doc: &'static str,
    body: Waiting,
) -> Builtin {
    Builtin { name, arglists, doc, body: Body::Waiting(body) }
}

impl Builtin {
    pub async fn call(&self, machine: &mut Machine, args: &[Value]) -> Outcome {
        if !accepts(self.arglists, args.len()) {
            return Err(Unwind::arity(self.name, args.len()));
        }
        match self.body {
            Body::Immediate(body) => body(machine, args),
            Body::Waiting(body) => body(machine, args).await,
        }
    }
}

pub fn accepts(arglists: &[&str], count: usize) -> bool {
    arglists.iter().any(|params| match params.split_once('&') {
        Some((required, _)) => count >= required.split_whitespace().count(),
        None => count == params.split_whitespace().count(),
    })
}
