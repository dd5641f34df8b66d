use std::fs;
use std::os::unix::fs::symlink;

use crate::repo::{NONE, PROOFDIFF, Repo, pluck, text};

/// A repository whose one check runs `script`.
pub fn scripted(script: &str) -> Repo {
    let repo = Repo::new(&[("package.json", r#"{"scripts": {"test": "anything"}}"#), ("m.js", "")]);
    repo.stand_in("npm", script);
    repo.touch(&["m.js"]);
    repo
}

#[test]
fn static_analysis_runs_nothing_that_the_repository_configures() {
    let repo = scripted("echo npm >>../ran");
    repo.write(".gitattributes", "*.js filter=a=b.c diff=x\n*.py filter=long diff=y\n");
    repo.write("m.py", "");
    repo.commit();
    repo.touch(&["m.js", "m.py"]).commit();
    repo.touch(&["m.js"]).git(&["add", "m.js"]);
    repo.touch(&["m.js"]).write("m.py", "\n");
    let spy = repo.stand_in("spy", "echo \"$1\" >>../ran");
    let settings = [
        "core.fsmonitor",
        "core.pager",
        "diff.external",
        "diff.x.textconv",
        "diff.y.command",
        "filter.a=b.c.clean",
        "filter.a=b.c.smudge",
        "filter.long.process",
    ];
    for key in settings {
        repo.git(&["config", key, &format!("spy {key}")]);
    }
    repo.git(&["config", "filter.long.required", "true"]);
    fs::create_dir(repo.root.join(".git/hooks")).unwrap();
    for hook in ["post-index-change", "reference-transaction", "post-checkout"] {
        symlink(&spy, repo.root.join(".git/hooks").join(hook)).unwrap();
    }

    let index = fs::read(repo.root.join(".git/index")).unwrap();
    for selection in [&[][..], &["--staged"], &["--base", "HEAD~1"], &["--range", "HEAD~1..HEAD"]] {
        let report = repo.report(selection);
        assert_eq!(report.file("m.js")["file"]["change"], "modified");
        assert_eq!(report.json["trust"]["repositoryCodeExecuted"], false);
    }
    assert!(!repo.outside.path().join("ran").exists(), "ran {}", repo.read("../ran"));
    assert_eq!(fs::read(repo.root.join(".git/index")).unwrap(), index);

    // Plain git does run them, so the traps were live. A hook's first argument is "0".
    for args in
        [&["diff", "--no-ext-diff", "HEAD", "m.js"][..], &["add", "m.py"], &["reset", "-q", "m.js"]]
    {
        repo.command("git").args(args).output().unwrap();
    }
    repo.git(&["-c", "filter.long.process=", "-c", "filter.long.required=false", "add", "m.js"]);
    let ran = repo.read("../ran");
    for trap in
        ["core.fsmonitor", "diff.x.textconv", "filter.a=b.c.clean", "filter.long.process", "0"]
    {
        assert!(ran.lines().any(|line| line == trap), "{trap} is not in {ran:?}");
    }
}

#[test]
fn a_git_in_the_repository_is_not_the_one_that_runs() {
    let repo = Repo::new(&[("m.py", "")]);
    symlink(repo.stand_in("spy", "echo >../ran"), repo.root.join("git")).unwrap();
    let path = format!(".:{}", std::env::var("PATH").unwrap());
    assert!(repo.command(PROOFDIFF).env("PATH", path).output().unwrap().status.success());
    assert!(!repo.outside.path().join("ran").exists());
}

#[test]
fn links_are_not_followed() {
    let repo = Repo::new(&[("dir/m.py", "")]);
    repo.write("../private/m.py", "def private(): pass\n");
    fs::remove_dir_all(repo.root.join("dir")).unwrap();
    symlink("../private", repo.root.join("dir")).unwrap();
    symlink("../private/m.py", repo.root.join("test_link.py")).unwrap();
    let report = repo.report(&[]);
    assert_eq!(report.json["summary"]["symbolsChanged"], 0);
    assert_eq!(report.targets(), NONE);
}

#[test]
fn a_check_gets_the_environment_less_its_secrets() {
    let repo = scripted("env | tee ../seen");
    let mut command = repo.command(PROOFDIFF);
    command.args(["--run-checks", "--json", "--env", "DB_PASS"]);
    command.envs([("CLOUD_CREDENTIAL", "x"), ("RUN_DB_TESTS", "1"), ("DB_PASS", "hunter2")]);
    let report: serde_json::Value =
        serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
    let (seen, home) = (repo.read("../seen"), format!("HOME={}", repo.outside.path().display()));
    for line in ["RUN_DB_TESTS=1", "DB_PASS=hunter2", &home] {
        assert!(seen.lines().any(|it| it == line), "{line} is not in {seen}");
    }
    assert!(!seen.contains("CLOUD_CREDENTIAL") && !report.to_string().contains("hunter2"));
    assert_eq!(report["withheld"], serde_json::json!(["CLOUD_CREDENTIAL"]));
}

#[test]
fn bare_secret_names_are_redacted() {
    let report = scripted("echo \"password=x TOKEN=y in $PWD\" >&2; exit 1").checked();
    let want = "password=[REDACTED] TOKEN=[REDACTED] in [REPOSITORY]\n";
    assert_eq!(report.check("js:test:test")["output"], want);
}

#[test]
fn long_output_keeps_both_ends_and_says_so() {
    let report = scripted("echo first; yes middle | head -n 500000; echo last").checked();
    let output = text(&report.check("js:test:test")["output"]);
    assert!(output.starts_with("first\n") && output.ends_with("last\n") && output.len() < 263_000);
    assert_eq!(pluck(&report.json["limitsReached"], "limit"), ["output"]);
}

/// These look for processes in /proc.
#[cfg(target_os = "linux")]
mod processes {
    use std::process::Stdio;
    use std::thread;
    use std::time::Duration;

    use rustix::process::{Pid, Signal, kill_process};

    use super::*;

    /// Polls, because a signal takes effect in its own time.
    fn eventually(what: &str, holds: impl Fn() -> bool) {
        let held = (0..1_000).any(|_| {
            holds() || {
                thread::sleep(Duration::from_millis(10));
                false
            }
        });
        assert!(held, "never happened: {what}");
    }

    fn assert_all_ended(repo: &Repo) {
        for pid in repo.read("../pids").lines() {
            // Where nothing reaps orphans, an ended process stays as a zombie.
            let has_ended = || {
                fs::read_to_string(format!("/proc/{pid}/stat"))
                    .map_or(true, |it| it.contains(") Z "))
            };
            eventually("the check's processes end", has_ended);
        }
    }

    #[test]
    fn a_timeout_ends_the_whole_tree() {
        let repo = scripted(
            "trap '' TERM; sleep 60 & echo $! >>../pids; setsid sleep 60 & echo $! >>../pids; wait",
        );
        let report = repo.report(&["--run-checks", "--timeout", "1"]);
        assert_eq!(report.check("js:test:test")["status"], "timed-out");
        assert_eq!(pluck(&report.json["limitsReached"], "limit"), ["timeout"]);
        report.expect("m.js", "verification-failed", "check-failed");
        assert_all_ended(&repo);
    }

    #[test]
    fn a_check_that_passes_leaves_nothing_running() {
        let repo = scripted("sleep 60 & echo $! >../pids");
        repo.checked().expect("m.js", "partially-verified", "no-related-test");
        assert_all_ended(&repo);
    }

    #[test]
    fn an_interrupt_ends_the_check() {
        let repo = scripted("sleep 60 & echo $! >../pids; echo >../started; wait");
        let mut child =
            repo.command(PROOFDIFF).arg("--run-checks").stderr(Stdio::null()).spawn().unwrap();
        eventually("the check starts", || repo.outside.path().join("started").exists());
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert_all_ended(&repo);
    }
}
