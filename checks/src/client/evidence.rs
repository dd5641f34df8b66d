//! Public reports of clients that mishandled replies.

use proof::Reference;

macro_rules! reports {
    ($($name:ident: $caption:literal, $path:literal;)*) => {$(
        pub const $name: Reference =
            Reference::report($caption, concat!("https://github.com/", $path));
    )*};
}

reports! {
    CALVA_218: "calva#218: output after `done`", "BetterThanTomorrow/calva/issues/218";
    CALVA_551: "calva#551: a large reply", "BetterThanTomorrow/calva/issues/551";
    CALVA_1413: "calva#1413: the shape of a reply", "BetterThanTomorrow/calva/issues/1413";
    CIDER_45: "cider#45: replies that are split or joined", "clojure-emacs/cider/issues/45";
    CIDER_202: "cider#202: special characters in a reply", "clojure-emacs/cider/issues/202";
    CIDER_597: "cider#597: replies that are split or joined", "clojure-emacs/cider/issues/597";
    CIDER_1118: "cider#1118: a refusal that is only a status", "clojure-emacs/cider/issues/1118";
    CIDER_1224: "cider#1224: text that is not ASCII", "clojure-emacs/cider/issues/1224";
    CIDER_1482: "cider#1482: losing the connection", "clojure-emacs/cider/issues/1482";
    CIDER_1677: "cider#1677: special characters in a reply", "clojure-emacs/cider/issues/1677";
    CIDER_3061: "cider#3061: a client assumes the JVM", "clojure-emacs/cider/issues/3061";
    CIDER_4128: "cider#4128: a large reply", "clojure-emacs/cider/pull/4128";
    CIDER_4150: "cider#4150: output after `done`", "clojure-emacs/cider/pull/4150";
    CLOJURE_MCP_111: "clojure-mcp#111: the shape of a reply", "bhauman/clojure-mcp/issues/111";
    CONJURE_104: "conjure#104: a large reply", "Olical/conjure/issues/104";
    CONJURE_669: "conjure#669: a large reply", "Olical/conjure/issues/669";
    CURSIVE_199: "cursive#199: text that is not ASCII", "cursive-ide/cursive/issues/199";
    FIREPLACE_425: "vim-fireplace#425: a client assumes the JVM", "tpope/vim-fireplace/issues/425";
    NODE_CLIENT_2: "node-nrepl-client#2: replies that are split or joined", "rksm/node-nrepl-client/pull/2";
    NODE_CLIENT_7: "node-nrepl-client#7: the shape of a reply", "rksm/node-nrepl-client/pull/7";
    NREPL_HX_71: "nrepl.hx#71: the shape of a reply", "waddie/nrepl.hx/issues/71";
    REBEL_220: "rebel-readline#220: losing the connection", "bhauman/rebel-readline/issues/220";
    REP_3: "rep#3: leaving during a long silence", "eraserhd/rep/issues/3";
}
