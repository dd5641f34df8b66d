//! Checking a reply against what a step expects.

use serde::{Deserialize, Serialize};

use super::Step;
use crate::bencode::Value;
use crate::check::Outcome;
use crate::profile::Snippet;
use crate::wire::{Pending, Reply};
use crate::{expect, expect_eq};

/// What a reply must hold. Whatever is left out is not looked at.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Expect {
    /// Each `value`, in order.
    pub values: Option<Vec<String>>,
    /// All the `value`s concatenated, without trailing white space.
    pub value: Option<String>,
    /// Texts that no `value` is.
    pub not_values: Vec<String>,
    /// A named request whose first `value` came before this one's, if both have one.
    pub after: Option<String>,
    pub out: Option<String>,
    pub err: Option<String>,
    /// Statuses that it has, among any others.
    pub status: Vec<String>,
    pub not_status: Vec<String>,
    /// Key paths that lead to something.
    pub keys: Vec<Vec<String>>,
    /// A `candidate` among its `completions`.
    pub candidate: Option<String>,
}

/// The messages of a reply that a client looks at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reads {
    #[default]
    All,
    First,
    Last,
}

impl Reads {
    pub(super) fn narrow(self, mut reply: Reply) -> Reply {
        match self {
            Self::All => {}
            Self::First => reply.messages.truncate(1),
            Self::Last => reply.messages = reply.messages.pop().into_iter().collect(),
        }
        reply
    }

    /// What to call them in a message.
    fn subject(self) -> &'static str {
        match self {
            Self::All => "the reply",
            Self::First => "the first message",
            Self::Last => "the last message",
        }
    }
}

impl Step {
    pub(super) fn check(&self, reply: &Reply, snippet: Option<&Snippet>) -> Outcome {
        let subject = self.reads.subject();
        for path in &self.dicts {
            let found = follow(reply, path);
            expect!(
                found.is_none_or(|found| found.as_dict().is_some() || *found == Value::NIL),
                "`{}` is {}, want a dict",
                path.join("."),
                shown(found)
            );
        }
        let results = results(reply);
        expect!(
            results.len() >= self.values,
            "{subject} has the results {results:?}, want at least {}, each ended by an `ns`",
            self.values
        );
        snippet.map_or(Ok(()), |snippet| self.expected_from(snippet).check(reply, subject))?;
        self.expect.check(reply, subject)
    }

    fn expected_from(&self, snippet: &Snippet) -> Expect {
        let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        if self.into.is_some() {
            return Expect { candidate: given(&snippet.value), ..Expect::default() };
        }
        let is_use = self.snippet_part().is_some_and(|(_, is_use)| is_use);
        Expect {
            value: given(&snippet.value).filter(|_| is_use || snippet.usage.is_empty()),
            values: Some(snippet.values.clone()).filter(|values| !values.is_empty()),
            out: given(&snippet.out),
            err: given(&snippet.err),
            ..Expect::default()
        }
    }
}

impl Expect {
    fn check(&self, reply: &Reply, subject: &str) -> Outcome {
        let statuses = reply.statuses();
        if let Some(status) = self.status.iter().find(|status| !statuses.contains(status)) {
            expect!(false, "{subject} has the status {statuses:?}, want {status:?} in it");
        }
        if let Some(status) = self.not_status.iter().find(|status| statuses.contains(status)) {
            expect!(false, "{subject} has the status {statuses:?}, want it without {status:?}");
        }
        if let Some(values) = &self.values {
            expect_eq!(reply.values(), *values, "{subject} has the values");
        }
        if let Some(value) = &self.value {
            let whole = reply.values().concat();
            expect_eq!(whole.trim_end(), value.trim_end(), "{subject} has the value");
        }
        if let Some(value) = reply.values().iter().find(|value| self.not_values.contains(value)) {
            expect!(false, "{subject} has the value {value:?}, want anything else");
        }
        if let Some(out) = &self.out {
            expect_eq!(reply.out(), *out, "{subject} has the `out`");
        }
        if let Some(err) = &self.err {
            expect_eq!(reply.err(), *err, "{subject} has the `err`");
        }
        for path in &self.keys {
            let is_there = follow(reply, path).is_some();
            expect!(is_there, "in {subject}, `{}` is missing, want it there", path.join("."));
        }
        if let Some(wanted) = &self.candidate {
            let completions = reply.get("completions");
            let mut items = completions.and_then(Value::as_list).unwrap_or_default().iter();
            expect!(
                items.any(|item| item.as_dict().and_then(|item| item.get("candidate"))
                    == Some(&wanted.into())),
                "in {subject}, `completions` is {}, want the candidate {wanted:?} in it",
                shown(completions)
            );
        }
        Ok(())
    }
}

pub(super) fn check_order(this: &Pending, earlier: &Pending, name: &str) -> Outcome {
    // Messages of one read may have the same time, so their places on the connection break ties.
    let received = this.connection.received();
    let arrival = |pending: &Pending| {
        let value = pending.so_far().message_with("value")?.clone();
        let place = received.iter().position(|seen| std::ptr::eq(seen.event(), value.event()));
        Some((value.event().at, place))
    };
    // If the earlier request is still running, its value can only come later.
    let is_overtaken = arrival(this).is_some_and(|this| {
        arrival(earlier).map_or_else(|| !earlier.so_far().is_done(), |that| this < that)
    });
    expect!(!is_overtaken, "its value came before that of {name:?}, want it after");
    Ok(())
}

fn follow<'a>(reply: &'a Reply, path: &[String]) -> Option<&'a Value> {
    let (first, rest) = path.split_first()?;
    rest.iter().try_fold(reply.get(first)?, |found, key| found.as_dict()?.get(key))
}

pub(super) fn shown(found: Option<&Value>) -> String {
    found.map_or_else(|| "missing".to_owned(), Value::to_string)
}

/// The values as a client that asks for streaming sees them: chunks add up until an `ns` comes.
fn results(reply: &Reply) -> Vec<String> {
    let ended = reply.messages.split_inclusive(|message| message.has("ns"));
    let joined = ended.map(|messages| crate::wire::Seen::join(messages, "value"));
    joined.filter(|result| !result.is_empty()).collect()
}
