//! What a check could do to a server that proof didn't start, which may be somebody's live REPL.

use super::Server;
use crate::check::{Check, Code, Skip, SkipReason};

/// The snippets that change a setting, or go with interrupts and input.
const REACH_OTHERS: [&str; 3] = ["set-var", "sleep", "read-line"];

impl Server {
    /// A skip, if the check must wait for `--disruptive`.
    pub(super) fn held_back(&self, check: &Check) -> Option<Skip> {
        if self.starter.is_some() || self.settings.disruptive {
            return None;
        }
        let is_shared = !self.traits.keeps_connections_apart;
        let [is_clojure, has_namespaces] =
            ["clojure", "namespaces"].map(|it| self.profile.has_capability(it));
        let code_could_harm = match check.code {
            Code::Snippets => false,
            Code::Clojure => is_clojure,
            Code::Unknown => is_shared || is_clojure || has_namespaces,
        };
        let harm = if check.disruptive {
            "it could kill a server that proof didn't start".to_owned()
        } else if code_could_harm && self.options.own_namespace().is_none() {
            "its code would run among your definitions, since proof has no namespace of its own here".to_owned()
        } else {
            let name = check.snippets.iter().find(|it| is_shared && REACH_OTHERS.contains(it))?;
            format!(
                "its `{name}` snippet could reach your REPL, since this server's clients may share state"
            )
        };
        Some(Skip::new(SkipReason::Disruptive, format!("{harm}; pass --disruptive to run it")))
    }
}
