//! What `explain`, `list` and a run say about editors.

use std::path::Path;

use proof::internal::{ClientVerdict, Report};

/// Asserts the exit code, and returns everything that it printed.
#[track_caller]
fn proof(folder: &Path, code: i32, words: &str) -> String {
    crate::support::proof(folder, &words.split(' ').collect::<Vec<_>>()).exited(code)
}

#[test]
fn explain_gives_the_rule_the_clients_the_links_and_an_exchange() {
    for (id, wanted) in [
        ("eval.stderr", ["arrives as `err`", "CIDER, Calva", "cider-repl.el#L", "proof"]),
        ("calva.input", ["has no id", "Calva", "index.ts#L505-L516", "need-input"]),
        ("client.id", ["client.id", "fail", "github.com", "done"]),
        ("wire.need-input-alone", ["by itself", "Calva", "index.ts#L", "need-input"]),
    ] {
        let text = proof(Path::new("."), 0, &format!("explain {id}"));
        let (facts, exchange) = text.split_once("A passing exchange").expect(&text);
        assert!(wanted[..3].iter().all(|part| facts.contains(part)), "{text}");
        assert!(
            exchange.lines().any(|line| line.contains("<-") && line.contains(wanted[3])),
            "{text}"
        );
    }
    let text = proof(Path::new("."), 2, "explain eval.stder");
    assert!(text.contains(r#"did you mean "eval.stderr""#), "{text}");
}

#[test]
fn list_names_the_clients_checks() {
    assert!(proof(Path::new("."), 0, "list").contains("cider.connect"));
}

const OWN_CLIENT: &str = r#"name = "My \u001b[31mREPL"
[[checks]]
id = "mine.connect"
steps = [{ send = { op = "clone" }, new-session = "s" }]
[[checks]]
id = "mine.eval"
needs = ["unheard-of"]
steps = [{ send = { op = "eval" }, snippet = "value" }]
[[checks]]
id = "mine.greet"
symptom = "no greeting"
steps = [{ send = { op = "greet" }, expect = { keys = [["greeting"]] } }]
"#;

#[test]
fn a_users_own_client_gets_a_row_and_a_script_does_not() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let as_saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        std::fs::write(folder.path().join(name), as_saved).unwrap();
    };
    write(
        "proof.toml",
        "extends = 'builtin'\nclient-profiles = ['my repl.toml']\nscripts = ['mine too.toml']",
    );
    write("my repl.toml", OWN_CLIENT);
    write("mine too.toml", "[[checks]]\nid = 'asks'\nsteps = [{ send = { op = 'describe' } }]");

    let listed = proof(folder.path(), 0, "--list mine");
    assert_eq!(listed.matches(": test").count(), 4, "{listed}");
    let text = proof(folder.path(), 1, "mine -v --json report.json");
    assert!(text.contains("PASS  mine-too.asks") && !text.contains('\u{1b}'), "{text}");
    assert!(text.contains("REPL  degraded   1 of 10  failing: evaluate"), "{text}");

    let json = std::fs::read_to_string(folder.path().join("report.json")).unwrap();
    let report: Report = serde_json::from_str(&json).unwrap();
    let mine: Vec<_> =
        report.clients.iter().filter(|client| client.id.starts_with("mine")).collect();
    let rows: Vec<_> = mine.iter().map(|row| (row.verdict, row.broken.join(" "))).collect();
    assert_eq!(rows, [(ClientVerdict::Degraded, "mine.greet".to_owned())]);

    write("my repl.toml", &OWN_CLIENT.replace("needs", "requires"));
    let text = proof(folder.path(), 2, "mine");
    assert!(text.contains(r#"my repl.toml: mine.eval requires "unheard-of""#), "{text}");
}
