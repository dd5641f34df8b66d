//! The verdicts of real servers, which `.ci/install-servers` installs.
//!
//! Each file in `real_servers/` lists what a server doesn't pass, and why. To update them, run with
//! `UPDATE_EXPECT=1`, and read the traffic behind each line that changes. A line that begins with
//! `flaky` is written by hand, and allows any verdict. doc/performance.md gives the cause of each.

mod support;
mod real_servers {
    mod languages;
    mod live;
}

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use expect_test::expect_file;
use proof::internal::Report;
use proof::{CheckResult, Verdict};
use regex::Regex;
use support::{Ran, assert_has, command, proof, run};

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

fn search_path() -> std::ffi::OsString {
    let path = std::env::var_os("PATH").unwrap();
    std::env::join_paths([installed().join("bin")].into_iter().chain(std::env::split_paths(&path)))
        .unwrap()
}

impl Server {
    fn run(&self, flags: &[&str]) -> (Option<i32>, Vec<CheckResult>) {
        let folder = tempfile::tempdir().unwrap();
        let json = folder.path().join("report.json");
        let class_path = match self.name {
            "nrepl-1.3.0" => installed().join("leiningen.jar"),
            _ => PathBuf::from("/usr/share/java/clojure.jar:/usr/share/java/nrepl.jar"),
        };
        let mut command = command(folder.path(), &["--profile", self.profile, "--json"]);
        command
            .arg(&json)
            .args(flags)
            .env("PATH", search_path())
            .env("NREPL_CLASSPATH", class_path);
        let ran = run(&mut command);
        println!("{}{}", ran.stdout, ran.stderr);
        let report = Report::from_json(&std::fs::read_to_string(json).unwrap()).unwrap();
        (ran.code, report.results)
    }

    fn has_its_verdicts(&self, flags: &[&str]) {
        let file = expect_file![format!("real_servers/{}.txt", self.name)];
        let (exit_code, results) = self.run(flags);
        let others = results.iter().filter(|result| result.verdict != Verdict::Pass);
        let mut lines: BTreeMap<_, _> = others
            .map(|it| (it.id.clone(), format!("{} {}: {}\n", it.verdict, it.id, reason(it))))
            .collect();
        for id in file.data().lines().filter_map(|line| line.strip_prefix("flaky ")) {
            lines.insert(id.to_owned(), format!("flaky {id}\n"));
        }
        file.assert_eq(&lines.into_values().collect::<String>());
        assert_eq!(exit_code, Some(self.exit_code));
    }
}

/// The start of a result's first detail, without what differs between runs or machines.
fn reason(result: &CheckResult) -> String {
    static MASKS: LazyLock<[(Regex, &str); 7]> = LazyLock::new(|| {
        [
            // Quoted text may hold ids, paths and a server's log. A word, such as an op, is kept.
            (r#""(?<word>[a-z-]*)"|"(\\.|[^"\\])*""#, "\"${word}\""),
            (r#""""#, "\"…\""),
            // How a crash or a hang shows is a matter of timing.
            (
                ".*(connection broke|closed the connection|could not connect).*",
                "the connection was lost",
            ),
            (r"^`\w+` came after `done`", "a field came after `done`"),
            (r"^waited .*? for ", "waited in vain for "),
            (r"(; |, but |… \(| \((\d+ times|once),).*", ""),
            (r"\d+(\.\d+)?( ?m?s\b)?", "#"),
        ]
        .map(|(pattern, mask)| (Regex::new(pattern).unwrap(), mask))
    });
    let mut reason = result.details[0].lines().next().unwrap().to_owned();
    for (pattern, mask) in MASKS.iter() {
        reason = pattern.replace_all(&reason, *mask).into_owned();
    }
    reason.chars().take(120).collect::<String>().trim_end().to_owned()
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

            #[test]
            #[ignore = "needs the real server"]
            fn has_them_one_at_a_time() {
                SERVER.has_its_verdicts(&["--test-threads", "1"]);
            }
        }
    )*};
}

servers! {
    nrepl_1_0: "nrepl-1.0.0", "clojure", exit 0;
    nrepl_1_3: "nrepl-1.3.0", "clojure", exit 0;
    basilisp: "basilisp", "basilisp", exit 1;
    nbb: "nbb", "nbb", exit 1;
    squint: "squint", "squint", exit 1;
    hy_nrepl: "hy-nrepl", "hy-nrepl", exit 1;
    nrepl_python: "nrepl-python", "nrepl-python", exit 1;
}

/// Runs a few checks on nREPL, started with these flags.
fn over_transport(folder: &Path, class_path: &str, flags: &str, rest: &str) -> Ran {
    let command =
        format!("['java', '-cp', '{class_path}', 'clojure.main', '-m', 'nrepl.cmdline', {flags}]");
    let profile =
        format!("extends = 'clojure'\n[launch]\ncommand = {command}\nhost = '127.0.0.1'\n{rest}");
    std::fs::write(folder.join("proof.toml"), profile).unwrap();
    proof(folder, &["eval.large-value", "connection.reconnect", "robust.other-protocol"])
}

#[test]
#[ignore = "needs the real server"]
fn nrepl_is_reached_over_a_unix_socket() {
    let (folder, jar) = (tempfile::tempdir().unwrap(), installed().join("leiningen.jar"));
    let output = over_transport(folder.path(), jar.to_str().unwrap(), "'--socket', '{socket}'", "")
        .exited(0);
    assert!(output.contains("unix:") && !output.contains("skip"), "{output}");
}

/// Writes `NAME.keys` in nREPL's layout, signed by `authority`, which is made if it is new.
fn make_keys(folder: &Path, name: &str, authority: &str, extensions: &str) {
    let openssl = |name: &str, rest: &str| {
        let words = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -keyout {name}.key -out {name}.crt {rest}"
        );
        let output = Command::new("openssl")
            .args(words.split_whitespace())
            .current_dir(folder)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    if !folder.join(format!("{authority}.crt")).exists() {
        openssl(authority, "");
    }
    openssl(
        name,
        &format!(
            "-CA {authority}.crt -CAkey {authority}.key -addext basicConstraints=CA:FALSE {extensions}"
        ),
    );
    let parts = [format!("{authority}.crt"), format!("{name}.crt"), format!("{name}.key")];
    let keys = parts.map(|part| std::fs::read_to_string(folder.join(part)).unwrap()).concat();
    std::fs::write(folder.join(format!("{name}.keys")), keys).unwrap();
}

#[test]
#[ignore = "needs the real server, and openssl"]
fn nrepl_is_reached_over_tls_and_both_sides_are_verified() {
    let (folder, jar) = (tempfile::tempdir().unwrap(), installed().join("leiningen.jar"));
    let folder = folder.path();
    make_keys(folder, "nameless", "ours", "");
    make_keys(folder, "elsewhere", "ours", "-addext subjectAltName=DNS:elsewhere.test");
    make_keys(folder, "client", "ours", "");
    make_keys(folder, "stranger", "theirs", "");
    std::fs::copy(folder.join("ours.crt"), folder.join("anonymous.keys")).unwrap();
    let cases = [
        ("nameless", "client", "", 0, "(TLS)"),
        ("elsewhere", "client", "server-name = 'elsewhere.test'", 0, "(TLS)"),
        ("elsewhere", "client", "", 2, "not valid for name"),
        ("nameless", "client", "server-name = 'elsewhere.test'", 2, "not valid for name"),
        ("stranger", "client", "", 2, "invalid peer certificate"),
        ("nameless", "anonymous", "", 2, "TLS failed"),
    ];
    for (server, client, more, wanted_code, wanted) in cases {
        let flags = format!(
            "'--bind', '127.0.0.1', '--tls-keys-file', '{}/{server}.keys'",
            folder.display()
        );
        let tls = format!("[tls]\nkeys-file = '{client}.keys'\n{more}");
        let ran = over_transport(folder, jar.to_str().unwrap(), &flags, &tls);
        assert_has(&ran.exited(wanted_code), &[wanted]);
    }
}
