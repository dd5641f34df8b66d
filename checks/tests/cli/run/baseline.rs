//! What `--bless` pins beside the profile, and `proof diff`.

use std::fs;

use crate::support::{assert_has, play, playing, said};

const BASELINE: &str = "proof.baseline.toml";

#[test]
fn a_pass_that_is_lost_to_a_skip_or_a_warning_fails_until_it_is_blessed() {
    let project = playing("");
    let (folder, checks) = (project.path(), "interrupt.idle op.unknown-echo");
    said(folder, 0, &format!("--bless --json old.json {checks}"));
    play(folder, "no-interrupt no-op-echo");
    let lost =
        said(folder, 1, &format!("--json new.json --summary job.md --junit junit.xml {checks}"));
    let wanted = ["lost: 2", "interrupt.idle (pass → skip: the server doesn't", "(pass → warn: "];
    assert_has(&lost, &wanted);
    assert_has(&said(folder, 1, "diff old.json new.json"), &wanted);
    assert_has(&said(folder, 0, "diff new.json old.json"), &["fixed: 2"]);
    assert_has(&fs::read_to_string(folder.join("job.md")).unwrap(), &wanted[..2]);
    assert_eq!(
        fs::read_to_string(folder.join("junit.xml")).unwrap().matches("<failure").count(),
        2
    );

    said(folder, 0, &format!("--bless {checks}"));
    said(folder, 0, checks);
    fs::remove_file(folder.join(BASELINE)).unwrap();
    said(folder, 0, checks);
}

#[test]
fn an_expected_failure_that_becomes_a_hang_fails() {
    let project = playing("no-stdin");
    let (folder, check) = (project.path(), "--timeout 1s --exact stdin.unsupported");
    play(folder, "read-line-waits");
    said(folder, 0, &format!("--bless {check}"));
    said(folder, 0, check);
    let pinned = fs::read_to_string(folder.join(BASELINE)).unwrap();
    assert_has(&pinned, &["\"stdin.unsupported\" = \"hang\"", "\"load-file.value\" = \"not-run\""]);
    fs::write(folder.join(BASELINE), pinned.replace("\"hang\"", "\"fail\"")).unwrap();
    assert_has(&said(folder, 1, check), &["worse: 1", "fail → hang"]);
}

#[test]
fn only_a_bundled_check_that_the_baseline_lacks_is_new_and_fails_nothing() {
    let project = playing("");
    let folder = project.path();
    said(folder, 0, "--bless text.stderr");
    let pinned = fs::read_to_string(folder.join(BASELINE)).unwrap();
    let older = pinned.replace("\"eval.stderr\" = \"pass\"\n", "");
    fs::write(folder.join(BASELINE), format!("\u{feff}{}", older.replace('\n', "\r\n"))).unwrap();
    play(folder, "no-err");
    assert_has(&said(folder, 0, "text.stderr"), &["new: 1", "eval.stderr (fail: "]);

    play(folder, "no-out");
    said(folder, 1, "--exact eval.stdout");
    let own = "[[checks]]\nid = 'greet'\nsteps = [{ send = { op = 'greet' }, expect = { keys = [['hi']] } }]";
    fs::write(folder.join("mine.toml"), own).unwrap();
    let profile = fs::read_to_string(folder.join("proof.toml")).unwrap();
    fs::write(folder.join("proof.toml"), format!("scripts = ['mine.toml']\n{profile}")).unwrap();
    said(folder, 1, "mine.greet");
}

#[test]
fn a_baseline_that_cannot_be_read_stops_the_run() {
    let project = playing("");
    for (text, cause) in [("version = 2\n[checks]", "version is 2"), ("<<<<<<< HEAD", "line 1")] {
        fs::write(project.path().join(BASELINE), text).unwrap();
        assert_has(&said(project.path(), 2, "eval.value"), &[BASELINE, cause]);
    }
}
