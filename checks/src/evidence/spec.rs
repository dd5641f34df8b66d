//! What the draft nREPL specification says.

use proof::Repository;

const SOURCE: Repository =
    Repository::github("nrepl/spec.nrepl.org", "67796e34ac34f2f28c3af685fc3ab432fe5eb03f")
        .named("The draft spec");

lines! {
    in SOURCE:
    BENCODE = "spec.md", 26..=29, "has messages exchanged as bencode";
    OP = "spec.md", 36..=36, "requires an `op` in every request";
    DONE = "spec.md", 38..=43, "ends a request at the reply whose `status` list has `done`";
    ID = "spec.md", 45..=50, "has replies repeat the request's `id`";
    SERVER_ERROR = "spec.md", 52..=55,
        "has a server report its own failures with `server-error` and `done`";
    DESCRIBE = "spec.md", 78..=92,
        "has `describe` return `ops` as a list, and optionally `versions`";
    VALUE = "spec.md", 106..=108, "has a successful eval return a string `value`";
    OUTPUT = "spec.md", 117..=123, "has `out` and `err` sent before the value or with it";
    LATE_OUTPUT = "spec.md", 138..=142, "allows output with no `id`, or after `done`";
    EX = "spec.md", 144..=147, "has a failed eval return `ex` instead of `value`";
    EVAL_LOCATION = "spec.md", 161..=168, "lets an eval carry `file`, `line` and `column`";
    EVAL_NS = "spec.md", 170..=173, "lets an eval name its namespace in `ns`";
    STDIN = "spec.md", 188..=191,
        "has a server send `need-input` and a client answer with `stdin`";
    UNKNOWN_OP = "spec.md", 218..=220,
        "requires `unknown-op` and `done` for an op that the server does not know";
    INTERRUPT = "spec.md", 224..=228, "makes `interrupt-id` optional";
    LOOKUP = "spec.md", 263..=276, "puts what `lookup` finds under `info`";
    LOOKUP_UNKNOWN = "spec.md", 290..=290, "omits `info` for a symbol that is not found";
    LOAD_FILE = "spec.md", 312..=314, "has `load-file` answered like an eval";
    COMPLETIONS = "spec.md", 345..=348,
        "has `completions` return a list of dicts with a `candidate`";
    SESSIONS = "spec.md", 361..=366,
        "runs a session's requests in order and keeps its state between them";
    CLONE = "spec.md", 376..=381, "has `clone` return a `new-session`";
    CLOSE = "spec.md", 392..=413, "has `close` end a session and leave the server running";
}
