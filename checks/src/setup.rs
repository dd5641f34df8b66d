//! Set-up steps that checks of several areas share. Checks in other crates can use these too.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use proof::prelude::*;
use tokio::time::timeout;

/// How long to wait for an eval's first output. Some servers send none until the eval ends.
pub(crate) const SILENT_START: Duration = Duration::from_millis(150);

/// A request to evaluate the `value` snippet.
pub fn plain_eval(cx: &Context) -> Message {
    Message::eval(&cx.snippet("value").code)
}

/// A new session with [`plain_eval`] as its control: a timed request, so that a later one which
/// hangs is recognised early.
pub async fn controlled_session(cx: &Context) -> Outcome<Session> {
    with_control(&cx.connect().await?, plain_eval(cx)).await
}

/// A new session on this connection, with `plain` as its control.
pub async fn with_control(connection: &Connection, plain: Message) -> Outcome<Session> {
    let session = connection.session().await.set_up()?;
    session.control(plain).await.set_up()?;
    Ok(session)
}

/// A session that has evaluated something, and so knows its namespace, as an editor's does.
pub struct Tooling {
    /// For requests that need no `ns`.
    pub session: Session,
    ns: Option<String>,
}

impl Tooling {
    /// Clones a session and evaluates the `value` snippet in it.
    pub async fn open(cx: &Context) -> Outcome<Self> {
        let session = cx.session().await?;
        let ns = session.request(plain_eval(cx)).await.set_up()?.text("ns");
        Ok(Self { session, ns })
    }

    /// The namespace that its requests name.
    pub fn ns(&self) -> Option<&str> {
        self.ns.as_deref()
    }

    /// Defines a function whose name begins with `start`, and one more for each mark of punctuation
    /// that the language lets a name hold. Gives their names.
    pub(crate) async fn define_functions(
        &self,
        cx: &Context,
        function: &Snippet,
        start: &str,
    ) -> Outcome<Vec<String>> {
        let marks = cx.optional_snippet("name-marks").map(|marks| marks.code.split_whitespace());
        let mut names = Vec::new();
        for mark in [""].into_iter().chain(marks.into_iter().flatten()) {
            let name = format!("{start}{mark}fn");
            let reply = self.session.eval(function.with("name", &name).code).await.set_up()?;
            skip_unless(!reply.is_error() || !mark.is_empty(), "`function` threw")?;
            names.extend((!reply.is_error()).then_some(name));
        }
        Ok(names)
    }

    /// Like [`ask`](Self::ask), and makes the request the control for those that follow.
    pub async fn control(&self, request: Message) -> Outcome<Reply> {
        Ok(self.session.control(request.with_some("ns", self.ns.as_ref())).await?)
    }

    /// Sends a request with the session's `ns`, and waits for its reply.
    pub async fn ask(&self, request: Message) -> Outcome<Reply> {
        Ok(self.session.request(request.with_some("ns", self.ns.as_ref())).await?)
    }
}

/// A file of the user's project. It exists, since some servers read the file that a request names.
pub(crate) struct SourceFile(tempfile::TempDir);

impl SourceFile {
    pub const NAME: &str = "proof_located";

    pub fn new() -> Outcome<Self> {
        let folder = tempfile::Builder::new().prefix("proof-").tempdir();
        Ok(Self(folder.map_err(|error| Stop::Error(format!("could not make a folder: {error}")))?))
    }

    /// Whether this path or URI leads to it. The start may differ, as where `/tmp` is a link.
    pub fn is_at(&self, place: &str) -> bool {
        let folder = self.0.path().file_name().unwrap_or_default().to_string_lossy();
        place.replace('\\', "/").ends_with(&format!("/{folder}/{}", Self::NAME))
    }

    /// Saves the file with `code` on this line, and gives its path and its contents.
    fn save(&self, code: &str, line: usize) -> Outcome<(String, String)> {
        let (path, contents) =
            (self.0.path().join(Self::NAME), format!("{}{code}\n", "\n".repeat(line - 1)));
        std::fs::write(&path, &contents)
            .map_err(|error| Stop::Error(format!("could not write {}: {error}", path.display())))?;
        Ok((path.display().to_string(), contents))
    }

    /// Puts `code` on this line, and gives the request that evaluates it there.
    pub fn eval(&self, code: &str, line: usize) -> Outcome<Message> {
        let (path, _) = self.save(code, line)?;
        Ok(Message::eval(code).with("file", path).with("line", line as i64).with("column", 1))
    }

    /// Puts `code` on this line, and gives the request that loads the file.
    pub fn load(&self, code: &str, line: usize) -> Outcome<Message> {
        let (path, contents) = self.save(code, line)?;
        Ok(crate::load_file::load(&contents).with("file-path", path).with("file-name", Self::NAME))
    }
}

/// The op that CIDER would send: `cider/NAME`, or else `NAME`. Skips if the server lists neither.
pub fn cider_op(cx: &Context, name: &str) -> Outcome<String> {
    let offered = [format!("cider/{name}"), name.to_owned()].into_iter().find(|op| cx.offers(op));
    Ok(offered.ok_or_else(|| Skip::missing_op(name))?)
}

/// A name that is valid in any language, and that no earlier check or run has defined.
pub fn fresh_name() -> String {
    static MADE: AtomicU32 = AtomicU32::new(0);
    format!("proof{}x{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed))
}

/// An id that no server knows. It is new each time, because some servers adopt any id they see.
pub fn unknown_session_id() -> String {
    format!("proof-no-such-session-{}", fresh_name())
}

/// A namespace that no server has, which is also new each time.
pub fn unknown_namespace() -> String {
    format!("proof.no-such-{}", fresh_name())
}

/// The `assign` snippet for this name and number.
pub fn assignment(cx: &Context, name: &str, number: u32) -> Snippet {
    cx.snippet("assign").with("name", name).with("number", &number.to_string())
}

/// Turns a failed step into a skip. Use it for a step that is the subject of another check.
pub fn given<T>(step: Result<T, impl Into<Stop>>) -> Outcome<T> {
    step.map_err(|stop| match stop.into() {
        Stop::Violation(what) => Skip::prerequisite(what).into(),
        Stop::Wire(error) => Skip::prerequisite(error.to_string()).into(),
        other => other,
    })
}

/// Skips unless `holds`, so that a check doesn't pass without having seen its subject.
pub fn skip_unless(holds: bool, explanation: impl Into<String>) -> Outcome {
    if holds { Ok(()) } else { Err(Skip::prerequisite(explanation).into()) }
}

/// Skips if the profile leaves out this field of a snippet.
pub fn require_field(field: &str, snippet: &str, key: &str) -> Outcome {
    if field.is_empty() {
        let explanation = format!("the `{snippet}` snippet has no `{key}`");
        return Err(Skip::missing_snippet(explanation).into());
    }
    Ok(())
}

/// Skips in a language whose requests have one value.
pub(crate) fn require_several_values(cx: &Context) -> Outcome {
    if cx.gives_one_value() {
        return Err(Skip::not_offered("the profile says that a request has one value").into());
    }
    Ok(())
}

/// Whether a reply shows a failure in any way, if only as `err`.
pub fn reports_error(reply: &Reply) -> bool {
    reply.is_error() || !reply.err().is_empty()
}

/// Skips if the reply to the `throw` snippet shows no failure. `eval.error-report` reports that.
pub fn require_error(reply: &Reply) -> Outcome {
    skip_unless(reports_error(reply), "`throw` showed no sign of an error")
}

/// Starts the `print-then-wait` snippet, and returns while it is still running.
pub async fn start_slow_eval(cx: &Context, session: &Session) -> Outcome<Pending> {
    // On a busy machine, the eval may be over before proof looks.
    for _ in 0..3 {
        let slow = session.send(Message::eval(&cx.snippet("print-then-wait").code)).await?;
        let _ =
            timeout(SILENT_START, slow.until("output", |reply| !reply.messages.is_empty())).await;
        let reply = slow.so_far();
        if !reply.is_done() && reply.values().is_empty() {
            return Ok(slow);
        }
        slow.done().await?;
    }
    Err(Skip::prerequisite("`print-then-wait` ended without waiting").into())
}
