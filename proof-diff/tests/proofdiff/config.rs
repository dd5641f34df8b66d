//! `proofdiff.toml`, and the JUnit XML of the commands in it.

use serde_json::json;

use crate::repo::{PROOFDIFF, Repo, from_windows, pluck, strings};

const SUITE: &str = "[[checks]]\nname = 'unit'\ncommand = ['suite', '--xml={junit}']\n";
const XML: &str = r#"<testsuites><testsuite name="all">
  <testcase classname="my.core-test" name="adds"/>
  <testcase classname="my.core-test" name="later"><skipped/></testcase>MORE
</testsuite></testsuites>"#;

fn project(config: &str) -> Repo {
    Repo::new(&[
        ("proofdiff.toml", config),
        ("src/my/core.clj", "(ns my.core)"),
        ("test/my/core_test.clj", "(ns my.core-test (:require [my.core]))"),
        ("sql/a.sql", ""),
    ])
}

fn writing(repo: &Repo, more: &str, code: u8) {
    repo.write("../report.xml", XML.replace("MORE", more));
    repo.stand_in("suite", &format!(r#"cp "$HOME/report.xml" "${{1#*=}}"; exit {code}"#));
}

#[test]
fn junit_xml_says_what_a_runner_did() {
    let repo = project(&from_windows(SUITE));
    writing(&repo, "", 0);
    assert_eq!(repo.touch(&["src/my/core.clj"]).report(&[]).json["summary"]["checksRun"], 0);
    let report = repo.checked();
    report.expect("src/my/core.clj", "partially-verified", "changed-code-execution-unobserved");
    assert_eq!(
        report.check("config:test:unit")["tests"],
        json!({"passed": 1, "failed": 0, "skipped": 1})
    );

    let failure = r#"<testcase classname="my.core-test" name="sum"><failure message="1 is not 2"/></testcase>"#;
    writing(&repo, failure, 1);
    let report = repo.checked();
    report.expect("src/my/core.clj", "verification-failed", "target-failed");
    let wanted = json!([{"file": "test/my/core_test.clj", "test": "sum", "message": "1 is not 2", "old": false}]);
    assert_eq!((&report.check("config:test:unit")["failures"], report.code), (&wanted, 1));
}

#[test]
fn a_report_that_is_missing_stale_or_broken_is_no_pass() {
    let repo = project("[[checks]]\nname = 'unit'\ncommand = ['suite']\njunit = 'out.xml'\n");
    repo.write("out.xml", XML.replace("MORE", ""));
    for script in ["true", "echo '<testsuites' >out.xml", "echo '<html/>' >out.xml"] {
        repo.stand_in("suite", script);
        let report = repo.touch(&["src/my/core.clj"]).checked();
        assert_eq!(
            (&report.check("config:test:unit")["status"], report.code),
            (&json!("error"), 1)
        );
    }
}

#[test]
fn a_change_cannot_loosen_its_own_gate() {
    let repo = project("env.STRICT = '1'\n[[checks]]\nname = 'unit'\ncommand = ['suite']\n");
    repo.stand_in("suite", r#"echo "$MY_TOKEN" >>"$HOME/seen"; [ "$STRICT" != 1 ]"#);
    let loose = "pass-env = ['MY_TOKEN']\nenv.STRICT = '0'\n[[checks]]\nname = 'unit'\ncommand = ['suite', 'x']\n";
    repo.write("proofdiff.toml", loose);
    let code = |flags: &[&str]| {
        let mut command = repo.command(PROOFDIFF);
        command
            .arg("--run-checks")
            .args(flags)
            .env("MY_TOKEN", "private")
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!(code(&[]), Some(1));
    repo.git(&["rm", "-qf", "proofdiff.toml"]);
    repo.commit();
    assert_eq!(code(&["--base", "HEAD~1"]), Some(1));
    assert!(!repo.read("../seen").contains("private"));

    repo.write("proofdiff.toml", loose);
    repo.commit();
    repo.touch(&["src/my/core.clj"]);
    assert_eq!(code(&[]), Some(0), "once it is the base's");
    assert!(repo.read("../seen").contains("private"));
}

#[test]
fn a_rule_relates_data_files_even_in_the_change_that_adds_it() {
    let repo = project("");
    repo.write(
        "proofdiff.toml",
        "[[files]]\nsources = ['sql/**']\ntests = ['test/**/*_test.clj']\n",
    );
    let report = repo.touch(&["sql/a.sql"]).report(&[]);
    assert_eq!(strings(&report.file("sql/a.sql")["relatedTests"]), ["test/my/core_test.clj"]);
}

#[test]
fn a_mistake_is_named() {
    let repo = project("");
    for (text, cause) in [
        ("[[check]]", "unknown field `check`"),
        ("[[checks]]\nname = 'a'\ncommand = []", "has no `command`"),
        (
            "[[checks]]\nname = 'a'\ncommand = ['x']\ndirectory = '../up'",
            "not inside the repository",
        ),
        ("[[files]]\nsources = ['[']\ntests = []", "is not a glob"),
    ] {
        repo.write("proofdiff.toml", text);
        repo.refuses(&[], cause);
    }
}

#[test]
fn a_wide_change_shares_its_chains_and_keeps_that_of_a_failure() {
    const FILES: usize = 200;
    let repo = project(SUITE);
    let requires: String = (0..FILES).map(|n| format!("[my.m{n}]")).collect();
    repo.write("src/my/core.clj", format!("(ns my.core (:require {requires}))"));
    for n in 1..FILES {
        let test = format!("(ns my.m{n}-test (:require [my.core]))");
        repo.write(&format!("test/my/m{n}_test.clj"), test);
    }
    repo.commit();
    (0..FILES).for_each(|n| repo.write(&format!("src/my/m{n}.clj"), format!("(ns my.m{n})")));
    let case = |n| {
        let failure = if n == 99 { "<failure/>" } else { "" };
        format!(r#"<testcase classname="my.m{n}-test" name="a">{failure}</testcase>"#)
    };
    writing(&repo, &(1..FILES).map(case).collect::<String>(), 1);

    let report = repo.checked();
    let file = report.file("src/my/m0.clj");
    let listed = pluck(&file["relationships"], "test");
    assert_eq!((listed.len(), &*listed[0]), (100, "test/my/m99_test.clj"));
    let cited = pluck(&file["evidence"], "kind").into_iter().filter(|it| it == "executed-test");
    assert_eq!(cited.count(), 100);
    assert_eq!(strings(&file["relatedTests"]).len(), FILES);
    assert_eq!(pluck(&file["testExecutions"], "path").len(), FILES);
    assert!(pluck(&report.json["limitsReached"], "limit").contains(&"chains".to_owned()));
}
