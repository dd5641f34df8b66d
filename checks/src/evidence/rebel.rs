//! Where rebel-readline depends on a server's behaviour.

use proof::{Client, Repository};

pub const CLIENT: Client = Client { id: "rebel-readline", name: "rebel-readline" };
const SOURCE: Repository =
    Repository::github("bhauman/rebel-readline", "d8573a61aad5cbbd83532e2050b6595cfb5b13bb")
        .of(&CLIENT);

lines! {
    in SOURCE:
    CLONE = "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj", 270..=282,
        "clones one session for the user and one for tooling";
    SESSION = "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj", 93..=98,
        "sends its session and current `ns` with every request";
    SESSION_ECHO = "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj", 48..=51,
        "ignores a reply unless both `session` and `id` match the request";
    END_OF_EVAL = "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj", 67..=85,
        "stops listening to a request at `done`, `error` or `eval-error`";
    VALUE = "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj", 58..=59,
        "takes an eval's result from `value`";
    OUTPUT = "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj", 53..=56,
        "prints the `out` and `err` of a reply";
    LATE_OUTPUT = "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj", 256..=265,
        "can print a session's output whichever request it belongs to";
    PROMPT_NS = "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj", 117..=117,
        "takes its current namespace from the `ns` of a reply";
    INTERRUPT = "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj", 122..=131,
        "interrupts the running eval by id";
    NEED_INPUT = "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj", 73..=74,
        "watches for the status `need-input`";
    STDIN = "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj", 169..=173,
        "sends the user's line as `stdin`, or nil at end of input";
    LOOKUP = "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj", 133..=143,
        "reads `info` from the `done` message of a `lookup`";
    COMPLETIONS = "rebel-readline-nrepl/src/rebel_readline/nrepl/service/nrepl.clj", 145..=151,
        "reads `completions` from the `done` message";
}
