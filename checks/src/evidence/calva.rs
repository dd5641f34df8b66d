//! Where Calva depends on a server's behaviour.

use proof::{Client, Reference, Repository};

pub const CLIENT: Client = Client { id: "calva", name: "Calva" };
const SOURCE: Repository =
    Repository::github("BetterThanTomorrow/calva", "453b4d60d6c99f09025e74d290e6cf980d7fb215")
        .of(&CLIENT);

pub const BENCODE: Reference = SOURCE.lines(
    "src/nrepl/bencode.ts",
    155,
    160,
    "throws on a byte that cannot start a bencode value",
);
pub const UNSORTED_KEYS: Reference =
    SOURCE.lines("src/nrepl/bencode.ts", 26, 30, "writes dict keys without sorting them");
pub const HANDSHAKE: Reference = SOURCE.lines(
    "src/nrepl/index.ts",
    156,
    189,
    "connects with a sessionless eval, then `clone`, then `describe`, each waiting on the last",
);
pub const DESCRIBE: Reference = SOURCE.lines(
    "src/nrepl/index.ts",
    183,
    185,
    "is not connected until `describe` has been answered",
);
pub const OP_SUPPORTED: Reference =
    SOURCE.lines("src/nrepl/index.ts", 239, 241, "looks an op up in the `ops` dict");
pub const EVAL_OP: Reference =
    SOURCE.lines("src/nrepl/index.ts", 460, 475, "sends no eval unless `ops` has `eval`");
pub const CLONE: Reference = SOURCE.lines(
    "src/nrepl/index.ts",
    167,
    176,
    "takes its session from `new-session` while it connects",
);
pub const SESSION: Reference =
    SOURCE.lines("src/nrepl/index.ts", 408, 415, "sends each eval in the session that it cloned");
pub const SESSION_ECHO: Reference = SOURCE.lines(
    "src/nrepl/index.ts",
    177,
    182,
    "drops a reply that does not name one of its sessions",
);
pub const ROUTE_BY_ID: Reference =
    SOURCE.lines("src/nrepl/index.ts", 305, 314, "finds a reply's handler by `id`");
pub const UNKNOWN_OP_ECHO: Reference = SOURCE.lines(
    "src/nrepl/index.ts",
    37,
    38,
    "names the reply's `op` in its message about an unknown op",
);
pub const LATE_OUTPUT: Reference = SOURCE.lines(
    "src/nrepl/index.ts",
    296,
    302,
    "shows `out` and `err` that belong to no running request",
);
pub const PIPELINING: Reference = SOURCE.lines(
    "src/nrepl/index.ts",
    459,
    471,
    "sends an eval without waiting for earlier ones to finish",
);
pub const EVAL_NS: Reference = SOURCE.lines(
    "src/nrepl/index.ts",
    394,
    415,
    "sends `ns` with every eval, `user` if it knows no other",
);
pub const EVAL_LOCATION: Reference =
    SOURCE.lines("src/evaluate.ts", 118, 121, "sends `file`, `line` and `column` with an eval");
pub const PROMPT_NS: Reference = SOURCE.lines(
    "src/evaluate.ts",
    245,
    245,
    "takes the prompt's namespace from the `ns` of a reply",
);
pub const PRINT_OPTIONS: Reference =
    SOURCE.lines("src/printer.ts", 37, 51, "sends a print function and its options");
pub const VALUE: Reference =
    SOURCE.lines("src/nrepl/index.ts", 1158, 1160, "keeps the last `value` as the result");
pub const STDOUT: Reference =
    SOURCE.lines("src/nrepl/index.ts", 1139, 1141, "passes an eval's `out` on for display");
pub const STDERR: Reference =
    SOURCE.lines("src/nrepl/index.ts", 1142, 1144, "passes an eval's `err` on for display");
pub const DONE: Reference =
    SOURCE.lines("src/nrepl/index.ts", 1191, 1213, "delivers an eval's result only on `done`");
pub const EX: Reference = SOURCE.lines(
    "src/nrepl/index.ts",
    1148,
    1150,
    "learns that an eval or a load failed from `ex`",
);
pub const NEED_INPUT: Reference = SOURCE.lines(
    "src/nrepl/index.ts",
    1164,
    1190,
    "prompts for input only when `need-input` is the whole status",
);
pub const STDIN: Reference =
    SOURCE.lines("src/nrepl/index.ts", 505, 516, "sends the user's input as `stdin`, with no `id`");
pub const INTERRUPT: Reference = SOURCE.lines(
    "src/nrepl/index.ts",
    1114,
    1127,
    "interrupts an eval by id and takes it to have stopped",
);
pub const LOAD_FILE: Reference = SOURCE.lines(
    "src/evaluate.ts",
    569,
    579,
    "shows a load's value, or reports that the load failed",
);
pub const COMPLETE: Reference = SOURCE.lines(
    "src/nrepl/index.ts",
    573,
    588,
    "sends `complete` with a `symbol` and reads only the first reply",
);
pub const CANDIDATE: Reference = SOURCE.lines(
    "src/providers/completion.ts",
    197,
    213,
    "reads `candidate` from each dict in `completions`",
);
pub const INFO: Reference = SOURCE.lines(
    "src/nrepl/index.ts",
    596,
    608,
    "sends `info` with a `symbol` and reads only the first reply",
);
pub const HOVER: Reference = SOURCE.lines(
    "src/providers/hover.ts",
    24,
    35,
    "shows the reply to `info` unless its `status` has `error` or `no-info`",
);
pub const DEFINITION: Reference = SOURCE.lines(
    "src/providers/definition.ts",
    27,
    33,
    "jumps to a definition only if its `file` is a URI with a scheme",
);
pub const BANNER: Reference = SOURCE.lines(
    "src/nrepl/jack-in-terminal.ts",
    98,
    108,
    "finds the host and port of a server that it started in the start-up banner",
);
pub const PORT_FILE: Reference = SOURCE.lines(
    "src/connector.ts",
    688,
    698,
    "reads the port from the project's port file, usually `.nrepl-port`",
);
