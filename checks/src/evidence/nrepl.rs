//! What nREPL, the reference server, does.

use proof::Repository;

const SOURCE: Repository =
    Repository::github("nrepl/nrepl", "9b2a680383c0387bd9e1c9865738bf5844389ffe").named("nREPL");

lines! {
    in SOURCE:
    VERSIONS = "src/clojure/nrepl/middleware.clj", 61..=68,
        "describes the `nrepl`, `clojure` and `java` versions as dicts";
    UNKNOWN_OP = "src/clojure/nrepl/server.clj", 133..=136,
        "answers an unknown op with `unknown-op` and echoes the `op`";
    CONNECTION_LOOP = "src/clojure/nrepl/server.clj", 79..=91,
        "serves each connection on its own thread and closes only the one that fails";
    CONCURRENT_REQUESTS = "src/clojure/nrepl/server.clj", 39..=48,
        "handles a connection's requests concurrently";
    RESPONSE_FOR = "src/clojure/nrepl/misc.clj", 65..=80,
        "copies a request's `id` and `session` into each reply";
    SORTED_KEYS = "src/clojure/nrepl/bencode.clj", 321..=343,
        "sorts a dict's keys before it writes them";
    UTF8 = "src/clojure/nrepl/transport.clj", 87..=89, "decodes strings as UTF-8";
    SESSION_LOOKUP = "src/clojure/nrepl/middleware/session.clj", 344..=349,
        "finds a session from any connection, makes a temporary one if none is named, and otherwise answers `unknown-session`";
    SESSION_CLOSED = "src/clojure/nrepl/middleware/session.clj", 306..=317,
        "forgets a closed session and answers `session-closed`";
    LS_SESSIONS = "src/clojure/nrepl/middleware/session.clj", 355..=356,
        "lists its sessions for `ls-sessions`";
    INTERRUPTED = "src/clojure/nrepl/middleware/session.clj", 299..=304,
        "ends an interrupted eval with `interrupted` and `done` under the eval's id";
    INTERRUPT_IDLE = "src/clojure/nrepl/middleware/session.clj", 296..=297,
        "answers `session-idle` when there is nothing to interrupt";
    INTERRUPT_ID_MISMATCH = "src/clojure/nrepl/middleware/session.clj", 293..=294,
        "answers `interrupt-id-mismatch` when another eval is running";
    NEED_INPUT = "src/clojure/nrepl/middleware/session.clj", 54..=61,
        "sends `need-input` and waits when code reads with no input queued";
    STDIN_EOF = "src/clojure/nrepl/middleware/session.clj", 411..=416,
        "takes an empty `stdin` as end of input";
    NO_CODE = "src/clojure/nrepl/middleware/interruptible_eval.clj", 168..=169,
        "answers an eval without `code` with `no-code`";
    OUTPUT_BEFORE_VALUE = "src/clojure/nrepl/middleware/interruptible_eval.clj", 139..=143,
        "flushes output before it sends a value";
    VALUE_NS = "src/clojure/nrepl/middleware/interruptible_eval.clj", 141..=143,
        "sends `ns` with each value";
    EVAL_ERROR = "src/clojure/nrepl/middleware/interruptible_eval.clj", 102..=109,
        "reports an exception with `eval-error`, `ex` and `root-ex`";
    EVAL_DONE = "src/clojure/nrepl/middleware/interruptible_eval.clj", 179..=182,
        "sends one `done`, after the evaluation has ended";
    LINE_COLUMN = "src/clojure/nrepl/middleware/interruptible_eval.clj", 39..=44,
        "casts `line` and `column` to integers";
    STREAMED_VALUE = "src/clojure/nrepl/middleware/print.clj", 71..=85,
        "streams a value in chunks, then sends the rest of the reply";
    ACK = "src/clojure/nrepl/ack.clj", 39..=64, "tells the program that started it its port, in an `ack` request";
    PRINT_KEYS = "src/clojure/nrepl/middleware/print.clj", 172..=172, "lets a request name the fields to print";
    CAUGHT = "src/clojure/nrepl/middleware/caught.clj", 63..=76,
        "lets a request choose how an exception is reported, and ask for it printed";
    FORWARD_OUTPUT = "src/clojure/nrepl/middleware/io.clj", 9..=18,
        "sends what is written to the process's own streams to a session that asks for it";
    BANNER = "src/clojure/nrepl/cmdline.clj", 452..=465,
        "announces its address in a banner that tools parse";
    PORT_FILE = "src/clojure/nrepl/cmdline.clj", 467..=477, "writes its port to `.nrepl-port`";
}
