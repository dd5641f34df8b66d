//! Things that real servers, or TCP, do.

mod bytes;
mod evals;
mod input;
mod interrupts;
mod ops;
mod sessions;
mod shapes;

use super::Layer;

/// A named layer that imitates something that a real server does.
#[non_exhaustive]
#[doc(hidden)]
pub struct Scenario {
    /// Its name on the command line.
    pub name: &'static str,
    /// What a client sees.
    pub effect: &'static str,
    /// Who does this.
    pub seen_in: &'static str,
    /// Makes the layer.
    pub layer: fn() -> Box<dyn Layer>,
}

impl Scenario {
    /// The scenario with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        SCENARIOS.iter().find(|scenario| scenario.name == name)
    }
}

macro_rules! scenarios {
    ($($name:literal => $layer:path, $effect:literal, $seen_in:literal;)*) => {
        &[$(Scenario { name: $name, effect: $effect, seen_in: $seen_in, layer: $layer }),*]
    };
}

/// In the order to layer them in, outermost first: each reshapes what those below it produce.
#[doc(hidden)]
pub const SCENARIOS: &[Scenario] = scenarios! {
    "slow-replies" => bytes::slow_replies, "every reply takes 200 ms to arrive", "any server that is far away or busy";
    "unsorted-keys" => bytes::unsorted_keys, "a reply's keys come in descending order", "jank";
    "byte-writes" => bytes::byte_writes, "each byte is a write of its own", "TCP";
    "batched-writes" => bytes::batched_writes, "several replies arrive in one write", "TCP";
    "hang-up" => bytes::hang_up, "evaluating anything closes the connection", "any server that crashes";
    "no-session-echo" => sessions::no_session_echo, "replies have no `session`", "nrepl-python";
    "unknown-keys" => shapes::unknown_keys, "replies have keys, and an eval has a status, that no spec knows", "cider-nrepl, Babashka, nrepl-python";
    "list-ops" => ops::list_ops, "`ops` is a list of names", "nrepl-python";
    "no-unknown-op" => ops::no_unknown_op, "an unknown op gets only `done`", "hy-nrepl";
    "no-op-echo" => ops::no_op_echo, "the reply to an unknown op doesn't name it", "ClojureCLR, Basilisp, jank, nbb, let-go";
    "no-close-op" => ops::no_close_op, "`close` works but isn't advertised", "jank";
    "string-versions" => ops::string_versions, "a version is a bare string", "Babashka, ClojureCLR, neotop";
    "no-version-string" => ops::no_version_string, "versions have their parts as strings, and no `version-string`", "let-go";
    "empty-messages" => evals::empty_messages, "an eval's first reply has only `id` and `session`", "jank";
    "value-with-done" => shapes::value_with_done, "the last value shares its message with `done`", "nrepl-python";
    "no-eval-error" => evals::no_eval_error, "an exception comes without the status `eval-error`", "nbb, let-go";
    "error-with-done" => evals::error_with_done, "an exception shares its message with `done`, and later forms don't run", "jank, dialtone, repartee";
    "split-output" => evals::split_output, "output comes a character at a time", "Basilisp, nREPL (in larger pieces)";
    "ansi-errors" => evals::ansi_errors, "the report of an exception has colour codes", "let-go";
    "no-err" => evals::no_err, "what is printed to standard error is lost", "Basilisp, nbb, let-go";
    "no-out" => evals::no_out, "what is printed to standard output is lost", "squint";
    "no-late-output" => evals::no_late_output, "what is printed after `done` is lost", "dialtone, repartee, neotop";
    "err-after-error" => shapes::err_after_error, "the report of an exception follows `eval-error`", "hy-nrepl";
    "err-with-ex" => shapes::err_with_ex, "the report of an exception shares its message with `ex`", "nrepl-python, dialtone, repartee, neotop";
    "last-value" => evals::last_value, "only the last form gives a value, and an exception ends the eval", "Basilisp, jank, let-go";
    "ns-fallback" => evals::ns_fallback, "an unknown `ns` is ignored", "jank, nbb, let-go";
    "ns-error" => evals::ns_error, "an unknown `ns` is an ordinary exception", "Basilisp";
    "no-interrupt" => interrupts::no_interrupt, "there is no `interrupt` op", "ClojureCLR, Basilisp, jank, nbb, let-go";
    "late-exception" => interrupts::late_exception, "an interrupted eval reports its exception after `done`", "nREPL, Babashka";
    "drop-queued" => interrupts::drop_queued, "an interrupt drops the evals that were waiting, unanswered", "nREPL, Babashka";
    "interrupt-elsewhere" => interrupts::interrupt_elsewhere, "an interrupted eval's `done` goes to the interrupter's connection", "nREPL, Babashka";
    "no-stdin" => input::no_stdin, "there is no `stdin` op, and a read ends at once", "ClojureCLR, Basilisp";
    "read-line-throws" => input::read_line_throws, "there is no `stdin` op, and a read throws", "jank, nbb";
    "read-line-waits" => input::read_line_waits, "there is no `stdin` op, and a read blocks without asking", "let-go";
    "eof-error" => input::eof_error, "reading at the end of input throws", "nREPL 1.7.0";
    "no-session-closed" => sessions::no_session_closed, "`close` gets only `done`", "Basilisp, jank";
    "close-socket" => sessions::close_socket, "closing a connection's last session closes the socket", "the draft spec";
    "any-session" => sessions::any_session, "a request in an unknown session runs anyway", "ClojureCLR, Basilisp, jank, nbb, let-go";
    "shared-state" => sessions::shared_state, "a connection's sessions share `*1` and the namespace", "ClojureCLR, Basilisp, jank, nbb";
    "socket-sessions" => sessions::socket_sessions, "a session is known only on the connection that cloned it", "ClojureCLR, Basilisp, jank";
};
