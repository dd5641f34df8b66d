//! `--expect`: the failures that a client is known to have.

use std::path::PathBuf;

use clap::Args;
use serde::Deserialize;

use super::Fatal;
use crate::check::client_checks;
use crate::profile::{ExpectedFailures, parse_toml, read_text};
use crate::runner::unknown_expected;

#[derive(Args)]
pub(super) struct ExpectOptions {
    /// A TOML file whose [expected-failures] table maps check IDs to reasons
    #[arg(long, value_name = "FILE")]
    pub expect: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct File {
    #[serde(default)]
    expected_failures: ExpectedFailures,
}

impl ExpectOptions {
    pub fn load(&self) -> Result<ExpectedFailures, Fatal> {
        let Some(path) = &self.expect else { return Ok(ExpectedFailures::new()) };
        let name = path.display();
        let text = read_text(path).map_err(|error| format!("could not read {name}: {error}"))?;
        let File { expected_failures } =
            parse_toml(&text).map_err(|problem| format!("{name}: {problem}"))?;
        if let Some(complaint) = unknown_expected(&expected_failures, &client_checks()?) {
            return Err(format!("{name}: {complaint}").into());
        }
        match expected_failures.iter().find(|(_, entry)| !entry.applies_to(None)) {
            Some((id, _)) => Err(format!(
                "{name}: {id:?} has `versions`, but proof doesn't know a client's; want only a reason"
            )
            .into()),
            None => Ok(expected_failures),
        }
    }
}
