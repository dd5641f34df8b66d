//! Where Calva depends on a server's behaviour.

use proof::{Client, Repository};

pub const CLIENT: Client = Client { id: "calva", name: "Calva" };
const SOURCE: Repository =
    Repository::github("BetterThanTomorrow/calva", "453b4d60d6c99f09025e74d290e6cf980d7fb215")
        .of(&CLIENT);

lines! {
    in SOURCE:
    BENCODE = "src/nrepl/bencode.ts", 155..=160,
        "throws on a byte that cannot start a bencode value";
    UNSORTED_KEYS = "src/nrepl/bencode.ts", 26..=30, "writes dict keys without sorting them";
    HANDSHAKE = "src/nrepl/index.ts", 156..=189,
        "connects with a sessionless eval, then `clone`, then `describe`, each waiting on the last";
    DESCRIBE = "src/nrepl/index.ts", 183..=185,
        "is not connected until `describe` has been answered";
    OP_SUPPORTED = "src/nrepl/index.ts", 239..=241, "looks an op up in the `ops` dict";
    EVAL_OP = "src/nrepl/index.ts", 460..=475, "sends no eval unless `ops` has `eval`";
    CLONE = "src/nrepl/index.ts", 167..=176,
        "takes its session from `new-session` while it connects";
    SESSION = "src/nrepl/index.ts", 408..=415, "sends each eval in the session that it cloned";
    SESSION_ECHO = "src/nrepl/index.ts", 177..=182,
        "drops a reply that does not name one of its sessions";
    ROUTE_BY_ID = "src/nrepl/index.ts", 305..=314, "finds a reply's handler by `id`";
    UNKNOWN_OP_ECHO = "src/nrepl/index.ts", 37..=38,
        "names the reply's `op` in its message about an unknown op";
    LATE_OUTPUT = "src/nrepl/index.ts", 296..=302,
        "shows `out` and `err` that belong to no running request";
    PIPELINING = "src/nrepl/index.ts", 459..=471,
        "sends an eval without waiting for earlier ones to finish";
    EVAL_NS = "src/nrepl/index.ts", 394..=415,
        "sends `ns` with every eval, `user` if it knows no other";
    EVAL_LOCATION = "src/evaluate.ts", 118..=121, "sends `file`, `line` and `column` with an eval";
    PROMPT_NS = "src/evaluate.ts", 245..=245,
        "takes the prompt's namespace from the `ns` of a reply";
    PRINT_OPTIONS = "src/printer.ts", 37..=51, "sends a print function and its options";
    VALUE = "src/nrepl/index.ts", 1158..=1160, "keeps the last `value` as the result";
    STDOUT = "src/nrepl/index.ts", 1139..=1141, "passes an eval's `out` on for display";
    STDERR = "src/nrepl/index.ts", 1142..=1144, "passes an eval's `err` on for display";
    DONE = "src/nrepl/index.ts", 1191..=1213, "delivers an eval's result only on `done`";
    EX = "src/nrepl/index.ts", 1148..=1150, "learns that an eval or a load failed from `ex`";
    NEED_INPUT = "src/nrepl/index.ts", 1164..=1190,
        "prompts for input only when `need-input` is the whole status";
    STDIN = "src/nrepl/index.ts", 505..=516, "sends the user's input as `stdin`, with no `id`";
    INTERRUPT = "src/nrepl/index.ts", 1114..=1127,
        "interrupts an eval by id and takes it to have stopped";
    LOAD_FILE = "src/evaluate.ts", 569..=579,
        "shows a load's value, or reports that the load failed";
    COMPLETE = "src/nrepl/index.ts", 573..=588,
        "sends `complete` with a `symbol` and reads only the first reply";
    CANDIDATE = "src/providers/completion.ts", 197..=213,
        "reads `candidate` from each dict in `completions`";
    INFO = "src/nrepl/index.ts", 596..=608,
        "sends `info` with a `symbol` and reads only the first reply";
    HOVER = "src/providers/hover.ts", 24..=35,
        "shows the reply to `info` unless its `status` has `error` or `no-info`";
    NS_LIST = "src/namespace.ts", 53..=68, "awaits `ns-list` to learn whether a file's namespace exists";
    DEFINITION = "src/providers/definition.ts", 27..=33,
        "jumps to a definition only if its `file` is a URI with a scheme";
    BANNER = "src/nrepl/jack-in-terminal.ts", 98..=108,
        "finds the host and port of a server that it started in the start-up banner";
    PORT_FILE = "src/connector.ts", 688..=698,
        "reads the port from the project's port file, usually `.nrepl-port`";
}
