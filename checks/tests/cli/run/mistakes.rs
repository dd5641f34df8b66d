//! What keeps a run from starting gets one message that names the cause, and exit code 2.

#[cfg(unix)]
mod resources;
mod secrets;

use crate::support::{project, proof};

#[track_caller]
fn is_refused(profile: &str, arguments: &[&str], causes: &[&str]) {
    let ran = proof(project(profile).path(), arguments);
    assert_eq!((ran.code, ran.stdout.as_str()), (Some(2), ""), "{}", ran.stderr);
    assert_eq!(ran.stderr.matches("error: ").count(), 1, "{}", ran.stderr);
    for cause in causes {
        assert!(ran.stderr.contains(cause), "{cause:?} is not in {}", ran.stderr);
    }
}

const BUILTIN: &str = "extends = 'builtin'\n";

#[test]
fn no_profile() {
    let ran = proof(tempfile::tempdir().unwrap().path(), &[]);
    assert_eq!(ran.code, Some(2));
    assert!(ran.stderr.contains("no profile: pass --profile"), "{}", ran.stderr);
}

#[test]
fn a_missing_or_misspelt_profile() {
    is_refused("", &["run", "elsewhere/proof.toml"], &["elsewhere/proof.toml"]);
    is_refused("", &["--profile", "clojrue"], &["clojrue", "\"clojure\""]);
}

#[test]
fn a_malformed_profile() {
    is_refused("name = 'x'\n[launch\n", &[], &["proof.toml", "line 2"]);
    is_refused("name = 'x'\n[launch]\ncomand = []", &[], &["line 3", "comand"]);
}

#[test]
fn an_absent_server() {
    let profile =
        "name = 'x'\ninstall = 'Build it first.'\nlaunch.command = ['proof-no-such-server']";
    is_refused(profile, &[], &["proof-no-such-server", "Build it first."]);
}

#[test]
fn a_server_that_ends_before_it_listens() {
    let profile = format!("name = 'x'\nlaunch.command = ['{}', 'version']", crate::support::PROOF);
    is_refused(
        &profile,
        &[],
        &["before it listened", concat!("proof ", env!("CARGO_PKG_VERSION"))],
    );
}

#[test]
fn a_dead_address() {
    // Bound, so that it is nobody else's, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    is_refused(BUILTIN, &["-address", &address], &["could not connect", &address]);
}

#[test]
fn a_filter_that_matches_nothing() {
    is_refused(BUILTIN, &["eval.valeu"], &["no check matches", "eval.value"]);
}

#[test]
fn a_mistyped_filter_beside_a_good_one() {
    is_refused(BUILTIN, &["eval.value", "eval.stdot"], &["eval.stdot", "mean \"eval.stdout\""]);
    is_refused(BUILTIN, &["eval.value", "--skip", "robsut"], &["--skip robsut", "mean \"robust\""]);
    is_refused(BUILTIN, &["--exact", "eval.value", "--skip", "robust"], &["--skip robust"]);
    is_refused(BUILTIN, &["eval.value", "--only", "evl.*"], &["--only evl.*"]);
    is_refused(BUILTIN, &["eval.value", "--skip", "eval."], &["leave no check"]);
}

#[test]
fn a_report_that_cannot_be_written() {
    is_refused(BUILTIN, &["--json", "proof.toml/report.json"], &["could not write"]);
}

#[test]
fn an_expected_failure_that_is_no_check() {
    let profile = format!("{BUILTIN}[expected-failures]\n'eval.valeu' = 'why'");
    is_refused(&profile, &[], &["eval.valeu", "eval.value"]);
}
