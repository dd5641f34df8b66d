//! Naming test files on a runner's command line.

use std::io;
use std::path::Path;

use super::run::Execution;
use super::spawn::absent;
use super::{Invocation, Launch};
use crate::paths;
use crate::report::{Language, Qualification, Runner};

impl Execution<'_> {
    /// The targets as arguments that the runner can take for nothing else.
    pub(super) fn target_arguments(
        &self,
        launch: &Launch,
        targets: &[Qualification],
        root: &Path,
    ) -> io::Result<Vec<String>> {
        let dir = &launch.invocation.dir;
        let present = targets.iter().filter(|it| root.join(&it.runner_path).exists());
        let relative = present.filter_map(|it| paths::below(dir, &it.runner_path));
        let mut files: Vec<_> = relative.map(|path| format!("./{path}")).collect();
        if files.is_empty() {
            return Err(io::Error::other("none of its test files is there"));
        }
        const GLOB: [char; 6] = ['*', '?', '[', '{', '(', '\\'];
        let is_typescript = |path: &str| paths::language(path) == Language::Typescript;
        if launch.runner != Runner::NodeTest
            || !files.iter().any(|it| it.contains(GLOB) || is_typescript(it))
        {
            return Ok(files);
        }
        let question =
            "[parseInt(process.versions.node) > 20, !!process.features.typescript].join()";
        let answer =
            self.spawn(&Invocation::new(dir, &["node", "-p", question]), root, None)?.output;
        let Invocation { program, args, env, .. } = &launch.invocation;
        let is_loader = |it: &str| {
            ["--import", "--require", "-r", "loader", "-types"].iter().any(|flag| it.contains(flag))
        };
        let has_loader = program == "tsx"
            || args.iter().chain(env.iter().map(|(_, value)| value)).any(|it| is_loader(it));
        if !has_loader && !answer.contains(",true") {
            files.retain(|it| !is_typescript(it));
        }
        // From version 21, Node reads each argument as a glob.
        if answer.contains("true,") {
            let literal = |c| {
                if "[(".contains(c) {
                    format!("[{c}]")
                } else if GLOB.contains(&c) {
                    "?".into()
                } else {
                    c.into()
                }
            };
            files = files.iter().map(|file| file.chars().map(literal).collect()).collect();
        }
        if files.is_empty() { Err(absent("a Node that runs TypeScript")) } else { Ok(files) }
    }
}
