//! `proof repro`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;

use super::options::{self, ServerOptions};
use super::round::Round;
use super::stand_in::passing_exchange;
use super::used_files::UsedFiles;
use super::{Exit, Fatal, destination, output};
use crate::check::{Check, CheckResult, Severity};
use crate::profile::{Profile, nearest};
use crate::proxy::Recording;
use crate::report::{self, TextOptions};
use crate::runner::server::{Server, Settings};
use crate::runner::{Filter, Plan};
use crate::script::{Case, Expect, Role, Script, Wait, suite};
use crate::wire::{Event, Reply, Seen, Side};

#[derive(Args)]
pub(super) struct Repro {
    /// The check that fails or warns
    id: String,
    /// Write a script for `proof replay` instead of Markdown
    #[arg(long)]
    script: bool,
    /// Write to this file instead of standard output
    #[arg(long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    server: ServerOptions,
}

impl Repro {
    pub fn execute(self) -> Result<Exit, Fatal> {
        let profile = self.server.load_profile()?;
        let checks = suite(&profile)?;
        let find = |id: &str| checks.iter().copied().find(|check| check.id() == id);
        let check = find(&self.id).ok_or_else(|| {
            let ids: Vec<_> = checks.iter().map(|check| check.id()).collect();
            format!(
                "no check has the ID {:?}{}",
                self.id,
                nearest(&self.id, ids.iter().map(String::as_str))
            )
        })?;
        UsedFiles::new(profile.files()).add_output("--output", &self.output)?;

        let runtime = super::runtime()?;
        let settings = Settings { disruptive: self.server.disruptive, ..Settings::default() };
        let text =
            TextOptions { verbose: true, rerun: Some(self.server.rerun(&[&options::program()])) };
        let run = |checks: &[&'static Check], names: Vec<String>| {
            let plan = &Plan::new(checks, &Filter { names, exact: true, ..Filter::default() });
            let round =
                Round { runtime: &runtime, checks, plan, settings, text: &text, fail_fast: false };
            round.run(profile.clone(), |_| ()).map(|(report, server)| {
                server.stop();
                report
            })
        };
        let report = run(&checks, vec![self.id.clone()])?;
        let result = report.results.iter().find(|it| it.id == self.id).expect("it is in the plan");
        if !result.has_fault() {
            let (verdict, why) = (result.verdict, result.details.join("; "));
            let why = if why.is_empty() { why } else { format!(" ({why})") };
            return Err(
                format!("{} gives `{verdict}`{why}, want a failure or a warning", self.id).into()
            );
        }
        if !self.script {
            destination::write(&self.output, &report::bug_report(&report, result, &text))?;
            return Ok(Exit::Fine);
        }

        let sender = result.provoked_by.as_deref().and_then(find).unwrap_or(check);
        let script = runtime.block_on(record(sender, result, &profile, settings))?;
        destination::write(&self.output, &script)?;
        let mut own = Script::parse("the script", &script)?.into_checks(
            Path::new("repro"),
            Role::Plain,
            &checks,
        )?;
        let names =
            own.iter().map(|it| it.id()).chain(check.is_rule().then(|| check.id())).collect();
        own.extend(&checks);
        if !run(&own, names)?.results.iter().any(CheckResult::has_fault) {
            let advice = "add an `expect` to a step, or use the Markdown form";
            output::complain(
                "warning",
                &format!("the script sends the same requests, but passes; {advice}"),
            );
        }
        Ok(Exit::Fine)
    }
}

/// Runs `check` again, and gives its requests as a script.
async fn record(
    check: &Check,
    result: &CheckResult,
    profile: &Profile,
    settings: Settings,
) -> Result<String, Fatal> {
    let server =
        Server::start(options::target(profile)?, Arc::new(profile.clone()), settings).await?;
    let cx = server.context();
    let _ = cx.run(check).await;
    let events = cx.events();
    cx.close_all().await;
    super::warn_of(&server.stop().await);

    let mut recording = Recording::of_one_check();
    events.iter().for_each(|event| recording.add(event));
    let no_requests = || format!("{} sends no requests, so it has no script", result.id);
    let mut steps = recording.into_script().ok_or_else(no_requests)?.checks.remove(0).steps;
    let mut got = replies(&events);
    let wanted = passing_exchange(check).await.map(|events| replies(&events)).unwrap_or_default();
    if let (Some(step), Some(last)) = (steps.iter_mut().rfind(|it| it.send.is_some()), got.pop()) {
        if !last.is_done() && step.wait == Wait::Nothing && step.label.is_none() {
            step.wait = Wait::Done;
        }
        let is_same_op = |it: &&Reply| it.request.get("op") == last.request.get("op");
        if let Some(wanted) =
            wanted.get(got.len()).filter(is_same_op).filter(|_| step.wait == Wait::Done)
        {
            step.expect = difference(&last, wanted);
        }
    }
    let case = Case {
        id: format!("repro.{}", result.id.replace('.', "-")),
        title: result.title.clone(),
        why: result.why.clone(),
        severity: if result.verdict == Severity::Warn.into() {
            Severity::Warn
        } else {
            Severity::Fail
        },
        disruptive: check.disruptive,
        steps,
        ..Case::default()
    };
    Ok(server.scrubbed(&Script { checks: vec![case], ..Script::default() }.to_toml()))
}

/// The reply to each request, in the order of the requests.
fn replies(events: &[Arc<Event>]) -> Vec<Reply> {
    let messages = |side| events.iter().filter(move |it| it.from == side).filter_map(Seen::new);
    let reply = |request: Seen| {
        let mut reply = Reply::to((*request).clone());
        let answers = |it: &Seen| {
            it.event().request.as_ref().is_some_and(|it| std::ptr::eq(it.event(), request.event()))
        };
        messages(Side::Server).filter(answers).for_each(|message| reply.push(message));
        reply
    };
    messages(Side::Client).map(reply).collect()
}

/// What `wanted` has and `got` lacks. Text is compared only where both ran the same code.
fn difference(got: &Reply, wanted: &Reply) -> Expect {
    let is_same_code =
        ["code", "file"].iter().all(|key| got.request.get(key) == wanted.request.get(key));
    let text = |got: String, wanted: String| (is_same_code && got != wanted).then_some(wanted);
    let lacks = |key: &&str| wanted.get(key).is_some() && got.get(key).is_none();
    let keys = ["value", "out", "err", "ex", "ns", "op", "info", "completions", "new-session"];
    Expect {
        values: (is_same_code && got.values() != wanted.values()).then(|| wanted.values()),
        out: text(got.out(), wanted.out()),
        status: wanted.statuses().into_iter().filter(|it| !got.has_status(it)).collect(),
        keys: keys.into_iter().filter(lacks).map(|key| vec![key.to_owned()]).collect(),
        ..Expect::default()
    }
}
