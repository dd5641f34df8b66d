//! The snapshot as the file system that oxc_resolver sees, so that it never touches the disk.
//!
//! It shows the repository as it would be after an install and a build: workspace packages are
//! linked into `node_modules`, and each source has its counterpart in the output directory.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use oxc_resolver::{FileMetadata, FileSystem, ResolveError};
use rustc_hash::{FxHashMap, FxHashSet};

use super::workspace::Links;
use super::{Edge, only};
use crate::git::FileId;
use crate::paths;
use crate::report::Link;

pub const ROOT: &str = if cfg!(windows) { r"C:\repository" } else { "/repository" };

/// Directories of build output that stand for a module format, not for a directory of sources.
const FORMATS: &[&str] = &["esm", "cjs", "es", "mjs", "commonjs", "types", "src"];

#[derive(Default)]
pub struct Tree {
    files: FxHashMap<Arc<str>, FileId>,
    dirs: FxHashSet<String>,
    links: Arc<Links>,
    metadata: Arc<FxHashMap<Arc<str>, String>>,
}

#[derive(Clone, Default)]
pub struct VirtualFs(pub Arc<Tree>);

impl Tree {
    pub fn new<'a>(
        files: impl Iterator<Item = (FileId, &'a Arc<str>)>,
        links: Arc<Links>,
        metadata: Arc<FxHashMap<Arc<str>, String>>,
    ) -> Self {
        let files: FxHashMap<_, _> = files.map(|(id, path)| (path.clone(), id)).collect();
        let mut dirs = FxHashSet::default();
        for path in files.keys().map(|it| &**it).chain(links.keys().map(String::as_str)) {
            for dir in paths::ancestors(path) {
                if dirs.contains(dir) {
                    break;
                }
                dirs.insert(dir.to_owned());
            }
        }
        Self { files, dirs, links, metadata }
    }

    /// The repository's path for a virtual one, with links followed. `None` outside of it.
    fn real(&self, path: &Path) -> Option<String> {
        let path = paths::within(Path::new(ROOT), path)?;
        if path.contains("node_modules/") {
            for dir in [path.as_str()].into_iter().chain(paths::ancestors(&path)) {
                match self.links.get(dir) {
                    Some(Some(target)) => {
                        return paths::normalize(target, &format!(".{}", &path[dir.len()..]));
                    }
                    Some(None) => return None,
                    None => {}
                }
            }
        }
        Some(path)
    }

    pub fn edge(&self, resolved: &Path, link: Link) -> Option<Edge> {
        let path = self.real(resolved)?;
        let built = || Some((self.source_of(&path)?, Link::BuildOutput));
        self.files.get(path.as_str()).map(|&id| (id, link)).or_else(built)
    }

    /// Whether the nearest `node_modules` entry for this import is a copy from a registry.
    pub fn is_from_registry(&self, importer: &str, specifier: &str) -> bool {
        let name = package_name(specifier);
        let installed = |dir| self.links.get(&paths::join(dir, &format!("node_modules/{name}")));
        paths::ancestors(importer).find_map(installed).is_some_and(Option::is_none)
    }

    /// For `PACKAGE/dist/esm/a.js`, which is not committed, the one `PACKAGE/src/a.*`.
    fn source_of(&self, output: &str) -> Option<FileId> {
        let (package, rest) = self.in_build_dir(output)?;
        let (rest, extension) = paths::split_extension(rest);
        if !["js", "mjs", "cjs", "jsx"].contains(&extension) {
            return None;
        }
        let without_format = rest.split_once('/').filter(|(dir, _)| FORMATS.contains(dir));
        [rest].into_iter().chain(without_format.map(|(_, rest)| rest)).find_map(|rest| {
            let stem = paths::join(package, &format!("src/{rest}"));
            let sources = ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"].iter();
            only(sources.filter_map(|it| self.files.get(format!("{stem}.{it}").as_str()).copied()))
        })
    }

    /// The package whose uncommitted output directory is or holds `path`, and the rest of `path`.
    fn in_build_dir<'a>(&self, path: &'a str) -> Option<(&'a str, &'a str)> {
        let dir = [path].into_iter().chain(paths::ancestors(path)).find(|dir| {
            paths::is_build_dir(paths::name(dir))
                && !self.dirs.contains(*dir)
                && self.files.contains_key(paths::join(paths::parent(dir), "package.json").as_str())
        })?;
        Some((paths::parent(dir), paths::below(dir, path).unwrap_or_default()))
    }
}

/// `@scope/name` or `name`, without any path after it.
pub fn package_name(specifier: &str) -> &str {
    let end = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    end.map_or(specifier, |(end, _)| &specifier[..end])
}

impl FileSystem for VirtualFs {
    fn new() -> Self {
        Self::default()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(path).map(String::into_bytes)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        let text = self.0.real(path).and_then(|path| self.0.metadata.get(path.as_str()));
        text.cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let tree = &self.0;
        let (is_file, is_dir) = match tree.real(path) {
            None => (false, Path::new(ROOT).starts_with(path)),
            Some(path) if tree.dirs.contains(&path) => (false, true),
            Some(path) if tree.files.contains_key(path.as_str()) => (true, false),
            Some(path) if tree.source_of(&path).is_some() => (true, false),
            Some(path) => (
                false,
                paths::split_extension(&path).1.is_empty() && tree.in_build_dir(&path).is_some(),
            ),
        };
        let found = (is_file || is_dir).then_some(FileMetadata::new(is_file, is_dir, false));
        found.ok_or(io::ErrorKind::NotFound.into())
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        match self.read_link(path) {
            Ok(_) => Ok(FileMetadata::new(false, false, true)),
            Err(_) => self.metadata(path),
        }
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        let link = paths::within(Path::new(ROOT), path);
        let target = link.and_then(|link| self.0.links.get(&link)?.as_ref());
        let not_a_link = || ResolveError::NotFound(String::new());
        target.map(|target| Path::new(ROOT).join(target)).ok_or_else(not_a_link)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(self.0.real(path).map_or_else(|| path.to_owned(), |real| Path::new(ROOT).join(real)))
    }
}
