//! One model of a finished run, and the forms it is written in.

mod annotations;
mod clients;
mod diff;
mod explain;
mod features;
mod file;
mod html;
mod junit;
mod libtest;
mod markdown;
mod matrix;
mod progress;
mod read;
mod text;
mod todo;
mod todo_text;

use std::collections::BTreeMap;
use std::time::SystemTime;

pub(crate) use annotations::annotations;
pub use clients::{ClientReport, ClientVerdict};
pub(crate) use diff::Diff;
pub use explain::facts;
pub(crate) use explain::{explanation, op_explanation};
pub(crate) use file::{check_writable, write_atomically, write_new};
pub use junit::junit;
pub(crate) use libtest::Libtest;
pub use markdown::{bug_report, summary};
pub use matrix::Matrix;
pub(crate) use progress::Progress;
use serde::{Deserialize, Serialize};
pub use text::{TextOptions, text};
pub(crate) use text::{printable, result_text, totals};
pub(crate) use text::{shortened, style};

use crate::check::{Check, CheckResult, Verdict};
use crate::runner::server::Identity;

/// The version of the JSON format.
pub const SCHEMA: u32 = 1;
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// 0 in the Go proof's reports.
    #[serde(default)]
    pub schema: u32,
    /// The version of proof.
    #[serde(default)]
    pub proof: String,
    pub server: String,
    #[serde(default)]
    pub server_version: Option<String>,
    #[serde(default)]
    pub homepage: Option<String>,
    #[serde(default)]
    pub address: String,
    /// The command that started the server, as the profile has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub launch: Option<String>,
    /// How many times proof started the server.
    #[serde(default)]
    pub starts: usize,
    /// RFC 3339
    #[serde(default)]
    pub started: String,
    #[serde(default)]
    pub ms: u64,
    #[serde(default)]
    pub summary: BTreeMap<Verdict, usize>,
    #[serde(default)]
    pub clients: Vec<ClientReport>,
    /// The command that runs one check alone, without the ID.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rerun: Option<String>,
    /// How many checks didn't run, since the run was stopped early.
    #[serde(default)]
    pub unfinished: usize,
    pub results: Vec<CheckResult>,
}

impl Report {
    /// A report on whatever `subject` names, finished now.
    pub fn new(
        subject: &str,
        address: &str,
        started: SystemTime,
        mut results: Vec<CheckResult>,
    ) -> Self {
        let mut summary = BTreeMap::new();
        for result in &mut results {
            *summary.entry(result.verdict).or_default() += 1;
            if result.verdict == Verdict::Pass {
                result.transcript.clear();
            }
        }
        Self {
            schema: SCHEMA,
            proof: VERSION.to_owned(),
            server: subject.to_owned(),
            address: address.to_owned(),
            started: humantime::format_rfc3339_seconds(started).to_string(),
            ms: u64::try_from(started.elapsed().unwrap_or_default().as_millis())
                .unwrap_or(u64::MAX),
            summary,
            results,
            ..Self::default()
        }
    }

    pub fn on_server(server: Identity, started: SystemTime, results: Vec<CheckResult>) -> Self {
        Self {
            server_version: server.version,
            homepage: server.homepage,
            launch: server.launched_by,
            starts: server.starts,
            ..Self::new(&server.name, &server.address, started, results)
        }
    }

    /// Adds the clients table. `checks` are all that there are, whether or not they ran.
    #[must_use]
    pub fn with_clients(self, checks: &[&Check]) -> Self {
        Self { clients: ClientReport::all(checks, &self.results), ..self }
    }

    fn version(&self) -> Option<String> {
        // This profile is named after the language, but its version is that of the nREPL library.
        let owner = if self.server == "clojure" { "nREPL " } else { "" };
        self.server_version.as_ref().map(|version| format!("{owner}{version}"))
    }

    /// The server's name, and its version if that is known.
    pub fn subject(&self) -> String {
        self.version()
            .map_or_else(|| self.server.clone(), |version| format!("{} {version}", self.server))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("all keys are strings") + "\n"
    }

    /// A line each on the starts of the server, the reruns and what is flaky, where there were any.
    fn effort(&self) -> Vec<String> {
        let ids = |is_meant: fn(&CheckResult) -> bool| {
            self.results.iter().filter(|it| is_meant(it)).map(|it| &*it.id).collect::<Vec<_>>()
        };
        let mut lines = Vec::new();
        if self.unfinished > 0 {
            lines.push(format!(
                "the run was stopped early; {} checks have no result",
                self.unfinished
            ));
        }
        match self.starts {
            0 => {}
            1 => lines.push("1 copy of the server was started".to_owned()),
            starts => lines.push(format!("{starts} copies of the server were started")),
        }
        let rerun = match ids(|it| it.reruns > 0).len() {
            0 => None,
            1 => Some("1 check was rerun".to_owned()),
            count => Some(format!("{count} checks were rerun")),
        };
        lines.extend(rerun.map(|rerun| {
            match ids(|it| it.reruns > 0 && it.verdict == Verdict::Pass) {
                passed if passed.is_empty() => rerun,
                passed => {
                    format!("{rerun}; these then passed (-v says why): {}", diff::named(&passed))
                }
            }
        }));
        let flaky = ids(|it| it.flaky.is_some());
        lines.extend((!flaky.is_empty()).then(|| format!("flaky: {}", flaky.join(", "))));
        lines
    }

    /// The results that make the exit code other than 0.
    pub(crate) fn failures(&self) -> impl Iterator<Item = &CheckResult> {
        self.results.iter().filter(|it| it.fails_the_run())
    }
}

/// What became of a check, and its title.
fn heading(result: &CheckResult) -> String {
    let outcome = match result {
        CheckResult { stale: true, .. } => "stale".to_owned(),
        CheckResult { regressed: true, verdict, .. } => format!("regressed to {verdict}"),
        CheckResult { flaky: Some(_), verdict, .. } => format!("flaky {verdict}"),
        CheckResult { verdict, .. } => verdict.to_string(),
    };
    format!("{} {}: {}", outcome.to_uppercase(), result.id, result.title.replace('`', ""))
}

fn distinct(items: impl Iterator<Item = String>) -> Vec<String> {
    items.collect::<indexmap::IndexSet<_>>().into_iter().collect()
}
