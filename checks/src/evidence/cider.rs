//! Where CIDER depends on a server's behaviour.

use proof::{Client, Repository};

pub const CLIENT: Client = Client { id: "cider", name: "CIDER" };
const SOURCE: Repository =
    Repository::github("clojure-emacs/cider", "315bbd902fb5464b1a6278e8241d8d143ff4a6aa")
        .of(&CLIENT);

lines! {
    in SOURCE:
    BENCODE = "lisp/nrepl-bencode.el", 138..=152,
        "discards the rest of its input after a frame that it cannot decode";
    DICT_GET = "lisp/nrepl-dict.el", 89..=98,
        "signals an error when it reads a key from anything but a dict";
    MERGE = "lisp/nrepl-dict.el", 206..=228,
        "joins the strings and the lists of a reply's messages, key by key";
    NIL_AS_LIST = "lisp/nrepl-bencode.el", 236..=239, "encodes nil as an empty list";
    DESCRIBE = "lisp/nrepl-client.el", 705..=712,
        "waits for the reply to `describe` while it connects";
    OP_SUPPORTED = "lisp/nrepl-client.el", 240..=244, "looks an op up in the `ops` dict";
    RUNTIME = "lisp/cider-session.el", 279..=287,
        "tells which runtime it is talking to from `versions`";
    VERSION_STRING = "lisp/cider-session.el", 225..=239,
        "reads `version-string` from the `clojure` and `nrepl` entries of `versions`";
    CLONE = "lisp/nrepl-client.el", 691..=703,
        "clones two sessions on connecting and gives up without `new-session`";
    TOOLING_SESSION = "lisp/nrepl-client.el", 683..=693,
        "keeps a second session so that its own evals leave the user's `*1` alone";
    SESSION = "lisp/nrepl-client.el", 930..=932,
        "sends each request in one of the sessions that it cloned on connecting";
    LS_SESSIONS = "lisp/cider-connection.el", 414..=419,
        "offers the server's list of sessions when asked to describe one";
    ROUTE_BY_ID = "lisp/nrepl-client.el", 361..=365,
        "finds a reply's handler by `id` and drops the reply if there is none";
    LATE_OUTPUT = "lisp/nrepl-client.el", 344..=364,
        "still hands a reply to its request's handler after `done`";
    PIPELINING = "lisp/nrepl-client.el", 933..=939,
        "sends a request without waiting for earlier ones to finish";
    CLOSE_WAITS = "lisp/nrepl-client.el", 1135..=1138,
        "blocks Emacs on `close` when the user quits a REPL";
    SYNC_REQUEST = "lisp/nrepl-client.el", 973..=994,
        "blocks Emacs on a tooling request until `done` or a timeout";
    ONE_PAYLOAD = "lisp/nrepl-client.el", 820..=831,
        "handles only the first of `value`, `out` and `err` in a message";
    STATUS_LIST = "lisp/nrepl-client.el", 836..=845, "searches `status` as a list of strings";
    EVAL_ERROR = "lisp/nrepl-client.el", 841..=842,
        "runs its error handler only on the status `eval-error`";
    EVAL_NS = "lisp/nrepl-client.el", 1062..=1064, "sends `ns` with an eval";
    EVAL_LOCATION = "lisp/nrepl-client.el", 1065..=1069,
        "sends `file`, `line` and `column` with an eval";
    VALUE = "lisp/cider-repl.el", 1331..=1332, "prints each `value` in the REPL";
    STDOUT = "lisp/cider-repl.el", 1333..=1336, "prints `out` in the REPL";
    STDERR = "lisp/cider-repl.el", 1337..=1340, "prints `err` in the REPL";
    DONE = "lisp/cider-repl.el", 1341..=1344, "shows the next prompt when the eval is `done`";
    SPINNER = "lisp/cider-client.el", 112..=118,
        "keeps its spinner going until the eval finishes or fails";
    PROMPT_NS = "lisp/cider-eval.el", 263..=263,
        "takes the REPL's namespace from the `ns` of a reply";
    INTERRUPTED = "lisp/cider-eval.el", 264..=266,
        "tells the user when an eval's status is `interrupted`";
    NAMESPACE_NOT_FOUND = "lisp/cider-eval.el", 267..=269,
        "tells the user of a missing namespace on `namespace-not-found`";
    NEED_INPUT = "lisp/cider-eval.el", 270..=271, "prompts for input on `need-input`";
    STDIN = "lisp/cider-client.el", 1271..=1276,
        "sends the user's line as `stdin`, or an empty string for end of input";
    INTERRUPT = "lisp/cider-client.el", 624..=631,
        "interrupts by id every request that is not yet `done`";
    PRINT_OPTIONS = "lisp/cider-client.el", 563..=571,
        "sends print options and asks for values to be streamed";
    STREAMED_VALUE = "lisp/cider-repl.el", 979..=999,
        "joins the chunks of a streamed value into one result";
    LOAD_FILE_VALUE = "lisp/cider-eval.el", 608..=613,
        "shows the result and marks a buffer as loaded when `value` arrives";
    LOAD_FILE_ERR = "lisp/cider-eval.el", 615..=617,
        "shows a failed load's `err` and finds the error's location in it";
    COMPLETIONS = "lisp/cider-client.el", 923..=930,
        "reads candidates from the reply to `completions`";
    COMPLETE = "lisp/cider-client.el", 932..=943,
        "sends `complete` with a `prefix` and reads `completions` from the reply";
    CANDIDATE = "lisp/cider-completion.el", 118..=126,
        "needs each completion to be a dict with a non-empty `candidate`";
    LOOKUP = "lisp/cider-client.el", 986..=995,
        "takes whatever `info` holds as a match unless the status is `lookup-error`";
    INFO = "lisp/cider-client.el", 956..=977,
        "takes the reply to `info` as a match unless the status is `no-info`";
    DOC = "lisp/cider-doc.el", 637..=679,
        "builds its documentation buffer from strings such as `name`, `ns` and `arglists-str`";
    JUMP = "lisp/cider-common.el", 310..=317, "jumps to a definition by its `file` and `line`";
    ELDOC = "lisp/cider-eldoc.el", 440..=457,
        "reads `eldoc`, `ns` and `docstring` to show a signature";
    ELDOC_ARGS = "lisp/cider-eldoc.el", 258..=276,
        "walks each arglist in `eldoc` as a list of strings";
    BANNER = "lisp/nrepl-client.el", 1222..=1228,
        "finds the port of a server that it started in the start-up banner";
    PORT_FILE = "lisp/nrepl-client.el", 255..=262,
        "looks for a running server's port in `.nrepl-port`";
    SECOND_CONNECTION = "lisp/cider.el", 268..=285,
        "opens another connection to the same server for a sibling REPL";
}
