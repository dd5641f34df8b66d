//! A throwaway repository, and ways to read what proofdiff says of it.

use std::ffi::OsString;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

pub const PROOFDIFF: &str = env!("CARGO_BIN_EXE_proofdiff");

pub struct Repo {
    /// Holds the repository, a home directory and stand-in programs.
    pub outside: TempDir,
    pub root: PathBuf,
    path: Vec<PathBuf>,
}

impl Repo {
    /// Without any commit. Its path has a space and an accent, so that every test has them.
    pub fn unborn() -> Self {
        let outside = TempDir::new().unwrap();
        let root = outside.path().canonicalize().unwrap().join("my répo");
        fs::create_dir(&root).unwrap();
        let mut path = vec![outside.path().join("bin")];
        path.extend(env::split_paths(&env::var_os("PATH").unwrap()));
        let repo = Self { outside, root, path };
        repo.git(&["init", "-q", "-b", "main", "--template="]);
        repo
    }

    pub fn new(files: &[(&str, &str)]) -> Self {
        let repo = Self::unborn();
        files.iter().for_each(|(path, text)| repo.write(path, text));
        repo.commit();
        repo
    }

    /// Puts one of the installations that `.ci/proofdiff` makes first on `PATH`.
    pub fn using(mut self, installation: &str) -> Self {
        let runners =
            env::var_os("PROOFDIFF_RUNNERS").expect(".ci/proofdiff sets PROOFDIFF_RUNNERS");
        let runners = Path::new(&runners);
        self.path.insert(1, runners.join(installation).join("bin"));
        if installation.starts_with("node") {
            symlink(runners.join("js/node_modules"), self.root.join("node_modules")).unwrap();
            self.write(".git/info/exclude", "node_modules\n");
        }
        self
    }

    /// Leaves only git and the stand-ins on `PATH`.
    pub fn without_tools(mut self) -> Self {
        fs::create_dir_all(&self.path[0]).unwrap();
        symlink(which::which("git").unwrap(), self.path[0].join("git")).unwrap();
        self.path.truncate(1);
        self
    }

    /// Puts a shell script on `PATH`.
    pub fn stand_in(&self, name: &str, script: &str) -> PathBuf {
        let (source, path) = (self.outside.path().join("script"), self.path[0].join(name));
        fs::create_dir_all(&self.path[0]).unwrap();
        fs::write(&source, format!("#!/bin/sh\n{script}\n")).unwrap();
        // Were this process to write it, a fork on another thread could leave it "text file busy".
        assert!(Command::new("cp").args([&source, &path]).status().unwrap().success());
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Changes files without changing what they mean.
    pub fn touch(&self, paths: &[&str]) -> &Self {
        paths.iter().for_each(|path| self.write(path, self.read(path) + "\n"));
        self
    }

    pub fn command(&self, program: &str) -> Command {
        let path: OsString = env::join_paths(&self.path).unwrap();
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().env("PATH", path);
        command.env("HOME", self.outside.path()).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub fn git(&self, args: &[&str]) -> String {
        let identity =
            ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "gc.auto=0"];
        let output = self.command("git").args(identity).args(args).output().unwrap();
        assert!(output.status.success(), "git {args:?}: {}", stderr(&output));
        stdout(&output).trim().to_owned()
    }

    pub fn commit(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "A commit"]);
    }

    pub fn run(&self, args: &[&str]) -> Output {
        self.command(PROOFDIFF).args(args).output().unwrap()
    }

    pub fn report(&self, args: &[&str]) -> Report {
        let output = self.run(&[args, &["--json"]].concat());
        let json = serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{}", stderr(&output)));
        Report { json, code: output.status.code().unwrap() }
    }

    pub fn checked(&self) -> Report {
        self.report(&["--run-checks"])
    }

    /// The tests that are related to `path` once it is changed.
    pub fn related(&self, path: &str) -> Vec<String> {
        strings(&self.touch(&[path]).report(&[]).file(path)["relatedTests"])
    }

    /// Asserts that the run ends with status 2 and a message that has `cause` in it.
    #[track_caller]
    pub fn refuses(&self, args: &[&str], cause: &str) {
        let output = self.run(args);
        let message = stderr(&output);
        assert_eq!(output.status.code(), Some(2), "{args:?}: {message}");
        assert!(message.contains(cause), "{args:?} said {message:?}, want {cause:?} in it");
    }
}

pub struct Report {
    pub json: Value,
    pub code: i32,
}

impl Report {
    fn list(&self, key: &str) -> impl Iterator<Item = &Value> {
        self.json[key].as_array().unwrap().iter()
    }

    #[track_caller]
    pub fn file(&self, path: &str) -> &Value {
        let found = self.list("assessments").find(|it| it["file"]["path"] == path);
        found.unwrap_or_else(|| panic!("no {path} in {:#}", self.json))
    }

    #[track_caller]
    pub fn check(&self, id: &str) -> &Value {
        let found = self.list("checks").find(|it| it["id"] == id);
        found.unwrap_or_else(|| panic!("no {id} in {:?}", self.check_ids()))
    }

    pub fn check_ids(&self) -> Vec<String> {
        pluck(&self.json["checks"], "id")
    }

    /// `modified a.py`, in the order of the paths.
    pub fn changes(&self) -> Vec<String> {
        let mut files: Vec<_> = self.list("assessments").map(|it| &it["file"]).collect();
        files.sort_by_key(|it| text(&it["path"]));
        files.iter().map(|it| format!("{} {}", text(&it["change"]), text(&it["path"]))).collect()
    }

    /// The files of every batch.
    pub fn targets(&self) -> Vec<String> {
        self.list("checks").flat_map(|it| strings(&it["targetFiles"])).collect()
    }

    pub fn notes(&self) -> String {
        strings(&self.json["notes"]).join("\n")
    }

    /// Each step from `test` to the changed file, as `link path`.
    pub fn chain(&self, path: &str, test: &str) -> Vec<String> {
        let all = self.file(path)["relationships"].as_array().unwrap();
        let chain = all.iter().find(|it| it["test"] == test).unwrap()["chain"].as_array().unwrap();
        chain
            .iter()
            .map(|step| format!("{} {}", text(&step["link"]), text(&step["path"])))
            .collect()
    }

    /// Asserts a file's status and the reason of its boundary.
    #[track_caller]
    pub fn expect(&self, path: &str, status: &str, reason: &str) {
        let file = self.file(path);
        let got = (text(&file["status"]), text(&file["evidenceBoundary"]["reason"]));
        assert_eq!(got, (status, reason), "{path}, after {:#}", self.json["checks"]);
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn strings(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().map(|it| text(it).to_owned()).collect()
}

pub fn pluck(list: &Value, key: &str) -> Vec<String> {
    list.as_array().into_iter().flatten().map(|it| text(&it[key]).to_owned()).collect()
}

pub fn stdout(output: &Output) -> String {
    String::from_utf8(output.stdout.clone()).unwrap()
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// As Notepad would save it.
pub fn from_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

pub const NONE: [&str; 0] = [];
