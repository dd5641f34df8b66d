//! Choosing scenarios: by their names, or by the name of a server.

use super::{SCENARIOS, Scenario, StandIn};
use crate::profile::nearest;

/// The scenarios that together resemble a real server.
#[doc(hidden)]
pub struct Preset {
    /// The name of its bundled profile.
    pub name: &'static str,
    scenarios: &'static str,
}

const fn preset(name: &'static str, scenarios: &'static str) -> Preset {
    Preset { name, scenarios }
}

/// One preset for each bundled server.
#[doc(hidden)]
pub const PRESETS: &[Preset] = &[
    preset("builtin", ""),
    preset("clojure", "late-exception drop-queued interrupt-elsewhere"),
    preset("cider-nrepl", "unknown-keys late-exception drop-queued interrupt-elsewhere"),
    preset("babashka", "late-exception drop-queued interrupt-elsewhere string-versions"),
    preset(
        "nbb",
        "no-err no-eval-error no-op-echo no-interrupt read-line-throws shared-state any-session \
         ns-fallback",
    ),
    preset(
        "clojure-clr",
        "no-op-echo no-interrupt no-stdin string-versions shared-state socket-sessions any-session",
    ),
    preset(
        "basilisp",
        "split-output last-value no-err no-op-echo no-interrupt no-stdin no-session-closed \
         shared-state socket-sessions any-session ns-error",
    ),
    preset(
        "jank",
        "empty-messages last-value error-with-done no-op-echo no-close-op no-interrupt \
         read-line-throws no-session-closed shared-state socket-sessions any-session ns-fallback \
         unsorted-keys",
    ),
    preset(
        "let-go",
        "last-value no-err no-eval-error ansi-errors no-op-echo no-interrupt read-line-waits \
         no-version-string shared-state any-session ns-fallback",
    ),
    preset(
        "squint",
        "last-value no-out no-err no-eval-error no-op-echo no-interrupt read-line-throws \
         no-session-closed shared-state any-session ns-fallback",
    ),
    preset(
        "hy-nrepl",
        "split-output last-value no-err err-after-error no-unknown-op no-session-closed any-session",
    ),
    preset(
        "nrepl-python",
        "list-ops no-session-echo unknown-keys value-with-done err-with-ex no-stdin \
         no-session-closed shared-state any-session",
    ),
    preset("dialtone", "error-with-done err-with-ex no-late-output"),
    preset("repartee", "error-with-done err-with-ex no-late-output"),
    preset("neotop", "string-versions err-with-ex no-late-output"),
];

/// Each group changes one thing in different ways, so a server has at most one of it.
const CONFLICTS: &[&[&str]] = &[
    &["ns-fallback", "ns-error"],
    &["byte-writes", "batched-writes"],
    &["no-stdin", "read-line-throws", "read-line-waits"],
    &["string-versions", "no-version-string"],
    &["err-after-error", "err-with-ex"],
    &["err-after-error", "error-with-done"],
];

/// Why a stand-in can't be built from some names.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message shows what its fields mean")]
pub enum ScenarioError {
    /// No scenario has this name.
    #[error("there is no scenario {name:?}{hint}\n`proof list` names them all")]
    Unknown { name: String, hint: String },
    /// No preset has this name.
    #[error("there is no preset {name:?}{hint}\npresets: {}", PRESETS.iter().map(|preset| preset.name).collect::<Vec<_>>().join(", "))]
    UnknownPreset { name: String, hint: String },
    /// These two scenarios can't be combined.
    #[error("the scenarios {0} and {1} contradict each other, want at most one of them")]
    Conflict(&'static str, &'static str),
}

impl Preset {
    /// The preset with this name.
    pub fn named(name: &str) -> Result<&'static Self, ScenarioError> {
        PRESETS.iter().find(|preset| preset.name == name).ok_or_else(|| {
            let hint = nearest(name, PRESETS.iter().map(|preset| preset.name));
            ScenarioError::UnknownPreset { name: name.to_owned(), hint }
        })
    }

    /// The names of its scenarios.
    pub fn scenarios<'a>(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.scenarios.split_whitespace()
    }
}

impl StandIn {
    /// A stand-in that resembles a bundled server, such as `"nbb"`.
    pub fn like(server: &str) -> Result<Self, ScenarioError> {
        Self::playing(Preset::named(server)?.scenarios())
    }

    /// A stand-in with these scenarios. Their order, and naming one twice, make no difference.
    pub fn playing<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Self, ScenarioError> {
        let names: Vec<_> = names.into_iter().collect();
        if let Some(name) = names.iter().find(|name| Scenario::named(name).is_none()) {
            let hint = match Preset::named(name) {
                Ok(_) => format!("; to resemble that server, say `--like {name}`"),
                Err(_) => nearest(name, SCENARIOS.iter().map(|scenario| scenario.name)),
            };
            return Err(ScenarioError::Unknown { name: (*name).to_owned(), hint });
        }
        for group in CONFLICTS {
            let mut chosen = group.iter().filter(|name| names.contains(name));
            if let (Some(one), Some(other)) = (chosen.next(), chosen.next()) {
                return Err(ScenarioError::Conflict(one, other));
            }
        }
        let chosen = SCENARIOS.iter().filter(|scenario| names.contains(&scenario.name));
        Ok(chosen.fold(Self::default(), |stand_in, scenario| stand_in.with(scenario.layer)))
    }
}
