//! Writing reports without ever leaving half of one in place of a whole one.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// Fails now, and not after the checks have run, if a report has nowhere to go.
pub fn check_destinations<'a>(
    outputs: &[PathBuf],
    inputs: impl Iterator<Item = &'a PathBuf>,
) -> Result<()> {
    let mut taken: Vec<_> = inputs.filter_map(|path| path.canonicalize().ok()).collect();
    for path in outputs.iter().filter(|path| !is_stream(path)) {
        let (_, destination) = stage(path).map_err(cannot_write(path))?;
        if taken.contains(&destination) {
            return Err(Error::Usage(format!(
                "{} is named twice, and would be overwritten",
                path.display()
            )));
        }
        taken.push(destination);
    }
    Ok(())
}

/// Replaces the file in one step. Only its owner can read the new one.
pub fn write(path: &Path, text: &str) -> Result<()> {
    let write = || {
        if is_stream(path) {
            return ignore_closed_pipe(
                File::options().append(true).open(path)?.write_all(text.as_bytes()),
            );
        }
        let (mut staged, destination) = stage(path)?;
        staged.as_file_mut().write_all(text.as_bytes())?;
        staged.as_file().sync_all()?;
        staged.persist(destination).map(drop).map_err(|failed| failed.error)
    };
    write().map_err(cannot_write(path))
}

pub fn print(mut stdout: impl Write, text: &str) -> Result<()> {
    let written = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
    ignore_closed_pipe(written).map_err(Error::io("write to standard output"))
}

/// A reader such as `head` has had all that it wanted.
fn ignore_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    written.or_else(
        |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) },
    )
}

fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> Error {
    Error::io(format!("write {}", path.display()))
}

/// A device, pipe or open descriptor, which must be written to and not replaced.
fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|it| path.starts_with(it))
        || path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
}

/// An empty file beside the destination, and the destination. A link there is replaced, not
/// followed: the repository under review may have put it there.
fn stage(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let path = std::path::absolute(path)?;
    let (Some(dir), Some(name), false) = (path.parent(), path.file_name(), path.is_dir()) else {
        return Err(io::ErrorKind::IsADirectory.into());
    };
    fs::create_dir_all(dir)?;
    Ok((NamedTempFile::new_in(dir)?, dir.canonicalize()?.join(name)))
}
