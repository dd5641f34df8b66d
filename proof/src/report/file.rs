//! Writing a file so that a failure leaves the old one whole.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Fails early if [`write_atomically`] would, so that a run is not wasted.
pub fn check_writable(path: &Path) -> io::Result<()> {
    draft_for(path).map(drop)
}

pub fn write_atomically(path: &Path, contents: &str) -> io::Result<()> {
    let (mut draft, target) = draft_for(path)?;
    draft.as_file_mut().write_all(contents.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(target)?;
    Ok(())
}

/// Like [`write_atomically`], but fails if the file exists.
pub fn write_new(path: &Path, contents: &str) -> io::Result<()> {
    let (mut draft, _) = draft_for(path)?;
    draft.as_file_mut().write_all(contents.as_bytes())?;
    draft.persist_noclobber(path)?;
    Ok(())
}

/// A temporary file, and the file it is to replace.
fn draft_for(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let existing = fs::metadata(path).ok();
    let target = match &existing {
        Some(folder) if folder.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Some(other) if !other.is_file() => {
            return Err(io::Error::other("it is not a regular file"));
        }
        Some(file) if file.permissions().readonly() => {
            return Err(io::Error::other("it is read-only"));
        }
        Some(_) => {
            // Renaming would check only the folder's permissions.
            fs::OpenOptions::new().write(true).open(path)?;
            fs::canonicalize(path)?
        }
        None => std::path::absolute(path)?,
    };
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    // tempfile's own errors name the temporary file, which means nothing to the user.
    let draft =
        builder.tempfile_in(target.parent().unwrap_or(&target)).map_err(|error| error.kind())?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    Ok((draft, target))
}
