//! An output never destroys another file, and `-` is standard output.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use pretty_assertions::assert_eq;
use proof::internal::Report;
use tempfile::TempDir;

use crate::support::{PROOF, Ran, program_in, project, run};

/// Runs a line of shell, in which `proof` is the program under test.
fn shell(folder: &Path, line: &str) -> Ran {
    let script = format!("proof() {{ \"$0\" \"$@\"; }}\n{line}");
    run(program_in(folder, "sh").args(["-c", &script, PROOF]))
}

fn folder_of_inputs() -> TempDir {
    let folder = project("extends = 'base.toml'\nscripts = ['script.toml']");
    let ran = shell(
        folder.path(),
        r#"set -e
        echo 'extends = "builtin"
client-profiles = ["mine.toml"]' >base.toml
        echo 'checks = [{ id = "a", steps = [{ send = { op = "describe" } }] }]' |
            tee script.toml mine.toml >replayed.toml
        echo '{"server": "a", "results": []}' >a.json
        echo '[expected-failures]' >known.toml
        echo kept >read-only; chmod a-w read-only
        ln -s proof.toml soft; ln proof.toml hard; ln -s new dangling; ln -s . here"#,
    );
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    folder
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<String>> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read_to_string(path).ok())).collect()
}

#[test]
fn an_output_that_would_destroy_a_file_is_refused() {
    const READ: &str = "which this command reads";
    let folder = folder_of_inputs();
    let before = contents(folder.path());
    for (arguments, cause) in [
        ("describe.reply --json proof.toml", READ),
        ("describe.reply --junit here/./base.toml", READ),
        ("describe.reply --html soft", READ),
        ("describe.reply --summary hard", READ),
        ("describe.reply --annotations script.toml", READ),
        ("describe.reply --json mine.toml", READ),
        ("describe.reply --json /dev/fd/3 3>>proof.toml", READ),
        ("replay replayed.toml --json replayed.toml", READ),
        ("explore --budget 1ms --json base.toml", READ),
        ("proxy --record proof.toml -- true", READ),
        ("serve --expect known.toml --record known.toml -- true", READ),
        ("client --expect known.toml --json known.toml -- true {code}", READ),
        ("matrix --output a.json a.json", READ),
        ("describe.reply --json read-only", "it is read-only"),
        ("serve --record read-only -- true", "it is read-only"),
        ("describe.reply --json new --junit here/new", "same file as --json new"),
        ("describe.reply --json new --junit dangling", "same file as --json new"),
        ("serve --json new --record new -- true", "same file as --json new"),
        ("explore --budget 1ms --json new --out new", "same file as --json new"),
        ("describe.reply --summary a.json >>a.json", "same file as standard output"),
        ("describe.reply --json - --junit -", "both go to standard output"),
        ("describe.reply --json - --summary /dev/stdout", "both go to standard output"),
        ("describe.reply --json - --format json", "both go to standard output"),
        ("explore --budget 1ms --out -", "want a folder"),
    ] {
        let ran = shell(folder.path(), &format!("proof {arguments}"));
        assert_eq!((ran.code, ran.stdout.as_str()), (Some(2), ""), "{arguments}: {}", ran.stderr);
        assert!(ran.stderr.contains(cause), "{arguments}: {}", ran.stderr);
        assert_eq!(contents(folder.path()), before, "{arguments}");
    }
}

#[test]
fn a_log_is_appended_to_by_any_name_of_its_descriptor() {
    let mut outputs = vec![
        "/dev/stdout >>log",
        "/dev/stderr 2>>log",
        "/dev/fd/3 3>>log",
        "link >>log",
        "/dev/stdout --annotations /dev/stdout --json /dev/null --junit /dev/null >>log",
    ];
    outputs.extend(cfg!(target_os = "linux").then_some("/proc/self/fd/3 3>>log"));
    for output in outputs {
        let folder = project("extends = 'builtin'");
        let set_up = "echo earlier >log; ln -s /dev/stdout link";
        let ran =
            shell(folder.path(), &format!("{set_up}; proof describe.reply --summary {output}"));
        assert_eq!(ran.code, Some(0), "{output}: {}", ran.stderr);
        let log = fs::read_to_string(folder.path().join("log")).unwrap();
        assert!(log.starts_with("earlier\n") && log.contains("## "), "{output}: {log}");
    }
}

#[test]
fn a_dash_gives_standard_output_to_one_report() {
    let folder = folder_of_inputs();
    for (arguments, text) in [
        ("describe.reply --json -", "1 pass in"),
        ("replay replayed.toml --json -", "PASS  replayed.a"),
        ("client plain --json - -- true {code}", "client.plain"),
        ("serve --json - -- true", "nREPL server started"),
    ] {
        let ran = shell(folder.path(), &format!("proof {arguments}"));
        assert!(Report::from_json(&ran.stdout).is_ok(), "{arguments}: {}", ran.stdout);
        assert!(ran.stderr.contains(text), "{arguments}: {}", ran.stderr);
    }
    let matrix = |flags| shell(folder.path(), &format!("proof matrix {flags} a.json")).stdout;
    assert_eq!(matrix("--output -"), matrix(""));
    assert!(!folder.path().join("-").exists());
}

#[test]
fn a_finding_does_not_replace_a_script_of_the_profile() {
    let folder = project(
        r#"extends = "builtin"
        snippets.string = { code = '(do (print "stray") "{text}")', value = '"{text}"' }"#,
    );
    let ran = shell(
        folder.path(),
        r##"proof explore --seed 1 --budget 1s --out found
        for script in found/*; do echo "# edited" >>$script; done
        { echo 'extends = "proof.toml"'; echo "scripts = ['$script']"; } >own.toml
        proof explore --profile own.toml --seed 1 --budget 1s --out found
        grep -q edited $script"##,
    );
    assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);
}
