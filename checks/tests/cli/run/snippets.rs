//! A mistake in a snippet is the profile's, and few snippets go a long way.

use pretty_assertions::assert_eq;
use proof::Verdict;
use proof::internal::{ClientVerdict, Report};

use crate::support::{assert_has, project, said};

const TYPOS: &str = r#"extends = "builtin"
[snippets]
print = { code = '(prnt "{text}")' }
stderr = { code = '(binding [*out* *er*] (print "proof"))', err = "proof" }
raise = { code = '(thow (ex-info "{text}" {}))' }
assign = { code = "(def {name} {number}", use = "{name}", value = "{number}" }
sleep = { code = '(do (print "proof") (flush) (Thread/slep 60000))', out = "proof" }
lookup = { code = "printn" }
history = { code = "1\n2\n3", use = "[*1 *2 *4]", value = "[3 2 1]" }
close-out = { code = "nonsense(((" }
"#;

fn report(profile: &str, code: i32) -> Report {
    let folder = project(profile);
    said(folder.path(), code, "--json report.json");
    Report::from_json(&std::fs::read_to_string(folder.path().join("report.json")).unwrap()).unwrap()
}

#[test]
fn a_typo_is_an_error_at_its_line_and_harms_no_client() {
    let report = report(&TYPOS.replace('\n', "\r\n"), 3);
    let faults = report.results.iter().filter(|it| it.has_fault());
    assert_eq!(Vec::from_iter(faults.map(|it| (&it.id, &it.details))), []);
    let errors = report.results.iter().filter(|it| it.verdict == Verdict::Error);
    let errors: String = errors.map(|it| it.details.concat()).collect();
    for line in 3..=10 {
        assert_has(&errors, &[&format!("proof.toml:{line} doesn't run")]);
    }
    assert_has(&errors, &["Unable to resolve symbol: prnt"]);
    let is_blamed = |verdict| matches!(verdict, ClientVerdict::Degraded | ClientVerdict::Broken);
    assert!(!report.clients.iter().any(|it| is_blamed(it.verdict)));
}

#[test]
fn an_expected_failure_stays_one() {
    let folder = project(&format!("{TYPOS}[expected-failures]\n'eval.stderr' = 'it throws'"));
    assert_has(&said(folder.path(), 0, "--exact eval.stderr"), &["1 fail (1 expected)"]);
}

#[test]
fn the_command_finds_each_mistake_and_names_the_next_snippet() {
    let text = said(project(TYPOS).path(), 3, "snippets");
    assert_eq!(text.matches("ERROR").count(), 8, "{text}");

    let start = "name = 'x'\nlaunch.builtin = true\n[snippets]\nvalue = { code = '(+ 1 2)', value = '3' }\n";
    assert_has(
        &said(project(start).path(), 0, "snippets"),
        &["1 of 1 snippets", "would unlock the most"],
    );
    let wrong = format!(
        "{start}string = {{ code = '\"{{text}}\"', value = '{{text}}' }}\ncount = {{ code = '1', out = '2' }}"
    );
    let text = said(project(&wrong).path(), 1, "snippets");
    assert_has(
        &text,
        &["proof.toml:5 prints another way", "proof.toml:6 printed \"\", want \"2\""],
    );
}

#[test]
fn eight_snippets_run_seven_checks_in_ten() {
    let profile = r#"name = "eight"
launch.builtin = true
[snippets]
value = { code = "(+ 1 2)", value = "3" }
print = { code = '(print "{text}")' }
string = { code = '"{text}"', value = '"{text}"' }
raise = { code = '(throw (ex-info "{text}" {}))' }
assign = { code = "(def {name} {number})", use = "{name}", value = "{number}" }
read-line = { code = "(read-line)", value = '"proof"', eof = "nil" }
sleep = { code = '(do (print "proof") (flush) (Thread/sleep 60000))', out = "proof" }
lookup = { code = "println" }
"#;
    let results = report(profile, 0).results;
    let passed = results.iter().filter(|it| it.verdict == Verdict::Pass).count();
    assert!(passed * 10 >= results.len() * 7, "{passed} of {} passed", results.len());
}
