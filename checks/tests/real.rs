//! The verdicts of real servers, which `.ci/install-servers` installs.
//!
//! Each file in `real/` lists what a server doesn't pass. To update them, run with `BLESS=1`, and
//! read the traffic behind each line that changes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use pretty_assertions::assert_eq;
use serde_json::Value;

struct Server {
    /// The name of its file of verdicts.
    name: &'static str,
    profile: &'static str,
    exit_code: i32,
}

fn installed() -> PathBuf {
    let usual = || std::env::home_dir().unwrap().join(".cache/proof-servers");
    std::env::var_os("PROOF_SERVERS").map_or_else(usual, PathBuf::from)
}

impl Server {
    /// The exit code, and the verdicts by ID.
    fn run(&self, flags: &[&str]) -> (Option<i32>, BTreeMap<String, String>) {
        let folder = tempfile::tempdir().unwrap();
        let json = folder.path().join("report.json");
        let path = std::env::var_os("PATH").unwrap();
        let path = [installed().join("bin")].into_iter().chain(std::env::split_paths(&path));
        let class_path = match self.name {
            "nrepl-1.3.0" => installed().join("leiningen.jar"),
            _ => PathBuf::from("/usr/share/java/clojure.jar:/usr/share/java/nrepl.jar"),
        };
        let output = Command::new(env!("CARGO_BIN_EXE_proof"))
            .args(["--profile", self.profile, "--json"])
            .arg(&json)
            .args(flags)
            .env("PATH", std::env::join_paths(path).unwrap())
            .env("NREPL_CLASSPATH", class_path)
            .env_remove("RUST_TEST_THREADS")
            .output()
            .unwrap();
        println!(
            "{}{}",
            String::from_utf8_lossy(&output.stdout),
            String::from_utf8_lossy(&output.stderr)
        );
        let report: Value = serde_json::from_slice(&std::fs::read(json).unwrap()).unwrap();
        let text = |result: &Value, key| result[key].as_str().unwrap().to_owned();
        let results = report["results"].as_array().unwrap().iter();
        (
            output.status.code(),
            results.map(|result| (text(result, "id"), text(result, "verdict"))).collect(),
        )
    }

    fn has_its_verdicts(&self, flags: &[&str]) {
        let (exit_code, verdicts) = self.run(flags);
        let others = verdicts.iter().filter(|(_, verdict)| *verdict != "pass");
        let seen: String = others.map(|(id, verdict)| format!("{verdict} {id}\n")).collect();
        let file =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/real/{}.txt", self.name));
        if std::env::var_os("BLESS").is_some() && flags.is_empty() {
            std::fs::write(&file, &seen).unwrap();
        }
        assert_eq!(std::fs::read_to_string(file).unwrap(), seen, "{} with {flags:?}", self.name);
        assert_eq!(exit_code, Some(self.exit_code));
    }
}

macro_rules! servers {
    ($($module:ident: $name:literal, $profile:literal, exit $code:literal;)*) => {$(
        mod $module {
            const SERVER: super::Server = super::Server { name: $name, profile: $profile, exit_code: $code };

            #[test]
            #[ignore = "needs the real server"]
            fn has_its_verdicts() {
                SERVER.has_its_verdicts(&[]);
            }
        }
    )*};
}

servers! {
    nrepl_1_0: "nrepl-1.0.0", "clojure", exit 0;
    nrepl_1_3: "nrepl-1.3.0", "clojure", exit 0;
    basilisp: "basilisp", "basilisp", exit 1;
    nbb: "nbb", "nbb", exit 1;
}
