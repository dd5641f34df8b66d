//! mypy and Ruff, run on the files that the project itself gives them.

use std::sync::LazyLock;

use configparser::ini::Ini;
use regex::Regex;

use crate::checks::{Check, Invocation, Role, Survey};
use crate::paths;
use crate::report::CheckKind;

/// Each tool is made to print one line for each finding and nothing else, since quoted code and
/// totals would make an old finding look new. Ruff must not edit files, whatever its settings say.
const RUFF_FLAGS: &[&str] = &["--output-format=concise", "--quiet", "--no-fix", "--no-fix-only"];
const MYPY_FLAGS: &[&str] = &["--no-pretty", "--no-error-summary"];

pub fn discover(survey: &Survey, checks: &mut Vec<Check>) {
    let mut add = |kind, tool: &str, origin: &str, args: Vec<String>, flags: &[&str]| {
        let mut invocation = Invocation::new("", &["python3", "-m", tool]);
        invocation.args.extend(args.into_iter().chain(flags.iter().map(|&it| it.into())));
        let id = format!("python:{kind}:{tool}");
        checks.push(Check::new(id, kind, origin.into(), invocation, Role::Opaque));
    };
    if let Some((origin, keys)) = tool_settings(survey, "mypy", &["mypy.ini", ".mypy.ini"]) {
        // Any path that mypy is given replaces those of its configuration.
        let names_code = keys.iter().any(|it| ["files", "packages", "modules"].contains(&&**it));
        let args = if names_code { Vec::new() } else { mypy_arguments(survey) };
        add(CheckKind::Typecheck, "mypy", origin, args, MYPY_FLAGS);
    }
    if let Some((origin, _)) = tool_settings(survey, "ruff", &[".ruff.toml", "ruff.toml"]) {
        let mut args = vec!["check".to_owned()];
        let own = own_commands(survey, "ruff check").into_iter().next().unwrap_or_default();
        let values = own.iter().take_while(|it| !it.starts_with('-'));
        args.extend(values.filter(|it| exists(survey, it)).cloned());
        add(CheckKind::Lint, "ruff", origin, args, RUFF_FLAGS);
    }
}

/// The file that configures a tool, and the settings in the tool's main section.
fn tool_settings(
    survey: &Survey,
    tool: &str,
    own_files: &[&'static str],
) -> Option<(&'static str, Vec<String>)> {
    let snapshot = survey.project.snapshot;
    if let Some(name) = own_files.iter().find(|name| snapshot.has("", name)) {
        let mut ini = Ini::new();
        ini.set_multiline(true);
        let section = snapshot.text(name).and_then(|text| ini.read(text).ok()?.remove(tool));
        return Some((name, section.unwrap_or_default().into_keys().collect()));
    }
    let pyproject: toml::Table = survey.project.config("", "pyproject.toml")?.parse().ok()?;
    let section = pyproject.get("tool")?.get(tool)?.as_table()?;
    Some(("pyproject.toml", section.keys().cloned().collect()))
}

/// What to check, when mypy's configuration doesn't say.
fn mypy_arguments(survey: &Survey) -> Vec<String> {
    let installs = |arg: &String| ["--install-types", "--non-interactive"].contains(&&**arg);
    let names_code = |arg: &String| {
        ["-p", "--package", "-m", "--module"].contains(&&**arg) || exists(survey, arg)
    };
    let mut commands = own_commands(survey, "mypy").into_iter();
    match commands.find(|args| args.iter().any(names_code)) {
        Some(args) => args.into_iter().filter(|it| !installs(it)).collect(),
        None => {
            let mut files = survey.project.snapshot.files();
            let has_src = files.any(|(_, it)| it.starts_with("src/") && it.ends_with(".py"));
            vec![if has_src { "src" } else { "." }.into()]
        }
    }
}

fn exists(survey: &Survey, path: &str) -> bool {
    paths::normalize("", path).is_some_and(|path| {
        let mut files = survey.project.snapshot.files();
        files.any(|(_, file)| **file == *path || paths::below(&path, file).is_some())
    })
}

/// The arguments of each plain use of `command` in the project's tox.ini, Makefile or workflows.
fn own_commands(survey: &Survey, command: &str) -> Vec<Vec<String>> {
    let snapshot = survey.project.snapshot;
    let workflows = snapshot.files().map(|(_, path)| &**path);
    let workflows = workflows.filter(|path| paths::parent(path) == ".github/workflows");
    let texts = ["tox.ini", "Makefile"].into_iter().chain(workflows);
    let texts: Vec<_> = texts.filter_map(|path| snapshot.text(path)).collect();
    texts.iter().flat_map(|text| text.lines()).filter_map(|it| arguments_of(it, command)).collect()
}

fn arguments_of(line: &str, command: &str) -> Option<Vec<String>> {
    static LAUNCHER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[\s@-]*(run:|commands\s*=)?\s*((uv|poetry|pdm|pipenv) run )?(\S+ -m )?")
            .expect("it is constant")
    });
    static POSITIONAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{posargs:?([^{}]*)\}").expect("it is constant"));
    let line = LAUNCHER.replace(line, "");
    let args = POSITIONAL.replace_all(line.strip_prefix(command)?.strip_prefix(' ')?, "$1");
    // Anything that a shell, make or tox would expand can't be repeated here.
    let is_plain = !args.contains(|c| "$`{}*?&|;<>\\".contains(c));
    shlex::split(&args).filter(|_| is_plain)
}
