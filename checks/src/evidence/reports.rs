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
pub const ARCADIA_338: Reference = Reference::report(
    "Arcadia#338: reader conditionals in an eval",
    "https://github.com/arcadia-unity/Arcadia/issues/338",
);
pub const ARCADIA_388: Reference = Reference::report(
    "Arcadia#388: a request that fails without `done`",
    "https://github.com/arcadia-unity/Arcadia/issues/388",
);
pub const BABASHKA_346: Reference = Reference::report(
    "babashka#346: listing sessions",
    "https://github.com/babashka/babashka/issues/346",
);
pub const BABASHKA_349: Reference = Reference::report(
    "babashka#349: output held back until an eval ends",
    "https://github.com/babashka/babashka/issues/349",
);
pub const BABASHKA_1690: Reference = Reference::report(
    "babashka#1690: the test runner's output",
    "https://github.com/babashka/babashka/issues/1690",
);
pub const BABASHKA_1701: Reference = Reference::report(
    "babashka#1701: reading input",
    "https://github.com/babashka/babashka/issues/1701",
);
pub const BABASHKA_NREPL_18: Reference = Reference::report(
    "babashka.nrepl#18: print options",
    "https://github.com/babashka/babashka.nrepl/issues/18",
);
pub const BABASHKA_NREPL_25: Reference = Reference::report(
    "babashka.nrepl#25: the REPL's own variables",
    "https://github.com/babashka/babashka.nrepl/issues/25",
);
pub const BABASHKA_NREPL_36: Reference = Reference::report(
    "babashka.nrepl#36: output while a value is printed",
    "https://github.com/babashka/babashka.nrepl/issues/36",
);
pub const BABASHKA_NREPL_43: Reference = Reference::report(
    "babashka.nrepl#43: a loaded file's namespace leaking",
    "https://github.com/babashka/babashka.nrepl/issues/43",
);
pub const BABASHKA_NREPL_48: Reference = Reference::report(
    "babashka.nrepl#48: a failure that is not an ordinary exception",
    "https://github.com/babashka/babashka.nrepl/issues/48",
);
pub const BABASHKA_NREPL_67: Reference = Reference::report(
    "babashka.nrepl#67: the source location of a definition",
    "https://github.com/babashka/babashka.nrepl/issues/67",
);
pub const BASILISP_865: Reference = Reference::report(
    "basilisp#865: a banner left in the output buffer",
    "https://github.com/basilisp-lang/basilisp/issues/865",
);
pub const CALVA_85: Reference = Reference::report(
    "calva#85: output on the host's own streams",
    "https://github.com/BetterThanTomorrow/calva/issues/85",
);
pub const CALVA_1468: Reference = Reference::report(
    "calva#1468: output after `done`",
    "https://github.com/BetterThanTomorrow/calva/issues/1468",
);
pub const CIDER_1677: Reference = Reference::report(
    "cider#1677: special characters in output",
    "https://github.com/clojure-emacs/cider/issues/1677",
);
pub const CIDER_4186: Reference = Reference::report(
    "cider#4186: nil sent as an empty list",
    "https://github.com/clojure-emacs/cider/pull/4186",
);
pub const CURSIVE_680: Reference = Reference::report(
    "cursive#680: a large or split request",
    "https://github.com/cursive-ide/cursive/issues/680",
);
pub const CURSIVE_2864: Reference = Reference::report(
    "cursive#2864: code that ignores an interrupt",
    "https://github.com/cursive-ide/cursive/issues/2864",
);
pub const JANK_743: Reference = Reference::report(
    "jank#743: a large or split request",
    "https://github.com/jank-lang/jank/pull/743",
);
pub const LET_GO_50: Reference = Reference::report(
    "let-go#50: finding a server that has started",
    "https://github.com/nooga/let-go/issues/50",
);
pub const NBB_70: Reference = Reference::report(
    "nbb#70: the banner that editors wait for",
    "https://github.com/babashka/nbb/issues/70",
);
pub const NBB_131: Reference =
    Reference::report("nbb#131: output after `done`", "https://github.com/babashka/nbb/issues/131");
pub const NBB_184: Reference = Reference::report(
    "nbb#184: an eval's `file` ignored",
    "https://github.com/babashka/nbb/issues/184",
);
pub const NBB_236: Reference = Reference::report(
    "nbb#236: a request that fails without `done`",
    "https://github.com/babashka/nbb/issues/236",
);
pub const NBB_330: Reference = Reference::report(
    "nbb#330: late output without its newline",
    "https://github.com/babashka/nbb/issues/330",
);
pub const NBB_335: Reference = Reference::report(
    "nbb#335: a reset that ends the server",
    "https://github.com/babashka/nbb/issues/335",
);
pub const NBB_417: Reference = Reference::report(
    "nbb#417: output on the wrong connection",
    "https://github.com/babashka/nbb/pull/417",
);
pub const NREPL_56: Reference = Reference::report(
    "nrepl#56: listening beyond loopback",
    "https://github.com/nrepl/nrepl/issues/56",
);
pub const NREPL_57: Reference =
    Reference::report("nrepl#57: what a clone inherits", "https://github.com/nrepl/nrepl/pull/57");
pub const NREPL_107: Reference = Reference::report(
    "nrepl#107: code that cannot be read",
    "https://github.com/nrepl/nrepl/pull/107",
);
pub const NREPL_132: Reference =
    Reference::report("nrepl#132: torn frames", "https://github.com/nrepl/nrepl/issues/132");
pub const NREPL_152: Reference = Reference::report(
    "nrepl#152: closed sessions that keep their threads",
    "https://github.com/nrepl/nrepl/issues/152",
);
pub const NREPL_207: Reference = Reference::report(
    "nrepl#207: a `lookup` reply that cannot be encoded",
    "https://github.com/nrepl/nrepl/issues/207",
);
pub const NREPL_211: Reference = Reference::report(
    "nrepl#211: looking up every public name",
    "https://github.com/nrepl/nrepl/pull/211",
);
pub const NREPL_299: Reference = Reference::report(
    "nrepl#299: reconnecting to a Unix socket",
    "https://github.com/nrepl/nrepl/issues/299",
);
pub const NREPL_302: Reference = Reference::report(
    "nrepl#302: the host in the banner",
    "https://github.com/nrepl/nrepl/issues/302",
);
pub const NREPL_306: Reference = Reference::report(
    "nrepl#306: TLS after a failed handshake",
    "https://github.com/nrepl/nrepl/issues/306",
);
pub const NREPL_403: Reference = Reference::report(
    "nrepl#403: a character lost after a newline",
    "https://github.com/nrepl/nrepl/pull/403",
);
pub const NREPL_422: Reference = Reference::report(
    "nrepl#422: loading a file without forms",
    "https://github.com/nrepl/nrepl/pull/422",
);
pub const NREPL_432: Reference = Reference::report(
    "nrepl#432: characters torn at the edge of a buffer",
    "https://github.com/nrepl/nrepl/issues/432",
);
pub const NREPL_472: Reference =
    Reference::report("nrepl#472: the end of input", "https://github.com/nrepl/nrepl/pull/472");
pub const NREPL_474: Reference = Reference::report(
    "nrepl#474: code that closes its output",
    "https://github.com/nrepl/nrepl/pull/474",
);
pub const NREPL_478: Reference = Reference::report(
    "nrepl#478: the edges of reading input",
    "https://github.com/nrepl/nrepl/issues/478",
);
pub const PHEL_2894: Reference = Reference::report(
    "phel-lang#2894: tracking the namespace",
    "https://github.com/phel-lang/phel-lang/issues/2894",
);
pub const PHEL_2895: Reference = Reference::report(
    "phel-lang#2895: empty code",
    "https://github.com/phel-lang/phel-lang/pull/2895",
);
pub const PHEL_2898: Reference = Reference::report(
    "phel-lang#2898: defining a name again",
    "https://github.com/phel-lang/phel-lang/pull/2898",
);
pub const PHEL_2906: Reference = Reference::report(
    "phel-lang#2906: a namespace shared by sessions",
    "https://github.com/phel-lang/phel-lang/issues/2906",
);
pub const SQUINT_832: Reference = Reference::report(
    "squint#832: advertised ops that never reply",
    "https://github.com/squint-cljs/squint/issues/832",
);
