//! Runs in a temporary checkout: old failures, and `--probe`.

use std::os::unix::fs::symlink;

use super::{ALL, JEST, MOCHA, NODE, Runner, VITEST, failures};
use crate::repo::{Repo, text};

/// The test of `old.js` fails, and that of `new.js` passes.
fn with_an_old_failure(runner: Runner) -> Repo {
    let repo = runner.project(&[]);
    runner.write_pair(&repo, "new", "1");
    runner.write_pair(&repo, "old", "null");
    repo.commit();
    repo
}

#[test]
#[ignore = "needs the JavaScript runners"]
fn an_old_failure_is_excused_and_a_new_one_beside_it_is_not() {
    for runner in ALL {
        let repo = with_an_old_failure(runner);
        runner.write_pair(&repo, "new", "2 - 1");
        let report = repo.checked();
        assert_eq!(failures(&report), ["test/old.test.js: is one (old)"], "{runner:?}");
        assert_eq!(
            (report.code, text(&report.file("new.js")["status"])),
            (0, "verified"),
            "{runner:?}"
        );

        runner.write_pair(&repo, "new", "2");
        let report = repo.checked();
        let want = ["test/new.test.js: is one", "test/old.test.js: is one (old)"];
        assert_eq!(
            (report.code, failures(&report)),
            (1, want.map(String::from).into()),
            "{runner:?}"
        );
    }
}

#[test]
#[ignore = "needs the JavaScript runners"]
fn an_old_failure_that_stops_the_run_is_not_excused() {
    for runner in [
        MOCHA.with("mocha --bail"),
        VITEST.with("vitest --bail 1"),
        NODE.with("node --test && true"),
    ] {
        let report = with_an_old_failure(runner).touch(&["new.js"]).checked();
        assert_eq!(failures(&report), ["test/old.test.js: is one (old)"], "{runner:?}");
        assert_eq!(report.code, 1, "{runner:?}");
    }
}

#[test]
#[ignore = "needs the JavaScript runners"]
fn an_old_failure_hides_no_failure_outside_of_the_tests() {
    let late = "it('late', async () => { setTimeout(() => { throw new Error('late') }, 1) }); \
        it('waits', () => new Promise((done) => setTimeout(done, 50)))";
    let threshold = r#"jest --coverage --coverageThreshold '{"global":{"functions":100}}'"#;
    for (runner, added) in [
        (NODE, late),
        (
            NODE,
            "it('dies', async () => { await new Promise((go) => setTimeout(go, 50)); process.kill(process.pid, 9) })",
        ),
        (MOCHA, "it('leaves', () => process.exit(1))"),
        (VITEST, late),
        (JEST.with(threshold), "require('../unused.js')"),
    ] {
        let repo = with_an_old_failure(runner);
        repo.write("unused.js", "exports.f = () => {}");
        repo.write("test/old.test.js", repo.read("test/old.test.js") + added);
        let report = repo.checked();
        assert_eq!(report.code, 1, "{runner:?}, {added}: {:#}", report.check("js:test:test"));
    }
}

#[test]
#[ignore = "needs the JavaScript runners"]
fn a_workspace_link_does_not_make_a_new_failure_old() {
    for runner in [NODE, MOCHA, JEST, VITEST] {
        for is_absolute in [false, true] {
            let repo = runner.project(&[("test/package.json", "{}")]);
            runner.write_pair(&repo, "own/index", "1");
            std::fs::remove_dir_all(repo.root.join("test/own")).unwrap();
            // The second link is one that the checkout can't redirect.
            let own = repo.root.join("own");
            let name = if is_absolute { "../link/index.js" } else { "own" };
            repo.write("test/a.test.js", runner.test(name, "it('a', () => assert.equal(f(), 1))"));
            std::fs::create_dir(repo.root.join("test/node_modules")).unwrap();
            symlink("../../own", repo.root.join("test/node_modules/own")).unwrap();
            if is_absolute {
                symlink(&own, repo.root.join("link")).unwrap();
            }
            repo.commit();
            repo.write("own/index.js", repo.read("own/index.js").replace("return 1", "return 2"));
            let report = repo.checked();
            assert_eq!(
                (report.code, failures(&report)),
                (1, vec!["test/a.test.js: a".into()]),
                "{runner:?}"
            );
            let explanation = text(&report.check("js:test:test")["explanation"]);
            let is_in_doubt = explanation.contains("loaded own/index.js from your tree");
            assert_eq!(is_in_doubt, is_absolute, "{runner:?}: {explanation}");
        }
    }
}

#[test]
#[ignore = "needs the JavaScript runners"]
fn the_probe_tells_a_fix_from_a_rewrite() {
    for runner in [NODE, MOCHA, JEST, VITEST] {
        let repo = with_an_old_failure(runner);
        runner.write_pair(&repo, "old", "1");
        runner.write_pair(&repo, "new", "2 - 1");
        let report = repo.report(&["--run-checks", "--probe"]);
        let probes = ["old.js", "new.js"].map(|it| &report.file(it)["probe"]);
        assert_eq!(
            probes.map(|it| text(&it["outcome"])),
            ["noticed", "unnoticed"],
            "{runner:?}: {probes:#?}"
        );
    }
}
