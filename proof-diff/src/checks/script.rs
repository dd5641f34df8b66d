//! Reading a `package.json` script far enough to know what it runs, without running it.

mod arguments;

use regex::Regex;
use serde_json::Value;

use super::{Invocation, Launch};
use crate::paths;
use crate::report::Runner;

/// How many scripts a script may pass through, and how many commands it may come to.
const MOST_HOPS: usize = 8;
const MOST_COMMANDS: usize = 100;

/// Flags of a package manager that change only what it prints.
const QUIET: &[&str] =
    &["-s", "--silent", "--if-present", "--stream", "--aggregate-output", "--sequential"];
/// What nyc and c8 may be given to start.
const STARTED: &[&str] = &[
    "mocha",
    "_mocha",
    "ts-mocha",
    "jest",
    "vitest",
    "node",
    "tsx",
    "npm",
    "npx",
    "pnpm",
    "yarn",
    "cross-env",
    "run-s",
    "run-p",
    "npm-run-all",
];

/// The commands that a script comes to, in order.
pub struct Script {
    commands: Vec<Command>,
}

#[derive(Clone, Default)]
struct Command {
    env: Vec<(String, String)>,
    /// Empty if it takes a shell to read it.
    words: Vec<String>,
    text: String,
    /// Something else runs beside it, or after it even if it fails.
    has_company: bool,
    /// It is in a `pre` or `post` script, which not every package manager runs.
    is_hook: bool,
}

impl Script {
    /// `None` if there is no such script. One that can't be followed has no known command.
    pub fn read(package: &Value, name: &str) -> Option<Self> {
        let text = package["scripts"][name].as_str()?.to_owned();
        let mut script = Self { commands: Vec::new() };
        if script.expand(package, name, &Command::default(), MOST_HOPS).is_none() {
            script.commands = vec![Command { text, ..Command::default() }];
        }
        Some(script)
    }

    /// The test runners that can be started without the rest of the script.
    pub fn launches(&self, dir: &str) -> Vec<Launch> {
        let commands = self.commands.iter().take_while(|it| !it.changes_the_shell());
        commands.filter_map(|it| it.launch(dir)).collect()
    }

    /// Whether a failed test can hide no other step's failure.
    pub fn ends_with_its_runner(&self) -> bool {
        let runner = self.commands.iter().position(|it| it.launch("").is_some());
        runner.is_some_and(|at| at + 1 == self.commands.len() && !self.commands[at].has_company)
    }

    pub fn rewrites_files(&self) -> bool {
        self.commands.iter().any(Command::rewrites_files)
    }

    /// Whether this script passes only if all of `other` has run and passed.
    pub fn includes(&self, other: &Self) -> bool {
        let is_same = |a: &Command, b: &Command| {
            (&a.env, &a.words) == (&b.env, &b.words) && (!a.words.is_empty() || a.text == b.text)
        };
        other.commands.iter().all(|wanted| {
            self.certain().any(|it| is_same(it, wanted) && (wanted.is_hook || !it.is_hook))
        }) || self.commands.len() == other.commands.len()
            && self.commands.iter().zip(&other.commands).all(|(a, b)| is_same(a, b))
    }

    pub fn checks_types(&self) -> bool {
        let mut programs =
            self.certain().filter(|it| !it.is_hook).filter_map(|it| it.words.first());
        programs.any(|it| ["tsc", "tsgo", "vue-tsc"].contains(&it.as_str()))
    }

    /// The commands up to the first that could skip the rest or change what they mean.
    fn certain(&self) -> impl Iterator<Item = &Command> {
        self.commands
            .iter()
            .take_while(|it| !it.changes_the_shell() && !it.text.contains(['|', ';']))
    }

    /// Appends the commands of a script. `caller` has its environment and extra arguments.
    fn expand(&mut self, package: &Value, name: &str, caller: &Command, hops: usize) -> Option<()> {
        let hook = |script: &mut Self, prefix: &str| {
            let name = format!("{prefix}{name}");
            if !package["scripts"][&name].is_string() {
                return Some(());
            }
            let caller = Command { words: Vec::new(), is_hook: true, ..caller.clone() };
            script.expand(package, &name, &caller, hops.checked_sub(1)?)
        };
        hook(self, "pre")?;
        let parts: Vec<_> = package["scripts"][name].as_str()?.split("&&").collect();
        for (at, part) in parts.iter().enumerate() {
            if self.commands.len() >= MOST_COMMANDS {
                return None;
            }
            let mut command = Command { words: split(part).unwrap_or_default(), ..caller.clone() };
            if at + 1 == parts.len() && !command.words.is_empty() {
                command.words.extend(caller.words.iter().cloned());
            }
            command.strip_wrappers(package);
            let Some(calls) = command.calls(&package["scripts"]) else {
                self.commands.push(Command { text: part.trim().into(), ..command });
                continue;
            };
            for (called, caller) in calls {
                self.expand(package, &called, &caller, hops.checked_sub(1)?)?;
            }
        }
        hook(self, "post")
    }
}

/// The words of a command that needs nothing of a shell but its quoting.
fn split(command: &str) -> Option<Vec<String>> {
    // Appending to the caller's NODE_OPTIONS is common, and what it had is seldom needed.
    let command = command.replace("$NODE_OPTIONS", "");
    let mut unquoted = command.split(['"', '\'']).step_by(2);
    let is_plain = !command.replace("$/", "").contains(['$', '`', '\n'])
        && !unquoted.any(|it| it.contains(['|', ';', '&', '<', '>', '(']));
    shlex::split(&command).filter(|_| is_plain)
}

fn names_matching(scripts: &Value, pattern: &str) -> Option<Vec<String>> {
    let pattern = Regex::new(pattern).ok()?;
    let names: Vec<_> =
        scripts.as_object()?.keys().filter(|it| pattern.is_match(it)).cloned().collect();
    (!names.is_empty()).then_some(names)
}

impl Command {
    fn words(&self) -> Vec<&str> {
        self.words.iter().map(String::as_str).collect()
    }

    /// Removes leading assignments and the programs that only start another.
    fn strip_wrappers(&mut self, package: &Value) {
        loop {
            let words = self.words();
            let is_name =
                |it: &str| it.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            let length = match words[..] {
                ["pnpm" | "yarn", "exec", ..] => 2,
                ["pnpm" | "yarn", program @ ("jest" | "vitest" | "mocha" | "tsc"), ..]
                    if !package["scripts"][program].is_string() =>
                {
                    1
                }
                ["cross-env" | "env" | "npx", ..] => 1,
                [tool @ ("c8" | "nyc"), ..] => {
                    let started = words.iter().position(|it| STARTED.contains(&paths::name(it)));
                    let Some(length) = started else { return };
                    let is_threshold = |it: &&str| *it == "--100" || it.starts_with("--check-cov");
                    self.has_company |= words[..length].iter().any(is_threshold)
                        || package[tool]["check-coverage"] == true;
                    length
                }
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

    /// The scripts that it runs, each with what it passes on. `None` if it is no call of scripts.
    fn calls(&self, scripts: &Value) -> Option<Vec<(String, Self)>> {
        let mut words = self.words();
        if let ["run-s" | "run-p" | "npm-run-all", ..] = words[..] {
            return self.calls_of_run_all(scripts);
        }
        let is_verb = |it: &&str| ["run", "run-script"].contains(it) || QUIET.contains(it);
        let name = 1 + words.iter().skip(1).take_while(|it| is_verb(it)).count();
        let rest = words.split_off((name + 1).min(words.len()));
        words.retain(|it| !QUIET.contains(it));
        let names = match words[..] {
            ["pnpm", "run", pattern] if pattern.starts_with('/') => {
                names_matching(scripts, pattern[1..].strip_suffix('/')?)?
            }
            ["npm" | "pnpm" | "yarn" | "bun", "run" | "run-script", called]
            | ["npm", called @ "test"]
            | ["pnpm" | "yarn", called] => vec![called.to_owned()],
            ["node", "--run"] => {
                let (called, rest) = rest.split_first()?;
                return scripts[called].is_string().then(|| vec![self.call(called, rest, false)]);
            }
            _ => return None,
        };
        // npm keeps for itself the flags that come before `--`.
        let is_own = |it: &&&str| words[0] == "npm" && it.starts_with('-') && **it != "--";
        let (own, passed) = rest.split_at(rest.iter().take_while(is_own).count());
        let is_elsewhere = |it: &&str| {
            it.starts_with("-w") || it.starts_with("--work") || it.starts_with("--prefix")
        };
        (!own.iter().any(is_elsewhere) && names.iter().all(|it| scripts[it].is_string()))
            .then(|| names.iter().map(|it| self.call(it, passed, names.len() > 1)).collect())
    }

    fn calls_of_run_all(&self, scripts: &Value) -> Option<Vec<(String, Self)>> {
        let words = self.words();
        let (flags, tasks): (Vec<&str>, Vec<&str>) =
            words[1..].iter().partition(|it| it.starts_with('-'));
        let keeps_order =
            ["-s", "--serial", "--sequential", "--silent", "-l", "--print-label", "-n"];
        let in_order = words[0] != "run-p" && flags.iter().all(|it| keeps_order.contains(it));
        let mut calls = Vec::new();
        for task in tasks {
            let task: Vec<_> = task.split_whitespace().collect();
            let pattern =
                regex::escape(task.first()?).replace(r"\*\*", ".*").replace(r"\*", "[^:]*");
            let names = names_matching(scripts, &format!("^{pattern}$"))?;
            // The order of the matches is lost in reading the JSON.
            calls.extend(
                names.iter().map(|it| self.call(it, &task[1..], !in_order || names.len() > 1)),
            );
        }
        (!calls.is_empty()).then_some(calls)
    }

    fn call(&self, name: &str, passed: &[&str], has_company: bool) -> (String, Self) {
        let words = passed.iter().filter(|it| **it != "--").map(|&it| it.into()).collect();
        (name.into(), Self { words, has_company: self.has_company || has_company, ..self.clone() })
    }

    /// What `cd` or `export` does would be lost on a command that is started alone.
    fn changes_the_shell(&self) -> bool {
        matches!(self.text.split(' ').next(), Some("cd" | "export" | "source" | "."))
    }

    fn rewrites_files(&self) -> bool {
        let words: Vec<_> = self.text.split([' ', ';', '"', '\'']).chain(self.words()).collect();
        let has = |any: &[&str]| words.iter().any(|it| any.contains(it));
        has(&["--fix", "--write", "--fix=true", "--write=true", "--test-update-snapshots"])
            || has(&["prettier"]) && has(&["-w"])
            || has(&["biome"]) && has(&["--apply", "--apply-unsafe"])
            || has(&["jest", "vitest"]) && has(&["-u", "--update", "--updateSnapshot"])
    }

    fn launch(&self, dir: &str) -> Option<Launch> {
        let words = self.words();
        let tool = |word: &str| match paths::name(word).trim_end_matches(".js") {
            _ if word.contains('/') && !word.contains("bin/") => None,
            "jest" => Some(Runner::Jest),
            "mocha" | "_mocha" | "ts-mocha" => Some(Runner::Mocha),
            _ => None,
        };
        let script = words.iter().position(|it| it.contains('/') && tool(it).is_some());
        let (runner, start, rest) = match (&words[..], script) {
            (["node" | "tsx", ..], Some(at)) => {
                (tool(words[at])?, words[..=at].to_vec(), &words[at + 1..])
            }
            (["vitest", rest @ ..], _) => (Runner::Vitest, vec!["vitest", "run"], rest),
            ([program @ ("node" | "tsx"), rest @ ..], _) if rest.contains(&"--test") => {
                (Runner::NodeTest, vec![*program, "--test"], rest)
            }
            ([program, rest @ ..], _) => {
                let name = paths::name(program).trim_end_matches(".js").trim_start_matches('_');
                (tool(program)?, vec![name], rest)
            }
            _ => return None,
        };
        let mut invocation = Invocation { env: self.env.clone(), ..Invocation::new(dir, &start) };
        let mut suite = match runner {
            Runner::Mocha => arguments::sort_for_mocha(rest, &mut invocation.args)?,
            _ => arguments::sort(rest, &mut invocation.args)?,
        };
        // Vitest's command may stand after its flags.
        match suite.first().filter(|_| runner == Runner::Vitest).map(String::as_str) {
            Some("bench" | "related" | "list" | "typecheck" | "init") => return None,
            Some("run" | "watch" | "dev") => drop(suite.remove(0)),
            _ => {}
        }
        Some(Launch { runner, invocation, patterns: suite.clone(), suite })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn of(script: &str) -> Option<Script> {
        let scripts = json!({
            "test": script, "unit": "vitest", "again": "npm test", "lint": "eslint .",
            "ci:lint": "eslint .", "ci:spec": "mocha", "fix": "npm run lint -- --fix",
            "first": "jest", "prefirst": "tsc", "last": "jest", "postlast": "tsc",
        });
        Script::read(&json!({"scripts": scripts}), "test")
    }

    fn read(script: &str) -> Option<String> {
        let script = of(script)?;
        let launch = script.launches("").into_iter().next()?;
        let Invocation { env, program, args, .. } = launch.invocation;
        let env: String = env.iter().map(|(name, value)| format!("{name}={value} ")).collect();
        let more = if script.ends_with_its_runner() { "" } else { " and more" };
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
            ("tsc && cross-env TZ=UTC npx jest --ci --coverage", "TZ=UTC jest --ci []"),
            ("mocha -R dot -u tdd --recursive -b test/", r#"mocha -u tdd --recursive ["test/"]"#),
            ("./node_modules/mocha/bin/_mocha --spec a.js", r#"mocha  ["a.js"]"#),
            ("nyc --reporter html -x lib mocha -t 5", "mocha -t 5 []"),
            ("c8 --all npm run -s unit", "vitest run []"),
            ("c8 --100 node --test", "node --test [] and more"),
            ("run-s lint unit", "vitest run []"),
            ("run-s -c lint unit", "vitest run [] and more"),
            ("run-p lint unit", "vitest run [] and more"),
            ("npm-run-all ci:*", "mocha  [] and more"),
            ("pnpm run '/^ci:(lint|spec)$/'", "mocha  [] and more"),
            ("pnpm run '/^ci:s/'", "mocha  []"),
            ("jest && npm run lint", "jest  [] and more"),
            ("jest && mocha", "jest  [] and more"),
            ("npm run first", "jest  []"),
            ("npm run last", "jest  [] and more"),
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
    fn a_script_that_rewrites_files_is_known() {
        for script in
            ["npm run fix && jest", "prettier -w .", "biome check --write | cat", "jest -u"]
        {
            assert!(of(script).unwrap().rewrites_files(), "{script}");
        }
        for script in
            ["eslint --fix-dry-run .", "mocha -u tdd", "jest -w 2", "biome check --write=false"]
        {
            assert!(!of(script).unwrap().rewrites_files(), "{script}");
        }
    }

    #[test]
    fn a_script_includes_only_what_must_pass_for_it_to_pass() {
        let lint = of("eslint .").unwrap();
        for script in ["npm run lint && jest", "jest && eslint .", "run-p ci:*"] {
            assert!(of(script).unwrap().includes(&lint), "{script}");
        }
        for script in
            ["npm run lint || true", "eslint src", "cd a && eslint .", "a || b && eslint ."]
        {
            assert!(!of(script).unwrap().includes(&lint), "{script}");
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
            "mocha --novel word",
            "echo 'a && jest'",
            "jest 'open",
        ] {
            assert_eq!(read(script), None, "{script}");
        }
    }
}
