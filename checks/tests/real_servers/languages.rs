//! Each bundled language, on a real server or on ours in `examples/`.

use std::path::Path;

use proof::Verdict;
use proof::internal::{Profile, Report};

use crate::search_path;
use crate::support::{command, project, run};

/// Runs `init` on an example, and then the checks with the profile that it wrote.
fn example_needs_no_snippet(language: &str, program: &str, file: &str) {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples").join(language);
    let (folder, server) = (tempfile::tempdir().unwrap(), example.join(file));
    let proof = |words: &[&str]| run(&mut command(folder.path(), words));
    proof(&["init", "--", program, server.to_str().unwrap()]).exited(0);
    let written = Profile::load(folder.path().join("proof.toml").to_str().unwrap()).unwrap();
    assert_eq!(written.language.as_deref(), Some(language));
    proof(&["snippets"]).exited(0);

    let report = Report::from_json(&proof(&["--json", "-"]).stdout).unwrap();
    let ran = report.results.iter().filter(|it| it.verdict != Verdict::Skip).count();
    assert!(ran >= 180, "{ran} checks ran");
    let committed = Profile::load(example.join("proof.toml").to_str().unwrap()).unwrap();
    let mut failed: Vec<_> =
        report.results.iter().filter(|it| it.verdict >= Verdict::Fail).collect();
    failed.sort_by_key(|it| &it.id);
    assert!(failed.iter().map(|it| &it.id).eq(committed.expected_failures.keys()), "{failed:#?}");
}

#[test]
#[ignore = "needs the language"]
fn python() {
    example_needs_no_snippet("python", "python3", "server.py");
}

#[test]
#[ignore = "needs the language"]
fn javascript() {
    example_needs_no_snippet("javascript", "node", "server.mjs");
}

#[test]
#[ignore = "needs the language"]
fn ruby() {
    example_needs_no_snippet("ruby", "ruby", "server.rb");
}

#[test]
#[ignore = "needs the language"]
fn lua() {
    example_needs_no_snippet("lua", "lua5.4", "server.lua");
}

#[test]
#[ignore = "needs the real server"]
fn no_snippet_of_a_bundled_profile_is_a_mistake() {
    for name in ["clojure", "basilisp", "nbb", "squint", "hy-nrepl", "nrepl-python"] {
        let folder = project(&format!("extends = '{name}'"));
        let ran = run(command(folder.path(), &["snippets"]).env("PATH", search_path()));
        assert!(matches!(ran.code, Some(0 | 1)), "{name}: {}{}", ran.stdout, ran.stderr);
    }
}
