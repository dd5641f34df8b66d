//! Where REPLy depends on a server's behaviour.

use proof::{Client, Reference, Repository};

pub const CLIENT: Client = Client { id: "reply", name: "REPLy" };
const SOURCE: Repository =
    Repository::github("trptcolin/reply", "2ee3e3a193e9df62d5dc965d25efd0521a289b70").of(&CLIENT);

pub const BENCODE: Reference = SOURCE.lines(
    "src/clj/reply/eval_modes/nrepl.clj",
    196,
    201,
    "stops reading replies after one that it cannot handle",
);
pub const CLONE: Reference = SOURCE.lines(
    "src/clj/reply/eval_modes/nrepl.clj",
    205,
    213,
    "clones one session for the user and one for completion",
);
pub const SESSION: Reference = SOURCE.lines(
    "src/clj/reply/eval_modes/nrepl.clj",
    73,
    79,
    "sends each eval in a session that it cloned",
);
pub const SESSION_ECHO: Reference =
    SOURCE.lines("src/clj/reply/eval_modes/nrepl.clj", 191, 193, "queues a reply by its `session`");
pub const ONE_PAYLOAD: Reference = SOURCE.lines(
    "src/clj/reply/eval_modes/nrepl.clj",
    189,
    193,
    "drops the `value` and `status` of a message that has `out` or `err`",
);
pub const END_OF_EVAL: Reference = SOURCE.lines(
    "src/clj/reply/eval_modes/nrepl.clj",
    59,
    70,
    "stops reading an eval's replies at `done`, `interrupted`, `error` or `eval-error`",
);
pub const VALUE: Reference = SOURCE.lines(
    "src/clj/reply/eval_modes/nrepl.clj",
    81,
    94,
    "prints each `value` that comes before the message ending the eval",
);
pub const OUTPUT: Reference = SOURCE.lines(
    "src/clj/reply/eval_modes/nrepl.clj",
    187,
    190,
    "prints `out` and `err` whenever they arrive",
);
pub const NEED_INPUT: Reference = SOURCE.lines(
    "src/clj/reply/eval_modes/nrepl.clj",
    85,
    93,
    "reads a line on `need-input` and sends it as `stdin`, or nil at end of input",
);
pub const INTERRUPT: Reference = SOURCE.lines(
    "src/clj/reply/eval_modes/nrepl.clj",
    35,
    42,
    "interrupts the running eval by id on Ctrl-C",
);
pub const PROMPT_NS: Reference = SOURCE.lines(
    "src/clj/reply/eval_modes/nrepl.clj",
    96,
    97,
    "takes the prompt's namespace from the `ns` of a reply",
);
pub const EMPTY_CODE: Reference = SOURCE.lines(
    "src/clj/reply/eval_modes/nrepl.clj",
    118,
    119,
    "evaluates an empty string before its first prompt",
);
