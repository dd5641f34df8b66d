use std::io;
use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why no report could be made.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error("git {command} failed: {cause}")]
    Git { command: String, cause: String },
    /// A file that the user named, such as a test map, is unusable.
    #[error("{what} {}: {cause}", path.display())]
    Input { what: &'static str, path: PathBuf, cause: String },
    /// Checks run in the work tree, and it holds something other than the selected change.
    #[error("--run-checks would not test the selected change: {0}")]
    Misaligned(String),
    #[error("cannot {action}: {source}")]
    Io { action: String, source: io::Error },
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn io(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Io { action: action.into(), source }
    }
}
