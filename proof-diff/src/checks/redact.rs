//! Removing what looks like a secret from a check's output. It is a net, not a guarantee.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::is_unprintable;

const SHAPES: &[&str] = &[
    // Output may have been cut on either side of a key.
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\z)",
    r"(?:[A-Za-z0-9+/=]+\n)+-----END [A-Z ]*PRIVATE KEY-----",
    r"(?:gh[pousr]|github_pat|npm|[sr]k_(?:live|test))_[A-Za-z0-9]{16}[A-Za-z0-9_]*",
    r"(?:glpat|xox[abeprs])-[A-Za-z0-9_-]{10,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"eyJ[A-Za-z0-9_-]{5,}\.[A-Za-z0-9_-]{5,}\.[A-Za-z0-9_-]*",
];
/// What comes before a secret. The first group is kept.
const LEAD_INS: &[&str] = &[
    r"((?i-u:authorization)[\x22']?[ :=]+[\x22']?(?i-u:bearer|basic) +)[^ \t\n\x22']+",
    r"((?-u:\b)(?:[Bb]earer|Basic) +)[A-Za-z0-9._~+/=-]{12,}",
    r"(://[^/ \n:@]*:)[^/ \n]+(@)",
    r"((?i-u:token|secret|password|passwd|(?:api|access|secret|private)[-_]?key)[\x22']?[ \t]*(?:=>|[:=])[ \t]*)(?:\x22[^\x22\n]*\x22|'[^'\n]*'|[^ \t\n:=][^ \t\n]*)",
];

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are constant")
}

pub fn secrets(text: &str) -> String {
    static RULES: LazyLock<Vec<Regex>> =
        LazyLock::new(|| SHAPES.iter().chain(LEAD_INS).map(|it| regex(it)).collect());
    // Most runs redact only a few short arguments, and need not compile the rules.
    if text.len() < "token=x".len() {
        return text.to_owned();
    }
    RULES.iter().fold(text.to_owned(), |text, rule| {
        rule.replace_all(&text, "${1}[REDACTED]${2}").into_owned()
    })
}

/// Escape codes go first, since one could sit in the middle of a secret.
pub fn output(text: &str, root: &Path) -> String {
    static ESCAPES: LazyLock<Regex> =
        LazyLock::new(|| regex(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))"));
    let mut text = ESCAPES.replace_all(text, "").into_owned();
    text.retain(|c| matches!(c, '\n' | '\t') || !is_unprintable(c));
    if root.parent().is_some() {
        text = text.replace(&*root.to_string_lossy(), "[REPOSITORY]");
    }
    secrets(&text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_and_their_context_stays() {
        let key = format!("ghp_{}", "a1".repeat(18));
        for (text, want) in [
            ("password=x TOKEN=y", "password=[REDACTED] TOKEN=[REDACTED]"),
            (r#"{"apiKey": "a b", "n": 1}"#, r#"{"apiKey": [REDACTED], "n": 1}"#),
            ("DB_PASSWD: hunter2\r\n", "DB_PASSWD: [REDACTED]\n"),
            ("pass\x1b[1mword=\x1b[0mx\0", "password=[REDACTED]"),
            ("postgres://me:p@ss@db/x", "postgres://me:[REDACTED]@db/x"),
            ("Authorization: Basic YTpi", "Authorization: Basic [REDACTED]"),
            (&format!("got {key}."), "got [REDACTED]."),
            ("a\n-----BEGIN RSA PRIVATE KEY-----\nMIIE\nAB", "a\n[REDACTED]"),
            ("cut.\nMIIE\nAB==\n-----END PRIVATE KEY-----\nb", "cut.\n[REDACTED]\nb"),
            ("at /home/me/app/m.py", "at [REPOSITORY]/m.py"),
            (
                "Basic tests: test_token::test_a token == 1",
                "Basic tests: test_token::test_a token == 1",
            ),
        ] {
            assert_eq!(output(text, Path::new("/home/me/app")), want);
        }
    }
}
