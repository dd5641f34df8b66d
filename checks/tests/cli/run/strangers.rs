//! A listener that the launch didn't create is never taken for the server.

use std::net::TcpListener;

use crate::cli::run::wrapper::Wrapper;

#[test]
fn one_that_was_there_before_gets_no_connection() {
    const IN_USE: &str = "echo 'listen EADDRINUSE: address already in use 127.0.0.1:PORT'";
    const BANNER: &str = "echo nREPL server started on port PORT; cat";
    for (script, keys, arguments) in [
        (&*format!("{IN_USE}; exit 1"), "", "init --output new.toml --timeout 5s -- sh server.sh"),
        (&format!("{IN_USE}; cat"), r"port-pattern = ':(\d+)'", "--timeout 1s eval.value"),
        (BANNER, "", "--timeout 1s eval.value"),
        (BANNER, "", "explore --timeout 1s"),
        (BANNER, "", "proxy -- true"),
        ("echo PORT >port; cat", "port-file = 'port'\nstartup-timeout = '3s'", "--timeout 1s"),
    ] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let port = listener.local_addr().unwrap().port().to_string();
        let wrapper = Wrapper::new(&script.replace("PORT", &port), keys);
        let ran = wrapper.run(&Vec::from_iter(arguments.split(' ')));
        assert!(listener.accept().is_err(), "`proof {arguments}` connected");
        assert_eq!(ran.code, Some(2), "{}", ran.stderr);
        assert!(ran.stderr.contains(&format!(":{port} is already in use by")), "{}", ran.stderr);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn nor_is_a_repl_that_starts_in_the_same_folder_meanwhile() {
    use std::io::{BufRead, BufReader};

    let script = r#": >up; until [ -s port ]; do sleep 0.01; done; sleep 1; exec "$PROOF" serve"#;
    let wrapper = Wrapper::new(script, "cwd = '.'\nport-file = 'port'");
    let launcher = wrapper.launcher();
    let (started, (mut repl, port)) = tokio::join!(launcher.start(), async {
        crate::cli::run::wrapper::wait_for(&wrapper.path("up"));
        let mut repl = crate::support::command(&wrapper.path("."), &["serve", "--timeout", "100s"]);
        let mut repl = repl.stdout(std::process::Stdio::piped()).spawn().unwrap();
        let banner = BufReader::new(repl.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let port = banner.split(' ').nth(5).unwrap().to_owned();
        wrapper.write("port", &port);
        (repl, port)
    });
    let found = started.map(|instance| instance.port().unwrap().to_string());
    repl.kill().and_then(|()| repl.wait()).unwrap();
    assert_ne!(found.unwrap(), port);
    assert_eq!(wrapper.read("port"), Some(port));
}
