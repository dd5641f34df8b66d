//! Where Conjure depends on a server's behaviour.

use proof::{Client, Repository};

pub const CLIENT: Client = Client { id: "conjure", name: "Conjure" };
const SOURCE: Repository =
    Repository::github("Olical/conjure", "2ddd752d43b35d72aa3e339c3ae051b8dbad8549").of(&CLIENT);

lines! {
    in SOURCE:
    BENCODE = "fnl/conjure/remote/nrepl.fnl", 71..=74,
        "raises an error on a frame that it cannot decode";
    DICT = "fnl/conjure/remote/nrepl.fnl", 75..=78,
        "treats every decoded value as a dict and stores a status in it";
    UNSORTED_KEYS = "fnl/conjure/remote/transport/bencode.fnl", 124..=134,
        "writes dict keys in table order";
    STATUS_LIST = "fnl/conjure/remote/nrepl.fnl", 18..=26, "reads `status` as a list of strings";
    SESSION = "fnl/conjure/remote/nrepl.fnl", 52..=57,
        "sends requests in its current session by default";
    PIPELINING = "fnl/conjure/remote/nrepl.fnl", 59..=65,
        "sends a request without waiting for earlier ones to finish";
    DONE = "fnl/conjure/remote/nrepl.fnl", 11..=16,
        "collects a request's replies and acts on them only on `done`";
    LATE_OUTPUT = "fnl/conjure/client/clojure/nrepl/server.fnl", 426..=428,
        "shows replies that belong to no running request";
    DESCRIBE = "fnl/conjure/client/clojure/nrepl/server.fnl", 394..=402,
        "waits for `describe` before it sets up a session";
    OP_SUPPORTED = "fnl/conjure/client/clojure/nrepl/server.fnl", 321..=340,
        "looks an op up in the `ops` dict";
    CLONE = "fnl/conjure/client/clojure/nrepl/server.fnl", 259..=272,
        "takes its session from `new-session`";
    LS_SESSIONS = "fnl/conjure/client/clojure/nrepl/server.fnl", 167..=177,
        "sends `ls-sessions` on connecting, advertised or not, and waits for a reply";
    ADOPT_SESSION = "fnl/conjure/client/clojure/nrepl/server.fnl", 274..=287,
        "adopts a session that the server already has, whichever connection made it";
    UNKNOWN_SESSION = "fnl/conjure/client/clojure/nrepl/server.fnl", 412..=414,
        "replaces a lost session only on `unknown-session`";
    NAMESPACE_NOT_FOUND = "fnl/conjure/client/clojure/nrepl/server.fnl", 415..=416,
        "tells the user of a missing namespace on `namespace-not-found`";
    NEED_INPUT = "fnl/conjure/client/clojure/nrepl/server.fnl", 420..=421,
        "prompts for input on `need-input`";
    STDIN = "fnl/conjure/client/clojure/nrepl/server.fnl", 343..=349,
        "sends the user's line as `stdin`";
    EVAL_NS = "fnl/conjure/client/clojure/nrepl/server.fnl", 144..=146, "sends `ns` with an eval";
    EVAL_LOCATION = "fnl/conjure/client/clojure/nrepl/server.fnl", 147..=149,
        "sends `file`, `line` and `column` with an eval";
    PRINT_OPTIONS = "fnl/conjure/client/clojure/nrepl/server.fnl", 108..=137,
        "sends a print function, its options and a quota";
    VALUE = "fnl/conjure/client/clojure/nrepl/ui.fnl", 44..=46, "writes each `value` to its log";
    STDOUT = "fnl/conjure/client/clojure/nrepl/ui.fnl", 29..=36, "writes `out` to its log";
    STDERR = "fnl/conjure/client/clojure/nrepl/ui.fnl", 38..=42,
        "writes `err` to its log, and shows no other sign of an error";
    ONE_PAYLOAD = "fnl/conjure/client/clojure/nrepl/ui.fnl", 28..=48,
        "shows only the first of `out`, `err` and `value` in a message";
    INTERRUPT = "fnl/conjure/client/clojure/nrepl/action.fnl", 261..=282,
        "interrupts without an `interrupt-id` when it finds no eval to name";
    LOAD_FILE = "fnl/conjure/client/clojure/nrepl/action.fnl", 242..=249,
        "shows the replies to `load-file` as it does those to an eval";
    COMPLETE = "fnl/conjure/client/clojure/nrepl/action.fnl", 696..=717,
        "sends `complete` with a `symbol` and reads candidates from the `done` message";
    COMPLETIONS = "fnl/conjure/client/clojure/nrepl/action.fnl", 707..=717,
        "reads the candidates for `completions` from the `done` message";
    INFO = "fnl/conjure/client/clojure/nrepl/action.fnl", 112..=132,
        "takes any reply to `info` or `lookup` as a match unless the status is `no-info`";
    DEFINITION = "fnl/conjure/client/clojure/nrepl/action.fnl", 220..=223,
        "jumps to a definition by its `file`, `line` and `column`";
    COLUMN = "fnl/conjure/editor.fnl", 31..=35, "counts a definition's `column` from one";
    PORT_FILE = "fnl/conjure/client/clojure/nrepl/action.fnl", 33..=44,
        "connects to the port in the nearest port file, by default `.nrepl-port`";
}
