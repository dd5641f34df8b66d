//! Where CIDER depends on a server's behaviour.

use proof::{Client, Reference, Repository};

pub const CLIENT: Client = Client { id: "cider", name: "CIDER" };
const SOURCE: Repository =
    Repository::github("clojure-emacs/cider", "315bbd902fb5464b1a6278e8241d8d143ff4a6aa")
        .of(&CLIENT);

pub const BENCODE: Reference = SOURCE.lines(
    "lisp/nrepl-bencode.el",
    138,
    152,
    "discards the rest of its input after a frame that it cannot decode",
);
pub const DICT_GET: Reference = SOURCE.lines(
    "lisp/nrepl-dict.el",
    89,
    98,
    "signals an error when it reads a key from anything but a dict",
);
pub const NIL_AS_LIST: Reference =
    SOURCE.lines("lisp/nrepl-bencode.el", 236, 239, "encodes nil as an empty list");
pub const DESCRIBE: Reference = SOURCE.lines(
    "lisp/nrepl-client.el",
    705,
    712,
    "waits for the reply to `describe` while it connects",
);
pub const OP_SUPPORTED: Reference =
    SOURCE.lines("lisp/nrepl-client.el", 240, 244, "looks an op up in the `ops` dict");
pub const RUNTIME: Reference = SOURCE.lines(
    "lisp/cider-session.el",
    279,
    287,
    "tells which runtime it is talking to from `versions`",
);
pub const VERSION_STRING: Reference = SOURCE.lines(
    "lisp/cider-session.el",
    225,
    239,
    "reads `version-string` from the `clojure` and `nrepl` entries of `versions`",
);
pub const CLONE: Reference = SOURCE.lines(
    "lisp/nrepl-client.el",
    691,
    703,
    "clones two sessions on connecting and gives up without `new-session`",
);
pub const TOOLING_SESSION: Reference = SOURCE.lines(
    "lisp/nrepl-client.el",
    683,
    693,
    "keeps a second session so that its own evals leave the user's `*1` alone",
);
pub const SESSION: Reference = SOURCE.lines(
    "lisp/nrepl-client.el",
    930,
    932,
    "sends each request in one of the sessions that it cloned on connecting",
);
pub const LS_SESSIONS: Reference = SOURCE.lines(
    "lisp/cider-connection.el",
    414,
    419,
    "offers the server's list of sessions when asked to describe one",
);
pub const ROUTE_BY_ID: Reference = SOURCE.lines(
    "lisp/nrepl-client.el",
    361,
    365,
    "finds a reply's handler by `id` and drops the reply if there is none",
);
pub const LATE_OUTPUT: Reference = SOURCE.lines(
    "lisp/nrepl-client.el",
    344,
    364,
    "still hands a reply to its request's handler after `done`",
);
pub const PIPELINING: Reference = SOURCE.lines(
    "lisp/nrepl-client.el",
    933,
    939,
    "sends a request without waiting for earlier ones to finish",
);
pub const CLOSE_WAITS: Reference = SOURCE.lines(
    "lisp/nrepl-client.el",
    1135,
    1138,
    "blocks Emacs on `close` when the user quits a REPL",
);
pub const SYNC_REQUEST: Reference = SOURCE.lines(
    "lisp/nrepl-client.el",
    973,
    994,
    "blocks Emacs on a tooling request until `done` or a timeout",
);
pub const ONE_PAYLOAD: Reference = SOURCE.lines(
    "lisp/nrepl-client.el",
    820,
    831,
    "handles only the first of `value`, `out` and `err` in a message",
);
pub const STATUS_LIST: Reference =
    SOURCE.lines("lisp/nrepl-client.el", 836, 845, "searches `status` as a list of strings");
pub const EVAL_ERROR: Reference = SOURCE.lines(
    "lisp/nrepl-client.el",
    841,
    842,
    "runs its error handler only on the status `eval-error`",
);
pub const EVAL_NS: Reference =
    SOURCE.lines("lisp/nrepl-client.el", 1062, 1064, "sends `ns` with an eval");
pub const EVAL_LOCATION: Reference = SOURCE.lines(
    "lisp/nrepl-client.el",
    1065,
    1069,
    "sends `file`, `line` and `column` with an eval",
);
pub const VALUE: Reference =
    SOURCE.lines("lisp/cider-repl.el", 1331, 1332, "prints each `value` in the REPL");
pub const STDOUT: Reference =
    SOURCE.lines("lisp/cider-repl.el", 1333, 1336, "prints `out` in the REPL");
pub const STDERR: Reference =
    SOURCE.lines("lisp/cider-repl.el", 1337, 1340, "prints `err` in the REPL");
pub const DONE: Reference =
    SOURCE.lines("lisp/cider-repl.el", 1341, 1344, "shows the next prompt when the eval is `done`");
pub const SPINNER: Reference = SOURCE.lines(
    "lisp/cider-client.el",
    112,
    118,
    "keeps its spinner going until the eval finishes or fails",
);
pub const PROMPT_NS: Reference = SOURCE.lines(
    "lisp/cider-eval.el",
    263,
    263,
    "takes the REPL's namespace from the `ns` of a reply",
);
pub const INTERRUPTED: Reference = SOURCE.lines(
    "lisp/cider-eval.el",
    264,
    266,
    "tells the user when an eval's status is `interrupted`",
);
pub const NAMESPACE_NOT_FOUND: Reference = SOURCE.lines(
    "lisp/cider-eval.el",
    267,
    269,
    "tells the user of a missing namespace on `namespace-not-found`",
);
pub const NEED_INPUT: Reference =
    SOURCE.lines("lisp/cider-eval.el", 270, 271, "prompts for input on `need-input`");
pub const STDIN: Reference = SOURCE.lines(
    "lisp/cider-client.el",
    1271,
    1276,
    "sends the user's line as `stdin`, or an empty string for end of input",
);
pub const INTERRUPT: Reference = SOURCE.lines(
    "lisp/cider-client.el",
    624,
    631,
    "interrupts by id every request that is not yet `done`",
);
pub const PRINT_OPTIONS: Reference = SOURCE.lines(
    "lisp/cider-client.el",
    563,
    571,
    "sends print options and asks for values to be streamed",
);
pub const STREAMED_VALUE: Reference = SOURCE.lines(
    "lisp/cider-repl.el",
    979,
    999,
    "joins the chunks of a streamed value into one result",
);
pub const LOAD_FILE_VALUE: Reference = SOURCE.lines(
    "lisp/cider-eval.el",
    608,
    613,
    "shows the result and marks a buffer as loaded when `value` arrives",
);
pub const LOAD_FILE_ERR: Reference = SOURCE.lines(
    "lisp/cider-eval.el",
    615,
    617,
    "shows a failed load's `err` and finds the error's location in it",
);
pub const COMPLETIONS: Reference = SOURCE.lines(
    "lisp/cider-client.el",
    923,
    930,
    "reads candidates from the reply to `completions`",
);
pub const COMPLETE: Reference = SOURCE.lines(
    "lisp/cider-client.el",
    932,
    943,
    "sends `complete` with a `prefix` and reads `completions` from the reply",
);
pub const CANDIDATE: Reference = SOURCE.lines(
    "lisp/cider-completion.el",
    118,
    126,
    "needs each completion to be a dict with a non-empty `candidate`",
);
pub const LOOKUP: Reference = SOURCE.lines(
    "lisp/cider-client.el",
    986,
    995,
    "takes whatever `info` holds as a match unless the status is `lookup-error`",
);
pub const INFO: Reference = SOURCE.lines(
    "lisp/cider-client.el",
    956,
    977,
    "takes the reply to `info` as a match unless the status is `no-info`",
);
pub const DOC: Reference = SOURCE.lines(
    "lisp/cider-doc.el",
    637,
    679,
    "builds its documentation buffer from strings such as `name`, `ns` and `arglists-str`",
);
pub const JUMP: Reference = SOURCE.lines(
    "lisp/cider-common.el",
    310,
    317,
    "jumps to a definition by its `file` and `line`",
);
pub const ELDOC: Reference = SOURCE.lines(
    "lisp/cider-eldoc.el",
    440,
    457,
    "reads `eldoc`, `ns` and `docstring` to show a signature",
);
pub const ELDOC_ARGS: Reference = SOURCE.lines(
    "lisp/cider-eldoc.el",
    258,
    276,
    "walks each arglist in `eldoc` as a list of strings",
);
pub const BANNER: Reference = SOURCE.lines(
    "lisp/nrepl-client.el",
    1222,
    1228,
    "finds the port of a server that it started in the start-up banner",
);
pub const PORT_FILE: Reference = SOURCE.lines(
    "lisp/nrepl-client.el",
    255,
    262,
    "looks for a running server's port in `.nrepl-port`",
);
pub const SECOND_CONNECTION: Reference = SOURCE.lines(
    "lisp/cider.el",
    268,
    285,
    "opens another connection to the same server for a sibling REPL",
);
