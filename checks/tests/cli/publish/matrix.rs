use std::fs;

use pretty_assertions::assert_eq;
use serde_json::json;

use super::{FAILING, Folder};
use crate::support::{assert_has, run};

const MARKUP: &str = "<img src=x onerror=alert(1)></template></script>|[a](javascript:b)\n\x1b[31m";

/// `one.json` is ours, `go.json` is as the Go proof writes it, and `odd.json` is all markup.
fn reports() -> Folder {
    let one = json!({
        "schema": 1, "proof": "0.1.0", "server": "one", "server_version": "1.0",
        "homepage": "https://example.com/a(b)", "started": "2027-01-02T03:04:05Z",
        "clients": [{
            "id": "cider", "name": "CIDER", "verdict": "degraded", "notices": ["no results"],
            "broken": ["eval.value"], "checks": ["eval.value", "op.unknown"],
        }],
        "results": [
            {
                "id": "eval.value", "title": "It `adds`", "verdict": "fail", "why": "Sums matter.",
                "details": ["gave 4"], "refs": [{"name": "CIDER", "url": "https://example.com/c"}],
                "transcript": [{"connection": 1, "ms": 0.5, "direction": "sent", "text": "(+ 1 2)"}],
            },
            {"id": "op.unknown", "verdict": "pass"},
        ],
    });
    let go = json!({
        "proof": "0.2.0", "server": "go", "serverVersion": "2", "clients": ["cider"],
        "results": [
            {"id": "eval.value", "verdict": "pass", "severity": "fail", "refs": null, "ms": 3},
            {"id": "op.unknown", "verdict": "pass", "refs": null},
            {"id": "eval.ns", "verdict": "skip", "refs": null},
        ],
    });
    let odd = json!({
        "schema": 1, "proof": MARKUP, "server": MARKUP, "server_version": MARKUP,
        "homepage": "javascript:alert(1)",
        "rerun": MARKUP,
        "clients": [{
            "id": MARKUP, "name": MARKUP, "verdict": "broken", "broken": [MARKUP], "notices": [MARKUP],
            "features": [{"feature": "input", "state": "not-offered", "missing": MARKUP, "checks": [MARKUP]}],
        }],
        "results": [{
            "id": "a.b", "verdict": "fail", "cause": MARKUP, "symptom": MARKUP, "details": [MARKUP],
            "wanted": [MARKUP], "server_log": MARKUP, "refs": [{"name": "", "url": "javascript:alert(1)"}],
        }, {
            "id": format!("\"{MARKUP}"), "title": MARKUP, "verdict": "fail", "why": MARKUP,
            "details": [MARKUP], "notes": [MARKUP], "expected": "javascript:alert(1)",
            "refs": [{"name": MARKUP, "url": " javascript:alert(1)"}],
            "transcript": [{"connection": 1, "ms": 0, "direction": "received", "text": MARKUP}],
        }],
    });
    let go = format!("\u{feff}{go:#}").replace('\n', "\r\n");
    Folder::with(&[
        ("one.json", &one.to_string()),
        ("go.json", &go),
        ("odd.json", &odd.to_string()),
    ])
}

#[test]
fn markdown_has_the_clients_and_then_the_checks_by_area() {
    let wanted = "\
| Client | [one 1.0](https://example.com/a%28b%29) | go 2 |
| --- | --- | --- |
| CIDER | degraded |  |

| Check | [one 1.0](https://example.com/a%28b%29) | go 2 |
| --- | --- | --- |
| eval.value: It adds | **fail** | pass |
| eval.ns |  | skip |
| op.unknown | pass | pass |
| Passed, of those that ran | 1/2 | 2/2 |

Checked by proof 0.1.0 and the Go proof 0.2.0, last on 2027-01-02.
";
    assert_eq!(reports().proof(0, &["matrix", "one.json", "go.json"]), wanted);
}

#[test]
fn markup_stays_text() {
    let folder = reports();
    let markdown = folder.proof(0, &["matrix", "odd.json"]);
    assert_has(&markdown, &[r"\<img src=x onerror=alert(1)\>", r"\|\[a\](javascript:b)\\n\\u{1b}"]);
    assert!(!markdown.contains("javascript:alert"));
    folder.proof(0, &["matrix", "-html", "--output", "page.html", "odd.json"]);
    let page = folder.read("page.html");
    for live in ["<img", "href=", "\x1b"] {
        assert!(!page.contains(live), "{live:?} is in {page}");
    }
}

#[test]
fn a_heading_says_whose_version_it_is_and_which_run() {
    let report = |server, version, started| {
        json!({"server": server, "server_version": version, "started": started, "results": []})
            .to_string()
    };
    let folder = Folder::with(&[
        ("clojure", &report("clojure", "1.0.0", "")),
        ("early", &report("mine", "2", "2027-01-02T03:04:05Z")),
        ("late", &report("mine", "2", "2027-01-02T03:09:00Z")),
        ("next", &report("mine", "3", "2027-01-03T00:00:00Z")),
    ]);
    let page = folder.proof(0, &["matrix", "--html", "clojure", "early", "late", "late", "next"]);
    for heading in [
        r#""clojure (nREPL 1.0.0)" data-key="clojure""#,
        r#""mine (2, 2027-01-02 03:04:05 UTC)" data-key="mine""#,
        r#""mine (2, report 3)" data-key="mine*2""#,
        r#""mine (2, report 4)" data-key="mine*3""#,
        r#""mine (3)" data-key="mine*4""#,
    ] {
        assert_has(&page, &[heading]);
    }
}

#[test]
fn one_servers_page_names_what_is_expected_stale_and_lost() {
    let page = |results| {
        let report = json!({"schema": 1, "server": "mine", "results": results}).to_string();
        Folder::with(&[("report", &report)]).proof(0, &["matrix", "--html", "report"])
    };
    let green = "Nothing failed unexpectedly";
    let known = page(json!([{"id": "a.known", "verdict": "fail", "expected": "later"}]));
    assert_has(&known, &[green, "Expected failures", r#"data-opens="a.known""#]);
    let changed = page(json!([
        {"id": "a.fixed", "verdict": "pass", "expected": "later", "stale": true},
        {"id": "a.gone", "verdict": "skip", "was": "pass", "regressed": true},
    ]));
    assert_has(&changed, &["a.fixed</button> no longer fails", "lost: 1", "a.gone (pass → skip)"]);
    assert!(!changed.contains(green));
}

#[test]
fn a_file_that_is_no_report_is_named_and_the_old_page_stays() {
    for (text, cause) in [
        ("", "EOF"),
        ("[]", "not an object"),
        (r#"{"results": []}"#, "`server`"),
        (r#"{"schema": 2}"#, "schema is 2"),
        (&"[".repeat(10_000), "recursion limit"),
    ] {
        let folder = Folder::with(&[("bad é.json", text), ("page", "old")]);
        let said = folder.proof(2, &["matrix", "--output", "page", "bad é.json"]);
        assert_has(&said, &["bad é.json", cause]);
        assert_eq!(folder.read("page"), "old");
    }
}

#[test]
fn a_run_gives_the_page_that_its_report_does() {
    let folder = Folder::with(&[("proof.toml", FAILING)]);
    folder.proof(1, &["--exact", "eval.stderr", "--html", "run.html", "--json", "run.json"]);
    assert_has(&folder.read("run.html"), &["<button class=\"fail\">", "<h3>Exchange</h3>"]);
    assert_has(&folder.read("run.html"), &["<h3>1. stderr is lost", "--exact eval.stderr</pre>"]);
    assert_eq!(folder.proof(0, &["matrix", "--html", "run.json"]), folder.read("run.html"));
}

/// A report with features. `eval.stderr` has this verdict, and its failure hurts only CIDER.
fn ranked(server: &str, started: &str, stderr: &str) -> String {
    let fails = stderr == "fail";
    let broken = Vec::from_iter(fails.then_some("eval.stderr"));
    let checks = ["eval.value", "eval.stderr", "interrupt.running"];
    let connect = json!({"feature": "connect", "state": "working"});
    let output = if fails { "failing" } else { "working" };
    let line =
        |direction, text| json!({"connection": 1, "ms": 0, "direction": direction, "text": text});
    let mut transcript = vec![line("received", "{out: \"earlier\"}"); 60];
    transcript.extend([line("sent", "{code: \"(warn)\"}"), line("received", "{value: \"nil\"}")]);
    let unless_fails = |id, reason| {
        let skip = json!({"id": id, "verdict": "skip", "skip_reason": reason});
        if fails { skip } else { json!({"id": id, "verdict": "pass"}) }
    };
    let mut results = vec![
        json!({"id": "eval.value", "title": "It never fails", "verdict": "pass", "transcript": transcript}),
        json!({
            "id": "eval.stderr", "verdict": stderr, "symptom": "warnings vanish",
            "transcript": transcript, "wanted": ["{err: \"careful\"}"],
        }),
        unless_fails("interrupt.running", "not-offered"),
        unless_fails("stdin.line", "missing-snippet"),
    ];
    // Enough to fill several sheets of paper.
    results.extend((0..100).map(|it| json!({"id": format!("more.n{it}"), "verdict": "pass"})));
    let report = json!({
        "schema": 1, "server": server, "server_version": "1.0.0", "started": started,
        "rerun": "proof --exact", "results": results,
        "clients": [
            {
                "id": "cider", "name": "CIDER", "verdict": if fails { "degraded" } else { "works" },
                "score": if fails { 1 } else { 2 }, "checks": checks, "broken": broken,
                "features": [connect, {"feature": "output", "state": output, "checks": broken}],
            },
            {
                "id": "calva", "name": "Calva", "verdict": "works", "score": 1, "checks": checks,
                "features": [connect],
            },
        ],
    });
    report.to_string()
}

#[test]
#[ignore = "needs Chromium, Node.js and playwright-core, which .ci/pages installs"]
fn the_page_works_in_a_browser() {
    let folder = reports();
    for (file, server, started, stderr) in [
        ("clojure.json", "clojure", "2027-01-01T00:00:00Z", "pass"),
        ("before.json", "mine", "2027-01-02T00:00:00Z", "fail"),
        ("after.json", "mine", "2027-01-03T00:00:00Z", "pass"),
    ] {
        fs::write(folder.path(file), ranked(server, started, stderr)).unwrap();
    }
    for (page, reports) in [
        ("old.html", &["one.json", "go.json", "odd.json"][..]),
        ("odd.html", &["odd.json"]),
        ("ranked.html", &["clojure.json", "before.json", "after.json"]),
        ("single.html", &["before.json"]),
    ] {
        folder.proof(0, &[&["matrix", "--html", "--output", page], reports].concat());
    }
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../proof-diff/templates/report.js");
    let script = fs::read_to_string(script).unwrap();
    let page = format!(
        "<input id=text><select id=status></select><select id=risk></select><output id=shown></output>
        <p data-status data-text=kept>kept<p data-status data-text=other>other<script>{script}</script>"
    );
    fs::write(folder.path("proofdiff.html"), page).unwrap();
    let driver = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/publish/browser.cjs");
    run(folder.command("node").arg(driver)).exited(0);
}
