//! Line coverage from an LCOV file. It is shown beside the evidence and changes no status or risk.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::git::{Git, Target};
use crate::limits::{LCOV_BYTES, LISTED_LINES, Limit, Notes};
use crate::project::Project;
use crate::report::{Binding, ChangedFile, CoverageArtifact, CoverageState, FileCoverage};
use crate::text::{count, some_of};
use crate::{paths, text};

pub struct Coverage {
    pub artifact: CoverageArtifact,
    /// For each changed file, whether each measured line was hit.
    hits: FxHashMap<String, FxHashMap<u32, bool>>,
}

impl Coverage {
    pub fn load(
        path: &Path,
        commit: &str,
        git: &Git,
        project: &Project,
        target: &Target,
        changed: &[&str],
    ) -> Result<Self> {
        let resolved = git.commit(commit)?;
        let (binding, detail) = match target {
            Target::Commit(it) if *it == resolved => (
                Binding::DeclaredCommitMatched,
                "The coverage file was declared to be from the selected commit.",
            ),
            Target::Commit(_) => (
                Binding::CommitMismatch,
                "The coverage file was not used: it is from another commit.",
            ),
            _ => (
                Binding::UncommittedSelection,
                "The coverage file was not used: it needs --base or --range.",
            ),
        };
        let artifact = CoverageArtifact {
            format: "lcov",
            artifact: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            supplied_commit: commit.to_owned(),
            resolved_commit: resolved,
            target_commit: if let Target::Commit(it) = target { Some(it.clone()) } else { None },
            commit_binding: binding,
            accepted: binding == Binding::DeclaredCommitMatched,
            files_parsed: 0,
            line_records: 0,
            detail: detail.to_owned(),
        };
        let mut coverage = Self { artifact, hits: FxHashMap::default() };
        if coverage.artifact.accepted {
            let read = coverage.read(&git.root().join(path), project, changed);
            read.map_err(|cause| Error::Input { what: "LCOV file", path: path.to_owned(), cause })?;
        } else {
            project.notes.add(detail.to_owned());
        }
        Ok(coverage)
    }

    fn read(&mut self, path: &Path, project: &Project, changed: &[&str]) -> Result<(), String> {
        let bytes = text::read_bounded(path, LCOV_BYTES).map_err(|error| error.to_string())?;
        let own = paths::within(project.snapshot.root(), path).unwrap_or_default();
        let mut strangers = Vec::new();
        // `Some(None)` in the record of a file that didn't change.
        let mut record: Option<Option<String>> = None;
        for (line, number) in text::lines(&text::decode(&bytes)).map(str::trim).zip(1..) {
            let wrong = |want: &str| {
                format!(
                    "line {number} is {:?}, want {want}",
                    line.chars().take(60).collect::<String>()
                )
            };
            let (tag, value) = line.split_once(':').unwrap_or((line, ""));
            match tag.to_ascii_uppercase().as_str() {
                "SF" if record.is_some() => return Err(wrong("end_of_record")),
                "SF" => {
                    let source = locate(project, &own, value.trim());
                    strangers.extend(source.is_none().then(|| paths::name(value).to_owned()));
                    record = Some(source.filter(|it| changed.binary_search(&it.as_str()).is_ok()));
                    self.artifact.files_parsed += 1;
                }
                "DA" => {
                    let source = record.as_ref().ok_or_else(|| wrong("SF first"))?;
                    let (line, hit) = measurement(value).ok_or_else(|| wrong("DA:LINE,HITS"))?;
                    if let Some(source) = source {
                        *self.hits.entry(source.clone()).or_default().entry(line).or_default() |=
                            hit;
                    }
                    self.artifact.line_records += 1;
                }
                "END_OF_RECORD" => record = None,
                _ if line.is_empty() || line.starts_with('#') => {}
                tag if line.contains(':') && tag.bytes().all(|it| it.is_ascii_uppercase()) => {}
                _ => return Err(wrong("an LCOV record such as SF:PATH")),
            }
        }
        if record.is_some() || self.artifact.files_parsed == 0 {
            return Err("it is empty or cut short; want records from SF to end_of_record".into());
        }
        if !strangers.is_empty() {
            let (files, names) = (count(strangers.len(), "file"), some_of(&strangers, 3));
            project
                .notes
                .add(format!("The coverage file names {files} that the commit lacks: {names}."));
        }
        Ok(())
    }

    pub fn of(&self, file: &ChangedFile, notes: &Notes) -> Option<FileCoverage> {
        let hits = self.hits.get(&file.path);
        let with = |hit: Option<bool>| -> Vec<u32> {
            file.added_lines()
                .filter(|line| hits.and_then(|it| it.get(line)).copied() == hit)
                .collect()
        };
        let (covered, mut uncovered, mut unmeasured) =
            (with(Some(true)).len(), with(Some(false)), with(None));
        let (missed, unknown) = (uncovered.len(), unmeasured.len());
        let state = match (covered, missed, unknown) {
            _ if !self.artifact.accepted => return None,
            (0, 0, 0) => CoverageState::NotApplicable,
            (_, 0, 0) => CoverageState::AllCovered,
            (1.., _, _) => CoverageState::PartiallyCovered,
            (_, 1.., _) => CoverageState::Uncovered,
            _ => CoverageState::Unmeasured,
        };
        notes.cap(&mut uncovered, LISTED_LINES, Limit::Lines, &file.path);
        notes.cap(&mut unmeasured, LISTED_LINES, Limit::Lines, &file.path);
        Some(FileCoverage {
            state,
            changed_lines: file.additions,
            measured_changed_lines: covered + missed,
            covered_changed_lines: covered,
            uncovered_changed_lines: missed,
            unmeasured_changed_lines: unknown,
            uncovered_line_numbers: uncovered,
            unmeasured_line_numbers: unmeasured,
            detail: format!(
                "Of {}: {covered} hit, {missed} not hit, {unknown} not measured.",
                count(file.additions, "added line")
            ),
        })
    }
}

/// `LINE,HITS` and perhaps a checksum. Some tools write a large count with an exponent.
fn measurement(value: &str) -> Option<(u32, bool)> {
    let mut fields = value.split(',').map(str::trim);
    let (line, hits) = (fields.next()?.parse().ok()?, fields.next()?.parse::<f64>().ok()?);
    (hits.is_finite() && hits >= 0.0).then_some((line, hits > 0.0))
}

/// A relative path starts where the runner ran: in a package above the LCOV file, or at the root.
fn locate(project: &Project, lcov: &str, source: &str) -> Option<String> {
    let source = source.replace('\\', "/");
    let exists = |path: &String| project.snapshot.id(path).is_some();
    let path = Path::new(&source);
    if path.is_absolute() {
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        return paths::within(project.snapshot.root(), &real).filter(exists);
    }
    paths::ancestors(lcov).filter_map(|dir| paths::normalize(dir, &source)).find(exists)
}
