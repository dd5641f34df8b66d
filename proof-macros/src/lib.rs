//! The attributes behind `#[proof::check]` and `#[proof::rule]`. Use them through `proof`.

mod docs;
mod expand;
mod options;

use proc_macro::TokenStream;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Check,
    Rule,
    ClientRule,
    Situation,
}

/// Registers an `async fn(cx: &Context) -> Outcome` as a check.
///
/// The first paragraph of its doc comment is the title, and the rest says why it matters. Its ID
/// is `area.function-name`. Every option may be left out:
///
/// | Option | Meaning |
/// |---|---|
/// | `severity = Fail` or `Warn` | The verdict when an expectation is not met. `Fail` by default. |
/// | `area = "eval"` | The first part of the ID. By default, the module's name. |
/// | `requires = [session::clone]` | Checks that must pass or warn first. |
/// | `requires_pass = [stdin::eof]` | Checks that must pass first, without a warning. |
/// | `ops = ["stdin"]` | Ops that the server must advertise. |
/// | `snippets = [value, read_line]` | Snippets that its helpers use. Those that its body names count by themselves. |
/// | `optional_snippets = [comment]` | Likewise, for those that are used when they are there. |
/// | `capabilities = [namespaces]` | Capabilities that the profile must declare. |
/// | `refs = [cider::VALUE]` | Evidence, as `Reference` constants. |
/// | `symptom = "stderr is lost"` | What a user notices when it fails, in a few words. |
/// | `features = [Output]` | What its fault harms, in the clients table. `Evaluate` by default. |
/// | `rare` | Users meet its fault only rarely, so it degrades no client. |
/// | `cause = "session ids are ignored"` | A defect that it has in common with other checks. Reports group those. |
/// | `alone` | No other check may use the server meanwhile. |
/// | `disruptive` | It can kill or wedge a server. |
/// | `isolation` | If it fails, checks that share a server may disturb each other. |
/// | `own_copy` | It connects only to a copy from `cx.start_copy`, so it keeps no other check from the server. |
#[proc_macro_attribute]
pub fn check(options: TokenStream, function: TokenStream) -> TokenStream {
    expand::expand(Kind::Check, options.into(), function.into()).into()
}

/// Registers a `fn(audit: &Audit)` as a rule, which sends nothing and grades recorded traffic.
///
/// It takes the `severity`, `area`, `refs`, `symptom`, `features`, `rare` and `cause` options of [`macro@check`].
#[proc_macro_attribute]
pub fn rule(options: TokenStream, function: TokenStream) -> TokenStream {
    expand::expand(Kind::Rule, options.into(), function.into()).into()
}

/// Registers a `fn(audit: &Audit)` as a rule for what clients send, which `proof proxy`,
/// `proof serve` and `proof client` apply. It takes the options of [`macro@rule`].
///
/// It is shown every request, and the replies that have a `status` or a `new-session`. Strings
/// beyond 64 KiB are cut short. The traffic may have no end, so keep messages in a `Recent`.
#[proc_macro_attribute]
pub fn client_rule(options: TokenStream, function: TokenStream) -> TokenStream {
    expand::expand(Kind::ClientRule, options.into(), function.into()).into()
}

/// Registers a `fn(scene: &mut Scene)` as a situation that `proof client` puts a client in.
///
/// It takes the `severity`, `area`, `requires`, `refs` and `symptom` options of [`macro@check`],
/// and `seen_in = "nREPL, jank"` for who does this.
#[proc_macro_attribute]
pub fn situation(options: TokenStream, function: TokenStream) -> TokenStream {
    expand::expand(Kind::Situation, options.into(), function.into()).into()
}
