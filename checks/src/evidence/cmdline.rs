//! Where nrepl.cmdline depends on a server's behaviour.

use proof::{Client, Repository};

pub const CLIENT: Client = Client { id: "cmdline", name: "nrepl.cmdline" };
const SOURCE: Repository =
    Repository::github("nrepl/nrepl", "9b2a680383c0387bd9e1c9865738bf5844389ffe").of(&CLIENT);

lines! {
    in SOURCE:
    CLONE = "src/clojure/nrepl/cmdline.clj", 114..=115, "opens a session before its first prompt";
    OUTPUT = "src/clojure/nrepl/cmdline.clj", 101..=103,
        "prints `out` and `err` whenever they arrive";
    VALUE = "src/clojure/nrepl/cmdline.clj", 107..=109,
        "prints each `value` whose `id` is one of its own";
    DONE = "src/clojure/nrepl/cmdline.clj", 128..=133,
        "shows the next prompt when the eval is `done`";
    PROMPT_NS = "src/clojure/nrepl/cmdline.clj", 129..=130,
        "takes the prompt's namespace from the `ns` of a reply";
    INTERRUPT = "src/clojure/nrepl/cmdline.clj", 262..=270,
        "interrupts without an `interrupt-id` on Ctrl-C, and exits if the status is exactly `done`, `session-idle`";
}
