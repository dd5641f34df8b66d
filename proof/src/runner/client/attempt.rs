//! Running the client once, in one situation.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::net::Ipv4Addr;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::command_for;
use super::eval_layer::{self, Eval};
use super::process::{MAX_PRINTED, Process};
use crate::bencode::Value;
use crate::check::{Body, Check, CheckResult, Scene, Skip, Stop, TranscriptLine, Verdict, catch};
use crate::proxy::{
    Backend, EventHandler, Proxy, Traffic, TrafficLimits, TrafficOptions, TrafficReport,
};
use crate::runner::Attempt;
use crate::runner::retry::{Sign, Summary};
use crate::serve::layer::Shared;
use crate::wire::Event;

/// Many times what an editor sends to connect and evaluate one line.
const LIMITS: TrafficLimits = TrafficLimits { bytes: 256 << 10, requests: 1000 };
const POLL: Duration = Duration::from_millis(3);
/// What a client has to notice that the server hung up on its garbage.
const AFTER_GARBAGE: Duration = Duration::from_secs(1);
const TRANSCRIPT_LINES: usize = 40;
const OUTPUT_SHOWN: usize = 200;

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

pub(super) async fn make(
    check: &Check,
    command: &[OsString],
    rules: &[&'static Check],
    limit: Duration,
) -> Attempt {
    let Body::Situation(set_up) = check.body else { unreachable!("only these answer a client") };
    let (started, mut result) = (Instant::now(), CheckResult::passed(check));
    let mut scene = Scene::new();
    if let Err(Stop::Error(error) | Stop::Violation(error)) = catch(check, || set_up(&mut scene)) {
        result.conclude(Verdict::Error, error);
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
    let output = match run_client(&mut scene, &eval, command, options, limit).await {
        Ok(output) => output,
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
        for fault in faults(&scene, &eval, &output) {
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
    let summary = Summary { sign, ..Summary::default() };
    Attempt { result, summary, findings: output.graded.findings, ..Attempt::default() }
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
    let (code, steps, eval) = (scene.code(), Shared::<Vec<_>>::default(), Arc::clone(eval));
    steps.with(|steps| *steps = std::mem::take(&mut scene.steps));
    scene.layer(move || eval_layer::layer(code.clone(), steps.clone(), Arc::clone(&eval)));
    let (backend, traffic) = (Backend::StandIn(scene.server.clone()), Traffic::new(options));
    let proxy = Proxy::open((Ipv4Addr::LOCALHOST, 0), backend, traffic.clone()).await?;
    let process = Process::start(command_for(command, proxy.address.port(), Some(&scene.code())))?;

    let ending = supervise(&process, &traffic, limit).await;
    let graded = match ending {
        Ending::Exited(_) => proxy.close().await,
        _ => proxy.abort(),
    };
    Ok(Output { ending, graded, printed: process.finish().await })
}

async fn supervise(process: &Process, traffic: &Traffic, limit: Duration) -> Ending {
    let (started, mut garbage_seen) = (Instant::now(), None);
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
        tokio::time::sleep(POLL).await;
    }
}

/// Everything that helps to see what went wrong, or nothing if all went well.
fn faults(scene: &Scene, eval: &Eval, output: &Output) -> Vec<String> {
    let Output { ending, graded, printed: [stdout, stderr] } = output;
    let streams = [("stdout", stdout.as_slice()), ("stderr", stderr.as_slice())];
    let of_ending = match ending {
        Ending::Exited(status) if status.success() => None,
        Ending::Exited(status) if scene.may_fail && status.code().is_some() => None,
        Ending::Exited(status) => Some(format!("the client ended with {status}, want success")),
        Ending::TimedOut(limit) => Some(format!(
            "the client was still running after {}, want it to exit",
            humantime::format_duration(*limit)
        )),
        Ending::Stopped(why) => Some(why.clone()),
    };
    let of_eval = match (eval.request.get(), eval.refusal.get(), graded.silence) {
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
