//! The server that is tested is the one that was asked for.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{PROOF, Ran, command, project, run};

/// The first alternative prints what was found and ends. The second is a server.
fn run_with(requirement: &str, jars: &str) -> Ran {
    let folder = project(&format!(
        "extends = 'builtin'
        [[launch]]
        requires = ['{requirement}']
        command = ['sh', '-c', 'echo \"found $${{0##*/}}\"', '{{found}}']
        [[launch]]
        builtin = true"
    ));
    fs::create_dir(folder.path().join("lib")).unwrap();
    fs::write(folder.path().join("lib/a.jar"), "").unwrap();
    run(command(folder.path(), &["--exact", "eval.value"]).env("JARS", jars))
}

#[test]
fn a_variable_that_is_set_never_falls_through() {
    for (requirement, jars, said) in [
        ("$JARS", "lib/a.jar:lib/b.jar", "could not find lib/b.jar, which is in `$JARS`"),
        ("${JARS}", "b.jar:lib/a.jar", "could not find b.jar"),
        ("lib/a.jar:$JARS", "none/*", "could not find none/*"),
        ("$JARS", "b.jar", "JARS is set"),
        ("$JARS", "lib/a.jar:lib/*:", "found *"),
    ] {
        let ran = run_with(requirement, jars);
        assert!(ran.code == Some(2) && ran.stderr.contains(said), "{jars}: {}", ran.stderr);
    }
}

#[test]
fn an_empty_variable_or_a_place_to_look_in_falls_through() {
    for (requirement, jars) in [("$JARS", ""), ("$JARS/b*.jar", "lib")] {
        assert_eq!(run_with(requirement, jars).code, Some(0), "{requirement}");
    }
}

#[test]
fn the_path_of_the_profile_finds_the_program_and_what_it_requires() {
    let folder = project(
        "extends = 'builtin'
        [launch]
        requires = ['my-server']
        command = ['my-server', 'serve']
        env.PATH = 'bin:$PATH'",
    );
    fs::create_dir(folder.path().join("bin")).unwrap();
    symlink(PROOF, folder.path().join("bin/my-server")).unwrap();
    let ran = crate::support::proof(folder.path(), &["--exact", "eval.value"]);
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
}
