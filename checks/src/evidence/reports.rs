//! Public reports of servers and clients breaking each other.

use proof::Reference;

pub const BABASHKA_2227: Reference = Reference::report(
    "babashka#2227: a client vanishing mid-eval",
    "https://github.com/babashka/babashka/issues/2227",
);
pub const BABASHKA_NREPL_8: Reference = Reference::report(
    "babashka.nrepl#8: standard output of an eval",
    "https://github.com/babashka/babashka.nrepl/issues/8",
);
pub const BABASHKA_NREPL_28: Reference = Reference::report(
    "babashka.nrepl#28: standard error of an eval",
    "https://github.com/babashka/babashka.nrepl/issues/28",
);
pub const BABASHKA_NREPL_45: Reference = Reference::report(
    "babashka.nrepl#45: an eval in an unknown namespace",
    "https://github.com/babashka/babashka.nrepl/issues/45",
);
pub const BABASHKA_NREPL_72: Reference = Reference::report(
    "babashka.nrepl#72: which state belongs to a session",
    "https://github.com/babashka/babashka.nrepl/issues/72",
);
pub const CIDER_3869: Reference = Reference::report(
    "cider#3869: `value` and `status` in one message",
    "https://github.com/clojure-emacs/cider/issues/3869",
);
pub const CONJURE_802: Reference = Reference::report(
    "conjure#802: interrupting without an id",
    "https://github.com/Olical/conjure/issues/802",
);
pub const JANK_782: Reference = Reference::report(
    "jank#782: `versions` in the reply to `describe`",
    "https://github.com/jank-lang/jank/issues/782",
);
pub const JANK_1022: Reference = Reference::report(
    "jank#1022: serving several sessions at once",
    "https://github.com/jank-lang/jank/issues/1022",
);
pub const NBB_190: Reference = Reference::report(
    "nbb#190: an unknown namespace ends the server",
    "https://github.com/babashka/nbb/issues/190",
);
pub const NBB_294: Reference = Reference::report(
    "nbb#294: several forms in one eval",
    "https://github.com/babashka/nbb/issues/294",
);
pub const NBB_306: Reference = Reference::report(
    "nbb#306: evaluating after an error",
    "https://github.com/babashka/nbb/issues/306",
);
pub const NREPL_147: Reference = Reference::report(
    "nrepl#147: several forms in one eval",
    "https://github.com/nrepl/nrepl/issues/147",
);
pub const NREPL_171: Reference = Reference::report(
    "nrepl#171: what `ns` means in a reply",
    "https://github.com/nrepl/nrepl/issues/171",
);
pub const NREPL_183: Reference = Reference::report(
    "nrepl#183: using a session from another connection",
    "https://github.com/nrepl/nrepl/issues/183",
);
pub const NREPL_215: Reference = Reference::report(
    "nrepl#215: an eval is finished twice",
    "https://github.com/nrepl/nrepl/issues/215",
);
pub const NREPL_477: Reference = Reference::report(
    "nrepl#477: fields of the wrong type wedge a session",
    "https://github.com/nrepl/nrepl/issues/477",
);
pub const NREPL_498: Reference = Reference::report(
    "nrepl#498: an interrupted eval's `done` goes to the wrong connection",
    "https://github.com/nrepl/nrepl/issues/498",
);
pub const NREPL_503: Reference = Reference::report(
    "nrepl#503: an interrupt drops queued evals",
    "https://github.com/nrepl/nrepl/issues/503",
);
pub const NREPL_506: Reference = Reference::report(
    "nrepl#506: messages follow an interrupted eval's `done`",
    "https://github.com/nrepl/nrepl/issues/506",
);
pub const NREPL_509: Reference = Reference::report(
    "nrepl#509: a client vanishing mid-eval",
    "https://github.com/nrepl/nrepl/issues/509",
);

pub const JANK_1169: Reference = Reference::report(
    "jank#1169: a frame that is not a dict ends the server",
    "https://github.com/jank-lang/jank/issues/1169",
);
