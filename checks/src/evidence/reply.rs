//! Where REPLy depends on a server's behaviour.

use proof::{Client, Repository};

pub const CLIENT: Client = Client { id: "reply", name: "REPLy" };
const SOURCE: Repository =
    Repository::github("trptcolin/reply", "2ee3e3a193e9df62d5dc965d25efd0521a289b70").of(&CLIENT);

lines! {
    in SOURCE:
    BENCODE = "src/clj/reply/eval_modes/nrepl.clj", 196..=201,
        "stops reading replies after one that it cannot handle";
    CLONE = "src/clj/reply/eval_modes/nrepl.clj", 205..=213,
        "clones one session for the user and one for completion";
    SESSION = "src/clj/reply/eval_modes/nrepl.clj", 73..=79,
        "sends each eval in a session that it cloned";
    SESSION_ECHO = "src/clj/reply/eval_modes/nrepl.clj", 191..=193,
        "queues a reply by its `session`";
    ONE_PAYLOAD = "src/clj/reply/eval_modes/nrepl.clj", 189..=193,
        "drops the `value` and `status` of a message that has `out` or `err`";
    END_OF_EVAL = "src/clj/reply/eval_modes/nrepl.clj", 59..=70,
        "stops reading an eval's replies at `done`, `interrupted`, `error` or `eval-error`";
    VALUE = "src/clj/reply/eval_modes/nrepl.clj", 81..=94,
        "prints each `value` that comes before the message ending the eval";
    OUTPUT = "src/clj/reply/eval_modes/nrepl.clj", 187..=190,
        "prints `out` and `err` whenever they arrive";
    NEED_INPUT = "src/clj/reply/eval_modes/nrepl.clj", 85..=93,
        "reads a line on `need-input` and sends it as `stdin`, or nil at end of input";
    INTERRUPT = "src/clj/reply/eval_modes/nrepl.clj", 35..=42,
        "interrupts the running eval by id on Ctrl-C";
    PROMPT_NS = "src/clj/reply/eval_modes/nrepl.clj", 96..=97,
        "takes the prompt's namespace from the `ns` of a reply";
    EMPTY_CODE = "src/clj/reply/eval_modes/nrepl.clj", 118..=119,
        "evaluates an empty string before its first prompt";
}
