//! What the draft nREPL specification says.

use proof::{Reference, Repository};

const SOURCE: Repository =
    Repository::github("nrepl/spec.nrepl.org", "67796e34ac34f2f28c3af685fc3ab432fe5eb03f")
        .named("The draft spec");

pub const BENCODE: Reference = SOURCE.lines("spec.md", 26, 29, "has messages exchanged as bencode");
pub const OP: Reference = SOURCE.lines("spec.md", 36, 36, "requires an `op` in every request");
pub const DONE: Reference =
    SOURCE.lines("spec.md", 38, 43, "ends a request at the reply whose `status` list has `done`");
pub const ID: Reference = SOURCE.lines("spec.md", 45, 50, "has replies repeat the request's `id`");
pub const SERVER_ERROR: Reference = SOURCE.lines(
    "spec.md",
    52,
    55,
    "has a server report its own failures with `server-error` and `done`",
);
pub const DESCRIBE: Reference = SOURCE.lines(
    "spec.md",
    78,
    92,
    "has `describe` return `ops`, preferably as a list, and optionally `versions`",
);
pub const VALUE: Reference =
    SOURCE.lines("spec.md", 106, 108, "has a successful eval return a string `value`");
pub const OUTPUT: Reference =
    SOURCE.lines("spec.md", 117, 123, "has `out` and `err` sent before the value or with it");
pub const LATE_OUTPUT: Reference =
    SOURCE.lines("spec.md", 138, 142, "allows output with no `id`, or after `done`");
pub const EX: Reference =
    SOURCE.lines("spec.md", 144, 147, "has a failed eval return `ex` instead of `value`");
pub const EVAL_LOCATION: Reference =
    SOURCE.lines("spec.md", 161, 168, "lets an eval carry `file`, `line` and `column`");
pub const EVAL_NS: Reference =
    SOURCE.lines("spec.md", 170, 173, "lets an eval name its namespace in `ns`");
pub const STDIN: Reference = SOURCE.lines(
    "spec.md",
    188,
    191,
    "has a server send `need-input` and a client answer with `stdin`",
);
pub const UNKNOWN_OP: Reference = SOURCE.lines(
    "spec.md",
    218,
    220,
    "requires `unknown-op` and `done` for an op that the server does not know",
);
pub const INTERRUPT: Reference = SOURCE.lines("spec.md", 224, 228, "makes `interrupt-id` optional");
pub const LOOKUP: Reference =
    SOURCE.lines("spec.md", 263, 276, "puts what `lookup` finds under `info`");
pub const LOOKUP_UNKNOWN: Reference =
    SOURCE.lines("spec.md", 290, 290, "omits `info` for a symbol that is not found");
pub const LOAD_FILE: Reference =
    SOURCE.lines("spec.md", 312, 314, "has `load-file` answered like an eval");
pub const COMPLETIONS: Reference = SOURCE.lines(
    "spec.md",
    345,
    348,
    "has `completions` return a list of dicts with a `candidate`",
);
pub const SESSIONS: Reference = SOURCE.lines(
    "spec.md",
    361,
    366,
    "runs a session's requests in order and keeps its state between them",
);
pub const CLONE: Reference =
    SOURCE.lines("spec.md", 376, 381, "has `clone` return a `new-session`");
pub const CLOSE: Reference =
    SOURCE.lines("spec.md", 392, 413, "has `close` end a session and leave the server running");
