//! Counting the copies of a server, and keeping to a limit on how many run at once.

use std::io;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, RwLock};

use tokio::sync::watch;

use crate::launch::{Instance, LaunchError, Launcher, Program, Starting};
use crate::wire::Endpoint;

pub(super) type Prepare = fn(&Path) -> io::Result<()>;

pub(super) struct Copies {
    pub launcher: Arc<dyn Launcher>,
    counts: watch::Sender<Counts>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub limit: Option<usize>,
    running: usize,
    /// Also the number of the latest.
    pub started: usize,
    /// The highest number of a copy that came up.
    pub latest_up: usize,
}

/// One copy. It can be stopped while others still refer to it.
pub(super) struct Copy {
    pub number: usize,
    endpoint: Endpoint,
    /// `None` unless it is a program.
    folder: Option<PathBuf>,
    /// In this order, so that its place is free only once it has ended.
    running: RwLock<Option<(Box<dyn Instance>, Place)>>,
}

/// Counts as a running copy until it is dropped.
struct Place(watch::Sender<Counts>);

impl Drop for Place {
    fn drop(&mut self) {
        self.0.send_modify(|counts| counts.running -= 1);
    }
}

impl Copies {
    pub fn new(launcher: Arc<dyn Launcher>) -> Self {
        let limit = launcher.max_copies().map(usize::from);
        Self { launcher, counts: watch::Sender::new(Counts { limit, ..Counts::default() }) }
    }

    pub fn counts(&self) -> Counts {
        *self.counts.borrow()
    }

    pub fn allow_only_one(&self) {
        self.counts.send_modify(|counts| counts.limit = Some(1));
    }

    /// Waits for a place, and then for the server.
    pub async fn start(&self, starting: Starting<'_>) -> Result<Copy, LaunchError> {
        let (mut changes, mut number) = (self.counts.subscribe(), 0);
        while !self.counts.send_if_modified(|counts| {
            let has_room = counts.limit.is_none_or(|limit| counts.running < limit);
            if has_room {
                counts.running += 1;
                counts.started += 1;
                number = counts.started;
            }
            has_room
        }) {
            changes.changed().await.expect("this holds the sender");
        }
        let place = Place(self.counts.clone());
        let instance = starting.await?;
        self.counts.send_modify(|counts| counts.latest_up = counts.latest_up.max(number));
        Ok(Copy {
            number,
            endpoint: instance.endpoint(),
            folder: instance.program().map(|program| program.folder().to_owned()),
            running: RwLock::new(Some((instance, place))),
        })
    }
}

impl Copy {
    /// Blocks until it has ended.
    pub fn stop(&self) {
        let running = self.running.write().expect("never poisoned").take();
        drop(running);
    }

    /// The default once it has been stopped.
    fn ask<T: Default>(&self, question: impl FnOnce(&dyn Instance) -> T) -> T {
        let running = self.running.read().expect("never poisoned");
        running.as_ref().map(|(instance, _)| question(instance.as_ref())).unwrap_or_default()
    }

    fn ask_program<T: Default>(&self, question: impl FnOnce(&dyn Program) -> T) -> T {
        self.ask(|instance| instance.program().map(question).unwrap_or_default())
    }
}

impl Instance for Copy {
    fn endpoint(&self) -> Endpoint {
        self.endpoint.clone()
    }

    fn exit(&self) -> Option<String> {
        self.ask(|instance| instance.exit())
    }

    fn last_output(&self) -> String {
        self.ask(|instance| instance.last_output())
    }

    fn program(&self) -> Option<&dyn Program> {
        self.folder.is_some().then_some(self)
    }
}

impl Program for Copy {
    fn folder(&self) -> &Path {
        self.folder.as_ref().expect("only a program is handed out as one")
    }

    fn port(&self) -> Option<u16> {
        self.ask_program(|program| program.port())
    }

    fn first_output(&self) -> String {
        self.ask_program(|program| program.first_output())
    }

    fn listens_on(&self) -> Vec<IpAddr> {
        self.ask_program(|program| program.listens_on())
    }

    fn type_line(&self, line: &str) {
        self.ask_program(|program| program.type_line(line));
    }

    fn interrupt(&self) -> bool {
        self.ask_program(|program| program.interrupt())
    }
}
