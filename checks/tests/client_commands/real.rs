//! Real servers and clients. `.ci/clients` installs them and runs these.

use std::process::Command;

use libtest_mimic::Trial;
use pretty_assertions::assert_eq;
use proof::internal::Profile;

use super::presets::{MODELLED, modelled};
use super::process::{PROOF, Running, client, file, proof, words};
use crate::{trial, trials};

const DRIVERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/client_commands/drivers");

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        serve_passes_every_server_check,
        nrepl_cmdline_evaluates_on_the_stand_in,
        nrepl_cmdline_is_recorded_through_the_proxy,
        nrepl_cmdline_has_its_faults,
        the_npm_client_has_its_faults,
        the_pypi_client_has_its_faults,
    ];
    for name in ["basilisp", "nbb", "squint"] {
        trials.push(trial(module_path!(), name, move || is_like_its_preset(name)));
    }
    trials.into_iter().map(|trial| trial.with_ignored_flag(true)).collect()
}

fn serve_passes_every_server_check() {
    let text = format!(
        "extends = 'builtin'\n[launch]\ncommand = ['{PROOF}', 'serve']\nhost = '127.0.0.1'"
    );
    let (_folder, profile) = file("serve.toml", &text);
    let ran = proof(&["run", &profile, "-v"], &[]);
    ran.ends(0, "PASS  wire.bencode");
    // It runs in a client's project, where it must not replace the port file of a real server.
    assert_eq!(ran.faults(), "launch.port-file warn", "{}", ran.printed);
    println!("{}", ran.printed.lines().find(|line| line.contains(" pass")).unwrap_or_default());
}

fn is_like_its_preset(name: &str) {
    let (real, builtin) = (Profile::load(name).unwrap(), Profile::load("builtin").unwrap());
    let capabilities =
        builtin.capabilities.keys().map(|key| format!("{key} = {}\n", real.has_capability(key)));
    let lacking = builtin.snippets.keys().filter(|snippet| !real.snippets.contains_key(*snippet));
    let text = format!(
        "extends = 'builtin'\n[launch]\ncommand = ['{PROOF}', 'serve', '--like', '{name}']\n\
         host = '127.0.0.1'\n[capabilities]\n{}[snippets]\n{}",
        capabilities.collect::<String>(),
        lacking.map(|snippet| format!("{snippet} = false\n")).collect::<String>(),
    );
    let (_folder, preset) = file("preset.toml", &text);
    let verdicts = |profile| {
        let flags: Vec<_> =
            ["run", profile, "--exact"].into_iter().chain(MODELLED.split(' ')).collect();
        modelled(&proof(&flags, &[]).results)
    };
    assert_eq!(verdicts(name), verdicts(&preset));
}

/// nREPL's own terminal client, given `code` as its input.
fn cmdline(code: &str) -> Vec<String> {
    let script = "echo \"$1\" | java -Dfile.encoding=UTF-8 \
        -cp /usr/share/java/clojure.jar:/usr/share/java/nrepl.jar \
        clojure.main -m nrepl.cmdline --connect --host 127.0.0.1 --port {port}";
    words(&["sh", "-c", script, "sh", code])
}

fn nrepl_cmdline_evaluates_on_the_stand_in() {
    let ran = proof(&["serve", "--timeout", "2m"], &cmdline("(* 6 7 1001)"));
    ran.ends(0, "user=> 42042\n");
}

fn nrepl_cmdline_is_recorded_through_the_proxy() {
    let (folder, profile) = file("proof.toml", "extends = 'clojure'\nscripts = ['cmdline.toml']");
    let script = folder.path().join("cmdline.toml").display().to_string();
    let flags = ["proxy", "clojure", "--timeout", "2m", "--record", &script];
    proof(&flags, &cmdline("(* 6 7 1001)")).ends(0, "user=> 42042\n");
    assert!(std::fs::read_to_string(script).unwrap().contains("(* 6 7 1001)"));
    proof(&["run", &profile, "-v", "cmdline.connection"], &[])
        .ends(0, "PASS  cmdline.connection-1");
}

fn nrepl_cmdline_has_its_faults() {
    // Not all of them, since each starts a JVM.
    let flags = ["client", "non-ascii", "several-replies", "stray-done", "refusal", "reads-input"];
    let ran = proof(&[&flags[..], &["--timeout", "30s"]].concat(), &cmdline("{code}"));
    let faults = "several-replies warn, refusal fail, reads-input fail";
    assert_eq!(ran.faults(), faults, "{}", ran.printed);
}

/// What `proof client` finds. `confirmations` then show each fault against a real server: its
/// profile, some code, and what a correct client prints for that code but this one loses.
fn has_faults(program: &str, driver: &str, faults: &str, confirmations: &[(&str, &str, &str)]) {
    let driver = format!("{DRIVERS}/{driver}");
    let command = |code: &str| words(&[program, &driver, "{port}", code]);
    let ran = proof(&["client", "--timeout", "2m"], &command("{code}"));
    assert_eq!(ran.faults(), faults, "{}", ran.printed);
    for same_server in confirmations.chunk_by(|a, b| a.0 == b.0) {
        let (running, port) = Running::listening(&["proxy", same_server[0].0]);
        let printed = |command: Vec<String>| {
            let command: Vec<_> =
                command.iter().map(|word| word.replace("{port}", &port.to_string())).collect();
            let output = Command::new(&command[0]).args(&command[1..]).output().unwrap();
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
        };
        let outcomes: Vec<_> = same_server
            .iter()
            .map(|&(_, code, lost)| {
                let clients = [client("mistaken", "none", code), command(code)];
                (code, clients.map(|client| printed(client).contains(lost)))
            })
            .collect();
        running.interrupt();
        assert!(outcomes.iter().all(|(_, shows)| *shows == [true, false]), "{outcomes:?}");
    }
}

fn the_npm_client_has_its_faults() {
    let faults = "output-flood fail, unknown-keys fail, err-after-error fail, close warn";
    let confirmations = [
        ("clojure", "(dotimes [i 20000] (println \"line\" i))", "line 19999"),
        // nREPL alone has no unknown status, but this one doesn't end the eval either.
        ("clojure", "(/ 1 0) (* 6 7 1001)", "42042\n"),
        ("hy-nrepl", "(/ 1 0)", "division by zero"),
    ];
    has_faults("node", "npm.cjs", faults, &confirmations);
}

fn the_pypi_client_has_its_faults() {
    let faults = "utf8 fail, non-ascii-code fail, control-chars fail, empty-fields fail, \
        stray-done warn, close warn";
    let confirmations = [
        ("clojure", "(str (char 233) (char 8594))", "é→"),
        ("clojure", "(* 14014 (count \"é→語\"))", "42042\n"),
        ("clojure", "(print \"a\\r\\nb\\r\\n\") (* 6 7 1001)", "42042\n"),
        ("clojure", "(symbol \"\") (* 6 7 1001)", "42042\n"),
    ];
    has_faults("python3", "pypi.py", faults, &confirmations);
}
