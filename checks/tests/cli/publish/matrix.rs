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
        "clients": [{"id": MARKUP, "name": MARKUP, "verdict": "broken", "broken": [MARKUP], "notices": [MARKUP]}],
        "results": [{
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
fn a_skip_is_a_difference_only_if_it_is_the_servers() {
    let report = |result| json!({"server": "s", "results": [result]}).to_string();
    for (reason, differs) in [("not-offered", true), ("missing-snippet", false)] {
        let skip = report(json!({"id": "a.b", "verdict": "skip", "skip_reason": reason}));
        let pass = report(json!({"id": "a.b", "verdict": "pass"}));
        let folder = Folder::with(&[("skip", &skip), ("pass", &pass)]);
        let page = folder.proof(0, &["matrix", "--html", "skip", "pass"]);
        assert_eq!(page.contains("data-differs"), differs, "{reason}");
    }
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
    assert_eq!(folder.proof(0, &["matrix", "--html", "run.json"]), folder.read("run.html"));
}

#[test]
#[ignore = "needs Chromium, Node.js and playwright-core, which .ci/pages installs"]
fn the_page_works_in_a_browser() {
    let folder = reports();
    let reports = ["one.json", "go.json", "odd.json"];
    folder.proof(0, &[&["matrix", "--html", "--output", "page.html"], &reports[..]].concat());
    let driver = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/publish/browser.cjs");
    run(folder.command("node").args([driver, "page.html"])).exited(0);
}
