//! Finding a profile, and merging in what it extends.

use std::io;
use std::path::{Path, PathBuf};

use nrepl_proof_profiles::{LANGUAGES, SERVERS};

use super::file::{File, TlsTable};
use super::text::{holds_private_key, lines_at, parse_toml, read_text};
use super::{Origin, Profile};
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

/// The text of a profile or a language.
#[derive(Clone, Copy)]
struct Source<'a> {
    /// Labels errors.
    name: &'a str,
    text: &'a str,
    folder: &'a Path,
    is_bundled: bool,
}

impl<'a> Source<'a> {
    fn bundled(name: &'a str, text: &'a str) -> Self {
        Self { name, text, folder: Path::new(""), is_bundled: true }
    }
}

impl Profile {
    /// Loads a bundled profile by its name, or else a file by its path.
    pub fn load(name: &str) -> Result<Self, ProfileError> {
        load(name, Path::new(""), MAX_EXTENDS).map(Self::with_derived_snippets)
    }

    /// The names of the bundled profiles.
    pub fn bundled() -> impl Iterator<Item = &'static str> {
        SERVERS.iter().map(|(name, _)| *name)
    }

    /// The names of the bundled languages.
    pub fn languages() -> impl Iterator<Item = &'static str> {
        LANGUAGES.iter().map(|(name, _)| *name)
    }

    /// A profile with nothing but the snippets that a bundled language spells out.
    pub(crate) fn of_language(name: &str) -> Self {
        let (_, text) = LANGUAGES.iter().find(|(it, _)| *it == name).expect("it is bundled");
        let label = format!("profiles/languages/{name}.toml");
        let file = parse_toml(text).expect("it is bundled");
        let language = Self { language: Some(name.to_owned()), ..Self::default() };
        merge(language, file, Source::bundled(&label, text))
    }

    /// Parses the text of a profile that lies in `folder`. `name` labels errors.
    pub fn parse(name: &str, text: &str, folder: &Path) -> Result<Self, ProfileError> {
        let source = Source { name, text, folder, is_bundled: false };
        parse(source, MAX_EXTENDS).map(Self::with_derived_snippets)
    }
}

fn load(name: &str, from: &Path, extends_left: usize) -> Result<Profile, ProfileError> {
    if let Some((_, text)) = SERVERS.iter().find(|(bundled, _)| *bundled == name) {
        let label = format!("profiles/servers/{name}.toml");
        return parse(Source::bundled(&label, text), extends_left);
    }
    let path = from.join(name);
    let text = read_text(&path).map_err(|source| match source.kind() {
        io::ErrorKind::NotFound => ProfileError::NotFound {
            name: path.display().to_string(),
            hint: match Profile::languages().any(|language| language == name) {
                true => format!("; for that language, write `language = {name:?}` in a profile"),
                false => nearest(name, Profile::bundled()),
            },
        },
        _ => ProfileError::Unreadable { path: path.clone(), source },
    })?;
    let (name, folder) = (&path.display().to_string(), path.parent().unwrap_or(from));
    let mut profile = parse(Source { name, text: &text, folder, is_bundled: false }, extends_left)?;
    profile.sources.push(path);
    Ok(profile)
}

fn parse(source: Source, extends_left: usize) -> Result<Profile, ProfileError> {
    let Source { name, text, folder, .. } = source;
    let invalid = |problem: String| ProfileError::Invalid { name: name.to_owned(), problem };
    let file: File = parse_toml(text).map_err(invalid)?;
    let mut parent = match (&file.extends, extends_left) {
        (None, _) => Profile::default(),
        (Some(parent), 1..) => load(parent, folder, extends_left - 1)?,
        (Some(_), 0) => {
            return Err(invalid(format!(
                "`extends` goes in a circle, or more than {MAX_EXTENDS} profiles deep"
            )));
        }
    };
    if let Some(name) = file.language.as_ref().filter(|_| file.language != parent.language) {
        // The parent's code is of no use in another language.
        let Profile {
            language,
            separator,
            one_value,
            capabilities,
            snippets,
            origins,
            dropped,
            ..
        } = Profile::of_language(name);
        parent = Profile {
            language,
            separator,
            one_value,
            capabilities,
            snippets,
            origins,
            dropped,
            ..parent
        };
    }
    let tls =
        file.tls.as_ref().map(|table| load_tls(table, folder)).transpose().map_err(invalid)?;
    let mut profile = merge(parent, file, source);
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

fn merge(mut profile: Profile, file: File, source: Source) -> Profile {
    let Source { folder, is_bundled, .. } = source;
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
    let offsets = file.snippets.keys().map(|name| name.span().start);
    let lines = lines_at(source.text, offsets);
    for ((name, entry), line) in file.snippets.into_iter().zip(lines) {
        let name = name.into_inner();
        profile.dropped.remove(&name);
        profile.snippets.remove(&name);
        let Some(snippet) = entry.0 else {
            profile.dropped.insert(name);
            continue;
        };
        let origin = Origin { name: name.clone(), file: source.name.to_owned(), line, is_bundled };
        profile.origins.insert(name.clone(), origin);
        profile.snippets.insert(name, snippet);
    }
    profile.client_profiles.extend(file.client_profiles.iter().map(|path| folder.join(path)));
    profile.scripts.extend(file.scripts.iter().map(|path| folder.join(path)));
    Profile {
        name: file.name.unwrap_or(profile.name),
        homepage: file.homepage.or(profile.homepage),
        timeout: file.timeout.or(profile.timeout),
        install: file.install.or(profile.install),
        separator: file.separator.or(profile.separator),
        one_value: file.one_value.unwrap_or(profile.one_value),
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
