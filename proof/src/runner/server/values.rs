//! Holding every plain eval of the `value` snippet to its value, also where it only sets a check up.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::bencode::Value;
use crate::check::{CheckResult, Flaky, TranscriptLine, Verdict, incident};
use crate::profile::Snippet;
use crate::wire::{Event, Message, Reply, Seen};

const PLAIN_FIELDS: [&str; 4] = ["op", "code", "id", "session"];
/// More wrong values than this are counted, not described.
const MOST_LISTED: usize = 5;

/// What came of the plain evals in some traffic.
#[derive(Clone, Default)]
pub struct Values {
    evals: usize,
    wrong: Vec<Wrong>,
}

#[derive(Clone)]
struct Wrong {
    detail: String,
    transcript: Vec<TranscriptLine>,
}

impl Values {
    /// `source` says whose traffic it is.
    pub fn of(snippet: &Snippet, source: &str, events: &[Arc<Event>]) -> Self {
        let mut replies = IndexMap::new();
        for message in events.iter().filter_map(Seen::new) {
            let Some(request) = message.event().request.clone() else { continue };
            if is_plain(&request, snippet) {
                let key = std::ptr::from_ref(request.event());
                let new = || (Reply::to((*request).clone()), request.clone());
                replies.entry(key).or_insert_with(new).0.push(message);
            }
        }
        let interrupts =
            events.iter().filter_map(|it| it.message()).any(|it| it.is_op("interrupt"));
        let mut found = Self::default();
        for (reply, request) in replies.values().filter(|(reply, _)| reply.is_done()) {
            let values = reply.values();
            // An eval that was refused or interrupted owes no value.
            let is_refused = reply.has_status("error") || reply.has_status("unknown-session");
            if values.is_empty() && (interrupts || is_refused) {
                continue;
            }
            found.evals += 1;
            if values != [snippet.value.as_str()] {
                let (code, value) = (Value::from(&snippet.code), &snippet.value);
                let exchange = [request].into_iter().chain(&reply.messages);
                found.wrong.push(Wrong {
                    detail: format!(
                        "during {source}, evaluating {code} gave {values:?}, want [{value:?}]"
                    ),
                    transcript: exchange.map(|it| TranscriptLine::of(it.event())).collect(),
                });
            }
        }
        found
    }

    pub fn has_wrong(&self) -> bool {
        !self.wrong.is_empty()
    }

    pub fn has_right(&self) -> bool {
        self.wrong.len() < self.evals
    }

    pub fn merge(&mut self, other: &Self) {
        self.evals += other.evals;
        self.wrong.extend(other.wrong.iter().cloned());
    }

    pub fn into_result(self) -> Option<CheckResult> {
        let mut result = CheckResult::passed(&incident::WRONG_VALUE);
        result.transcript = self.wrong.first()?.transcript.clone();
        result.flaky = self.has_right().then_some(Flaky { seen: self.wrong.len(), of: self.evals });
        for wrong in self.wrong.into_iter().take(MOST_LISTED) {
            result.conclude(Verdict::Fail, wrong.detail);
        }
        Some(result)
    }
}

fn is_plain(request: &Message, snippet: &Snippet) -> bool {
    request.is_op("eval")
        && request.has("session")
        && request.text("code").as_deref() == Some(&snippet.code)
        && request.keys().all(|key| PLAIN_FIELDS.contains(&&*key))
}
