//! Finding a profile, and merging in what it extends.

use std::io;
use std::path::{Path, PathBuf};

use nrepl_proof_profiles::SERVERS;

use super::Profile;
use super::file::{File, TlsTable};
use super::text::{holds_private_key, parse_toml, read_text};
use crate::wire::{Endpoint, Tls};

const MAX_EXTENDS: usize = 16;

#[derive(Debug, thiserror::Error)]
pub enum ProfileError {
    #[error("there is no profile {name:?}: it is neither a file nor a bundled name{hint}\nbundled: {}", Profile::bundled().collect::<Vec<_>>().join(", "))]
    NotFound { name: String, hint: String },
    #[error("could not read {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{name}: {problem}")]
    Invalid { name: String, problem: String },
}

impl Profile {
    /// Loads a bundled profile by its name, or else a file by its path.
    pub fn load(name: &str) -> Result<Self, ProfileError> {
        load(name, Path::new(""), MAX_EXTENDS)
    }

    /// The names of the bundled profiles.
    pub fn bundled() -> impl Iterator<Item = &'static str> {
        SERVERS.iter().map(|(name, _)| *name)
    }

    /// Parses the text of a profile that lies in `folder`. `name` labels errors.
    pub fn parse(name: &str, text: &str, folder: &Path) -> Result<Self, ProfileError> {
        parse(name, text, folder, MAX_EXTENDS)
    }
}

fn load(name: &str, from: &Path, extends_left: usize) -> Result<Profile, ProfileError> {
    if let Some((_, text)) = SERVERS.iter().find(|(bundled, _)| *bundled == name) {
        return parse(name, text, Path::new(""), extends_left);
    }
    let path = from.join(name);
    let text = read_text(&path).map_err(|source| match source.kind() {
        io::ErrorKind::NotFound => ProfileError::NotFound {
            name: path.display().to_string(),
            hint: nearest(name, Profile::bundled()),
        },
        _ => ProfileError::Unreadable { path: path.clone(), source },
    })?;
    let folder = path.parent().unwrap_or(from);
    let mut profile = parse(&path.display().to_string(), &text, folder, extends_left)?;
    profile.sources.push(path);
    Ok(profile)
}

fn parse(
    name: &str,
    text: &str,
    folder: &Path,
    extends_left: usize,
) -> Result<Profile, ProfileError> {
    let invalid = |problem: String| ProfileError::Invalid { name: name.to_owned(), problem };
    let file: File = parse_toml(text).map_err(invalid)?;
    let parent = match (&file.extends, extends_left) {
        (None, _) => Profile::default(),
        (Some(parent), 1..) => load(parent, folder, extends_left - 1)?,
        (Some(_), 0) => {
            return Err(invalid(format!(
                "`extends` goes in a circle, or more than {MAX_EXTENDS} profiles deep"
            )));
        }
    };
    let tls =
        file.tls.as_ref().map(|table| load_tls(table, folder)).transpose().map_err(invalid)?;
    let mut profile = merge(parent, file, folder);
    profile.tls = tls.or(profile.tls);
    if profile.name.is_empty() {
        return Err(invalid("the profile has no `name`, want a label for reports".to_owned()));
    }
    Ok(profile)
}

fn load_tls(table: &TlsTable, folder: &Path) -> Result<Tls, String> {
    if holds_private_key(&table.keys_file.to_string_lossy()) {
        return Err(
            "[tls] has the keys themselves in `keys-file`, want their file's path".to_owned()
        );
    }
    let path = folder.join(&table.keys_file);
    let unusable = |problem: &str| format!("[tls] can't use {}: {problem}", path.display());
    let keys = read_text(&path).map_err(|error| unusable(&error.to_string()))?;
    Tls::new(&keys, table.server_name.as_deref()).map_err(unusable)
}

fn merge(mut profile: Profile, file: File, folder: &Path) -> Profile {
    if !file.launch.is_empty() || file.address.is_some() {
        // This is a different server, so it doesn't inherit these.
        profile = Profile {
            homepage: None,
            install: None,
            tls: None,
            address: file.address.map(|address| match address {
                Endpoint::Unix(path) => Endpoint::Unix(folder.join(path)),
                other => other,
            }),
            launch: file.launch,
            ..profile
        };
        for launch in &mut profile.launch {
            launch.folder = folder.to_owned();
        }
    }
    profile.sources.extend(file.tls.map(|table| folder.join(table.keys_file)));
    profile.capabilities.extend(file.capabilities);
    for (name, entry) in file.snippets {
        match entry.0 {
            Some(snippet) => profile.snippets.insert(name, snippet),
            None => profile.snippets.remove(&name),
        };
    }
    profile.client_profiles.extend(file.client_profiles.iter().map(|path| folder.join(path)));
    profile.scripts.extend(file.scripts.iter().map(|path| folder.join(path)));
    Profile {
        name: file.name.unwrap_or(profile.name),
        homepage: file.homepage.or(profile.homepage),
        timeout: file.timeout.or(profile.timeout),
        install: file.install.or(profile.install),
        expected_failures: file.expected_failures,
        ..profile
    }
}

/// "; did you mean …?" for the candidate most like `name`, or nothing if none is close.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let name = name.to_lowercase();
    let scored =
        candidates.into_iter().map(|candidate| (strsim::jaro(&name, candidate), candidate));
    let best = scored.filter(|(likeness, _)| *likeness > 0.7).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, candidate)| format!("; did you mean {candidate:?}?")).unwrap_or_default()
}
