//! Where other programs are looked for.

use std::env;
use std::ffi::OsString;

/// `PATH` without relative entries, through which a repository could supply any program.
pub fn search_path() -> OsString {
    let path = env::var_os("PATH").unwrap_or_default();
    env::join_paths(env::split_paths(&path).filter(|dir| dir.is_absolute())).unwrap_or_default()
}
