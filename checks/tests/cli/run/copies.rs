//! Copies of a server: how many run at once, and what is said when one ends.

use serde_json::Value;

use crate::support::{PROOF, project, proof};

/// A project whose server is this shell script, in which `$1` is the project's folder.
fn scripted(script: &str, keys: &str) -> tempfile::TempDir {
    let folder = project("");
    let path = folder.path().display();
    let profile = format!(
        "extends = 'builtin'\n[launch]\ncommand = ['sh', '{path}/server.sh', '{path}']\n{keys}"
    );
    std::fs::write(folder.path().join("server.sh"), script).unwrap();
    std::fs::write(folder.path().join("proof.toml"), profile).unwrap();
    folder
}

#[test]
fn one_copy_at_a_time_loses_no_save() {
    // It reads a count at its start, and saves one more at its end.
    let script = format!(
        r#"count=$(cat "$1/count"); trap 'echo $((count + 1)) >"$1/count"; exit' INT TERM
        '{PROOF}' serve >banner & until [ -s banner ]; do sleep 0.01; done
        sed 's/.*://' banner >.nrepl-port; cat banner; wait"#
    );
    for (keys, flags) in [("", &["--test-threads", "1"][..]), ("max-copies = 1", &[])] {
        let folder = scripted(&script, keys);
        std::fs::write(folder.path().join("count"), "0").unwrap();
        let ran = proof(folder.path(), &[flags, &["-v", "launch.stops", "output."]].concat());
        let count = std::fs::read_to_string(folder.path().join("count")).unwrap();
        let said = format!("\n{} copies of the server were started", count.trim());
        assert!(ran.stdout.contains(&said), "{said:?} is not in {}", ran.stdout);
        assert!(ran.stdout.contains("PASS  launch.stops"), "{}", ran.stdout);
    }
}

#[test]
fn a_server_that_exits_once_fails_the_run_until_that_is_blessed() {
    // The first copy ends when the probe's first request shows in its log.
    let script = format!(
        r#"[ -e "$1/crashed" ] && exec '{PROOF}' serve
        touch "$1/crashed"; mkfifo log; '{PROOF}' serve -v 2>log &
        grep -q describe log; kill -9 $!; echo "the last words"; exit 139"#
    );
    let folder = scripted(&script, "");
    let ran = proof(folder.path(), &["--json", "r.json", "output."]);
    assert_eq!(ran.code, Some(1), "{}{}", ran.stdout, ran.stderr);
    let report = std::fs::read(folder.path().join("r.json")).unwrap();
    let report: Value = serde_json::from_slice(&report).unwrap();
    let results = report["results"].as_array().unwrap().iter();
    let [crash] = results.filter(|it| it["verdict"] != "pass").collect::<Vec<_>>()[..] else {
        panic!("{}", ran.stdout)
    };
    let detail = crash["details"][0].as_str().unwrap();
    assert!(detail.contains("139") && detail.ends_with("the last words"), "{detail}");
    assert_eq!((&crash["id"], &crash["flaky"]["seen"]), (&"server.crash".into(), &1.into()));

    for flags in [&["--bless", "output."][..], &["output."]] {
        std::fs::remove_file(folder.path().join("crashed")).unwrap();
        assert_eq!(proof(folder.path(), flags).code, Some(0));
    }
    assert_eq!(proof(folder.path(), &["output."]).code, Some(0), "it doesn't crash this time");
}
