//! Leaving somebody's live REPL as it was found: proof works in a namespace of its own, and
//! afterwards removes what it defined and puts the current namespace back.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use futures::FutureExt;
use indexmap::IndexSet;
use tokio::sync::OnceCell;

use crate::launch::{InterruptGuard, on_interrupt};
use crate::profile::{Profile, Snippet};
use crate::wire::{
    ConnectionOptions, Connections, Endpoint, Footprint, Message, Namespace, Reply, Session,
    WireError, own_names,
};

pub(crate) struct Workspace {
    state: Arc<State>,
    _on_interrupt: InterruptGuard,
}

struct State {
    endpoint: Endpoint,
    /// Without the footprint.
    options: ConnectionOptions,
    footprint: Arc<Footprint>,
    /// Code that does nothing, for asking which namespace is current.
    plain: String,
    home: OnceLock<Home>,
    names: OnceLock<Names>,
    leftovers: OnceCell<Vec<String>>,
}

/// The namespace that a new session was in.
struct Home {
    name: String,
    /// Code that may lead back there. The gentlest comes first, since an `ns` form may change the
    /// namespace that it enters.
    ways_back: Vec<String>,
}

struct Names {
    list: String,
    remove: Snippet,
    /// Those that look like proof's, but are the user's.
    before: BTreeSet<String>,
}

impl Workspace {
    /// Makes `options` keep to the workspace. `profiles` are the languages to try, before Clojure,
    /// which the clients' start-up code is in whatever the server.
    pub async fn open(
        endpoint: &Endpoint,
        options: &mut ConnectionOptions,
        profiles: &[&Profile],
    ) -> Self {
        let profiles = [profiles, &[&**Profile::builtin()]].concat();
        let plain =
            profiles.iter().find_map(|it| it.snippets.get("value")).expect("Clojure has it");
        let state = Arc::new(State {
            endpoint: endpoint.clone(),
            options: options.clone(),
            footprint: Arc::default(),
            plain: plain.code.clone(),
            home: OnceLock::new(),
            names: OnceLock::new(),
            leftovers: OnceCell::new(),
        });
        options.footprint = Some(Arc::clone(&state.footprint));
        let guard = on_interrupt({
            let state = Arc::clone(&state);
            move || {
                let state = Arc::clone(&state);
                async move {
                    for leftover in state.leave().await {
                        eprintln!("warning: {}", leftover.escape_debug());
                    }
                }
                .boxed()
            }
        });
        let connections = Connections::new(endpoint.clone(), options.clone());
        // Whatever goes wrong here, a check will meet and report it.
        let _ = state.enter(&connections, &profiles).await;
        connections.close_all().await;
        Self { state, _on_interrupt: guard }
    }

    /// Gives a message for each thing that could not be put back.
    pub async fn leave(&self) -> Vec<String> {
        self.state.leave().await
    }
}

impl State {
    async fn enter(
        &self,
        connections: &Connections,
        profiles: &[&Profile],
    ) -> Result<(), WireError> {
        let session = connections.connect().await?.session().await?;
        let home = self.current(&session).await?;
        for snippets in profiles.iter().map(|profile| &profile.snippets) {
            let Some((list, remove)) = snippets.get("list-names").zip(snippets.get("remove-name"))
            else {
                continue;
            };
            if let Some(before) = listed(&session, &list.code).await? {
                self.names.get_or_init(|| Names {
                    list: list.code.clone(),
                    remove: remove.clone(),
                    before,
                });
                break;
            }
        }

        let Some(home) = home else { return Ok(()) };
        let name = format!("proof.run{:08x}", fastrand::u32(..));
        let ways: Vec<_> = (profiles.iter())
            .filter_map(|it| it.snippets.get("own-ns").cloned().or_else(|| from_switch(it)))
            .collect();
        let to = |name: &str, part: fn(Snippet) -> String| -> IndexSet<_> {
            ways.iter()
                .map(|way| part(way.with("name", name)))
                .filter(|it| !it.is_empty())
                .collect()
        };
        let ways_back =
            to(&home, |it| it.usage).into_iter().chain(to(&home, |it| it.code)).collect();
        self.home.get_or_init(|| Home { name: home, ways_back });
        for entry in to(&name, |it| it.code) {
            eval(&session, Message::eval(&entry)).await?;
            if self.current(&session).await?.as_ref() == Some(&name) {
                self.footprint.namespace.get_or_init(|| Namespace { name, entry });
                break;
            }
        }
        Ok(())
    }

    async fn current(&self, session: &Session) -> Result<Option<String>, WireError> {
        Ok(eval(session, Message::eval(&self.plain)).await?.text("ns"))
    }

    async fn leave(&self) -> Vec<String> {
        let leave = async || {
            self.footprint.leave(&self.endpoint, &self.options).await;
            let connections = Connections::new(self.endpoint.clone(), self.options.clone());
            let leftovers = self.take_back(&connections).await.unwrap_or_else(|error| {
                vec![format!("could not clean up in the REPL at {}: {error}", self.endpoint)]
            });
            connections.close_all().await;
            leftovers
        };
        self.leftovers.get_or_init(leave).await.clone()
    }

    async fn take_back(&self, connections: &Connections) -> Result<Vec<String>, WireError> {
        let mut leftovers = Vec::new();
        if self.home.get().is_none() && self.names.get().is_none() {
            return Ok(leftovers);
        }
        let session = connections.connect().await?.session().await?;
        if let Some(home) = self.home.get() {
            leftovers.extend(self.go_back(&session, home).await?);
        }
        if let Some(Names { list, remove, before }) = self.names.get() {
            let ours = async || {
                let mut names = listed(&session, list).await?.unwrap_or_default();
                names.retain(|name| !before.contains(name) && self.footprint.has_sent(name));
                Ok::<_, WireError>(Vec::from_iter(names))
            };
            for name in ours().await? {
                eval(&session, Message::eval(remove.with("name", &name).code)).await?;
            }
            let left = Some(ours().await?.join(", ")).filter(|left| !left.is_empty());
            leftovers.extend(left.map(|left| format!("could not remove {left} from the REPL")));
        }
        Ok(leftovers)
    }

    /// Only a server whose sessions share their namespace needs this.
    async fn go_back(&self, session: &Session, home: &Home) -> Result<Option<String>, WireError> {
        let Home { name: home, ways_back } = home;
        let named = Message::eval(&self.plain).with("ns", home);
        let mut requests =
            [named].into_iter().chain(Vec::from_iter(ways_back.iter().map(Message::eval)));
        loop {
            let current = self.current(session).await?.unwrap_or_default();
            match requests.next() {
                _ if current == *home => return Ok(None),
                Some(request) => eval(session, request).await?,
                None => {
                    return Ok(Some(format!("the REPL is left in {current}, and was in {home}")));
                }
            };
        }
    }
}

/// The `switch-ns` snippet as an `own-ns`.
fn from_switch(profile: &Profile) -> Option<Snippet> {
    let code = profile.snippets.get("switch-ns")?.code.clone();
    Some(Snippet { code, ..Snippet::default() })
}

/// The names that look like proof's. `None` if the code doesn't run on this server.
async fn listed(session: &Session, code: &str) -> Result<Option<BTreeSet<String>>, WireError> {
    let reply = eval(session, Message::eval(code)).await?;
    let text = reply.values().concat();
    let has_run = !reply.is_error() && !text.is_empty();
    Ok(has_run.then(|| own_names(&text).map(str::to_owned).collect()))
}

/// Doesn't wait for `done` after an error, which some servers never send.
async fn eval(session: &Session, request: Message) -> Result<Reply, WireError> {
    session.send(request).await?.until("`done`", |reply| reply.is_done() || reply.is_error()).await
}
