use pretty_assertions::assert_eq;

use super::{FAILING, Folder};
use crate::support::assert_has;

const BLESS: [&str; 3] = ["--bless", "--exact", "eval.stderr"];

#[test]
fn blessing_turns_a_run_green_and_touches_only_what_ran() {
    let not_run = "'eval.stdout' = 'mine' # why\n";
    let profile = format!("\u{feff}{FAILING}[expected-failures]\n'eval.value' = 'old'\n{not_run}");
    let folder = Folder::with(&[("proof.toml", &profile.replace('\n', "\r\n"))]);
    folder.proof(1, &BLESS[1..]);
    assert_has(&folder.proof(0, &BLESS), &["1 added, 1 removed"]);
    folder.proof(0, &BLESS[1..]);

    let blessed = folder.read("proof.toml");
    let (kept, added) = blessed.split_once("\"eval.stderr\" = ").unwrap();
    assert_eq!(
        kept,
        format!("\u{feff}{FAILING}[expected-failures]\n{not_run}").replace('\n', "\r\n")
    );
    assert_eq!(added.matches("\r\n").count(), 1);
    assert_has(&folder.proof(0, &BLESS), &["0 added, 0 removed"]);
    assert_eq!(folder.read("proof.toml"), blessed);
}

#[test]
fn a_bundled_profile_is_not_blessed() {
    let complaint = Folder::with(&[]).proof(2, &["--bless", "--profile", "builtin"]);
    assert_has(&complaint, &["extends = \"builtin\""]);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_the_old_files() {
    let folder = Folder::with(&[("proof.toml", FAILING), ("old.html", "old")]);
    // No file may grow, as on a full disk.
    let limited = ["-c", "trap '' XFSZ; ulimit -f 0; exec \"$@\"", "sh", crate::support::PROOF];
    let mut command = folder.command("sh");
    let said = crate::support::run(command.args(limited).args(BLESS).args(["--html", "old.html"]))
        .exited(2);
    assert_has(&said, &["could not write"]);
    assert_eq!([folder.read("proof.toml"), folder.read("old.html")], [FAILING, "old"]);
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 2);
}

#[test]
fn a_read_only_profile_is_not_blessed() {
    let folder = Folder::with(&[("proof.toml", FAILING)]);
    let mut permissions = folder.path("proof.toml").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(folder.path("proof.toml"), permissions).unwrap();
    assert_has(&folder.proof(2, &BLESS), &["could not write proof.toml: it is read-only"]);
    assert_eq!(folder.read("proof.toml"), FAILING);
}
