//! What nREPL, the reference server, does.

use proof::{Reference, Repository};

const SOURCE: Repository =
    Repository::github("nrepl/nrepl", "9b2a680383c0387bd9e1c9865738bf5844389ffe").named("nREPL");

pub const VERSIONS: Reference = SOURCE.lines(
    "src/clojure/nrepl/middleware.clj",
    61,
    68,
    "describes the `nrepl`, `clojure` and `java` versions as dicts",
);
pub const UNKNOWN_OP: Reference = SOURCE.lines(
    "src/clojure/nrepl/server.clj",
    133,
    136,
    "answers an unknown op with `unknown-op` and echoes the `op`",
);
pub const CONNECTION_LOOP: Reference = SOURCE.lines(
    "src/clojure/nrepl/server.clj",
    79,
    91,
    "serves each connection on its own thread and closes only the one that fails",
);
pub const CONCURRENT_REQUESTS: Reference = SOURCE.lines(
    "src/clojure/nrepl/server.clj",
    39,
    48,
    "handles a connection's requests concurrently",
);
pub const RESPONSE_FOR: Reference = SOURCE.lines(
    "src/clojure/nrepl/misc.clj",
    65,
    80,
    "copies a request's `id` and `session` into each reply",
);
pub const SORTED_KEYS: Reference = SOURCE.lines(
    "src/clojure/nrepl/bencode.clj",
    321,
    343,
    "sorts a dict's keys before it writes them",
);
pub const UTF8: Reference =
    SOURCE.lines("src/clojure/nrepl/transport.clj", 87, 89, "decodes strings as UTF-8");
pub const SESSION_LOOKUP: Reference = SOURCE.lines("src/clojure/nrepl/middleware/session.clj", 344, 349, "finds a session from any connection, makes a temporary one if none is named, and otherwise answers `unknown-session`");
pub const SESSION_CLOSED: Reference = SOURCE.lines(
    "src/clojure/nrepl/middleware/session.clj",
    306,
    317,
    "forgets a closed session and answers `session-closed`",
);
pub const LS_SESSIONS: Reference = SOURCE.lines(
    "src/clojure/nrepl/middleware/session.clj",
    355,
    356,
    "lists its sessions for `ls-sessions`",
);
pub const INTERRUPTED: Reference = SOURCE.lines(
    "src/clojure/nrepl/middleware/session.clj",
    299,
    304,
    "ends an interrupted eval with `interrupted` and `done` under the eval's id",
);
pub const INTERRUPT_IDLE: Reference = SOURCE.lines(
    "src/clojure/nrepl/middleware/session.clj",
    296,
    297,
    "answers `session-idle` when there is nothing to interrupt",
);
pub const INTERRUPT_ID_MISMATCH: Reference = SOURCE.lines(
    "src/clojure/nrepl/middleware/session.clj",
    293,
    294,
    "answers `interrupt-id-mismatch` when another eval is running",
);
pub const NEED_INPUT: Reference = SOURCE.lines(
    "src/clojure/nrepl/middleware/session.clj",
    54,
    61,
    "sends `need-input` and waits when code reads with no input queued",
);
pub const STDIN_EOF: Reference = SOURCE.lines(
    "src/clojure/nrepl/middleware/session.clj",
    411,
    416,
    "takes an empty `stdin` as end of input",
);
pub const NO_CODE: Reference = SOURCE.lines(
    "src/clojure/nrepl/middleware/interruptible_eval.clj",
    168,
    169,
    "answers an eval without `code` with `no-code`",
);
pub const NAMESPACE_NOT_FOUND: Reference = SOURCE.lines(
    "src/clojure/nrepl/middleware/interruptible_eval.clj",
    175,
    177,
    "answers an eval in a missing namespace with `namespace-not-found`",
);
pub const OUTPUT_BEFORE_VALUE: Reference = SOURCE.lines(
    "src/clojure/nrepl/middleware/interruptible_eval.clj",
    139,
    143,
    "flushes output before it sends a value",
);
pub const VALUE_NS: Reference = SOURCE.lines(
    "src/clojure/nrepl/middleware/interruptible_eval.clj",
    141,
    143,
    "sends `ns` with each value",
);
pub const EVAL_ERROR: Reference = SOURCE.lines(
    "src/clojure/nrepl/middleware/interruptible_eval.clj",
    102,
    109,
    "reports an exception with `eval-error`, `ex` and `root-ex`",
);
pub const EVAL_DONE: Reference = SOURCE.lines(
    "src/clojure/nrepl/middleware/interruptible_eval.clj",
    179,
    182,
    "sends one `done`, after the evaluation has ended",
);
pub const LINE_COLUMN: Reference = SOURCE.lines(
    "src/clojure/nrepl/middleware/interruptible_eval.clj",
    39,
    44,
    "casts `line` and `column` to integers",
);
pub const STREAMED_VALUE: Reference = SOURCE.lines(
    "src/clojure/nrepl/middleware/print.clj",
    71,
    85,
    "streams a value in chunks, then sends the rest of the reply",
);
pub const BANNER: Reference = SOURCE.lines(
    "src/clojure/nrepl/cmdline.clj",
    452,
    465,
    "announces its address in a banner that tools parse",
);
pub const PORT_FILE: Reference =
    SOURCE.lines("src/clojure/nrepl/cmdline.clj", 467, 477, "writes its port to `.nrepl-port`");
