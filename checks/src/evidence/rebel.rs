//! Where rebel-readline depends on a server's behaviour.

use proof::{Client, Reference, Repository};

pub const CLIENT: Client = Client { id: "rebel-readline", name: "rebel-readline" };
const SOURCE: Repository =
    Repository::github("bhauman/rebel-readline", "d8573a61aad5cbbd83532e2050b6595cfb5b13bb")
        .of(&CLIENT);

pub const CLONE: Reference = SOURCE.lines(
    "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj",
    270,
    282,
    "clones one session for the user and one for tooling",
);
pub const SESSION: Reference = SOURCE.lines(
    "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj",
    93,
    98,
    "sends its session and current `ns` with every request",
);
pub const SESSION_ECHO: Reference = SOURCE.lines(
    "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj",
    48,
    51,
    "ignores a reply unless both `session` and `id` match the request",
);
pub const END_OF_EVAL: Reference = SOURCE.lines(
    "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj",
    67,
    85,
    "stops listening to a request at `done`, `error` or `eval-error`",
);
pub const VALUE: Reference = SOURCE.lines(
    "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj",
    58,
    59,
    "takes an eval's result from `value`",
);
pub const OUTPUT: Reference = SOURCE.lines(
    "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj",
    53,
    56,
    "prints the `out` and `err` of a reply",
);
pub const LATE_OUTPUT: Reference = SOURCE.lines(
    "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj",
    256,
    265,
    "can print a session's output whichever request it belongs to",
);
pub const PROMPT_NS: Reference = SOURCE.lines(
    "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj",
    117,
    117,
    "takes its current namespace from the `ns` of a reply",
);
pub const INTERRUPT: Reference = SOURCE.lines(
    "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj",
    122,
    131,
    "interrupts the running eval by id",
);
pub const NEED_INPUT: Reference = SOURCE.lines(
    "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj",
    73,
    74,
    "watches for the status `need-input`",
);
pub const STDIN: Reference = SOURCE.lines(
    "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj",
    169,
    173,
    "sends the user's line as `stdin`, or nil at end of input",
);
pub const LOOKUP: Reference = SOURCE.lines(
    "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj",
    133,
    143,
    "reads `info` from the `done` message of a `lookup`",
);
pub const COMPLETIONS: Reference = SOURCE.lines(
    "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj",
    145,
    151,
    "reads `completions` from the `done` message",
);
