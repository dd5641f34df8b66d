//! One run of a plan against a server, from the server's start to the report.

use std::sync::Arc;
use std::time::SystemTime;

use futures::FutureExt;
use tokio::runtime::Runtime;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Fatal, options, output, stand_in};
use crate::check::{Check, incident};
use crate::launch::{InterruptGuard, is_interrupted, on_interrupt};
use crate::profile::Profile;
use crate::report::{Report, TextOptions};
use crate::runner::server::{Server, Settings};
use crate::runner::{self, Plan, RunEvent};

pub(super) struct Round<'a> {
    pub runtime: &'a Runtime,
    /// All that there are, whether or not they are in the plan.
    pub checks: &'a [&'static Check],
    pub plan: &'a Plan,
    pub settings: Settings,
    pub text: &'a TextOptions,
    pub fail_fast: bool,
}

/// The server of a round that has ended. After Ctrl-C, proof doesn't exit until this is dropped or
/// stopped, so that there is time to write the report.
pub(super) struct Ended<'a> {
    runtime: &'a Runtime,
    server: Arc<Server>,
    _delays_exit: (InterruptGuard, DropGuard),
}

impl<'a> Round<'a> {
    pub fn run(
        self,
        profile: Profile,
        mut listener: impl FnMut(&RunEvent),
    ) -> Result<(Report, Ended<'a>), Fatal> {
        let Self { runtime, checks, plan, settings, text, fail_fast } = self;
        let (started, target) = (SystemTime::now(), options::target(&profile)?);
        let server = runtime.block_on(Server::start(target, Arc::new(profile), settings))?;
        let (stop, reported) = (CancellationToken::new(), CancellationToken::new());
        let guard = on_interrupt({
            let (stop, reported) = (stop.clone(), reported.clone());
            move || {
                stop.cancel();
                reported.clone().cancelled_owned().boxed()
            }
        });
        let mut results = runtime.block_on(runner::run_until(&stop, plan, &server, |event| {
            listener(event);
            if let RunEvent::Finished(result) = event
                && fail_fast
                && result.fails_the_run()
            {
                stop.cancel();
            }
        }));
        if !is_interrupted() {
            runtime.block_on(stand_in::add_wanted(
                &mut results,
                checks,
                &server.profile,
                text.verbose,
            ));
        }
        let finished = results.iter().filter(|it| incident::named(&it.id).is_none()).count();
        let report = Report {
            unfinished: plan.reported.len() - finished,
            rerun: text.rerun.clone(),
            ..Report::on_server(server.identity(), started, results).with_clients(checks)
        };
        Ok((report, Ended { runtime, server, _delays_exit: (guard, reported.drop_guard()) }))
    }
}

impl Ended<'_> {
    /// After Ctrl-C it never returns, since proof then exits with 130.
    pub fn stop(self) {
        let Self { runtime, server, _delays_exit: delay } = self;
        drop(delay);
        super::warn_of(&runtime.block_on(server.stop()));
        if server.version().is_none() && server.profile.snippets.contains_key("version") {
            let unknown = "the `version` snippet gave no value, so the server's version is unknown";
            output::complain("warning", unknown);
        }
    }
}
