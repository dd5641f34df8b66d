//! The repository's own checks: finding them, choosing their targets and, with consent, running them.
//!
//! Three things are kept apart. The graph says that a file is *related*. A runner's rules say that
//! it *qualifies* as a target. Only an observer, or JUnit XML, says what it was *seen* to do.

mod base;
mod checkout;
mod clojure;
mod configured;
mod environment;
mod javascript;
mod junit;
mod observed;
mod observers;
mod probe;
mod process;
mod python;
mod redact;
mod run;
mod script;
mod spawn;
mod targets;

use rustc_hash::FxHashMap;

pub use environment::Environment;
pub use observed::Source;
pub use run::{Execution, Ran, not_run};

use crate::config::Config;
use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::limits::BATCH_TARGETS;
use crate::paths;
use crate::project::Project;
use crate::pytest_config::PytestConfigs;
use crate::report::{
    Basis, CheckDefinition, CheckKind, Confidence, Language, Qualification, Runner,
};
use crate::text::{count, some_of};

/// A command line that is run without a shell.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Invocation {
    dir: String,
    env: Vec<(String, String)>,
    program: String,
    args: Vec<String>,
}

/// A test runner as the repository configures it.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    runner: Runner,
    /// Without any choice of files.
    invocation: Invocation,
    /// What selects the whole suite.
    suite: Vec<String>,
    /// The names that it takes for tests, if they are known.
    patterns: Vec<String>,
}

pub struct Check {
    /// As reported, which is with secrets redacted.
    pub definition: CheckDefinition,
    pub role: Role,
    /// `None` if it may concern any file beneath its directory.
    pub language: Option<Language>,
    /// The change itself adds it to `proofdiff.toml`.
    pub is_proposed: bool,
    invocation: Invocation,
    /// The ids that select it, besides its own.
    aliases: Vec<String>,
}

pub enum Role {
    /// A command that may do anything. Any runner that it starts is observed.
    Opaque,
    /// A runner on its whole suite.
    Suite(Launch),
    /// A script that ends by running a whole suite.
    Script(Launch),
    /// Related tests, observed one by one. `nested` if they have a configuration of their own.
    Batch {
        launch: Launch,
        nested: bool,
    },
    /// From `proofdiff.toml`, with the file that it writes JUnit XML to.
    Configured {
        junit: Option<String>,
    },
    Proof,
}

/// The related tests that one runner takes.
struct Targets {
    /// The id of the check that they are part of.
    base: String,
    origin: String,
    launch: Launch,
    nested: bool,
    qualified: Vec<Qualification>,
}

impl Invocation {
    fn new(dir: &str, words: &[&str]) -> Self {
        let args = words[1..].iter().map(|&word| word.to_owned()).collect();
        Self { dir: dir.to_owned(), env: Vec::new(), program: words[0].to_owned(), args }
    }
}

impl Check {
    fn new(
        id: String,
        kind: CheckKind,
        origin: String,
        invocation: Invocation,
        role: Role,
    ) -> Self {
        let launch = match &role {
            Role::Suite(launch) | Role::Script(launch) | Role::Batch { launch, .. } => Some(launch),
            Role::Opaque | Role::Configured { .. } | Role::Proof => None,
        };
        let redacted =
            |args: &[String]| args.iter().map(|it| redact::secrets(it)).collect::<Vec<_>>();
        let (command, args) = (invocation.program.clone(), redacted(&invocation.args));
        let patterns = launch.map(|it| it.patterns.clone()).unwrap_or_default();
        let language = match id.split(':').next() {
            Some("js") => Some(Language::Javascript),
            Some("python") => Some(Language::Python),
            Some("clojure") => Some(Language::Clojure),
            _ => None,
        };
        let definition = CheckDefinition {
            id,
            label: [std::slice::from_ref(&command), &args].concat().join(" "),
            kind,
            command,
            args,
            directory: invocation.dir.clone(),
            origin,
            executes_repository_code: true,
            target_runner: launch.map(|it| it.runner),
            target_runner_args: launch.map(|it| redacted(&it.invocation.args)).unwrap_or_default(),
            target_pattern: patterns.first().filter(|_| patterns.len() == 1).cloned(),
            target_patterns: patterns,
            target_files: Vec::new(),
            target_qualifications: Vec::new(),
        };
        Self { definition, role, language, is_proposed: false, invocation, aliases: Vec::new() }
    }

    fn answers_to(&self, name: &str) -> bool {
        self.definition.id == name
            || self.definition.kind.to_string() == name
            || self.aliases.iter().any(|alias| alias == name)
    }

    /// Whether nothing is left undone when its tests fail.
    fn ends_with_its_runner(&self) -> bool {
        const RUNNERS: &[&str] = &["pytest", "jest", "vitest", "mocha", "--test"];
        let mut words = [&self.invocation.program].into_iter().chain(&self.invocation.args);
        match self.role {
            Role::Configured { .. } => words.any(|word| RUNNERS.contains(&paths::name(word))),
            Role::Opaque | Role::Proof => false,
            Role::Suite(_) | Role::Script(_) | Role::Batch { .. } => true,
        }
    }

    pub fn is_selected(&self, selected: &[String]) -> bool {
        selected.is_empty() || selected.iter().any(|name| self.answers_to(name))
    }
}

impl Qualification {
    fn exact(path: &str, basis: Basis, detail: String) -> Self {
        Self {
            path: path.to_owned(),
            runner_path: path.to_owned(),
            basis,
            confidence: Confidence::High,
            detail,
            limitation: "Only running the file shows whether the runner finds tests in it.",
        }
    }
}

impl Targets {
    fn new(base: String, origin: String, launch: Launch, nested: bool) -> Self {
        Self { base, origin, launch, nested, qualified: Vec::new() }
    }

    /// `taken` counts the uses of each id, so that later batches get numbered ones.
    fn batches(self, taken: &mut FxHashMap<String, usize>) -> Vec<Check> {
        let Self { base, origin, launch, nested, qualified } = self;
        let dir = &launch.invocation.dir;
        let family = match launch.runner {
            Runner::Jest | Runner::Vitest => format!("{base}:targeted:{}", launch.runner),
            _ => format!("{base}:targeted"),
        };
        let placed = if dir.is_empty() { family.clone() } else { format!("{family}@{dir}") };
        let batch = |targets: &[Qualification]| {
            let id = match *taken.entry(placed.clone()).and_modify(|it| *it += 1).or_insert(1) {
                1 => placed.clone(),
                number => format!("{placed}:{number}"),
            };
            let invocation = launch.invocation.clone();
            let role = Role::Batch { launch: launch.clone(), nested };
            let mut check = Check::new(id, CheckKind::Test, origin.clone(), invocation, role);
            let relative = targets.iter().filter_map(|it| paths::below(dir, &it.runner_path));
            check.definition.args.extend(relative.map(str::to_owned));
            check.aliases = vec![base.clone(), family.clone(), placed.clone(), "targeted".into()];
            check.definition.label =
                format!("{} on {}", launch.runner, count(targets.len(), "related file"));
            check.definition.target_files = targets.iter().map(|it| it.path.clone()).collect();
            check.definition.target_qualifications = targets.to_vec();
            check
        };
        qualified.chunks(BATCH_TARGETS).map(batch).collect()
    }
}

/// What discovery has to go on.
pub struct Survey<'a> {
    pub project: &'a Project<'a>,
    pub graph: &'a Graph,
    pub config: &'a Config,
    pub pytest: &'a PytestConfigs,
    pub changed: &'a [&'a str],
    /// The tests that are related to any changed file, sorted.
    pub related: &'a [&'a str],
    /// The values of `--check`.
    pub selected: &'a [String],
}

impl Survey<'_> {
    /// Whole-repository commands come first, since they may build what the batches need.
    pub fn discover(&self) -> Result<Vec<Check>> {
        let mut checks = Vec::new();
        let mut targets = javascript::discover(self, &mut checks);
        targets.extend(python::discover(self, &mut checks));
        clojure::discover(self, &mut checks);
        configured::discover(self, &mut checks);
        let mut taken = FxHashMap::default();
        checks.extend(targets.into_iter().flat_map(|targets| targets.batches(&mut taken)));

        // Whether there is a batch depends on the change, so naming one is never a mistake.
        let is_known = |name: &str| {
            name == "targeted"
                || checks.iter().any(|check| check.answers_to(name))
                || name
                    .split_once(":targeted")
                    .is_some_and(|(base, _)| checks.iter().any(|it| it.answers_to(base)))
        };
        if let Some(name) =
            self.selected.iter().find(|it| !is_known(it) && !self.changed.is_empty())
        {
            let ids: Vec<_> = checks.iter().map(|check| &check.definition.id).collect();
            let found = if ids.is_empty() { "none".into() } else { some_of(&ids, 20) };
            return Err(Error::Usage(format!("--check {name} matches no check; found: {found}")));
        }
        Ok(checks)
    }

    fn changes_beneath(&self, dir: &str) -> bool {
        self.changed.iter().any(|path| paths::below(dir, path).is_some())
    }
}
