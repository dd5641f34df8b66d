//! Flags, exit codes and messages.

use std::io::Read;

use libtest_mimic::Trial;
use proof::Verdict;
use proof::wire::Message;

use super::process::{Line, Running, client, file, proof, words};
use crate::trials;

pub fn trials() -> Vec<Trial> {
    trials![
        the_command_gets_the_port_and_its_failure_counts,
        an_interrupt_grades_without_blaming_those_still_connected,
        nothing_to_grade_is_not_a_pass,
        what_the_command_started_ends_with_it,
        mistakes_in_usage_are_named,
        failures_can_be_expected_and_go_stale,
        situations_take_the_flags_of_cargo_test,
        a_skipped_situation_does_not_run_as_a_prerequisite,
        a_wait_for_input_is_settled_from_any_connection,
        a_finished_id_may_be_used_again,
        a_client_that_is_slow_in_company_is_judged_alone,
        a_client_that_never_starts_gets_no_verdict,
    ]
}

fn the_command_gets_the_port_and_its_failure_counts() {
    let command = words(&["sh", "-c", "test {port} = $NREPL_PORT && exit 7"]);
    let ran = proof(&["serve", "-like", "profiles/nbb.toml", "byte-writes"], &command);
    ran.ends(1, "client traffic to the stand-in server (like nbb, byte-writes)");
    assert_eq!(
        ran.result("client.command").details[0],
        "it ended with exit status: 7, want success"
    );
}

fn an_interrupt_grades_without_blaming_those_still_connected() {
    let (running, port) = Running::listening(&["serve", "-listen", ":0", "-v"]);
    let mut line = Line::to(port);
    let session = line.clone_session();
    line.send(&Message::eval("(print \"\x1b[2J\") (read-line)").with("session", session));
    line.until("need-input");
    let ran = running.interrupt();
    ran.ends(1, r#"<- {out: "\u{1b}[2J""#);
    assert_eq!(ran.faults(), "id fail");
}

fn nothing_to_grade_is_not_a_pass() {
    proof(&["serve"], &words(&["true"])).ends(3, "no client connected; {port} in the command");
    let (running, port) = Running::listening(&["proxy", "builtin"]);
    drop(Line::to(port));
    running.interrupt().ends(3, "nothing to grade: a client connected, but sent nothing");
}

fn what_the_command_started_ends_with_it() {
    // The descendant shares proof's standard output, which is read here to its end.
    let command = words(&["sh", "-c", "(sleep 20; echo outlived) & exit 1"]);
    for flags in [&["serve"][..], &["client"]] {
        let ran = proof(flags, &[command.clone(), words(&["{code}"])].concat());
        ran.ends(1, "exit status: 1");
        assert!(!ran.printed.lines().any(|line| line == "outlived"));
    }
}

fn mistakes_in_usage_are_named() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = taken.local_addr().unwrap().to_string();
    for (flags, command, complaint) in [
        ("serve no-er", "", r#"no scenario "no-er"; did you mean "no-err"?"#),
        ("serve nbb", "", "say `--like nbb`"),
        ("serve --like basilsp", "", r#"did you mean "basilisp"?"#),
        ("serve --like nbb ns-error", "", "ns-fallback and ns-error contradict each other"),
        (&format!("serve --listen {taken}"), "", &format!("could not listen on {taken}")),
        ("serve --record no/folder.toml", "", "could not write no/folder.toml"),
        ("serve --expect none.toml", "", "could not read none.toml"),
        ("serve", "no-such-program", "could not run `no-such-program`"),
        ("proxy", "", "name a profile, or pass --address"),
        ("client", "", "no command to run"),
        ("client", "true {port}", "the command has no {code}"),
        ("client", "no-such-program {code}", "could not find the program `no-such-program`"),
        ("client utf-8", "true {code}", "no check matches utf-8"),
        ("client plain utf-8", "true {code}", "no check matches utf-8"),
        ("client --skip client.utf-8", "true {code}", r#"did you mean "client.utf8"?"#),
    ] {
        let command: Vec<_> = command.split_whitespace().collect();
        proof(&flags.split(' ').collect::<Vec<_>>(), &words(&command)).ends(2, complaint);
    }
}

fn failures_can_be_expected_and_go_stale() {
    let expecting = |id: &str, flags: &[&str], mistake, code| {
        let text = format!("\u{feff}[expected-failures]\r\n\"{id}\" = \"to do\"\r\n");
        let (_folder, path) = file("known faults.toml", &text);
        proof(&[flags, &["--expect", &path]].concat(), &client("mistaken", mistake, code))
    };
    expecting("client.id", &["serve"], "omits-an-id", "1").ends(0, "1 fail (1 expected)");
    expecting("client.id", &["proxy", "builtin"], "none", "1")
        .ends(1, "no longer fails: client.id");
    expecting("client.ids", &["serve"], "none", "1").ends(2, r#"did you mean "client.id"?"#);
    let utf8 = ["client", "utf8"];
    expecting("client.utf8", &utf8, "assumes-latin-1", "{code}").ends(0, "1 fail (1 expected)");
    expecting("client.utf8", &utf8, "none", "{code}").ends(1, "no longer fails: client.utf8");
    // It saw only part of a run.
    expecting("client.id", &["client", "plain", ".id"], "none", "{code}").ends(0, "2 pass");
}

fn situations_take_the_flags_of_cargo_test() {
    proof(&["client", "--list", "hang-up"], &[]).ends(0, "client.hang-up-in-reply: test\n");
    let command = client("mistaken", "none", "{code}");
    let ran = proof(&["client", "streamed", "--test-threads", "1", "--format", "json"], &command);
    ran.ends(0, r#""name": "client.plain", "event": "ok""#);
    let verdicts: Vec<_> = ran.results.iter().map(|it| (it.id.as_str(), it.verdict)).collect();
    let wanted = [
        ("client.plain", Verdict::Pass),
        ("client.joined-replies", Verdict::Pass),
        ("client.streamed-value", Verdict::Skip),
    ];
    assert_eq!(verdicts, wanted);
}

fn a_skipped_situation_does_not_run_as_a_prerequisite() {
    let ran = proof(&["client", "streamed", "--skip", "plain"], &words(&["false", "{code}"]));
    ran.ends(0, "it needs client.plain, which --skip left out");
    assert_eq!(ran.results.len(), 1);
}

fn a_client_that_is_slow_in_company_is_judged_alone() {
    // The third run, which is one of two side by side, stalls.
    let script = "mkdir 1 || mkdir 2 || ! mkdir 3 || sleep 60; exec \"$@\"";
    let command = [words(&["sh", "-c", script, "sh"]), client("mistaken", "none", "{code}")];
    let flags = ["client", "--timeout", "3s", "--test-threads", "2", "utf8", "empty-fields"];
    proof(&flags, &command.concat()).ends(0, "4 pass");
}

fn a_client_that_never_starts_gets_no_verdict() {
    let ran = proof(&["client", "--timeout", "100ms"], &words(&["sh", "-c", "sleep 60", "{code}"]));
    ran.ends(3, "raise --timeout");
    assert_eq!(ran.faults(), "plain error");
}

fn verdict_of(rule: &str, converse: impl FnOnce(u16)) -> Verdict {
    let server = proof_checks::client::serve(proof::serve::StandIn::default()).unwrap();
    converse(server.address.port());
    server.finish().iter().find(|result| result.id == rule).unwrap().verdict
}

fn a_wait_for_input_is_settled_from_any_connection() {
    let interrupt = || Message::request("interrupt");
    for (answer, verdict) in [
        (Message::request("stdin").with("stdin", "a\n"), Verdict::Pass),
        (Message::request("close"), Verdict::Pass),
        (interrupt(), Verdict::Pass),
        (interrupt().with("interrupt-id", "read"), Verdict::Pass),
        (interrupt().with("interrupt-id", "another"), Verdict::Fail),
        (Message::request("describe"), Verdict::Fail),
    ] {
        let converse = |port| {
            let mut line = Line::to(port);
            let session = line.clone_session();
            line.send(&Message::eval("(read-line)").with("id", "read").with("session", &session));
            line.until("need-input");
            line.socket.shutdown(std::net::Shutdown::Write).unwrap();
            line.socket.read_to_end(&mut Vec::new()).unwrap();
            Line::to(port).ask(answer.clone().with("id", "answer").with("session", session));
        };
        assert_eq!(verdict_of("client.need-input", converse), verdict, "{answer}");
    }
}

fn a_finished_id_may_be_used_again() {
    let converse = |port| {
        let (mut one, mut other) = (Line::to(port), Line::to(port));
        one.send(&Message::eval("(read-line)").with("id", "1"));
        one.until("need-input");
        one.ask(Message::eval("1").with("id", 1));
        // Too large to be decoded, but its `done` counts.
        let large = Message::eval("(apply str (repeat 100000 \"abc\"))").with("id", "1");
        (0..3).for_each(|_| drop(other.ask(large.clone())));
    };
    assert_eq!(verdict_of("client.active-id", converse), Verdict::Pass);
}
