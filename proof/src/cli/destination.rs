//! What the path of an output flag stands for, and writing to it.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::Fatal;
use super::options::unwritable;
use crate::report;

/// The path that means standard output, with nothing else on it.
pub(super) const DASH: &str = "-";
/// As many as Linux follows.
const MAX_LINKS: usize = 40;

pub(super) enum Destination {
    Stdout,
    Stderr,
    /// A device, a pipe or an open descriptor, which is appended to.
    Stream(PathBuf),
    /// A regular file, which is replaced. It need not exist, and its path has no links.
    File(PathBuf),
}

impl Destination {
    pub fn of(path: &Path) -> io::Result<Self> {
        if path == DASH {
            return Ok(Self::Stdout);
        }
        // One link at a time, since a descriptor looks like a link to the file that it has open.
        let mut path = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
                return Err(ErrorKind::IsADirectory.into());
            }
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
                return Ok(Self::Stream(path));
            };
            let folder = folder.canonicalize()?;
            path = folder.join(name);
            if holds_own_descriptors(&folder) {
                return Self::descriptor(path);
            }
            match fs::read_link(&path) {
                Ok(target) => path = folder.join(target),
                Err(_) if path.exists() && !path.is_file() => return Ok(Self::Stream(path)),
                Err(_) => return Ok(Self::File(path)),
            }
        }
        Err(io::Error::other("its symbolic links go in a circle"))
    }

    fn descriptor(path: PathBuf) -> io::Result<Self> {
        if path.ends_with("1") {
            Ok(Self::Stdout)
        } else if path.ends_with("2") {
            Ok(Self::Stderr)
        } else if path.symlink_metadata()?.permissions().readonly() {
            Err(io::Error::other("it is open only for reading"))
        } else {
            Ok(Self::Stream(path))
        }
    }

    /// `replace` writes a regular file.
    pub fn write(
        &self,
        contents: &str,
        replace: fn(&Path, &str) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut stream: Box<dyn Write> = match self {
            Self::File(path) => return replace(path, contents),
            Self::Stream(path) => Box::new(OpenOptions::new().append(true).open(path)?),
            Self::Stdout => Box::new(io::stdout()),
            Self::Stderr => Box::new(io::stderr()),
        };
        match stream.write_all(contents.as_bytes()).and_then(|()| stream.flush()) {
            // A closed pipe, as after `| head`, is not an error.
            Err(error) if error.kind() == ErrorKind::BrokenPipe && matches!(self, Self::Stdout) => {
                Ok(())
            }
            outcome => outcome,
        }
    }
}

fn holds_own_descriptors(folder: &Path) -> bool {
    let own_process = Path::new("/proc/self").canonicalize();
    folder == "/dev/fd"
        || folder.ends_with("fd") && own_process.is_ok_and(|it| folder.starts_with(it))
}

/// Writes to the path of an output flag.
pub(super) fn write(path: &Path, contents: &str) -> Result<(), Fatal> {
    Destination::of(path)
        .and_then(|destination| destination.write(contents, report::write_atomically))
        .map_err(|error| unwritable(path, &error))
}
