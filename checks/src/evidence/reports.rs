//! Public reports of servers and clients breaking each other.

reports! {
    BABASHKA_2227 = "babashka#2227: a client vanishing mid-eval",
        "https://github.com/babashka/babashka/issues/2227";
    BABASHKA_NREPL_8 = "babashka.nrepl#8: standard output of an eval",
        "https://github.com/babashka/babashka.nrepl/issues/8";
    BABASHKA_NREPL_28 = "babashka.nrepl#28: standard error of an eval",
        "https://github.com/babashka/babashka.nrepl/issues/28";
    BABASHKA_NREPL_45 = "babashka.nrepl#45: an eval in an unknown namespace",
        "https://github.com/babashka/babashka.nrepl/issues/45";
    BABASHKA_NREPL_72 = "babashka.nrepl#72: which state belongs to a session",
        "https://github.com/babashka/babashka.nrepl/issues/72";
    CIDER_3869 = "cider#3869: `value` and `status` in one message",
        "https://github.com/clojure-emacs/cider/issues/3869";
    CONJURE_802 = "conjure#802: interrupting without an id",
        "https://github.com/Olical/conjure/issues/802";
    JANK_782 = "jank#782: `versions` in the reply to `describe`",
        "https://github.com/jank-lang/jank/issues/782";
    JANK_1022 = "jank#1022: serving several sessions at once",
        "https://github.com/jank-lang/jank/issues/1022";
    NBB_190 = "nbb#190: an unknown namespace ends the server",
        "https://github.com/babashka/nbb/issues/190";
    NBB_294 = "nbb#294: several forms in one eval", "https://github.com/babashka/nbb/issues/294";
    NBB_306 = "nbb#306: evaluating after an error", "https://github.com/babashka/nbb/issues/306";
    NREPL_147 = "nrepl#147: several forms in one eval",
        "https://github.com/nrepl/nrepl/issues/147";
    NREPL_171 = "nrepl#171: what `ns` means in a reply",
        "https://github.com/nrepl/nrepl/issues/171";
    NREPL_183 = "nrepl#183: using a session from another connection",
        "https://github.com/nrepl/nrepl/issues/183";
    NREPL_215 = "nrepl#215: an eval is finished twice",
        "https://github.com/nrepl/nrepl/issues/215";
    NREPL_477 = "nrepl#477: fields of the wrong type wedge a session",
        "https://github.com/nrepl/nrepl/issues/477";
    NREPL_498 = "nrepl#498: an interrupted eval's `done` goes to the wrong connection",
        "https://github.com/nrepl/nrepl/issues/498";
    NREPL_503 = "nrepl#503: an interrupt drops queued evals",
        "https://github.com/nrepl/nrepl/issues/503";
    NREPL_506 = "nrepl#506: messages follow an interrupted eval's `done`",
        "https://github.com/nrepl/nrepl/issues/506";
    NREPL_509 = "nrepl#509: a client vanishing mid-eval",
        "https://github.com/nrepl/nrepl/issues/509";
}

reports! {
    JANK_1169 = "jank#1169: a frame that is not a dict ends the server",
        "https://github.com/jank-lang/jank/issues/1169";
    ARCADIA_338 = "Arcadia#338: reader conditionals in an eval",
        "https://github.com/arcadia-unity/Arcadia/issues/338";
    ARCADIA_388 = "Arcadia#388: a request that fails without `done`",
        "https://github.com/arcadia-unity/Arcadia/issues/388";
    BABASHKA_346 = "babashka#346: listing sessions",
        "https://github.com/babashka/babashka/issues/346";
    BABASHKA_349 = "babashka#349: output held back until an eval ends",
        "https://github.com/babashka/babashka/issues/349";
    BABASHKA_1690 = "babashka#1690: the test runner's output",
        "https://github.com/babashka/babashka/issues/1690";
    BABASHKA_1701 = "babashka#1701: reading input",
        "https://github.com/babashka/babashka/issues/1701";
    BABASHKA_NREPL_18 = "babashka.nrepl#18: print options",
        "https://github.com/babashka/babashka.nrepl/issues/18";
    BABASHKA_NREPL_25 = "babashka.nrepl#25: the REPL's own variables",
        "https://github.com/babashka/babashka.nrepl/issues/25";
    BABASHKA_NREPL_36 = "babashka.nrepl#36: output while a value is printed",
        "https://github.com/babashka/babashka.nrepl/issues/36";
    BABASHKA_NREPL_43 = "babashka.nrepl#43: a loaded file's namespace leaking",
        "https://github.com/babashka/babashka.nrepl/issues/43";
    BABASHKA_NREPL_48 = "babashka.nrepl#48: a failure that is not an ordinary exception",
        "https://github.com/babashka/babashka.nrepl/issues/48";
    BABASHKA_NREPL_67 = "babashka.nrepl#67: the source location of a definition",
        "https://github.com/babashka/babashka.nrepl/issues/67";
    BASILISP_865 = "basilisp#865: a banner left in the output buffer",
        "https://github.com/basilisp-lang/basilisp/issues/865";
    CALVA_85 = "calva#85: output on the host's own streams",
        "https://github.com/BetterThanTomorrow/calva/issues/85";
    CALVA_1468 = "calva#1468: output after `done`",
        "https://github.com/BetterThanTomorrow/calva/issues/1468";
    CIDER_1677 = "cider#1677: special characters in output",
        "https://github.com/clojure-emacs/cider/issues/1677";
    CIDER_4186 = "cider#4186: nil sent as an empty list",
        "https://github.com/clojure-emacs/cider/pull/4186";
    CURSIVE_680 = "cursive#680: a large or split request",
        "https://github.com/cursive-ide/cursive/issues/680";
    CURSIVE_2864 = "cursive#2864: code that ignores an interrupt",
        "https://github.com/cursive-ide/cursive/issues/2864";
    JANK_743 = "jank#743: a large or split request", "https://github.com/jank-lang/jank/pull/743";
    LET_GO_50 = "let-go#50: finding a server that has started",
        "https://github.com/nooga/let-go/issues/50";
    NBB_70 = "nbb#70: the banner that editors wait for",
        "https://github.com/babashka/nbb/issues/70";
    NBB_131 = "nbb#131: output after `done`", "https://github.com/babashka/nbb/issues/131";
    NBB_184 = "nbb#184: an eval's `file` ignored", "https://github.com/babashka/nbb/issues/184";
    NBB_236 = "nbb#236: a request that fails without `done`",
        "https://github.com/babashka/nbb/issues/236";
    NBB_330 = "nbb#330: late output without its newline",
        "https://github.com/babashka/nbb/issues/330";
    NBB_335 = "nbb#335: a reset that ends the server",
        "https://github.com/babashka/nbb/issues/335";
    NBB_417 = "nbb#417: output on the wrong connection",
        "https://github.com/babashka/nbb/pull/417";
    NREPL_56 = "nrepl#56: listening beyond loopback", "https://github.com/nrepl/nrepl/issues/56";
    NREPL_57 = "nrepl#57: what a clone inherits", "https://github.com/nrepl/nrepl/pull/57";
    NREPL_107 = "nrepl#107: code that cannot be read", "https://github.com/nrepl/nrepl/pull/107";
    NREPL_132 = "nrepl#132: torn frames", "https://github.com/nrepl/nrepl/issues/132";
    NREPL_152 = "nrepl#152: closed sessions that keep their threads",
        "https://github.com/nrepl/nrepl/issues/152";
    NREPL_207 = "nrepl#207: a `lookup` reply that cannot be encoded",
        "https://github.com/nrepl/nrepl/issues/207";
    NREPL_211 = "nrepl#211: looking up every public name",
        "https://github.com/nrepl/nrepl/pull/211";
    NREPL_299 = "nrepl#299: reconnecting to a Unix socket",
        "https://github.com/nrepl/nrepl/issues/299";
    NREPL_302 = "nrepl#302: the host in the banner", "https://github.com/nrepl/nrepl/issues/302";
    NREPL_306 = "nrepl#306: TLS after a failed handshake",
        "https://github.com/nrepl/nrepl/issues/306";
    NREPL_403 = "nrepl#403: a character lost after a newline",
        "https://github.com/nrepl/nrepl/pull/403";
    NREPL_422 = "nrepl#422: loading a file without forms",
        "https://github.com/nrepl/nrepl/pull/422";
    NREPL_432 = "nrepl#432: characters torn at the edge of a buffer",
        "https://github.com/nrepl/nrepl/issues/432";
    NREPL_472 = "nrepl#472: the end of input", "https://github.com/nrepl/nrepl/pull/472";
    NREPL_474 = "nrepl#474: code that closes its output",
        "https://github.com/nrepl/nrepl/pull/474";
    NREPL_478 = "nrepl#478: the edges of reading input",
        "https://github.com/nrepl/nrepl/issues/478";
    PHEL_2894 = "phel-lang#2894: tracking the namespace",
        "https://github.com/phel-lang/phel-lang/issues/2894";
    PHEL_2895 = "phel-lang#2895: empty code", "https://github.com/phel-lang/phel-lang/pull/2895";
    PHEL_2898 = "phel-lang#2898: defining a name again",
        "https://github.com/phel-lang/phel-lang/pull/2898";
    PHEL_2906 = "phel-lang#2906: a namespace shared by sessions",
        "https://github.com/phel-lang/phel-lang/issues/2906";
    BABASHKA_NREPL_51 = "babashka.nrepl#51: what a lookup says of a function",
        "https://github.com/babashka/babashka.nrepl/issues/51";
    BASILISP_1039 = "basilisp#1039: colour codes in the report of an error",
        "https://github.com/basilisp-lang/basilisp/issues/1039";
    CONJURE_206 = "conjure#206: an exception without a message",
        "https://github.com/Olical/conjure/issues/206";
    NREPL_33 = "nrepl#33: a setting that is reset at every eval", "https://github.com/nrepl/nrepl/issues/33";
    NREPL_231 = "nrepl#231: a var whose file is a URL", "https://github.com/nrepl/nrepl/issues/231";
    SQUINT_832 = "squint#832: advertised ops that never reply",
        "https://github.com/squint-cljs/squint/issues/832";
}
