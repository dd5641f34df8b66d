//! The values of a profile's variables are in no message.

use crate::support::{PROOF, Ran, command, project, run};

const TOKEN: &str = "s3cr3t-t0ken\ns3cr3t-line";

#[track_caller]
fn run_hiding(launch: &str, arguments: &[&str]) -> Ran {
    let folder = project(&format!("extends = 'builtin'\n[launch]\n{launch}"));
    let mut command = command(folder.path(), arguments);
    let ran = run(command.env("TOKEN", TOKEN).env("HOST", "127.0.0.1").env("HERE", folder.path()));
    let said = format!("{}{}", ran.stdout, ran.stderr);
    assert!(!said.contains("s3cr") && !said.contains("0ken"), "{said}");
    ran
}

#[test]
fn when_a_start_fails() {
    for (launch, shown) in [
        ("command = ['echo', '--token=$TOKEN']", "its last output:\n--token=$TOKEN"),
        ("command = ['printenv', 'T']\nenv.T = '${TOKEN}'", "its last output:\n$TOKEN"),
        ("command = ['true']\ncwd = '$TOKEN'", "$TOKEN, is not a folder"),
        ("command = ['printf', '%2043s%.12s%3000s', '', '$TOKEN']", "$TOKEN…"),
        ("command = ['printf', '%4090s%s', '', '$TOKEN']", " $TOKEN"),
    ] {
        let ran = run_hiding(launch, &[]);
        assert!(ran.code == Some(2) && ran.stderr.contains(shown), "{}", ran.stderr);
    }
}

#[test]
fn when_a_second_copy_cannot_start() {
    let script = r#"echo "$$2"; mkdir "$$HERE/lock" && exec "$$1" serve"#;
    let launch = format!("command = ['sh', '-c', '{script}', 'sh', '{PROOF}', '--token=$TOKEN']");
    let ran = run_hiding(&launch, &["--verbose", "--exact", "launch.stops"]);
    assert!(ran.stdout.contains("a second server can't run"), "{}", ran.stdout);
}

#[test]
fn when_the_server_behind_the_proxy_ends() {
    let script = r#"echo "$$2"; "$$1" serve & until [ -e "$$HERE/end" ]; do sleep 0.01; done; echo $$$$ >"$$HERE/pid""#;
    let launch = format!("command = ['sh', '-c', '{script}', 'sh', '{PROOF}', '$TOKEN']");
    let client = r#": >end; until [ -s pid ] && ! ps -o stat= -p $(cat pid) | grep -qv Z; do sleep 0.01; done"#;
    let ran = run_hiding(&launch, &["proxy", "--", "sh", "-c", client]);
    assert!(ran.stderr.contains("its last output:\n$TOKEN"), "{}", ran.stderr);
}

#[cfg(target_os = "linux")]
#[test]
fn checks_judge_the_real_text() {
    let launch = format!("command = ['{PROOF}', 'serve', '--listen', '$HOST:0']");
    // It would skip if it saw `$HOST` in the banner.
    let ran = run_hiding(&launch, &["--verbose", "--exact", "launch.announced-address"]);
    assert!(ran.stdout.contains("PASS  launch.announced-address"), "{}", ran.stdout);
}
