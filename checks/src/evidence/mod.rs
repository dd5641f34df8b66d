//! The source lines and public reports that justify each check.

/// Declares references to lines of a repository: `NAME = "path", first..=last, "what they do";`.
macro_rules! lines {
    (in $source:ident: $($name:ident = $path:literal, $first:literal..=$last:literal, $does:literal;)*) => {
        $(pub const $name: proof::Reference = $source.lines($path, $first, $last, $does);)*
    };
}

/// Declares references to public reports: `NAME = "title", "URL";`.
macro_rules! reports {
    ($($name:ident = $title:literal, $url:literal;)*) => {
        $(pub const $name: proof::Reference = proof::Reference::report($title, $url);)*
    };
}

pub mod calva;
pub mod cider;
pub mod cmdline;
pub mod conjure;
pub mod fireplace;
pub mod nrepl;
pub mod rebel;
pub mod reply;
pub mod reports;
pub mod spec;
