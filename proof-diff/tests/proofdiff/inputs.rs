use serde_json::json;

use crate::repo::{Repo, from_windows, strings};

fn map(source: &str, test: &str) -> String {
    format!("{:#}", json!({"version": 1, "relationships": [{"source": source, "tests": [test]}]}))
}

fn mapped() -> Repo {
    let map = from_windows(&map("./données/a b.sql", "tests\\test_a.py"));
    Repo::new(&[("données/a b.sql", ""), ("tests/test_a.py", ""), ("m.py", ""), ("map.json", &map)])
}

#[test]
fn a_declared_test_is_related_and_still_has_to_run() {
    let report = mapped().touch(&["données/a b.sql"]).report(&["--test-map", "map.json"]);
    assert_eq!(report.chain("données/a b.sql", "tests/test_a.py"), ["declared données/a b.sql"]);
    report.expect("données/a b.sql", "unknown", "checks-not-run");
}

#[test]
fn a_defect_in_a_map_is_named() {
    let repo = mapped();
    for (text, cause) in [
        (map("m.py", "tests/test_b.py"), "is not a file that git sees"),
        (map("m.py", "m.py"), "not named or placed like a test"),
        (map("M.py", "tests/test_a.py"), r#"is spelt "m.py" in git"#),
        (map("../m.py", "tests/test_a.py"), "not a path from the repository's root"),
        (map("m.py", "x").replace('1', "2"), "version is 2, want 1"),
        (map("m.py", "x").replace("tests", "test"), "unknown field `test`"),
        ("[".repeat(100_000), "line 1"),
    ] {
        repo.write("map.json", text);
        repo.refuses(&["--test-map", "map.json"], cause);
    }
    repo.refuses(&["--test-map", "none.json"], "test map none.json: No such file");
}

#[test]
fn a_change_cannot_vouch_for_itself() {
    let repo = mapped();
    let args = ["--base", "HEAD~1", "--test-map", "map.json"];
    repo.touch(&["m.py"]).commit();
    assert_eq!(repo.report(&args).code, 0);
    repo.write("map.json", map("m.py", "tests/test_a.py"));
    repo.refuses(&args, "not the same in the selected commit");
    repo.commit();
    repo.refuses(&args, "the selected change edits it");
}

const COVERED: [&str; 6] =
    ["--base", "HEAD~1", "--coverage-lcov", "web/coverage/lcov.info", "--coverage-commit", "HEAD"];

/// The change deletes a line and adds lines 3 to 5.
fn covered(lcov: &str) -> Repo {
    let repo = Repo::new(&[("web/é m.js", "gone\na\nb\n")]);
    repo.write("web/é m.js", "a\nb\nc\nd\ne\n");
    repo.commit();
    repo.write(COVERED[3], from_windows(&lcov.replace("ROOT", &repo.root.to_string_lossy())));
    repo
}

#[test]
fn a_lone_carriage_return_ends_a_line_of_coverage() {
    let report = covered("SF:web/é m.js\rDA:3,1\rDA:4,0\rend_of_record\r").report(&COVERED);
    assert_eq!(report.file("web/é m.js")["coverage"]["state"], "partially-covered");
}

#[test]
fn coverage_is_counted_on_added_lines_and_changes_no_verdict() {
    for source in ["web/é m.js", "ROOT/web/é m.js", ".\\web\\é m.js", "é m.js"] {
        let repo = covered(&format!(
            "TN:\nSF:{source}\nFN:1,f\nDA:1,0\nDA:3,2,abc\nDA:4,0\nDA:3,0\nend_of_record\n"
        ));
        let (with, without) = (repo.report(&COVERED), repo.report(&COVERED[..2]));
        let file = with.file("web/é m.js");
        let coverage = &file["coverage"];
        assert_eq!(coverage["state"], "partially-covered", "{source}");
        assert_eq!(
            [&coverage["uncoveredLineNumbers"], &coverage["unmeasuredLineNumbers"]],
            [&json!([4]), &json!([5])]
        );
        assert_eq!(file["riskScore"], without.file("web/é m.js")["riskScore"]);
    }
}

#[test]
fn coverage_from_elsewhere_is_only_noted() {
    let repo = covered("SF:/other/machine/m.js\nDA:3,1\nend_of_record\n");
    assert_eq!(
        strings(&repo.report(&COVERED).json["notes"]),
        ["The coverage file names 1 file that the commit lacks: m.js."]
    );
    let report = repo.report(&[&COVERED[..5], &["HEAD~1"]].concat());
    assert_eq!(report.json["coverage"]["commitBinding"], "commit-mismatch");
    assert_eq!(report.file("web/é m.js")["coverage"], json!(null));
}

#[test]
fn a_defect_in_coverage_is_placed() {
    let repo = covered("");
    for (lcov, cause) in [
        ("SF:a\nDA:x,1\n", r#"line 2 is "DA:x,1", want DA:LINE,HITS"#),
        ("DA:1,1\n", "want SF first"),
        ("SF:a\nDA:1,1\n", "cut short"),
        ("<?xml version=\"1.0\"?>\n", "want an LCOV record"),
    ] {
        repo.write(COVERED[3], lcov);
        repo.refuses(&COVERED, cause);
    }
}

#[test]
fn a_map_may_name_a_helper_among_the_tests() {
    let map = r#"{"version": 1, "relationships": [{"source": "a.sql", "tests": ["tests/db.py"]}]}"#;
    let repo = Repo::new(&[("map.json", map), ("a.sql", ""), ("tests/db.py", "")]);
    let report = repo.touch(&["a.sql"]).report(&["--test-map", "map.json"]);
    assert_eq!(strings(&report.file("a.sql")["relatedTests"]), ["tests/db.py"]);
}
