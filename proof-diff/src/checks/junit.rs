//! JUnit XML, through which any runner can say what its tests did.

use std::io;

use roxmltree::{Document, Node};

use super::observed::{Observed, TestOutcome};
use crate::git::Snapshot;
use crate::paths;

const MESSAGE_LINES: usize = 5;

impl Observed {
    /// `dir` is where the runner ran.
    pub(super) fn read_junit(
        &mut self,
        xml: &str,
        dir: &str,
        snapshot: &Snapshot,
    ) -> io::Result<()> {
        let document = Document::parse(xml).map_err(io::Error::other)?;
        let root = document.root_element().tag_name().name();
        if !["testsuites", "testsuite"].contains(&root) {
            return Err(io::Error::other(format!("its root is <{root}>, want <testsuites>")));
        }
        (self.started, self.completed, self.is_from_junit) = (1, 1, true);
        let mut files = std::collections::BTreeMap::new();
        for case in document.descendants().filter(|it| it.has_tag_name("testcase")) {
            let child =
                |names: &[&str]| case.children().find(|it| names.contains(&it.tag_name().name()));
            let (outcome, message) = match (child(&["failure", "error"]), child(&["skipped"])) {
                (Some(failure), _) => (TestOutcome::Failed, message(failure)),
                (_, Some(_)) => (TestOutcome::Skipped, String::new()),
                _ => (TestOutcome::Passed, String::new()),
            };
            let place =
                (case.ancestors().find_map(|it| it.attribute("file")), case.attribute("classname"));
            let file =
                files.entry(place).or_insert_with(|| file_of(place.0, place.1, dir, snapshot));
            let name = case.attribute("name").unwrap_or_default();
            self.add_test(file.clone(), name.to_owned(), outcome, message);
        }
        Ok(())
    }
}

fn message(failure: Node) -> String {
    let (headline, body) = (failure.attribute("message"), failure.text().unwrap_or_default());
    let headline = headline.filter(|it| !body.contains(it)).into_iter().flat_map(str::lines);
    let lines = headline.chain(body.lines()).map(str::trim_end).filter(|it| !it.is_empty());
    lines.take(MESSAGE_LINES).collect::<Vec<_>>().join("\n")
}

/// The test's file, or else the name of its class.
fn file_of(file: Option<&str>, class: Option<&str>, dir: &str, snapshot: &Snapshot) -> String {
    let in_repository = |file: &str| {
        let path =
            paths::within(snapshot.root(), file.as_ref()).or_else(|| paths::normalize(dir, file));
        path.filter(|path| snapshot.id(path).is_some())
    };
    // `a.b-test.Case` is in `…/a/b_test.clj`, or the like.
    let by_module = |class: &str| {
        let module = format!("/{}", class.replace('.', "/").replace('-', "_"));
        [&*module, paths::parent(&module)].into_iter().filter(|it| it.len() > 1).find_map(
            |module| {
                let is_it =
                    |path: &str| format!("/{}", paths::split_extension(path).0).ends_with(module);
                let mut found =
                    snapshot.files().filter(|(_, it)| paths::is_test_like(it) && is_it(it));
                found.next().filter(|_| found.next().is_none()).map(|(_, path)| path.to_string())
            },
        )
    };
    let found = file.into_iter().chain(class).find_map(in_repository);
    found.or_else(|| by_module(class?)).unwrap_or_else(|| class.or(file).unwrap_or("?").to_owned())
}
