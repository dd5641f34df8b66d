//! A temporary checkout, in which other code than the user's can be run with their packages.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use crate::error::{Error, Result};
use crate::git::Git;
use crate::paths;
use crate::project::Project;

/// Build tools write these into a package, which can't be imported without them.
const GENERATED: &[&str] = &["_version.py", "version.py", "__version__.py"];

pub struct Checkout {
    pub root: PathBuf,
    _folder: TempDir,
}

impl Checkout {
    /// The files of `commit`. The user's tree, index and list of work trees are not touched.
    pub fn of(commit: &str, git: &Git, project: &Project) -> Result<Self> {
        let failed = || Error::io("make a temporary checkout");
        let folder = tempfile::Builder::new().prefix("proofdiff-").tempdir().map_err(failed())?;
        let outside = folder.path().canonicalize().map_err(failed())?;
        // Tests and tools may go by the folder's name.
        let root = outside.join("tree").join(git.root().file_name().unwrap_or("repo".as_ref()));
        fs::create_dir_all(&root).map_err(failed())?;
        git.export(commit, &root, &outside.join("index"))?;
        let checkout = Self { root, _folder: folder };
        checkout.add_installed(project).map_err(failed())?;
        Ok(checkout)
    }

    fn add_installed(&self, project: &Project) -> io::Result<()> {
        let original = project.snapshot.root();
        for dir in project.packages.keys().chain([&""]).filter(|dir| self.holds(dir)) {
            let modules = paths::join(dir, "node_modules");
            if original.join(&modules).is_dir()
                && self.root.join(&modules).symlink_metadata().is_err()
            {
                self.link_packages(original, Path::new(&modules))?;
            }
        }
        let packages = project.snapshot.files().filter(|(_, it)| paths::name(it) == "__init__.py");
        for dir in packages.map(|(_, path)| paths::parent(path)).filter(|dir| self.holds(dir)) {
            for path in GENERATED.iter().map(|name| paths::join(dir, name)) {
                if project.snapshot.id(&path).is_none() && original.join(&path).is_file() {
                    self.copy(&path, original)?;
                }
            }
        }
        Ok(())
    }

    /// Whether `dir` is a folder of the checkout, and no link that leads out of it.
    fn holds(&self, dir: &str) -> bool {
        self.root.join(dir).canonicalize().is_ok_and(|dir| dir.starts_with(&self.root))
    }

    /// A link for each package, so that a package manager which clears the folder removes only
    /// links. A package of the workspace leads to the checkout's own copy.
    fn link_packages(&self, original: &Path, dir: &Path) -> io::Result<()> {
        fs::create_dir(self.root.join(dir))?;
        for entry in fs::read_dir(original.join(dir))? {
            let name = entry?.file_name();
            let path = dir.join(&name);
            match (name.as_encoded_bytes().first(), original.join(&path).canonicalize()) {
                (Some(b'.'), _) | (_, Err(_)) => {}
                (Some(b'@'), _) => self.link_packages(original, &path)?,
                (_, Ok(package)) => {
                    let own = paths::within(original, &package);
                    let own = own.filter(|own| !paths::is_installed_or_cached(&format!("{own}/x")));
                    link(&own.map_or(package, |own| self.root.join(own)), &self.root.join(path))?;
                }
            }
        }
        Ok(())
    }

    /// Makes `path` what it is in the tree at `from`, where it may be absent.
    pub fn copy(&self, path: &str, from: &Path) -> io::Result<()> {
        let (source, target) = (from.join(path), self.root.join(path));
        let exists = |dir: &&str| self.root.join(dir).symlink_metadata().is_ok();
        if !paths::ancestors(path).find(exists).is_some_and(|dir| self.holds(dir)) {
            return Err(io::Error::other(format!(
                "{path} is beneath a link out of the repository"
            )));
        }
        if target.symlink_metadata().is_ok_and(|it| !it.is_dir()) {
            fs::remove_file(&target)?;
        }
        let Ok(kind) = source.symlink_metadata() else { return Ok(()) };
        fs::create_dir_all(self.root.join(paths::parent(path)))?;
        if kind.is_symlink() {
            link(&fs::read_link(source)?, &target)?;
        } else if kind.is_file() {
            fs::copy(source, target)?;
        }
        Ok(())
    }
}

fn link(to: &Path, at: &Path) -> io::Result<()> {
    cfg_select! {
        unix => std::os::unix::fs::symlink(to, at),
        _ => std::os::windows::fs::symlink_dir(to, at),
    }
}
