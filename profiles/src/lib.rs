//! The profiles bundled with proof, as text. They are a crate so that they can be packaged.

macro_rules! embed {
    ($folder:literal: $($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../", $folder, "/", $name, ".toml")))),*]
    };
}

/// Each server profile's name and TOML.
pub const SERVERS: &[(&str, &str)] = embed!("servers":
    "builtin", "clojure", "cider-nrepl", "babashka", "nbb", "squint", "clojure-clr", "basilisp",
    "jank", "let-go", "dialtone", "repartee", "neotop", "hy-nrepl", "nrepl-python",
);

/// Each language's name and TOML.
pub const LANGUAGES: &[(&str, &str)] = embed!("languages":
    "clojure", "javascript", "python", "hy", "erlang", "elixir", "ocaml", "lua", "ruby",
);

/// Each client profile's name and TOML.
pub const CLIENTS: &[(&str, &str)] = embed!("clients":
    "cider", "calva", "conjure", "fireplace", "reply", "rebel-readline", "cmdline", "bb-repl",
    "neorepl", "clojure-cli",
);
