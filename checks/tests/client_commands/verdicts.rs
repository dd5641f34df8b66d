//! Proves that each situation and client rule can fail, and that a mistake trips nothing else.

use std::process::Stdio;

use libtest_mimic::Trial;
use proof::Verdict;

use super::broken::BROKEN;
use super::process::{Ran, Running, client, proof};
use crate::{trial, trials};

/// Each mistake in handling replies, and every verdict that it earns from `proof client`.
const IN_REPLIES: &[(&str, &str)] = &[
    ("shows-nothing", "plain fail"),
    ("keeps-one-reply-a-read", "joined-replies fail"),
    ("expects-whole-replies", "split-replies fail"),
    ("is-impatient", "slow-reply fail"),
    ("gives-up-quietly", "long-silence fail"),
    ("measures-code-in-characters", "non-ascii-code fail"),
    ("assumes-latin-1", "utf8 fail"),
    ("decodes-each-read-as-text", "split-characters fail"),
    ("searches-for-done", "control-chars fail"),
    ("wants-sorted-keys", "unsorted-keys fail"),
    ("has-a-fixed-buffer", "large-value fail"),
    ("drops-a-backlog", "output-flood fail"),
    ("needs-the-jvm", "minimal-server fail"),
    ("waits-at-the-end", "hang-up fail"),
    ("waits-for-the-rest", "hang-up-in-reply fail"),
    ("drops-err", "output fail"),
    ("ends-a-line-after-each-out", "split-output warn"),
    ("keeps-the-last-value", "several-values fail"),
    ("looks-for-done-first", "value-with-done fail"),
    ("ends-a-line-after-each-piece", "streamed-value fail"),
    ("knows-every-kind", "empty-message fail"),
    ("stops-at-empty-strings", "empty-fields fail"),
    ("stops-at-any-status", "unknown-keys fail"),
    ("takes-the-first-reply", "several-replies warn"),
    ("drops-what-is-left", "stray-done warn"),
    // It also takes the `done` of its `stdin` for that of the eval.
    ("ignores-ids", "stray-done warn, reads-input fail"),
    ("forgets-finished-ids", "late-output warn"),
    ("shows-only-the-class", "error fail"),
    ("reads-only-the-status", "error-with-done fail"),
    ("waits-for-eval-error", "error-without-status fail"),
    ("stops-at-eval-error", "err-after-error fail"),
    ("has-one-outcome", "value-then-error fail"),
    ("hides-refusals", "refusal fail"),
    ("knows-one-refusal", "lost-session fail"),
    ("leaves-at-need-input", "reads-input fail"),
];

/// Clients that are run in one situation, and what comes of it.
const IN_ONE_SITUATION: &[(&str, &str, Verdict)] = &[
    ("ignores-ids@clone", "stray-done", Verdict::Warn),
    ("expects-whole-replies@clone", "split-replies", Verdict::Fail),
    ("is-impatient@close", "slow-reply", Verdict::Fail),
    ("reads-only-ascii@describe", "utf8", Verdict::Fail),
    ("decodes-each-read-as-text@describe", "split-characters", Verdict::Fail),
    ("wants-sorted-keys@close", "unsorted-keys", Verdict::Fail),
    ("knows-every-kind@set-up", "empty-message", Verdict::Fail),
    ("knows-every-kind@close", "several-replies", Verdict::Warn),
    ("stops-at-empty-strings@clone", "empty-fields", Verdict::Fail),
    ("knows-every-key@describe", "unknown-keys", Verdict::Fail),
    ("ignores-ids@describe", "stray-done", Verdict::Warn),
    ("forgets-finished-ids@eval", "late-output", Verdict::Warn),
    ("ignores-need-input", "reads-input", Verdict::Fail),
    ("answers-once", "reads-input", Verdict::Fail),
    ("ends-at-need-input", "reads-input", Verdict::Fail),
    // These make no mistake.
    ("has-no-input", "reads-input", Verdict::Pass),
    ("interrupts-a-read", "reads-input", Verdict::Pass),
    ("only-exits-at-refusals", "lost-session", Verdict::Pass),
    ("gives-up-aloud", "long-silence", Verdict::Pass),
    ("has-an-ascii-locale", "non-ascii-code", Verdict::Skip),
];

/// The same for mistakes in requests, under each of the three commands.
const IN_REQUESTS: &[(&str, &str)] = &[
    ("none", ""),
    ("counts-characters", "bencode fail"),
    ("sends-a-list", "dict fail"),
    ("leaves-keys-unsorted", "canonical warn"),
    ("omits-an-id", "id fail"),
    ("reuses-an-id", "active-id fail"),
    ("sends-a-line-as-text", "field-types fail"),
    ("omits-the-code", "required-fields fail"),
    ("leaves-a-read-waiting", "need-input fail, close warn"),
    ("never-closes", "close warn"),
    ("assumes-an-op", "unknown-op warn"),
];

/// Left out unless a mistake is aimed at them, for the time that they take.
const COSTLY: [&str; 3] = ["slow-reply", "large-value", "output-flood"];

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![a_correct_client_passes_everything, every_check_has_a_mistake];
    for &(mistake, faults) in IN_REPLIES {
        trials.push(trial(module_path!(), mistake, move || in_replies(mistake, faults)));
    }
    for &(mistake, name, verdict) in IN_ONE_SITUATION {
        trials.push(trial(module_path!(), mistake, move || in_one(mistake, name, verdict)));
    }
    let patient = || in_one("none", "long-silence", Verdict::Pass);
    trials.push(trial(module_path!(), "waits-a-minute", patient).with_ignored_flag(true));
    for &(mistake, faults) in IN_REQUESTS {
        trials.push(trial(module_path!(), mistake, move || in_requests(mistake, faults)));
    }
    for &(how, when_watched, when_run) in BROKEN {
        trials.push(trial(module_path!(), how, move || is_named(how, when_watched, when_run)));
    }
    trials
}

fn a_correct_client_passes_everything() {
    let ran = proof(&["client"], &client("mistaken", "streams", "{code}"));
    ran.ends(0, "PASS  client.large-value");
    ran.ends(0, "pass --slow");
    let others = ran.results.iter().filter(|result| result.verdict != Verdict::Pass);
    assert_eq!(
        others.map(|it| &it.id).collect::<Vec<_>>(),
        ["client.long-silence"],
        "{}",
        ran.printed
    );
}

fn every_check_has_a_mistake() {
    let faults = IN_REPLIES.iter().chain(IN_REQUESTS).map(|(_, faults)| faults);
    let aims: Vec<_> = faults.filter_map(|faults| faults.split(' ').next()).collect();
    let checks = proof::internal::client_checks().unwrap();
    for check in checks.into_iter().filter(|check| check.area() == "client") {
        assert!(aims.contains(&check.name), "no mistake is aimed at {}", check.id());
        assert!(!check.refs.is_empty() && !check.why.is_empty(), "{} has no evidence", check.id());
    }
}

/// What a mistake does can depend on how reads fall, and a short timeout on the load. So `run` is
/// given more seconds each time, until its outcome is as wanted.
fn eventually(run: impl Fn(&str) -> Ran, is_as_wanted: impl Fn(&Ran) -> bool) -> Ran {
    let early = ["1s", "3s"].into_iter().map(&run).find(is_as_wanted);
    early.unwrap_or_else(|| run("10s"))
}

fn in_replies(mistake: &str, faults: &str) {
    let run = |timeout: &str| {
        let skipped = COSTLY
            .iter()
            .filter(|name| !faults.replace("long-silence", "slow-reply").contains(*name));
        // A client that gives up half-way leaves its session open too.
        let mut flags = vec!["client", "--skip", "client.close"];
        flags.extend(skipped.flat_map(|name| ["--skip", name]));
        if faults.starts_with("long-silence") {
            flags.push("--slow");
        }
        if mistake.starts_with("waits-") && faults.starts_with("hang-up") {
            flags.extend(["--timeout", timeout]);
        }
        proof(&flags, &client("mistaken", mistake, "{code}"))
    };
    let ran = eventually(run, |ran| ran.faults() == faults);
    assert_eq!(ran.faults(), faults, "{}", ran.printed);
    ran.ends(i32::from(faults.ends_with("fail")), "run it alone: ");
}

fn in_one(mistake: &str, name: &str, verdict: Verdict) {
    let run = |timeout: &str| {
        proof(&["client", name, "--timeout", timeout], &client("mistaken", mistake, "{code}"))
    };
    let id = format!("client.{name}");
    let ran = eventually(run, |ran| ran.result(&id).verdict == verdict);
    assert_eq!(ran.result(&id).verdict, verdict, "{}", ran.printed);
}

fn in_requests(mistake: &str, faults: &str) {
    // Without this program's own rule, which the `proof` binary lacks.
    let rules =
        proof::internal::client_rules().unwrap().into_iter().map(proof::internal::Check::id);
    let rules: Vec<_> = rules.filter(|id| id.starts_with("client.")).collect();
    let in_one_situation = ["client", "--exact", "client.value-with-done"];
    let with_rules = in_one_situation.into_iter().chain(rules.iter().map(String::as_str));
    for flags in [vec!["serve"], vec!["proxy", "builtin"], with_rules.collect()] {
        let code = if flags[0] == "client" { "{code}" } else { "(+ 1 2)" };
        let ran = proof(&flags, &client("mistaken", mistake, code));
        assert_eq!(ran.faults(), faults, "{}", ran.printed);
        assert_eq!(ran.code, Some(i32::from(faults.contains("fail"))), "{}", ran.printed);
    }
}

fn is_named(how: &str, when_watched: &str, when_run: &str) {
    let commands = [("serve", when_watched), ("proxy builtin", when_watched), ("client", when_run)];
    for (command, cause) in commands {
        let run = |timeout: &str| {
            let flags: Vec<_> = command.split(' ').chain(["--timeout", timeout]).collect();
            Running::start(&flags, &client("broken", how, "{code}"), Stdio::null()).wait()
        };
        let details = |ran: &Ran| {
            let failures = ran.results.iter().filter(|result| result.verdict == Verdict::Fail);
            let lines = failures.flat_map(|result| {
                result.details.iter().chain(result.transcript.iter().map(|line| &line.text))
            });
            lines.cloned().collect::<Vec<_>>().join("\n")
        };
        let ran = eventually(run, |ran| details(ran).contains(cause));
        assert!(details(&ran).contains(cause), "{command} says:\n{}", details(&ran));
        assert_eq!(ran.code, Some(1), "{command}");
    }
}
