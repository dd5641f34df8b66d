//! Selection, expected failures, and the files that a run writes.

#[cfg(unix)]
mod outputs;
mod skipping;

use pretty_assertions::assert_eq;

use crate::support::{project, proof};

/// It fails `eval.stderr`, with a message that is hard on XML and terminals.
const FAILING: &str = r#"
extends = "builtin"
snippets.stderr = { code = "1 ; ]]> <b> \u001b[31m \u0000 \uFFFF", err = "proof" }
"#;

#[test]
fn a_filter_runs_what_it_names_and_their_prerequisites() {
    let folder = project("extends = 'builtin'");
    let ran = proof(folder.path(), &["--exact", "stdin.roundtrip", "--junit", "out.xml"]);
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    let xml = std::fs::read_to_string(folder.path().join("out.xml")).unwrap();
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let cases = xml.descendants().filter(|node| node.has_tag_name("testcase"));
    let mut names: Vec<_> = cases.filter_map(|case| case.attribute("name")).collect();
    names.sort_unstable();
    let wanted = [
        "describe.ops-dict",
        "describe.reply",
        "eval.value",
        "session.clone",
        "stdin.need-input",
        "stdin.roundtrip",
    ];
    assert_eq!(names, wanted);
}

#[test]
fn a_failure_can_be_acted_on_in_every_report() {
    let folder = project(FAILING);
    let flags = ["--exact", "eval.stderr", "-json=out.json", "--junit", "out.xml"];
    let ran = proof(folder.path(), &flags);
    assert_eq!(ran.code, Some(1));
    for part in ["want \"proof\"", "https://github.com/", "--exact eval.stderr"] {
        assert!(ran.stdout.contains(part), "{part:?} is not in {}", ran.stdout);
    }
    assert!(!ran.stdout.contains(['\x1b', '\0']));

    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    let xml = read("out.xml");
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let failure = xml.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    assert!(failure.text().unwrap().contains("]]> <b>"));

    let report: serde_json::Value = serde_json::from_str(&read("out.json")).unwrap();
    let results = report["results"].as_array().unwrap();
    let failed = results.iter().find(|result| result["verdict"] == "fail").unwrap();
    assert_eq!((&report["schema"], &failed["id"]), (&1.into(), &"eval.stderr".into()));
    assert!(!failed["transcript"].as_array().unwrap().is_empty());
}

#[test]
fn an_expected_failure_must_fail() {
    let expected = "\n[expected-failures]\n'eval.stderr' = 'known'";
    let code = |profile: String| proof(project(&profile).path(), &["--exact", "eval.stderr"]).code;
    assert_eq!(code(format!("{FAILING}{expected}")), Some(0));
    assert_eq!(code(format!("extends = 'builtin'{expected}")), Some(1));
    assert_eq!(code(format!("extends = 'builtin'\nsnippets.stderr = false{expected}")), Some(0));
}

#[test]
fn multi_line_strings_mean_the_same_with_crlf() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let folder = project(&saved(
        "extends = 'builtin'\nscripts = ['s.toml']\n\
         snippets.stdout = { code = '(println 1)', out = \"\"\"\n1\n\"\"\" }",
    ));
    let script = "[[checks]]\nid = 'lines'\n[[checks.steps]]\n\
        send = { op = 'eval', code = '''(count \"a\nb\")''' }\nexpect.value = '3'";
    std::fs::write(folder.path().join("s.toml"), saved(script)).unwrap();
    for id in ["eval.stdout", "s.lines"] {
        let ran = proof(folder.path(), &["--exact", id]);
        assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);
    }
}

#[test]
fn listing_needs_no_profile() {
    let ran = proof(tempfile::tempdir().unwrap().path(), &["--list", "--exact", "eval.value"]);
    assert_eq!((ran.code, ran.stdout.lines().next()), (Some(0), Some("eval.value: test")));
}
