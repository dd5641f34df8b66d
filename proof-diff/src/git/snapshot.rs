//! The files as they are after the change, whether in a commit, the index or the work tree.

use std::io::{self, BufRead, Read};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Git, Target};
use crate::error::Result;
use crate::limits::{Limit, SOURCE_BYTES};
use crate::{paths, text};

/// An index into a snapshot's sorted paths.
pub type FileId = usize;

/// Each reader is a git process with caches of its own.
const MOST_READERS: usize = 4;

#[derive(Clone)]
pub enum Content {
    Text(String),
    Binary,
    TooLarge,
    Unreadable,
}

impl Content {
    fn of(bytes: &[u8]) -> Self {
        if bytes.contains(&0) { Self::Binary } else { Self::Text(text::decode(bytes).into_owned()) }
    }

    pub fn text(self) -> Result<String, Limit> {
        match self {
            Self::Text(text) => Ok(text),
            Self::TooLarge => Err(Limit::SourceSize),
            Self::Binary | Self::Unreadable => Err(Limit::Unreadable),
        }
    }
}

struct Entry {
    path: Arc<str>,
    /// `None` if the content is on disk.
    blob: Option<Box<str>>,
    installed: bool,
}

impl Entry {
    fn new(path: &str, blob: Option<Box<str>>) -> Self {
        Self { path: path.into(), blob, installed: paths::has_part(path, &["node_modules"]) }
    }
}

/// Regular files only: no symbolic link is followed, and no submodule entered.
pub struct Snapshot<'a> {
    git: &'a Git,
    entries: Vec<Entry>,
    ids: FxHashMap<Arc<str>, FileId>,
}

impl<'a> Snapshot<'a> {
    pub(crate) fn list(git: &'a Git, target: &Target, untracked: &[String]) -> Result<Self> {
        let listing = match target {
            Target::Commit(commit) => git.line(&["ls-tree", "-r", "-z", commit])?,
            _ => git.line(&["ls-files", "-z", "--stage", "-t"])?,
        };
        // A name that isn't UTF-8 can't be opened again. It is kept, to be reported as unreadable.
        let is_file = |path: &str| {
            path.contains(char::REPLACEMENT_CHARACTER)
                || git.root.join(path).symlink_metadata().is_ok_and(|found| found.is_file())
        };
        let mut entries = Vec::new();
        for (about, path) in listing.split('\0').filter_map(|record| record.split_once('\t')) {
            // `MODE blob ID` from a tree, `TAG MODE ID STAGE` from the index.
            let fields: Vec<_> = about.split(' ').collect();
            // A sparse checkout leaves the files tagged S out of the work tree.
            let on_disk = *target == Target::WorkTree && fields[0] != "S";
            let regular = match on_disk {
                true => is_file(path),
                false => fields.iter().take(2).any(|field| field.starts_with("100")),
            };
            if regular {
                let blob = fields.get(2).filter(|_| !on_disk).map(|&id| id.into());
                entries.push(Entry::new(path, blob));
            }
        }
        let untracked = untracked.iter().filter(|path| is_file(path));
        entries.extend(untracked.map(|path| Entry::new(path, None)));
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        entries.dedup_by(|a, b| a.path == b.path);
        let ids = entries.iter().enumerate().map(|(id, entry)| (entry.path.clone(), id)).collect();
        Ok(Self { git, entries, ids })
    }

    pub fn root(&self) -> &Path {
        self.git.root()
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn path(&self, id: FileId) -> &Arc<str> {
        &self.entries[id].path
    }

    pub fn id(&self, path: &str) -> Option<FileId> {
        self.ids.get(path).copied()
    }

    pub fn has(&self, dir: &str, name: &str) -> bool {
        self.id(&paths::join(dir, name)).is_some()
    }

    /// Every file but those of committed `node_modules`.
    pub fn files(&self) -> impl Iterator<Item = (FileId, &Arc<str>)> {
        let paths = self.entries.iter().map(|entry| &entry.path).enumerate();
        paths.filter(|&(id, _)| !self.entries[id].installed)
    }

    /// One file's text. It may cost a process, so read many with [`Self::read`].
    pub fn text(&self, path: &str) -> Option<String> {
        self.read(&[self.id(path)?], |_, content| content).ok()?.pop()?.text().ok()
    }

    /// Streams files through `each` on several threads. The results are in the order of `ids`.
    pub fn read<T: Send>(
        &self,
        ids: &[FileId],
        each: impl Fn(FileId, Content) -> T + Sync,
    ) -> Result<Vec<T>> {
        let readers = rayon::current_num_threads().min(MOST_READERS);
        let chunks = ids.par_chunks(ids.len().div_ceil(readers).max(64)).map(|ids| {
            let blobs: Vec<_> = ids.iter().map(|&id| self.entries[id].blob.as_deref()).collect();
            self.git.blobs(&blobs, |at, content| {
                each(ids[at], content.unwrap_or_else(|| self.read_disk(self.path(ids[at]))))
            })
        });
        Ok(chunks.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    pub(super) fn read_disk(&self, path: &str) -> Content {
        let path = self.git.root.join(path);
        // A directory on the way may have been replaced by a link to anywhere.
        if !path.canonicalize().is_ok_and(|real| real == path && real.is_file()) {
            return Content::Unreadable;
        }
        match text::read_bounded(&path, SOURCE_BYTES) {
            Ok(bytes) => Content::of(&bytes),
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => Content::TooLarge,
            Err(_) => Content::Unreadable,
        }
    }
}

impl Git {
    /// Calls `each` with every index of `blobs` and, where a blob is named, its content.
    pub fn blobs<T>(
        &self,
        blobs: &[Option<&str>],
        mut each: impl FnMut(usize, Option<Content>) -> T,
    ) -> Result<Vec<T>> {
        let wanted: String = blobs.iter().flatten().flat_map(|blob| [blob, "\n"]).collect();
        if wanted.is_empty() {
            return Ok((0..blobs.len()).map(|at| each(at, None)).collect());
        }
        let results = self.stream(&["cat-file", "--batch", "--buffer"], wanted.as_bytes(), |out| {
            let next = |(at, blob): (_, &Option<_>)| {
                Ok(each(at, blob.map(|_| next_blob(out)).transpose()?))
            };
            blobs.iter().enumerate().map(next).collect()
        });
        Ok(results?.unwrap_or_default())
    }
}

/// Reads `ID blob SIZE` and the content, or `ID missing`.
fn next_blob(output: &mut dyn BufRead) -> io::Result<Content> {
    let mut header = String::new();
    if output.read_line(&mut header)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let Some(Ok(size)) = header.split_whitespace().nth(2).map(str::parse::<u64>) else {
        return Ok(Content::Unreadable);
    };
    if size > SOURCE_BYTES {
        io::copy(&mut output.take(size + 1), &mut io::sink())?;
        return Ok(Content::TooLarge);
    }
    let mut bytes = vec![0; size as usize + 1];
    output.read_exact(&mut bytes)?;
    Ok(Content::of(&bytes[..size as usize]))
}
