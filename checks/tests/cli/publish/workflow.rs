//! `proof init --ci`

use std::fs;

use pretty_assertions::assert_eq;
use proof::internal::Profile;

use super::Folder;
use crate::support::{PROOF, assert_has, proof, run};

const WORKFLOW: &str = ".github/workflows/proof.yml";
const INIT: &[&str] = &["init", "--ci", "github"];

/// A profile's language and program, a file of its project, and what the workflow must have.
const SERVERS: &[(&str, &str, &str, &[&str])] = &[
    ("javascript", "node", "package-lock.json", &["setup-node", "run: npm ci"]),
    (
        "javascript",
        "./start.sh",
        "pnpm-lock.yaml",
        &["setup-node", "pnpm install", "# TODO: build"],
    ),
    ("python", "python3.12", "pyproject.toml", &["setup-python", "run: pip install ."]),
    ("python", "uv", "pyproject.toml", &["install uv", "run: uv sync"]),
    ("clojure", "nbb", "README", &["setup-node", "published nbb", "npm install --global nbb"]),
    ("clojure", "lein", "project.clj", &["setup-java", "setup-clojure", "run: lein deps"]),
    ("clojure", "cargo", "Cargo.toml", &["run: cargo build"]),
    ("clojure", "my-lisp", "README", &["false\n      # TODO: build"]),
    ("ruby", "bundle", "Gemfile", &["setup-ruby", "run: bundle install"]),
    ("lua", "lua5.4", "README", &["install -y lua5.4"]),
    ("erlang", "rebar3", "rebar.config", &["setup-beam", "run: rebar3 compile"]),
];

/// A folder that is the top of a repository, wherever temporary folders are.
fn repository(files: &[(&str, &str)]) -> Folder {
    Folder::with(&[files, &[(".git", "")]].concat())
}

fn project(language: &str, program: &str, file: &str) -> Folder {
    let profile = format!("name = 'x'\nlanguage = '{language}'\nlaunch.command = ['{program}']");
    repository(&[("proof.toml", &profile), (file, "")])
}

#[test]
fn one_command_writes_the_profile_and_the_workflow() {
    let folder = repository(&[]);
    let said =
        folder.proof(0, &[INIT, &["--action", "OWNER/REPO@v1", "--", PROOF, "serve"]].concat());
    assert_has(&said, &["Wrote proof.toml", WORKFLOW, "proof --bless", "has no such path"]);
    let workflow = folder.read(WORKFLOW);
    assert_has(&workflow, &["- uses: OWNER/REPO@v1\n", "profile: \"./proof.toml\"\n"]);
    assert!(!workflow.contains("PROOF_REPOSITORY"), "{workflow}");
    folder.proof(0, &["--profile=./proof.toml", "--exact", "eval.value"]);
}

#[test]
fn the_runtime_follows_the_program_and_else_the_language() {
    for (language, program, file, steps) in SERVERS {
        let folder = project(language, program, file);
        folder.proof(0, INIT);
        assert_has(&folder.read(WORKFLOW), steps);
    }
}

#[test]
fn the_workflow_goes_to_the_top_of_the_repository() {
    let folder = repository(&[]);
    fs::create_dir(folder.path("my: server")).unwrap();
    fs::write(folder.path("my: server/p.toml"), "extends = 'nbb'").unwrap();
    fs::write(folder.path("my: server/package.json"), "{}").unwrap();
    let arguments = [INIT, &["--profile", "p.toml"]].concat();
    let said = proof(&folder.path("my: server"), &arguments).exited(0);
    assert_has(&said, &["proof --bless --profile p.toml", "p.baseline.toml"]);
    let paths = ["working-directory: \"./my: server\"", "profile: \"./my: server/p.toml\""];
    assert_has(&folder.read(WORKFLOW), &paths);
}

#[test]
fn nothing_is_written_if_either_file_exists() {
    let with_command = [INIT, &["--", PROOF, "serve"]].concat();
    let folder = repository(&[("proof.toml", "mine")]);
    assert_has(&folder.proof(2, &with_command), &["exists already", "leave out the command"]);
    assert_eq!(folder.read("proof.toml"), "mine");
    assert!(!folder.path(".github").exists());

    let folder = repository(&[]);
    fs::create_dir_all(folder.path(".github/workflows")).unwrap();
    fs::write(folder.path(WORKFLOW), "mine").unwrap();
    assert_has(&folder.proof(2, &with_command), &["proof.yml exists already"]);
    assert_eq!(folder.read(WORKFLOW), "mine");
    assert!(!folder.path("proof.toml").exists());
}

#[test]
fn a_workflow_that_could_not_work_is_refused() {
    let elsewhere = Folder::with(&[("p.toml", "extends = 'nbb'")]);
    let outside = elsewhere.path("p.toml");
    let folder = repository(&[
        ("live.toml", "extends = 'nbb'\naddress = '127.0.0.1:7888'"),
        ("${{ x }}.toml", "extends = 'nbb'"),
    ]);
    for (arguments, reason) in [
        (&[][..], "there is no proof.toml"),
        (&["--profile", "live.toml"], "no `address`"),
        (&["--profile", outside.to_str().unwrap()], "is outside"),
        (&["--profile", "${{ x }}.toml"], "an expression"),
        (&["--action", "proof"], "OWNER/REPO@REF"),
        (&["--output", "-", "--", PROOF, "serve"], "in a file"),
    ] {
        assert_has(&folder.proof(2, &[INIT, arguments].concat()), &[reason]);
        assert!(!folder.path(".github").exists(), "{arguments:?}");
    }
}

#[test]
#[ignore = "needs actionlint"]
fn every_workflow_passes_actionlint() {
    let own = SERVERS.iter().map(|(language, program, file, _)| project(language, program, file));
    let bundled = Profile::bundled()
        .map(|name| repository(&[("proof.toml", &format!("extends = '{name}'"))]));
    for folder in own.chain(bundled) {
        for action in [&[][..], &["--action", "OWNER/REPO@v1"]] {
            folder.proof(0, &[INIT, action].concat());
            assert_eq!(run(folder.command("actionlint").arg(WORKFLOW)).exited(0), "");
            fs::remove_file(folder.path(WORKFLOW)).unwrap();
        }
    }
}
