//! Git, run without a shell and with everything off that would make it run another program.

mod alignment;
mod diff;
mod selection;
mod snapshot;

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::{env, thread};

pub use alignment::require_aligned;
pub use diff::{Change, changes};
pub use selection::Selection;
pub(crate) use selection::{Comparison, Target};
pub use snapshot::{Content, FileId, Snapshot};

use crate::error::{Error, Result};
use crate::limits::GIT_TIMEOUT;
use crate::programs::search_path;
use crate::report::Repository;
use crate::text;

const SETTINGS: &[(&str, &str)] = &[
    ("core.hooksPath", "/dev/null"),
    // Empty, because to git before 2.36 "false" is the name of a program.
    ("core.fsmonitor", ""),
    ("core.quotePath", "false"),
    ("protocol.allow", "never"),
    // Reading every source once gains little from git's large default caches.
    ("core.deltaBaseCacheLimit", "8m"),
    ("core.packedGitWindowSize", "1m"),
    ("core.packedGitLimit", "8m"),
];

const ISOLATION: &[(&str, &str)] = &[
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_LITERAL_PATHSPECS", "1"),
    ("LC_ALL", "C"),
];

/// The filters to blank, and the user's settings without which git would see a different change.
const SETTINGS_READ: &str = r"^(filter\..*|safe\.directory|core\.(excludesfile|autocrlf|eol))$";

pub struct Git {
    program: PathBuf,
    root: PathBuf,
    env: Vec<(OsString, OsString)>,
}

impl Git {
    /// Opens the repository that holds `dir`.
    pub fn open(dir: &Path) -> Result<Self> {
        if !dir.is_dir() {
            return Err(Error::Usage(format!("--repo {} is not a directory", dir.display())));
        }
        let program = which::which_in("git", Some(search_path()), dir)
            .map_err(|_| Error::Usage("git is not on PATH".into()))?;
        let kept = ["HOME", "XDG_CONFIG_HOME", "USERPROFILE", "SystemRoot", "TMPDIR"];
        let env = env::vars_os().filter(|(name, _)| {
            name.to_str()
                .is_some_and(|name| kept.contains(&name) || name.starts_with("GIT_CONFIG_"))
        });
        let mut git = Self { program, root: dir.to_owned(), env: env.collect() };
        git.isolate()?;
        let root = git.line(&["rev-parse", "--show-toplevel"])?;
        git.root = Path::new(&root).canonicalize().map_err(Error::io(format!("open {root}")))?;
        // In a pre-commit hook, `git commit -a` stages into an index of its own.
        if let Some(index) = env::var_os("GIT_INDEX_FILE")
            && env::current_dir().is_ok_and(|dir| dir == git.root)
        {
            git.env.push(("GIT_INDEX_FILE".into(), index));
        }
        Ok(git)
    }

    fn isolate(&mut self) -> Result<()> {
        let listed =
            self.bytes(&["config", "-z", "--show-scope", "--get-regexp", SETTINGS_READ])?;
        // A filter's name that can't be repeated exactly can't be blanked.
        let listed = String::from_utf8(listed.unwrap_or_default()).map_err(|_| Error::Git {
            command: "config".into(),
            cause: "a filter or path in the configuration is not UTF-8".into(),
        })?;
        let mut settings: Vec<_> =
            SETTINGS.iter().map(|&(key, value)| (key.to_owned(), value)).collect();
        let mut fields = listed.split('\0');
        while let (Some(scope), Some(setting)) = (fields.next(), fields.next()) {
            let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
            match key.rsplit_once('.') {
                Some((filter, _)) if key.starts_with("filter.") => settings.extend(
                    [("clean", ""), ("smudge", ""), ("process", ""), ("required", "false")]
                        .map(|(name, value)| (format!("{filter}.{name}"), value)),
                ),
                // A repository may not declare itself safe.
                _ if key == "safe.directory" && matches!(scope, "local" | "worktree") => {}
                _ => settings.push((key.to_owned(), value)),
            }
        }
        self.env.retain(|(name, _)| !name.to_string_lossy().starts_with("GIT_"));
        let mut set = |name: &str, value: &str| self.env.push((name.into(), value.into()));
        ISOLATION.iter().for_each(|(name, value)| set(name, value));
        set("GIT_CONFIG_COUNT", &settings.len().to_string());
        for (index, (key, value)) in settings.iter().enumerate() {
            set(&format!("GIT_CONFIG_KEY_{index}"), key);
            set(&format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        // Before 2.31 git ignores those variables, and would run hooks and filters.
        match self.optional_line(&["config", "--get", "core.hooksPath"])?.as_deref() {
            Some("/dev/null") => Ok(()),
            _ => Err(Error::Usage("proofdiff needs git 2.31 or later".into())),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn describe(&self) -> Result<Repository> {
        let status =
            ["status", "--porcelain", "--no-renames", "--ignore-submodules=dirty", "-unormal"];
        Ok(Repository {
            root: self.root.to_string_lossy().into_owned(),
            name: self.root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            head: self.optional_line(&["rev-parse", "-q", "--verify", "--short=12", "HEAD"])?,
            branch: self.optional_line(&["symbolic-ref", "-q", "--short", "HEAD"])?,
            dirty: !self.line(&status)?.is_empty(),
        })
    }

    /// The files that git neither tracks nor ignores, less nested repositories.
    pub fn untracked(&self) -> Result<Vec<String>> {
        let mut found = self.records(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        found.retain(|path| !path.ends_with('/'));
        Ok(found)
    }

    /// Writes the files of `tree` into `dir`, by way of a new index at `index`.
    pub fn export(&self, tree: &str, dir: &Path, index: &Path) -> Result<()> {
        let mut env = self.env.clone();
        env.push(("GIT_INDEX_FILE".into(), index.into()));
        let git = Self { program: self.program.clone(), root: self.root.clone(), env };
        // A split index would be written into the repository.
        git.line(&["-c", "core.splitIndex=false", "read-tree", "--no-sparse-checkout", tree])?;
        git.line(&["checkout-index", "--all", &format!("--prefix={}/", dir.display())]).map(drop)
    }

    /// Feeds git `input` and hands its output to `read`. `None` is git's silent "no": status 1.
    fn stream<T>(
        &self,
        args: &[&str],
        input: &[u8],
        read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
    ) -> Result<Option<T>> {
        let failed = |cause: String| Error::Git { command: args[0].to_owned(), cause };
        let mut child = Command::new(&self.program)
            .arg("--no-pager")
            .args(args)
            .current_dir(&self.root)
            .env_clear()
            .envs(self.env.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| failed(error.to_string()))?;
        let mut stdin = child.stdin.take().expect("piped");
        let stdout = child.stdout.take().expect("piped");
        let mut stderr = child.stderr.take().expect("piped");
        let (finished, watch) = mpsc::channel::<()>();
        thread::scope(|scope| {
            // If git stops reading, its status says why.
            scope.spawn(move || stdin.write_all(input));
            let watchdog = scope.spawn(move || {
                if watch.recv_timeout(GIT_TIMEOUT) == Err(RecvTimeoutError::Timeout) {
                    child.kill().and_then(|()| child.wait())?;
                    return Err(io::Error::other(format!("no answer in {GIT_TIMEOUT:?}")));
                }
                child.wait()
            });
            let complaint = scope.spawn(move || {
                let mut complaint = Vec::new();
                stderr.by_ref().take(4096).read_to_end(&mut complaint)?;
                io::copy(&mut stderr, &mut io::sink()).map(|_| complaint)
            });
            let value = read(&mut BufReader::with_capacity(64 << 10, stdout));
            let complaint = complaint.join().expect("it only reads").unwrap_or_default();
            let complaint = text::decode(&complaint);
            drop(finished);
            match (watchdog.join().expect("it only waits"), value) {
                (Ok(status), Ok(value)) if status.success() => Ok(Some(value)),
                (Ok(status), Ok(_)) if status.code() == Some(1) && complaint.is_empty() => Ok(None),
                (Ok(_), _) if !complaint.is_empty() => {
                    Err(failed(complaint.split_whitespace().collect::<Vec<_>>().join(" ")))
                }
                (Err(error), _) | (_, Err(error)) => Err(failed(error.to_string())),
                (Ok(status), _) => Err(failed(status.to_string())),
            }
        })
    }

    fn bytes(&self, args: &[&str]) -> Result<Option<Vec<u8>>> {
        self.stream(args, b"", |output| {
            let mut bytes = Vec::new();
            output.read_to_end(&mut bytes).map(|_| bytes)
        })
    }

    fn optional_line(&self, args: &[&str]) -> Result<Option<String>> {
        let line = |bytes: Vec<u8>| text::decode(&bytes).trim_end_matches('\n').to_owned();
        Ok(self.bytes(args)?.map(line))
    }

    fn line(&self, args: &[&str]) -> Result<String> {
        Ok(self.optional_line(args)?.unwrap_or_default())
    }

    /// The output of a command that was given `-z`.
    fn records(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(self.line(args)?.split_terminator('\0').map(str::to_owned).collect())
    }
}
