use crate::repo::{Repo, strings};
use crate::trust::scripted;

#[test]
fn a_lock_file_ranks_below_any_source() {
    let repo = Repo::new(&[("m.js", ""), ("m.test.js", "import './m.js'")]);
    let locks = ["package-lock.json", "uv.lock", "auth/Cargo.lock", "go.sum"];
    locks.iter().for_each(|path| repo.write(path, "a dependency\n".repeat(500)));
    let report = repo.touch(&["m.js"]).report(&[]);
    assert_eq!(report.json["assessments"][0]["file"]["path"], "m.js");
    for path in locks {
        assert_eq!(report.file(path)["risk"], "low", "{path}");
    }
}

#[test]
fn nothing_is_claimed_of_the_imports_of_an_unsupported_language() {
    let report = Repo::new(&[("m.go", ""), ("m.py", "")]).touch(&["m.go", "m.py"]).report(&[]);
    let reasons = |path| strings(&report.file(path)["reasons"]).join(" ");
    assert!(reasons("m.py").contains("No test imports it"));
    let of_go = reasons("m.go");
    assert!(of_go.contains("no Go parser") && !of_go.contains("No test imports it"), "{of_go}");
}

#[test]
fn a_data_file_ranks_below_source_that_no_test_imports() {
    let report = Repo::new(&[("ci.yml", ""), ("m.py", "")]).touch(&["ci.yml", "m.py"]).report(&[]);
    assert_eq!(report.json["assessments"][0]["file"]["path"], "m.py");
}

#[test]
fn documentation_that_fails_a_check_is_a_risk() {
    let repo = scripted("exit 1");
    repo.commit();
    repo.write("README.md", "An example that the tests run");
    assert_eq!(repo.checked().file("README.md")["risk"], "critical");
}
