//! `proof explore` and `proof replay`, as a user meets them.

use std::fs;
use std::path::Path;

use crate::support::{assert_has, proof};

const SUM: &str = r#"
[[checks]]
id = "adds"

[[checks.steps]]
send = { op = "eval", code = "(+ 1 2)" }
expect = { value = "3" }
"#;

#[track_caller]
fn assert_says(folder: &Path, arguments: &str, code: i32, part: &str) {
    let arguments: Vec<_> = arguments.split(' ').collect();
    assert_has(&proof(folder, &arguments).exited(code), &[part]);
}

#[test]
fn a_sound_server_leaves_a_seed_and_no_files() {
    let folder = tempfile::tempdir().unwrap();
    assert_says(folder.path(), "explore --profile builtin --seed 7 --budget 200ms", 0, "seed 7: ");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn a_finding_is_saved_and_fails_when_replayed_or_listed() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    // No fixed check minds if this snippet prints besides, but the model does.
    let profile = r#"extends = "builtin"
        snippets.string = { code = '(do (print "stray") "{text}")', value = '"{text}"' }"#;
    fs::write(folder.join("proof.toml"), profile).unwrap();
    assert_says(
        folder,
        "explore --profile proof.toml --seed 1 --budget 1s --out found",
        1,
        "stray",
    );

    let saved = fs::read_dir(folder.join("found")).unwrap().next().unwrap().unwrap().file_name();
    let script = format!("found/{}", saved.display());
    assert_says(folder, &format!("replay {script} --profile builtin"), 1, "stray");
    fs::write(folder.join("own.toml"), format!("extends = 'builtin'\nscripts = ['{script}']"))
        .unwrap();
    assert_says(folder, "--profile own.toml explore.", 1, "stray");
    assert_says(folder, &format!("replay {script} --profile own.toml"), 1, "stray");
}

#[test]
fn replay_passes_a_script_that_holds() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("sum.toml"), format!("\u{feff}{}", SUM.replace('\n', "\r\n")))
        .unwrap();
    assert_says(folder.path(), "replay sum.toml --profile builtin", 0, "sum.adds");
}

#[test]
fn mistakes_are_named_before_anything_starts() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("never.toml"), SUM.replace("\"adds\"", "\"adds\"\nrepeat = 0")).unwrap();
    fs::write(folder.join("after.toml"), SUM.replace("value = \"3\"", "after = \"x\"")).unwrap();
    for (arguments, complaint) in [
        ("replay missing.toml", "missing.toml: could not read it"),
        ("replay never.toml", "`repeat` is 0, want 1 to 200"),
        ("replay after.toml", "no earlier step has as = \"x\""),
        ("explore --budget 0s", "no time at all"),
        ("explore --out never.toml/found", "could not write never.toml/found"),
    ] {
        assert_says(folder, &format!("{arguments} --profile builtin"), 2, complaint);
    }
}
