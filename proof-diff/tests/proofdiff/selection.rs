use std::fs;

use serde_json::json;

use crate::repo::{NONE, PROOFDIFF, Repo, strings};

#[test]
fn each_mode_compares_its_own_two_states() {
    let repo = Repo::new(&[("a.py", ""), ("b.py", ""), ("c.py", ""), ("d.py", "")]);
    repo.git(&["checkout", "-q", "-b", "other"]);
    repo.touch(&["d.py"]).commit();
    repo.git(&["checkout", "-q", "main"]);
    repo.touch(&["a.py"]).commit();
    repo.touch(&["b.py"]).git(&["add", "b.py"]);
    repo.touch(&["c.py"]).write("new.py", "x = 1\n");

    assert_eq!(repo.report(&[]).changes(), ["modified b.py", "modified c.py", "added new.py"]);
    assert_eq!(repo.report(&["--staged"]).changes(), ["modified b.py"]);
    assert_eq!(repo.report(&["--base", "other"]).changes(), ["modified a.py"]);
    assert_eq!(repo.report(&["--range", "main...other"]).changes(), ["modified d.py"]);
    assert_eq!(
        repo.report(&["--range", "other..main"]).changes(),
        ["modified a.py", "modified d.py"]
    );
}

#[test]
fn sources_come_from_the_selection_and_not_from_the_disk() {
    let repo = Repo::new(&[("m.py", ""), ("test_m.py", "import m\n")]);
    repo.touch(&["m.py"]).commit();
    repo.touch(&["m.py"]).git(&["add", "m.py"]);
    repo.write("test_m.py", "");
    repo.write("test_later.py", "import m\n");
    for selection in [&["--base", "HEAD~1"][..], &["--staged"]] {
        assert_eq!(strings(&repo.report(selection).file("m.py")["relatedTests"]), ["test_m.py"]);
    }
}

#[test]
fn a_repository_without_commits_is_all_additions() {
    let repo = Repo::unborn();
    repo.write("a.py", "x = 1\ny = 2");
    repo.write("sub/b.py", "");
    repo.git(&["add", "sub"]);
    let report = repo.report(&["--repo", "sub"]);
    assert_eq!(report.changes(), ["added a.py", "added sub/b.py"]);
    assert_eq!(report.file("a.py")["file"]["additions"], 2);
    assert_eq!(report.json["repository"]["head"], json!(null));
    assert_eq!(repo.report(&["--staged"]).changes(), ["added sub/b.py"]);
}

#[test]
fn an_empty_change_meets_every_policy() {
    let repo = Repo::new(&[("a.py", "x = 1\n"), ("a.bin", "\0")]);
    // Saved again, so that only the times differ.
    repo.write("a.py", "x = 1\n");
    repo.write("a.bin", "\0");
    let report = repo.report(&["--fail-on", "partial", "--run-checks"]);
    assert_eq!((report.changes().len(), report.code), (0, 0));
}

#[test]
fn odd_names_and_contents_survive_the_patch() {
    let names = ["a b/c d.py", "q\"uo\\te.py", "tab\tnew\nline.py", "x b/x.py", "é\x1b.py"];
    let repo = Repo::new(&names.map(|name| (name, "-- a\n")));
    names.iter().for_each(|name| repo.write(name, "diff --git a/z b/z\n@@ -1 +1 @@\n"));
    assert_eq!(repo.report(&[]).changes(), names.map(|name| format!("modified {name}")));
    repo.commit();
    repo.git(&["mv", names[2], "plain.py"]);
    let report = repo.report(&["--staged"]);
    assert_eq!(report.file("plain.py")["file"]["previousPath"], names[2]);
}

#[test]
fn attributes_neither_hide_hunks_nor_invent_them() {
    let attributes = (".gitattributes", "hidden.js -diff\n*.py text eol=crlf\n");
    let repo = Repo::new(&[attributes, ("hidden.js", "a\n"), ("m.py", "a\nb\n"), ("x.js", "\0")]);
    repo.write("hidden.js", "a\nb\n");
    repo.write("m.py", "a\r\nb\r\n");
    repo.write("x.js", "\0\0");
    let report = repo.report(&[]);
    assert_eq!(report.changes(), ["modified hidden.js", "modified x.js"]);
    let hunk = json!({"oldRange": {"start": 1, "end": 1}, "newRange": {"start": 2, "end": 2}});
    assert_eq!(report.file("hidden.js")["file"]["hunks"], json!([hunk]));
    assert_eq!(report.file("x.js")["file"]["binary"], true);
}

#[test]
fn the_users_ignore_file_and_line_endings_are_honoured() {
    let repo = Repo::new(&[("m.py", "a\n")]);
    repo.write("../.gitconfig", "[core]\nautocrlf = true\nexcludesFile = ~/ignored\n");
    repo.write("../ignored", "*.swp\n");
    repo.write("m.py", "a\r\n");
    repo.write("m.swp", "");
    assert_eq!(repo.report(&[]).changes(), NONE);
}

#[test]
fn a_file_that_became_a_link_is_one_change() {
    let repo = Repo::new(&[("m.py", "x = 1\n")]);
    fs::remove_file(repo.root.join("m.py")).unwrap();
    std::os::unix::fs::symlink("elsewhere", repo.root.join("m.py")).unwrap();
    assert_eq!(repo.report(&[]).changes(), ["modified m.py"]);
}

#[test]
fn a_sparse_checkout_is_analysed_whole() {
    let repo = Repo::new(&[("src/m.py", ""), ("tests/test_m.py", "import m\n")]);
    repo.git(&["sparse-checkout", "set", "src"]);
    assert_eq!(repo.related("src/m.py"), ["tests/test_m.py"]);
}

#[test]
fn bad_selections_name_their_fault() {
    let repo = Repo::new(&[("a.py", "")]);
    repo.refuses(&["--base", "nowhere"], "nowhere is not a commit");
    repo.refuses(&["--base=--output=x"], "is not a revision");
    repo.refuses(&["--base", "HEAD:a.py"], "is not a commit");
    for range in ["HEAD", "HEAD..", "..HEAD", "HEAD..."] {
        repo.refuses(&["--range", range], "want A..B or A...B");
    }
    repo.refuses(&["--staged", "--base", "HEAD"], "cannot be used with");
    repo.refuses(&["--check", "test"], "--run-checks");
    repo.refuses(&["--timeout", "0"], "from 1 to 1800");
    repo.refuses(&["--repo", "missing"], "is not a directory");
    repo.refuses(&["--repo", "/"], "not a git repository");
    repo.git(&["checkout", "-q", "--orphan", "lone"]);
    repo.touch(&["a.py"]).commit();
    repo.refuses(&["--base", "main"], "no common ancestor");
}

#[test]
fn thousands_of_other_files_hide_no_source() {
    let repo = Repo::new(&[("m.py", ""), ("test_m.py", "import m\n")]);
    let blob = repo.git(&["rev-parse", "HEAD:m.py"]);
    let entries: String = (0..5_000).map(|n| format!("100644 {blob}\ta/{n}.txt\n")).collect();
    repo.write("../entries", entries);
    let entries = fs::File::open(repo.outside.path().join("entries")).unwrap();
    assert!(
        repo.command("git")
            .args(["update-index", "--index-info"])
            .stdin(entries)
            .status()
            .unwrap()
            .success()
    );
    repo.git(&["commit", "-qm", "Many files"]);
    repo.touch(&["m.py"]).git(&["add", "m.py"]);
    let report = repo.report(&["--staged"]);
    assert_eq!(strings(&report.file("m.py")["relatedTests"]), ["test_m.py"]);
    assert_eq!(report.json["limitsReached"], json!([]));
}

#[test]
fn a_pre_commit_hook_sees_what_is_about_to_be_committed() {
    let repo = Repo::new(&[("m.py", "")]);
    let hook = repo.stand_in("pre-commit", &format!("'{PROOFDIFF}' --staged --output ../seen"));
    let hooks = format!("core.hooksPath={}", hook.parent().unwrap().display());
    repo.touch(&["m.py"]).git(&["-c", &hooks, "commit", "-qam", "Not staged beforehand"]);
    assert!(repo.read("../seen").contains("m.py  modified"));
}

#[test]
fn installed_packages_are_left_out_and_said_to_be() {
    let repo = Repo::new(&[]);
    repo.write("node_modules/a/index.js", "");
    let report = repo.report(&[]);
    assert_eq!(report.changes(), NONE);
    assert!(report.notes().contains("node_modules/a/index.js"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_is_reported_and_not_lost() {
    use std::os::unix::ffi::OsStrExt;

    let repo = Repo::new(&[]);
    fs::write(repo.root.join(std::ffi::OsStr::from_bytes(b"caf\xe9.py")), "").unwrap();
    assert_eq!(repo.report(&[]).json["limitsReached"][0]["subjects"], json!(["caf\u{fffd}.py"]));
}
