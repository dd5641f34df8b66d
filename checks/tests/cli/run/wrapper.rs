//! A project whose server is started by a shell script, and ways to watch processes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use proof::internal::{Launcher, Profile, Target};
use proof::serve::StandIn;

use crate::support::{PROOF, Ran, command, project, proof};

pub struct Wrapper(tempfile::TempDir);

impl Wrapper {
    /// In `script`, `$PROOF` is proof and `$HERE` the project. `keys` go under `[launch]`.
    pub fn new(script: &str, keys: &str) -> Self {
        let wrapper = Self(project(""));
        let here = wrapper.0.path().display();
        wrapper.write("server.sh", &format!("export PROOF='{PROOF}' HERE='{here}'\n{script}\n"));
        let launch = format!("command = ['sh', '{here}/server.sh']\nhost = '127.0.0.1'\n{keys}");
        wrapper.write("proof.toml", &format!("extends = 'builtin'\n[launch]\n{launch}"));
        wrapper
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.path(name)).ok()
    }

    /// The script never sees half of the file.
    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path("unfinished"), text).unwrap();
        fs::rename(self.path("unfinished"), self.path(name)).unwrap();
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        proof(self.0.path(), arguments)
    }

    pub fn spawn(&self, arguments: &[&str]) -> Child {
        let mut command = command(self.0.path(), arguments);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    pub fn launcher(&self) -> Arc<dyn Launcher> {
        let profile = Profile::load(self.path("proof.toml").to_str().unwrap()).unwrap();
        match Target::of(&profile, Arc::new(StandIn::default())).unwrap() {
            Target::Launched(launcher) => launcher,
            Target::Running(_) => unreachable!("the profile has no address"),
        }
    }
}

pub fn soon(mut holds: impl FnMut() -> bool) -> bool {
    for _ in 0..2000 {
        if holds() {
            return true;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    false
}

#[track_caller]
pub fn wait_for(file: &Path) {
    assert!(soon(|| file.exists()), "{} never came", file.display());
}

pub fn send(signal: &str, pid: u32) {
    assert!(Command::new("kill").args([signal, &pid.to_string()]).status().unwrap().success());
}

pub fn is_running(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
    // An orphan stays a zombie until something reaps it.
    !matches!(state.trim_ascii().first(), None | Some(b'Z'))
}
