use std::path::Path;
use std::time::Duration;

use super::*;

fn parse(text: &str) -> Result<Profile, String> {
    Profile::parse("p.toml", text, Path::new("project")).map_err(|error| error.to_string())
}

#[test]
fn every_bundled_profile_loads_and_only_nrepl_expects_failures() {
    for name in Profile::bundled() {
        let profile = Profile::load(name).unwrap();
        assert!(!profile.launch.is_empty() && profile.snippets.contains_key("value"), "{name}");
        assert!(
            ["clojure", "cider-nrepl"].contains(&name) || profile.expected_failures.is_empty(),
            "{name}"
        );
    }
}

#[test]
fn a_profile_in_the_go_format_loads_however_it_was_saved() {
    let clean = r#"name = "x"
timeout = "1m1.5s"
[launch]
command = ["bin/x", "$HOME"]
port-pattern = 'at (\w+):(?P<port>\d+)'
startup-timeout = 2000000000
env = { A = "b" }
[capabilities]
anything = true
[snippets.define]
code = "a = 1"
use = "a"
values = ["1"]
[expected-failures]
"eval.stderr" = "not yet"
"#;
    for text in [clean.to_owned(), format!("\u{feff}{}", clean.replace('\n', "\r\n"))] {
        let profile = parse(&text).unwrap();
        assert_eq!(profile.timeout, Some(Duration::from_millis(61_500)));
        assert_eq!(profile.launch[0].startup_timeout, Some(Duration::from_secs(2)));
        assert_eq!(profile.launch[0].folder, Path::new("project"));
        assert_eq!(profile.snippets["define"].usage, "a");
        assert_eq!(profile.expected_failures["eval.stderr"].reason, "not yet");
    }
}

#[test]
fn extending_merges_snippets_and_replaces_the_launch() {
    let profile = parse(
        r#"extends = "clojure"
        launch.command = ["mine"]
        capabilities.java = false
        snippets = { sleep = false, value = { code = "1", value = "1" } }"#,
    )
    .unwrap();
    assert_eq!(profile.launch.len(), 1);
    assert_eq!(profile.snippets["value"].code, "1");
    assert!(profile.snippets.contains_key("throw") && !profile.snippets.contains_key("sleep"));
    assert!(profile.has_capability("clojure") && !profile.has_capability("java"));
    assert!(profile.expected_failures.is_empty() && profile.homepage.is_none());
}

#[test]
fn mistakes_point_at_their_line() {
    let cases = [
        ("nmae = 'y'", "line 2", "unknown field `nmae`"),
        ("[launch]\ncomand = []", "line 3", "unknown field `comand`"),
        ("[[launch]]\n[[launch]]\nport-pattern = 'port'", "line 4", "has no group"),
        ("[snippets.value]\ncode = '1'\nvalu = '1'", "line 4", "unknown field `valu`"),
        ("[snippets.value]\nvalue = '1'", "line 2", "needs `code`"),
        ("language = 'pyton'", "line 2", "did you mean \"python\"?"),
        ("timeout = 'soon'", "line 2", "not a duration"),
        ("timeout = 10", "line 2", "write \"10s\""),
        ("timeout = '9999y'", "line 2", "at most 24h"),
        ("address = 'localhost'", "line 2", "want HOST:PORT"),
        (
            "[expected-failures]\n'a.b' = { reason = '', versions = '<x.y' }",
            "line 3",
            "not a range",
        ),
    ];
    for (text, line, problem) in cases {
        let error = parse(&format!("name = 'x'\n{text}")).unwrap_err();
        assert!(error.contains(line) && error.contains(problem), "{text} gave {error}");
    }
}

#[test]
fn a_profile_that_extends_itself_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("é a.toml");
    std::fs::write(&path, "extends = 'é a.toml'").unwrap();
    let error = Profile::load(path.to_str().unwrap()).unwrap_err().to_string();
    assert!(error.contains("goes in a circle"), "{error}");
}

#[test]
fn expected_failures_apply_to_their_versions() {
    let profile = parse(
        "name = 'x'\nexpected-failures.a = { reason = '', versions = ['0.1.0b2', '>=1.3, <1.5'] }",
    )
    .unwrap();
    let applies = |version| profile.expected_failures["a"].applies_to(version);
    assert!(applies(Some("0.1.0b2")) && applies(Some("nREPL 1.4")) && applies(Some("1.3.0-beta1")));
    assert!(!applies(Some("0.1.0")) && !applies(Some("1.5.0")) && !applies(None));
}

#[test]
fn a_language_replaces_the_snippets_of_another() {
    let profile = parse("extends = 'nbb'\nlanguage = 'javascript'").unwrap();
    assert_eq!(profile.launch[0].command[0], "nbb");
    assert_eq!(profile.snippets["multiple"].code, "1 + 2;\n\"proof\"");
    assert!(profile.one_value && !profile.has_capability("clojure"));
    assert!(!profile.snippets.contains_key("version"));
    assert!(parse("extends = 'lua'").unwrap_err().contains("`language = \"lua\"`"));
}

#[test]
fn a_derived_snippet_follows_its_source_unless_it_is_dropped() {
    let text = "name = 'x'\r\nlanguage = 'python'\r\n[snippets]\r\nthrow = false\r\n\
        print = { code = 'say \"{text}\"', out = \"{text}\\n\" }";
    let profile = parse(text).unwrap();
    let (stdout, origin) = (&profile.snippets["stdout"], &profile.origins["stdout"]);
    assert_eq!((&*stdout.code, &*stdout.out), ("say \"proof\"", "proof\n"));
    assert_eq!((&*origin.name, &*origin.file, origin.line), ("print", "p.toml", 5));
    assert_eq!(profile.snippets["completion"].code, "prin");
    assert!(!profile.snippets.contains_key("throw"));
}
