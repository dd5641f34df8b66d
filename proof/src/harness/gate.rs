//! Lets checks share the server, or have it alone.
//!
//! Unlike a fair lock, it lets sharers pass those who wait to be alone. There are only so many
//! checks, so nobody starves, and one slow sharer doesn't hold up all the others.

use tokio::sync::watch;

#[derive(Default)]
struct State {
    inside: usize,
    exclusive: bool,
    entries: usize,
}

pub(super) struct Gate {
    state: watch::Sender<State>,
    capacity: usize,
}

pub(super) struct Pass {
    state: watch::Sender<State>,
    entry: usize,
    found_company: bool,
}

impl Gate {
    pub fn new(capacity: usize) -> Self {
        Self { state: watch::Sender::default(), capacity }
    }

    pub async fn share(&self) -> Pass {
        self.enter(false, |state| !state.exclusive && state.inside < self.capacity).await
    }

    pub async fn alone(&self) -> Pass {
        self.enter(true, |state| state.inside == 0).await
    }

    /// Waits until somebody leaves.
    pub async fn movement(&self) {
        self.state.subscribe().changed().await.expect("the gate holds the sender");
    }

    async fn enter(&self, exclusive: bool, is_open: impl Fn(&State) -> bool) -> Pass {
        let mut changes = self.state.subscribe();
        loop {
            let mut pass = None;
            self.state.send_if_modified(|state| {
                if is_open(state) {
                    *state =
                        State { inside: state.inside + 1, exclusive, entries: state.entries + 1 };
                    pass = Some(Pass {
                        state: self.state.clone(),
                        entry: state.entries,
                        found_company: state.inside > 1,
                    });
                }
                // Entering never lets anybody else in, so nobody needs waking.
                false
            });
            match pass {
                Some(pass) => return pass,
                None => changes.changed().await.expect("the gate holds the sender"),
            }
        }
    }
}

impl Pass {
    pub fn had_company(&self) -> bool {
        self.found_company || self.state.borrow().entries != self.entry
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        self.state.send_modify(|state| {
            state.inside -= 1;
            state.exclusive = false;
        });
    }
}
