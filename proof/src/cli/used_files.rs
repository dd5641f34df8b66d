//! Making sure that no output of a command destroys one of its inputs, or another output.

use std::path::{Path, PathBuf};

use libtest_mimic::Arguments;

use super::destination::{DASH, Destination};
use super::options::unwritable;
use super::{Fatal, output};
use crate::report;

const STDOUT: &str = "/dev/stdout";
const STDERR: &str = "/dev/stderr";

/// The same for every name of a file.
#[derive(PartialEq)]
enum FileId {
    #[cfg(unix)]
    Inode {
        device: u64,
        number: u64,
    },
    Path(PathBuf),
    /// Standard output itself, wherever it leads.
    Stdout,
}

impl FileId {
    /// `None` unless it is a regular file: nothing is lost by sharing a terminal or `/dev/null`.
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok().filter(std::fs::Metadata::is_file)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            Some(Self::Inode { device: metadata.dev(), number: metadata.ino() })
        }
        #[cfg(not(unix))]
        metadata.is_file().then_some(Self::Path(path.canonicalize().ok()?))
    }
}

struct UsedFile {
    file: FileId,
    /// What uses it, for messages.
    name: String,
    /// Several outputs may append to one file.
    is_shared: bool,
}

/// The files that a command reads and writes.
pub(super) struct UsedFiles(Vec<UsedFile>);

impl UsedFiles {
    pub fn new(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let used = |path: &Path, name, is_shared| {
            Some(UsedFile { file: FileId::of(path)?, name, is_shared })
        };
        let inputs = inputs.into_iter().filter_map(|path| {
            let path = path.as_ref();
            used(path, format!("{}, which this command reads", path.display()), false)
        });
        let streams = [
            (STDOUT, "standard output, for which the name is `-`"),
            (STDERR, "standard error, for which the name is /dev/stderr"),
        ];
        let streams = streams.map(|(path, name)| used(Path::new(path), name.to_owned(), true));
        Self(inputs.chain(streams.into_iter().flatten()).collect())
    }

    /// Fails if the output can't be written, or would overwrite a used file. After an output
    /// to `-`, text for people goes to standard error.
    pub fn add_output(&mut self, flag: &str, path: &Path) -> Result<(), Fatal> {
        let name = format!("{flag} {}", path.display());
        let appended_to = match Destination::of(path).map_err(|error| unwritable(path, &error))? {
            Destination::File(file) => {
                self.add(FileId::of(&file).unwrap_or(FileId::Path(file.clone())), name, false)?;
                return report::check_writable(&file).map_err(|error| unwritable(path, &error));
            }
            Destination::Stdout => {
                self.add(FileId::Stdout, name.clone(), path != DASH)?;
                STDOUT.into()
            }
            Destination::Stderr => STDERR.into(),
            Destination::Stream(stream) => stream,
        };
        if path == DASH {
            output::reserve_stdout();
        }
        FileId::of(&appended_to).map_or(Ok(()), |file| self.add(file, name, true))
    }

    /// For a folder that is made only when it is needed.
    pub fn add_folder(&mut self, flag: &str, path: &Path) -> Result<(), Fatal> {
        if path == DASH {
            return Err(format!(
                "{flag} gets a file for each finding, so it can't be `-`; want a folder"
            )
            .into());
        }
        if let Ok(Destination::File(file)) = Destination::of(path) {
            self.add(FileId::Path(file), format!("{flag} {}", path.display()), false)?;
        }
        let existing = path.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
        let unused_name = uuid::Uuid::new_v4().to_string();
        report::check_writable(&existing.join(unused_name))
            .map_err(|error| unwritable(path, &error))
    }

    /// Whether this existing file is one of them.
    pub fn has(&self, path: &Path) -> bool {
        FileId::of(path).is_some_and(|file| self.0.iter().any(|used| used.file == file))
    }

    pub fn add_libtest(&mut self, arguments: Option<&Arguments>) -> Result<(), Fatal> {
        let Some(arguments) = arguments else { return Ok(()) };
        match &arguments.logfile {
            // To libtest, `-` is a file like any other.
            Some(path) if path == DASH => self.add_output("--logfile", Path::new("./-")),
            Some(path) => self.add_output("--logfile", Path::new(path)),
            None => self.add(FileId::Stdout, "libtest's output".to_owned(), true),
        }
    }

    /// Whether the path is unused and not read-only.
    pub fn is_free(&self, path: &Path) -> bool {
        let Ok(Destination::File(path)) = Destination::of(path) else { return true };
        let is_read_only = path.metadata().is_ok_and(|it| it.permissions().readonly());
        let file = FileId::of(&path).unwrap_or(FileId::Path(path));
        !is_read_only && self.0.iter().all(|used| used.file != file)
    }

    fn add(&mut self, file: FileId, name: String, is_shared: bool) -> Result<(), Fatal> {
        let clashes = |other: &&UsedFile| other.file == file && !(other.is_shared && is_shared);
        let Some(UsedFile { name: other, .. }) = self.0.iter().find(clashes) else {
            self.0.push(UsedFile { file, name, is_shared });
            return Ok(());
        };
        Err(Fatal::from(if file == FileId::Stdout {
            format!(
                "{other} and {name} would both go to standard output; want a file for one of them"
            )
        } else {
            format!("{name} is the same file as {other}; want a file of its own")
        }))
    }
}
