//! How a check starts a server of its own, within the limit on copies.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::FutureExt;

use super::copies::{Copies, Prepare};
use super::life::Life;
use crate::launch::{Instance, Launcher, Starting};

/// Where only one copy may run, the check's own takes the place of the one that it was given.
pub(super) struct CheckLauncher {
    pub copies: Arc<Copies>,
    pub life: Arc<Life>,
    pub is_alone: bool,
    /// The check wanted that place while others were using it.
    pub was_refused: AtomicBool,
}

impl CheckLauncher {
    fn needs_the_place(&self) -> bool {
        self.copies.counts().limit == Some(1)
    }

    fn within_limit<'a>(&'a self, starting: Starting<'a>) -> Starting<'a> {
        async move {
            if self.needs_the_place() {
                self.life.stop().await;
            }
            Ok(Box::new(self.copies.start(starting).await?) as Box<dyn Instance>)
        }
        .boxed()
    }
}

impl Launcher for CheckLauncher {
    fn start(&self) -> Starting<'_> {
        self.within_limit(self.copies.launcher.start())
    }

    fn start_another(&self, prepare: Prepare) -> Option<Starting<'_>> {
        let starting = self.copies.launcher.start_another(prepare)?;
        if self.needs_the_place() && !self.is_alone {
            self.was_refused.store(true, Ordering::Relaxed);
            return None;
        }
        Some(self.within_limit(starting))
    }

    fn describe(&self) -> String {
        self.copies.launcher.describe()
    }
}
