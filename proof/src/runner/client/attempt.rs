//! Running the client once, in one situation.

use std::collections::{HashSet, VecDeque};
use std::ffi::OsString;
use std::net::Ipv4Addr;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::command_for;
use super::eval_layer::{self, Answer, Eval};
use super::process::{MAX_PRINTED, Process};
use crate::bencode::Value;
use crate::check::{
    Body, Check, CheckResult, Findings, Scene, Skip, SkipReason, Stop, TranscriptLine, Verdict,
    catch,
};
use crate::proxy::{
    Backend, EventHandler, Proxy, Traffic, TrafficLimits, TrafficOptions, TrafficReport,
};
use crate::runner::Attempt;
use crate::runner::retry::{Sign, Summary};
use crate::serve::layer::Shared;
use crate::wire::{Event, Message};

/// Many times what an editor sends to connect and evaluate one line.
const LIMITS: TrafficLimits = TrafficLimits { bytes: 256 << 10, requests: 1000 };
const POLL: Duration = Duration::from_millis(3);
/// What a client has to notice that the server hung up on its garbage.
const AFTER_GARBAGE: Duration = Duration::from_secs(1);
const TRANSCRIPT_LINES: usize = 40;
const OUTPUT_SHOWN: usize = 200;
const TYPED_LINE: &str = "some input";

enum Ending {
    Exited(ExitStatus),
    TimedOut(Duration),
    /// proof stopped it, for this reason.
    Stopped(String),
}

/// What a run of the client left behind.
struct Output {
    ending: Ending,
    graded: TrafficReport,
    printed: [Vec<u8>; 2],
}

impl Ending {
    fn has_failure_code(&self) -> bool {
        matches!(self, Self::Exited(status) if status.code().is_some_and(|code| code != 0))
    }
}

pub(super) async fn make(
    check: &Check,
    command: &[OsString],
    rules: &[&'static Check],
    limit: Duration,
    may_be_slow: bool,
) -> Attempt {
    let Body::Situation(set_up) = check.body else { unreachable!("only these answer a client") };
    let (started, mut result) = (Instant::now(), CheckResult::passed(check));
    let mut scene = Scene::new();
    if let Err(Stop::Error(error) | Stop::Violation(error)) = catch(check, || set_up(&mut scene)) {
        result.conclude(Verdict::Error, error);
        return Attempt { result, ..Attempt::default() };
    }
    if scene.is_slow && !may_be_slow {
        let time = humantime::format_duration(scene.extra_time);
        let why = format!("it takes {time}; to run it, pass --slow or name it");
        result.skip(Skip::new(SkipReason::LeftOut, why));
        return Attempt { result, ..Attempt::default() };
    }
    let transcript = Shared::<VecDeque<_>>::default();
    let options = TrafficOptions {
        rules: rules.to_vec(),
        source: Some(result.id.clone()),
        handlers: vec![last_events(transcript.clone())],
        every_reply: true,
        limits: Some(LIMITS),
        ..TrafficOptions::default()
    };
    let eval = Arc::<Eval>::default();
    let run = async {
        let output = run_client(&mut scene, &eval, command, options, limit).await?;
        let must_tell = scene.is_refused && eval.request.get().is_some()
            || eval.input.with(|input| input.is_declined);
        let is_hidden = must_tell && hides_failure(&output, command, limit).await?;
        std::io::Result::Ok((output, is_hidden))
    };
    let (mut output, is_hidden) = match run.await {
        Ok(ran) => ran,
        Err(error) => {
            result.conclude(Verdict::Error, format!("could not run the client: {error}"));
            return Attempt { result, ..Attempt::default() };
        }
    };
    result.ms = u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX);
    result.transcript =
        transcript.with(|events| events.iter().map(|event| TranscriptLine::of(event)).collect());
    let unmet = scene
        .condition
        .as_ref()
        .filter(|condition| eval.request.get().is_some_and(|request| !(condition.holds)(request)));
    if let Some(condition) = unmet {
        result.skip(Skip::not_offered(condition.otherwise));
    } else {
        for fault in faults(&scene, &eval, &output, is_hidden) {
            result.conclude(check.severity.into(), fault);
        }
    }
    let timed_out = matches!(output.ending, Ending::TimedOut(_));
    if timed_out && output.graded.connections == 0 {
        result.conclude(Verdict::Error, "if it is only slow to start, raise --timeout");
    }
    let sign = match result.verdict {
        Verdict::Pass | Verdict::Skip => Sign::Fine,
        _ if timed_out => Sign::Timeout,
        _ => Sign::Fault,
    };
    if result.verdict == Verdict::Pass {
        result.notes.push(format!("seen in: {}", check.seen_in));
    }
    let covered = rules.iter().position(|rule| scene.covered_rule == Some(&rule.id()));
    if let Some(findings) = covered.and_then(|index| output.graded.findings.get_mut(index))
        && result.has_fault()
    {
        *findings = Findings::default();
    }
    let summary = Summary { sign, ..Summary::default() };
    Attempt { result, summary, findings: output.graded.findings, ..Attempt::default() }
}

/// Whether the client exited with 0, and printed nothing that it wouldn't for an eval that went
/// well. Clients have their own words for a failure, so it takes a second run to tell.
async fn hides_failure(
    output: &Output,
    command: &[OsString],
    limit: Duration,
) -> std::io::Result<bool> {
    if !matches!(output.ending, Ending::Exited(status) if status.success()) {
        return Ok(false);
    }
    let mut usual = None;
    // A run that stalls prints too little, which would make usual words seem new.
    for _ in 0..2 {
        let (mut scene, eval) = (Scene::new(), Arc::<Eval>::default());
        scene.reply(Message::status(["done"]));
        let options = TrafficOptions { limits: Some(LIMITS), ..TrafficOptions::default() };
        let run = run_client(&mut scene, &eval, command, options, limit).await?;
        if eval.request.get().is_some() {
            usual = Some(words(&run.printed));
            if matches!(run.ending, Ending::Exited(_)) {
                break;
            }
        }
    }
    let no_eval = || std::io::Error::other("it sent no eval in the runs to compare with");
    Ok(words(&output.printed).is_subset(&usual.ok_or_else(no_eval)?))
}

/// Leaves out what differs from run to run: ports, times and ids.
fn words(printed: &[Vec<u8>; 2]) -> HashSet<String> {
    // The code of a colour would otherwise count as part of the word after it.
    let plain = printed.each_ref().map(|bytes| anstream::adapter::strip_bytes(bytes).into_vec());
    let words = plain
        .iter()
        .flat_map(|bytes| bytes.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()));
    words
        // A message may follow a number with no space between.
        .map(|word| String::from_utf8_lossy(word).trim_matches(char::is_numeric).to_owned())
        .filter(|word| !word.contains(char::is_numeric))
        .filter(|word| !word.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .collect()
}

fn last_events(kept: Shared<VecDeque<Arc<Event>>>) -> EventHandler {
    Box::new(move |event| {
        kept.with(|events| {
            events.push_back(Arc::clone(event));
            events.drain(..events.len().saturating_sub(TRANSCRIPT_LINES));
        });
    })
}

async fn run_client(
    scene: &mut Scene,
    eval: &Arc<Eval>,
    command: &[OsString],
    options: TrafficOptions,
    limit: Duration,
) -> std::io::Result<Output> {
    let answer = Answer {
        code: scene.code(),
        condition: scene.condition,
        lines_to_read: scene.lines_to_read,
        steps: Shared::default(),
    };
    answer.steps.with(|steps| *steps = std::mem::take(&mut scene.steps));
    let answered = Arc::clone(eval);
    scene.layer(move || eval_layer::layer(answer.clone(), Arc::clone(&answered)));
    let (backend, traffic) = (Backend::StandIn(scene.server.clone()), Traffic::new(options));
    let proxy = Proxy::open((Ipv4Addr::LOCALHOST, 0), backend, traffic.clone()).await?;
    let code = scene.code() + scene.code_suffix;
    let process = Process::start(command_for(command, proxy.address.port(), Some(&code)))?;

    let ending = supervise(&process, &traffic, eval, limit.saturating_add(scene.extra_time)).await;
    let graded = match ending {
        Ending::Exited(_) => proxy.close().await,
        _ => proxy.abort(),
    };
    Ok(Output { ending, graded, printed: process.finish().await })
}

async fn supervise(process: &Process, traffic: &Traffic, eval: &Eval, limit: Duration) -> Ending {
    let (started, mut garbage_seen, mut lines_typed) = (Instant::now(), None, 0);
    loop {
        // Read first: either excess can be what made it exit.
        let status = process.exit_status();
        if let Some(excess) = traffic.excess() {
            return Ending::Stopped(format!("the client flooded the server with {excess}"));
        } else if process.has_printed_too_much() {
            let most = MAX_PRINTED >> 20;
            return Ending::Stopped(format!("the client printed more than {most} MiB"));
        } else if let Some(status) = status {
            return Ending::Exited(status);
        } else if started.elapsed() > limit {
            return Ending::TimedOut(limit);
        } else if traffic.has_garbage()
            && garbage_seen.get_or_insert_with(Instant::now).elapsed() > AFTER_GARBAGE
        {
            return Ending::Stopped("the client went on after the server hung up".to_owned());
        }
        if lines_typed < eval.input.with(|input| input.asks) {
            process.type_line(TYPED_LINE);
            lines_typed += 1;
        }
        tokio::time::sleep(POLL).await;
    }
}

/// Everything that helps to see what went wrong, or nothing if all went well.
fn faults(scene: &Scene, eval: &Eval, output: &Output, is_hidden: bool) -> Vec<String> {
    let Output { ending, graded, printed: [stdout, stderr] } = output;
    let streams = [("stdout", stdout.as_slice()), ("stderr", stderr.as_slice())];
    let input = eval.input.with(|input| *input);
    let may_fail = scene.may_fail || scene.is_slow || input.is_declined;
    let of_ending = match ending {
        Ending::Exited(status) if status.success() => None,
        Ending::Exited(status) if may_fail && status.code().is_some() => None,
        Ending::Exited(status) => Some(format!("the client ended with {status}, want success")),
        Ending::TimedOut(limit) => Some(format!(
            "the client was still running after {}, want it to exit",
            humantime::format_duration(*limit)
        )),
        Ending::Stopped(why) => Some(why.clone()),
    };
    let of_eval = match (eval.request.get(), eval.refusal.get(), graded.silence) {
        (Some(_), ..) if is_hidden => Some(format!(
            "{}, but it exited with 0 and printed nothing about that, want a message or another exit code",
            if input.is_declined { "the client ended the eval at `need-input`" } else { "the client's eval was refused" }
        )),
        (Some(_), ..) if input.is_declined => None,
        (Some(_), ..) if input.is_awaited => Some(
            "the eval was left waiting for input, want a line as `stdin` in its session, or else `interrupt` or `close`".to_owned(),
        ),
        (Some(_), ..) if scene.is_slow && ending.has_failure_code() => None,
        (Some(_), ..) => scene.markers.fault(streams),
        (None, Some(refusal), _) => Some(format!("the client's eval had to be refused: {refusal}")),
        (None, None, Some(silence)) => Some(format!("{silence}, want an eval of the code")),
        (None, None, None) => Some("the client sent no eval of the code".to_owned()),
    };
    let mut faults: Vec<_> = of_ending.into_iter().chain(of_eval).collect();
    if !faults.is_empty() {
        faults.extend(graded.loose_ends.iter().cloned());
        faults.extend(streams.into_iter().filter_map(|(name, printed)| tail(name, printed)));
    }
    faults
}

fn tail(name: &str, printed: &[u8]) -> Option<String> {
    let start = printed.len().saturating_sub(OUTPUT_SHOWN);
    let verb = if start == 0 { "was" } else { "ended with" };
    let shown = Value::Bytes(printed[start..].to_vec().into());
    (!printed.is_empty()).then(|| format!("its {name} {verb} {shown}"))
}
