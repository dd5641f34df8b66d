//! How a check reaches the server's program, and starts a copy of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::sync::Mutex;

use super::instance::Instance;
use super::starter::Starter;
use crate::check::Launched;
use crate::launch::{LaunchError, Launcher, Program, Starting};

pub struct LaunchedInstance {
    pub starter: Arc<Starter>,
    pub instance: Arc<Instance>,
    /// No other check is using the instance.
    pub is_alone: bool,
    /// The check had to stop the instance to start its copy, but others were using it.
    pub was_refused: AtomicBool,
    pub copy: Mutex<Option<Instance>>,
}

impl Launched for LaunchedInstance {
    fn program(&self) -> &dyn Program {
        self.instance.program.as_deref().expect("proof started it")
    }

    fn start_copy<'a>(
        &'a self,
        how: &'a (dyn Fn(&dyn Launcher) -> Option<Starting<'_>> + Sync),
    ) -> BoxFuture<'a, Option<Result<Arc<dyn Program>, LaunchError>>> {
        async move {
            let mut copy = self.copy.lock().await;
            *copy = None;
            let _turn = self.starter.turns.acquire().await;
            loop {
                let starting = how(&*self.starter.launcher)?;
                let must_be_only = self.starter.counts().limit == Some(1);
                if must_be_only {
                    if !self.is_alone {
                        self.was_refused.store(true, Ordering::Relaxed);
                        return None;
                    }
                    self.instance.stop().await;
                }
                let started = self.starter.start(starting, None).await;
                // It may have waited in vain for the first copy to end.
                if started.is_ok() || must_be_only || self.starter.counts().limit != Some(1) {
                    let program = |it| copy.insert(it).program.clone().expect("proof started it");
                    return Some(started.map(program));
                }
            }
        }
        .boxed()
    }
}
