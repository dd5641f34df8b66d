//! The mutations of replies that no check has to notice, and why.

/// Ops, and then paths in their replies. A path covers all below it, unless ways follow it.
pub const HARMLESS: &[(&str, &str)] = &[
    // Clients look for the statuses that they know, so another one or a repeat changes nothing.
    ("clone", "status extra, status.done twice, status.unknown-session twice"),
    (
        "close",
        "status extra, status.done twice, status.session-closed twice, status.unknown-session twice",
    ),
    (
        "complete completions describe forward-system-output ls-sessions stdin",
        "status extra, status.done twice",
    ),
    ("eldoc", "status extra, status.done twice, status.no-eldoc twice"),
    ("info lookup", "status extra, status.done twice, status.no-info twice"),
    ("interrupt", "status extra, status.done twice, status.interrupt-id-mismatch twice"),
    ("interrupt", "status.session-idle twice, status.unknown-session twice"),
    (
        "load-file",
        "status extra, status.done twice, status.eval-error twice, status.interrupted twice",
    ),
    ("eval", "status.done twice, status.eval-error twice"),
    ("eval", "status.interrupted twice, status.namespace-not-found twice, status.no-code twice"),
    ("eval", "status.nrepl.middleware.print/truncated twice, status.unknown-session twice"),
    // Only a request that lacks an argument gets these. It needs `done`, and may be refused in any words.
    ("complete", "message, status.error, status.complete-error"),
    ("completions", "message, status.error, status.completions-error"),
    ("eldoc", "message, status.error, status.eldoc-error"),
    ("info", "message, status.error, status.info-error"),
    ("lookup", "message, status.error, status.lookup-error"),
    ("load-file", "status.error, status.no-code"),
    // The status beside it names the error, and clients go by that.
    ("clone close eval interrupt", "status.error"),
    // Clients match these replies by id alone.
    ("close describe", "session drop/value/space"),
    // It is optional, and clients do without it.
    ("describe", "aux drop, aux.current-ns drop"),
    ("complete completions", "completions.*.ns drop, completions.*.type drop"),
    ("info", "column drop, special-form"),
    ("lookup", "info.column drop, info.special-form"),
    // It is a label or prose that clients show as it is, and proof can't know the right one.
    ("complete completions", "completions.*.type value/space"),
    ("eldoc", "docstring space, eldoc.*.* space"),
    ("info", "doc space, arglists-str space"),
    ("lookup", "info.doc space, info.arglists-str space"),
    // The cursor lands on the right line, and servers differ on where in it a definition begins.
    ("info", "column value"),
    ("lookup", "info.column value"),
    // CIDER takes a type that it doesn't know for a function, which is what the checks ask about.
    ("eldoc", "type drop/value/type/space"),
    // Clients read only the versions of nREPL, Clojure and Java.
    ("describe", "versions.proof"),
    // Clients take `ex` for a flag.
    ("eval load-file", "ex value/type/twice/space, root-ex"),
    // Clients keep the latest `ns`, and many servers repeat it beside `done`.
    ("eval", "ns twice"),
    // No editor reads it.
    ("eval", "nrepl.middleware.caught/throwable, nrepl.middleware.print/truncated-keys"),
    // It may be another client's session, which proof must leave alone.
    ("ls-sessions", "sessions extra"),
    // Clients read only the fields that they know, in a dict or a list.
    ("lookup", "info extra"),
];
