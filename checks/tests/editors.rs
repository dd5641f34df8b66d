//! The evidence behind the checks, the page made from it, and what the command says of clients.

use std::path::Path;
use std::process::Command;

use proof::check::{Check, Severity};
use proof::profile::Profile;
use proof::report::{ClientVerdict, Report, checks_page};
use proof_checks as _;
use regex::Regex;

fn checks() -> Vec<&'static Check> {
    proof::script::suite(&Profile::default()).unwrap()
}

/// With those that test clients.
fn all_checks() -> Vec<&'static Check> {
    [checks(), proof::runner::client::checks().unwrap()].concat()
}

#[test]
fn each_check_that_can_fail_cites_a_client_or_a_report_and_names_a_symptom() {
    let lacking: Vec<_> = (checks().into_iter().filter(|check| check.severity == Severity::Fail))
        .filter(|check| {
            let mut refs = check.refs.iter();
            let is_cited = refs
                .any(|it| it.is_report() || it.client().is_some() && it.link().url.contains("#L"));
            !is_cited || check.symptom.is_empty() || check.why.is_empty()
        })
        .map(Check::id)
        .collect();
    assert_eq!(lacking, [""; 0]);
}

#[test]
fn each_source_link_has_a_full_sha_and_a_line_range() {
    let lines =
        Regex::new(r"^https://github\.com/[^/]+/[^/]+/blob/[0-9a-f]{40}/\S+#L(\d+)-L(\d+)$");
    // For a client of which only the version is known. It is no evidence for a failure.
    let version = Regex::new(r"^https://github\.com/[^/]+/[^/]+/tree/[0-9a-f]{40}$").unwrap();
    let lines = lines.unwrap();
    for check in all_checks() {
        assert!(!check.refs.is_empty(), "{} cites nothing", check.id());
        for url in check.refs.iter().filter(|it| !it.is_report()).map(|it| it.link().url) {
            let range =
                lines.captures(&url).map(|found| [1, 2].map(|n| found[n].parse::<u32>().unwrap()));
            let is_sound = range.is_some_and(|[first, last]| 0 < first && first <= last);
            assert!(is_sound || version.is_match(&url), "{} cites {url}", check.id());
        }
    }
}

#[test]
fn the_clients_checks_come_after_the_protocols_and_before_the_rules() {
    assert!(checks().is_sorted_by_key(|check| (check.is_rule(), check.client().is_some())));
}

#[test]
fn the_page_of_checks_is_current() {
    let (path, page) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/../doc/checks.md"), checks_page(&all_checks()));
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    let written = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(written == page, "run BLESS=1 cargo test -p nrepl-proof-checks --test editors");
}

/// Its exit code, and everything that it printed.
fn proof(folder: &Path, words: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_proof"));
    let output = command
        .args(words.split(' '))
        .current_dir(folder)
        .env_remove("PROOF_PROFILE")
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[test]
fn explain_gives_the_rule_the_clients_the_links_and_an_exchange() {
    for (id, wanted) in [
        ("eval.stderr", ["arrives as `err`", "CIDER, Calva", "cider-repl.el#L", "proof"]),
        ("calva.input", ["has no id", "Calva", "index.ts#L505-L516", "need-input"]),
        ("client.id", ["client.id", "fail", "github.com", "done"]),
        ("wire.need-input-alone", ["by itself", "Calva", "index.ts#L", "need-input"]),
    ] {
        let (code, text) = proof(Path::new("."), &format!("explain {id}"));
        let (facts, exchange) = text.split_once("A passing exchange").expect(&text);
        assert!(code == 0 && wanted[..3].iter().all(|part| facts.contains(part)), "{text}");
        assert!(
            exchange.lines().any(|line| line.contains("<-") && line.contains(wanted[3])),
            "{text}"
        );
    }
    let (code, text) = proof(Path::new("."), "explain eval.stder");
    assert!(code == 2 && text.contains(r#"did you mean "eval.stderr""#), "{text}");
}

#[test]
fn list_names_the_clients_checks() {
    assert!(proof(Path::new("."), "list").1.contains("cider.connect"));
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

    let (_, listed) = proof(folder.path(), "--list mine");
    assert_eq!(listed.matches(": test").count(), 4, "{listed}");
    let (code, text) = proof(folder.path(), "mine --json report.json");
    assert!(
        code == 1 && text.contains("PASS  mine-too.asks") && !text.contains('\u{1b}'),
        "{text}"
    );
    assert!(
        text.contains("REPL  degraded  no greeting\n  untested: bb repl, Calva, CIDER"),
        "{text}"
    );

    let json = std::fs::read_to_string(folder.path().join("report.json")).unwrap();
    let report: Report = serde_json::from_str(&json).unwrap();
    let mine: Vec<_> =
        report.clients.iter().filter(|client| client.id.starts_with("mine")).collect();
    let rows: Vec<_> = mine.iter().map(|row| (row.verdict, row.broken.join(" "))).collect();
    assert_eq!(rows, [(ClientVerdict::Degraded, "mine.greet".to_owned())]);

    write("my repl.toml", &OWN_CLIENT.replace("needs", "requires"));
    let (code, text) = proof(folder.path(), "mine");
    assert!(
        code == 2 && text.contains(r#"my repl.toml: mine.eval requires "unheard-of""#),
        "{text}"
    );
}

#[test]
fn an_id_leads_to_its_file() {
    let in_rust =
        |checks: Vec<&'static Check>| checks.into_iter().filter(|it| it.file.ends_with(".rs"));
    let of_servers = in_rust(checks()).map(|check| (check, check.area().replace('-', "_")));
    let of_clients =
        in_rust(proof::runner::client::checks().unwrap()).map(|check| (check, "client".to_owned()));
    let all: Vec<_> = of_servers.chain(of_clients).collect();
    assert!(all.len() > 200, "only {} checks were found", all.len());
    for (check, module) in all {
        let (file, area) = (Path::new(check.file), Path::new("checks/src").join(module));
        let is_in_place = file == area.with_extension("rs") || file.starts_with(&area);
        assert!(is_in_place, "{} is in {file:?}, want it in {area:?}", check.id());
    }
}
