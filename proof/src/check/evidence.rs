//! Links that show why a check matters.

use super::{Check, Link};

/// An editor or another nREPL client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Client {
    /// Also the area of its own checks.
    pub id: &'static str,
    /// As reports show it.
    pub name: &'static str,
}

/// Source code at one commit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Repository {
    path: &'static str,
    commit: &'static str,
    name: &'static str,
    client: Option<&'static Client>,
}

impl Repository {
    /// `path` is `owner/name`, and `commit` a full SHA.
    pub const fn github(path: &'static str, commit: &'static str) -> Self {
        Self { path, commit, name: path, client: None }
    }

    /// Sets the name that its links begin with, which is otherwise its path.
    pub const fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// Marks it as a client's, so that a check which cites it counts for that client.
    pub const fn of(self, client: &'static Client) -> Self {
        Self { name: client.name, client: Some(client), ..self }
    }

    /// `does` has the project as its subject: "prints each `value`".
    pub const fn lines(
        self,
        file: &'static str,
        first: u32,
        last: u32,
        does: &'static str,
    ) -> Reference {
        Reference { says: does, target: Target::Lines { repository: self, file, first, last } }
    }
}

/// A piece of evidence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reference {
    says: &'static str,
    target: Target,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Target {
    Lines {
        repository: Repository,
        file: &'static str,
        first: u32,
        last: u32,
    },
    Report(&'static str),
    /// What a script cites, or the script itself.
    Cited {
        url: &'static str,
        client: Option<&'static Client>,
    },
}

impl Reference {
    /// A public report of the breakage.
    pub const fn report(caption: &'static str, url: &'static str) -> Self {
        Self { says: caption, target: Target::Report(url) }
    }

    pub(crate) fn cited(
        caption: &'static str,
        url: &'static str,
        client: Option<&'static Client>,
    ) -> Self {
        Self { says: caption, target: Target::Cited { url, client } }
    }

    /// The client whose source this is.
    pub fn client(&self) -> Option<&'static Client> {
        match self.target {
            Target::Lines { repository, .. } => repository.client,
            Target::Cited { client, .. } => client,
            Target::Report(_) => None,
        }
    }

    /// Whether it is a public report, as opposed to source code.
    pub fn is_report(&self) -> bool {
        matches!(self.target, Target::Report(_))
    }

    #[doc(hidden)]
    pub fn link(&self) -> Link {
        match self.target {
            Target::Lines {
                repository: Repository { path, commit, name, .. },
                file,
                first,
                last,
            } => Link {
                name: format!("{name} {}", self.says),
                url: format!("https://github.com/{path}/blob/{commit}/{file}#L{first}-L{last}"),
            },
            Target::Report(url) | Target::Cited { url, .. } => {
                Link { name: self.says.to_owned(), url: url.to_owned() }
            }
        }
    }
}

impl Check {
    /// The clients that its evidence cites, each once.
    pub fn dependants(&self) -> Vec<&'static Client> {
        let clients = self.refs.iter().filter_map(Reference::client);
        clients.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    /// The client whose own requests it sends.
    pub fn client(&self) -> Option<&'static Client> {
        let area = self.area();
        self.dependants().into_iter().find(|client| client.id == area)
    }
}
