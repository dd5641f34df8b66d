//! Reading a `package.json` script far enough to find the test runner in it, without running it.

use serde_json::Value;

use super::{Invocation, Launch};
use crate::report::Runner;

/// How many scripts a script may pass through.
const MOST_HOPS: usize = 8;

/// Flags that choose how results are shown or kept, or when to stop. The observer sets its own.
const DROPPED: &[&str] = &[
    "--watch",
    "--watchAll",
    "-w",
    "--no-watch",
    "--run",
    "--ui",
    "--open",
    "--bail",
    "-b",
    "-u",
    "--update",
    "--updateSnapshot",
    "--json",
    "--reporter",
    "--reporters",
    "--outputFile",
    "--coverage",
    "--collectCoverage",
    "--passWithNoTests",
    "--onlyChanged",
    "-o",
    "--changed",
    "--changedSince",
    "--shard",
    "--test",
    "--test-reporter",
    "--test-reporter-destination",
    "--experimental-test-coverage",
    "--test-update-snapshots",
    "--test-shard",
];
const TAKES_VALUE: &[&str] = &[
    "--config",
    "-c",
    "--root",
    "-r",
    "--rootDir",
    "--dir",
    "--env",
    "--environment",
    "--mode",
    "--testEnvironment",
    "--project",
    "--pool",
    "--maxWorkers",
    "--testTimeout",
    "--exclude",
    "-t",
    "--testNamePattern",
    "--reporter",
    "--outputFile",
    "--changedSince",
    "--shard",
    "--retry",
    "--import",
    "--require",
    "--loader",
    "--experimental-loader",
    "--env-file",
    "-C",
    "--conditions",
    "--test-reporter",
    "--test-reporter-destination",
    "--test-concurrency",
    "--test-name-pattern",
    "--test-skip-pattern",
    "--test-timeout",
    "--test-shard",
    "--test-isolation",
    "--experimental-test-isolation",
    "--test-coverage-include",
    "--test-coverage-exclude",
    "--coverage.provider",
    "--coverage.reporter",
    "--coverage.reportsDirectory",
    "--coverage.include",
    "--coverage.exclude",
];
/// Jest reads every word up to the next flag as a value of these.
const TAKES_SEVERAL: &[&str] = &["--reporters"];
/// Their values are filters like any other, which Jest would add to the files that it is given.
const NAMES_FILTERS: &[&str] = &["--testPathPattern", "--testPathPatterns"];
const TAKES_NONE: &[&str] = &[
    "--ci",
    "--runInBand",
    "-i",
    "--silent",
    "--verbose",
    "--globals",
    "--forceExit",
    "--no-cache",
    "--detectOpenHandles",
    "--typecheck",
    "--no-warnings",
    "--enable-source-maps",
    "--expose-gc",
    "--test-force-exit",
    "--test-only",
];

pub struct Recognised {
    pub launch: Launch,
    /// The script does nothing else, so its failure is the runner's.
    pub alone: bool,
}

pub fn recognise(package: &Value, dir: &str, name: &str) -> Option<Recognised> {
    let mut commands = Vec::new();
    expand(&package["scripts"], name, Command::default(), MOST_HOPS, &mut commands)?;
    for (at, command) in commands.iter().enumerate() {
        if let Some(launch) = command.launch(dir) {
            // What `cd` or `export` did before would be lost.
            let is_stateful = |it: &Command| {
                it.words
                    .first()
                    .is_some_and(|it| ["cd", "export", "source", "."].contains(&it.as_str()))
            };
            let alone = commands.len() == 1;
            return (!commands[..at].iter().any(is_stateful))
                .then_some(Recognised { launch, alone });
        }
    }
    None
}

#[derive(Clone, Default)]
struct Command {
    env: Vec<(String, String)>,
    words: Vec<String>,
}

/// Appends the commands that a script comes to. `caller` has its environment and extra arguments.
fn expand(
    scripts: &Value,
    name: &str,
    caller: Command,
    hops: usize,
    into: &mut Vec<Command>,
) -> Option<()> {
    let parts: Vec<_> = scripts[name].as_str()?.split("&&").collect();
    let hooks = ["pre", "post"].iter().filter(|it| scripts[format!("{it}{name}")].is_string());
    into.extend(hooks.map(|_| Command::default()));
    for (at, part) in parts.iter().enumerate() {
        let words = split(part).filter(|_| into.len() < 100);
        let mut command = Command { env: caller.env.clone(), words: words.unwrap_or_default() };
        if at + 1 == parts.len() && !command.words.is_empty() {
            command.words.extend(caller.words.iter().cloned());
        }
        command.strip_wrappers();
        let words: Vec<_> = command.words.iter().map(String::as_str).collect();
        match words[..] {
            ["npm" | "pnpm" | "yarn" | "bun", "run" | "run-script", called, ref rest @ ..]
            | ["node", "--run", called, ref rest @ ..]
            | ["npm", called @ "test", ref rest @ ..]
            | ["pnpm" | "yarn", called, ref rest @ ..]
                if scripts[called].is_string() =>
            {
                // npm keeps for itself the flags that come before `--`.
                let is_own = |it: &&&str| words[0] == "npm" && it.starts_with('-') && **it != "--";
                let passed = rest.iter().skip_while(is_own).filter(|it| **it != "--");
                let caller = Command {
                    env: command.env.clone(),
                    words: passed.map(|&it| it.into()).collect(),
                };
                expand(scripts, called, caller, hops.checked_sub(1)?, into)?;
            }
            _ => into.push(command),
        }
    }
    Some(())
}

/// The words of a command that needs nothing of a shell but its quoting.
fn split(command: &str) -> Option<Vec<String>> {
    // Appending to the caller's NODE_OPTIONS is common, and checks inherit none.
    let command = command.replace("$NODE_OPTIONS", "");
    let mut unquoted = command.split(['"', '\'']).step_by(2);
    let is_plain = !command.contains(['$', '`', '\n'])
        && !unquoted.any(|it| it.contains(['|', ';', '&', '<', '>', '(']));
    shlex::split(&command).filter(|_| is_plain)
}

impl Command {
    /// Removes leading assignments and the programs that only start another.
    fn strip_wrappers(&mut self) {
        loop {
            let words: Vec<_> = self.words.iter().map(String::as_str).collect();
            let is_name =
                |it: &str| it.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            let length = match words[..] {
                ["pnpm" | "yarn", "exec", ..] => 2,
                ["cross-env" | "env" | "npx" | "c8" | "nyc", ..] => 1,
                [first, ..] => match first.split_once('=').filter(|(name, _)| is_name(name)) {
                    Some((name, value)) => {
                        self.env.push((name.into(), value.into()));
                        1
                    }
                    None => return,
                },
                [] => return,
            };
            self.words.drain(..length);
        }
    }

    fn launch(&self, dir: &str) -> Option<Launch> {
        let words: Vec<_> = self.words.iter().map(String::as_str).collect();
        let words = match words[..] {
            ["yarn" | "pnpm", "jest" | "vitest", ..] => &words[1..],
            _ => &words[..],
        };
        let jest_script =
            words.iter().position(|it| it.ends_with("/bin/jest.js") || it.ends_with(".bin/jest"));
        let (runner, start, rest) = match (words, jest_script) {
            (["jest", rest @ ..], _) => (Runner::Jest, vec!["jest"], rest),
            (["node", ..], Some(at)) => (Runner::Jest, words[..=at].to_vec(), &words[at + 1..]),
            (["vitest", rest @ ..], _) => (Runner::Vitest, vec!["vitest", "run"], rest),
            ([program @ ("node" | "tsx"), rest @ ..], _) if rest.contains(&"--test") => {
                (Runner::NodeTest, vec![*program, "--test"], rest)
            }
            _ => return None,
        };
        let mut invocation = Invocation { env: self.env.clone(), ..Invocation::new(dir, &start) };
        let mut suite = sort_arguments(rest, &mut invocation.args)?;
        // Vitest's command may stand after its flags.
        match suite.first().filter(|_| runner == Runner::Vitest).map(String::as_str) {
            Some("bench" | "related" | "list" | "typecheck" | "init") => return None,
            Some("run" | "watch" | "dev") => drop(suite.remove(0)),
            _ => {}
        }
        Some(Launch { runner, invocation, patterns: suite.clone(), suite })
    }
}

/// Adds the flags worth keeping to `flags` and returns the file filters. `None` if a word could be
/// either a filter or the value of a flag that is unknown here.
fn sort_arguments(words: &[&str], flags: &mut Vec<String>) -> Option<Vec<String>> {
    let mut filters = Vec::new();
    let mut words = words.iter().copied().peekable();
    while let Some(word) = words.next() {
        if !word.starts_with('-') {
            filters.push(word.to_owned());
            continue;
        }
        let name = word.split(['=', '.']).next()?;
        if NAMES_FILTERS.contains(&name) {
            filters.extend(word.split_once('=').map(|(_, filter)| filter.to_owned()));
            continue;
        }
        while TAKES_SEVERAL.contains(&name) && words.next_if(|it| !it.starts_with('-')).is_some() {}
        let takes_value = TAKES_VALUE.contains(&name) || TAKES_VALUE.contains(&word);
        let is_dropped = DROPPED.contains(&name) || name.starts_with("--test-coverage-");
        let is_literal = |it: &&str| {
            it.parse::<bool>().is_ok() || it.trim_end_matches('%').parse::<u32>().is_ok()
        };
        let value = match words.peek().filter(|next| !next.starts_with('-') && !word.contains('='))
        {
            Some(next) if takes_value || is_literal(next) => words.next(),
            Some(_)
                if !is_dropped
                    && !TAKES_NONE.contains(&name)
                    && !name.starts_with("--experimental-") =>
            {
                return None;
            }
            _ => None,
        };
        if !is_dropped {
            flags.extend([word].into_iter().chain(value).map(str::to_owned));
        }
    }
    Some(filters)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(script: &str) -> Option<String> {
        let package = json!({"scripts": {"test": script, "unit": "vitest", "again": "npm test"}});
        let Recognised { launch, alone } = recognise(&package, "", "test")?;
        let Invocation { env, program, args, .. } = launch.invocation;
        let env: String = env.iter().map(|(name, value)| format!("{name}={value} ")).collect();
        let more = if alone { "" } else { " and more" };
        Some(format!("{env}{program} {} {:?}{more}", args.join(" "), launch.suite))
    }

    #[test]
    fn ordinary_scripts_are_understood() {
        for (script, want) in [
            ("vitest run --silent", "vitest run --silent []"),
            ("vitest --config v.mjs run --coverage.provider v8", "vitest run --config v.mjs []"),
            ("jest --reporters default summary --ci", "jest --ci []"),
            ("jest --testPathPatterns=unit", r#"jest  ["unit"]"#),
            ("node --test --test-coverage-exclude 'vendor/**'", "node --test []"),
            ("yarn unit --watch=false -u", "vitest run []"),
            ("npm run unit --silent -- --config a.ts src", r#"vitest run --config a.ts ["src"]"#),
            ("tsc && cross-env TZ=UTC npx jest --ci --coverage", "TZ=UTC jest --ci [] and more"),
            ("jest --bail 2 --reporters dots -t 'a|b'", "jest -t a|b []"),
            ("node --import tsx --test 'a b/*.ts'", r#"node --test --import tsx ["a b/*.ts"]"#),
            (
                "node --experimental-vm-modules node_modules/jest/bin/jest.js -i",
                "node --experimental-vm-modules node_modules/jest/bin/jest.js -i []",
            ),
        ] {
            assert_eq!(read(script).as_deref(), Some(want), "{script}");
        }
    }

    #[test]
    fn scripts_in_doubt_stay_opaque() {
        for script in [
            "cd web && jest",
            "jest | tee log",
            "jest $FLAGS",
            "jest || true",
            "vitest bench",
            "jest --novel word",
            "npm run again",
            "mocha",
            "echo 'a && jest'",
            "jest 'open",
        ] {
            assert_eq!(read(script), None, "{script}");
        }
    }
}
