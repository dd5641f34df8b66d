//! Static analysis: the change, the project, and the tests that relate them.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Options;
use crate::checks::Survey;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::evidence::Subject;
use crate::git::{self, Change, Comparison, FileId, Git, Snapshot, Target};
use crate::graph::Graph;
use crate::inputs::{Coverage, TestMap};
use crate::lang::{Facts, THREAD_STACK};
use crate::limits::Notes;
use crate::paths;
use crate::project::Project;
use crate::pytest_config::PytestConfigs;
use crate::report::{Language, Repository};
use crate::symbols::{Outline, Side};
use crate::text::some_of;

/// Each reserves a large stack, and git is the bottleneck long before there are this many.
const MOST_THREADS: usize = 8;

/// All that is known of a change before any of its code runs.
pub(super) struct Study<'a> {
    pub git: &'a Git,
    pub comparison: &'a Comparison,
    pub repository: Repository,
    pub project: &'a Project<'a>,
    pub graph: &'a Graph,
    pub survey: &'a Survey<'a>,
    pub subjects: Vec<Subject>,
    pub coverage: Option<Coverage>,
}

pub(super) fn study<T: Send>(
    options: &Options,
    finish: fn(&Options, Study) -> Result<T>,
) -> Result<T> {
    let threads =
        std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_THREADS));
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(THREAD_STACK).build();
    let pool = pool.map_err(|error| Error::io("start threads")(std::io::Error::other(error)))?;
    pool.install(|| study_in(options, &Git::open(&options.repo)?, finish))
}

fn study_in<T>(
    options: &Options,
    git: &Git,
    finish: fn(&Options, Study) -> Result<T>,
) -> Result<T> {
    let comparison = &git.compare(&options.selection)?;
    let (notes, target) = (Notes::default(), &comparison.target);
    let (repository, listed) = rayon::join(
        || git.describe(),
        || -> Result<_> {
            let untracked = untracked(options, git, target, &notes)?;
            let snapshot = Snapshot::list(git, target, &untracked)?;
            Ok((git::changes(git, comparison, &snapshot, &untracked)?, snapshot))
        },
    );
    let (repository, (changes, snapshot)) = (repository?, listed?);
    if options.run_checks && !changes.is_empty() {
        git::require_aligned(git, target)?;
    }

    let removed = changes.iter().filter_map(|change| change.file.removed_path());
    let gone = removed.filter(|path| snapshot.id(path).is_none()).map(Arc::from).collect();
    let project = Project::load(&snapshot, gone, &notes)?;
    let pytest = PytestConfigs::load(&project);
    let (outlines, gone_facts) = outline(git, &project, &changes)?;
    let watched = outlines.iter().flat_map(|it| &it.names).map(String::as_str).collect();
    let graph = Graph::build(&project, &pytest, &watched, gone_facts.into_iter())?;

    let changed: Vec<_> = changes.iter().map(|change| change.file.path.as_str()).collect();
    let map =
        options.test_map.as_ref().map(|it| TestMap::load(it, &project, &graph, target, &changed));
    let mut map = map.transpose()?.unwrap_or_default();
    let old_text = |blob: &str| {
        let text = git.blobs(&[Some(blob)], |_, content| content?.text().ok())?.pop();
        Ok(text.flatten().unwrap_or_default())
    };
    let config = Config::load(&project, &changes, old_text)?;
    map.add_rules(&config, &project, &changed);
    let coverage = options.coverage.as_ref();
    let coverage = coverage
        .map(|(path, commit)| Coverage::load(path, commit, git, &project, target, &changed))
        .transpose()?;
    let subject = |(change, mut outline): (&Change, Outline)| {
        let mut file = change.file.clone();
        file.deleted_symbol_hints = std::mem::take(&mut outline.deleted);
        Subject::new(file, outline, &project, &graph, &map)
    };
    let subjects: Vec<_> = changes.par_iter().zip(outlines).map(subject).collect();

    let related: FxHashSet<_> = subjects.iter().flat_map(|it| &it.related).collect();
    let mut related: Vec<_> = related.into_iter().map(|&id| &**project.path(id)).collect();
    related.sort_unstable();
    let survey = &Survey {
        config: &config,
        project: &project,
        graph: &graph,
        pytest: &pytest,
        changed: &changed,
        related: &related,
        selected: &options.checks,
    };
    let (project, graph) = (&project, &graph);
    finish(
        options,
        Study { git, comparison, repository, project, graph, survey, subjects, coverage },
    )
}

/// The untracked files that belong to the change.
fn untracked(options: &Options, git: &Git, target: &Target, notes: &Notes) -> Result<Vec<String>> {
    if *target != Target::WorkTree {
        return Ok(Vec::new());
    }
    let lcov = options.coverage.iter().map(|(path, _)| git.root().join(path));
    let own = options.outputs.iter().cloned().chain(lcov);
    let own: Vec<_> =
        own.filter_map(|path| paths::within(git.root(), &path.canonicalize().ok()?)).collect();
    let others = git.untracked()?.into_iter().filter(|path| !own.contains(path));
    let (installed, written): (Vec<_>, _) =
        others.partition(|path| paths::is_installed_or_cached(path));
    if !installed.is_empty() {
        notes.add(format!("Left out as installed packages or caches: {}.", some_of(&installed, 2)));
    }
    Ok(written)
}

type GoneFacts = Vec<(FileId, Facts)>;

/// Parses both sides of every changed source.
fn outline(git: &Git, project: &Project, changes: &[Change]) -> Result<(Vec<Outline>, GoneFacts)> {
    let (mut outlines, mut gone) = (Vec::new(), Vec::new());
    // A chunk's texts are all in memory at once.
    for changes in changes.chunks(256) {
        let is_source = |change: &&Change| change.file.language != Language::Unknown;
        let blobs: Vec<_> =
            changes.iter().map(|it| Some(it).filter(is_source)?.old_blob.as_deref()).collect();
        let olds = git.blobs(&blobs, |_, content| content)?;
        let ids: Vec<_> = changes
            .iter()
            .filter(is_source)
            .filter_map(|it| project.snapshot.id(&it.file.path))
            .collect();
        let news =
            project.snapshot.read(&ids, |id, content| (&**project.snapshot.path(id), content))?;
        let news: BTreeMap<_, _> = news.into_iter().collect();
        let both = changes.par_iter().zip(olds).map(|(Change { file, .. }, old)| {
            let new = news.get(file.path.as_str());
            let old = old.or_else(|| file.previous_path.as_ref().and(new.cloned()));
            let old_path = file.previous_path.as_ref().unwrap_or(&file.path);
            let old = old.and_then(|content| Side::parse(old_path, content).ok());
            let outline = match new.map(|it| Side::parse(&file.path, it.clone())).transpose() {
                Ok(new) => Outline::of(file, old.as_ref(), new.as_ref()),
                Err(limit) => Outline { unparsed: Some(limit), ..Outline::default() },
            };
            (outline, project.gone_id(old_path).zip(old.map(|old| old.facts)))
        });
        for (outline, facts) in both.collect::<Vec<_>>() {
            outlines.push(outline);
            gone.extend(facts);
        }
    }
    Ok((outlines, gone))
}
