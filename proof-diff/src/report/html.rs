//! The HTML report: one file that loads nothing and may run only its own script.

use std::fmt;

use askama::Template;
use askama::filters::{Escaper, Html};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::{CheckStatus, Link, Outcome, Report, Risk, Status};
use crate::text::is_unprintable;

const SCRIPT: &str = include_str!("../../templates/report.js");
const STYLE: &str = include_str!("../../templates/report.css");

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
}

pub fn html(report: &Report) -> String {
    Page { report }.to_string()
}

impl CheckStatus {
    fn in_words(self) -> &'static str {
        match self {
            Self::Passed => "Passed",
            Self::Failed => "Failed",
            Self::Error => "Could not finish",
            Self::TimedOut => "Timed out",
            Self::NotRun => "Not run",
        }
    }
}

impl Outcome {
    fn in_words(self) -> &'static str {
        match self {
            Self::Passed => "Passed",
            Self::Failed => "Failed",
            Self::ZeroTests => "Has no tests",
            Self::Skipped => "Skipped",
            Self::NotObserved => "No result",
        }
    }
}

impl Link {
    /// What a file does to the next one in a chain.
    fn verb(self) -> &'static str {
        match self {
            Self::Import => "imports",
            Self::DynamicImport => "imports at run time",
            Self::Fixture => "uses the fixtures of",
            Self::ParentPackage => "is in the package of",
            Self::Declared => "is declared to test",
            Self::Setup => "is set up by",
            Self::Glob => "imports by pattern",
            Self::Snapshot => "has the snapshot",
            Self::BuildOutput => "imports what is built from",
            Self::TypeImport => "imports types from",
        }
    }
}

/// Browsers turn CRLF into LF before they hash, and a checkout may have given these files CRLF.
fn policy_hash(source: &str) -> String {
    BASE64_STANDARD.encode(Sha256::digest(source.replace("\r\n", "\n")))
}

/// The escaper that `askama.toml` applies to every value. It also spells out control characters.
#[derive(Clone, Copy)]
pub(crate) struct Text;

impl Escaper for Text {
    fn write_escaped_str<W: fmt::Write>(&self, mut dest: W, text: &str) -> fmt::Result {
        let is_hidden = |c| !matches!(c, '\n' | '\t') && is_unprintable(c);
        for part in text.split_inclusive(is_hidden) {
            Html.write_escaped_str(&mut dest, part.trim_end_matches(is_hidden))?;
            if let Some(hidden) = part.chars().next_back().filter(|&c| is_hidden(c)) {
                write!(dest, "{}", hidden.escape_default())?;
            }
        }
        Ok(())
    }
}
