//! Paths as git spells them: relative to the root, which is `""`, and with `/` on every system.

use std::path::{Component, Path};

use globset::{GlobBuilder, GlobMatcher};

use crate::report::Language;

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The path without its last extension, and that extension.
pub fn split_extension(path: &str) -> (&str, &str) {
    match name(path).rsplit_once('.') {
        Some((stem, extension)) if !stem.is_empty() => {
            (&path[..path.len() - extension.len() - 1], extension)
        }
        _ => (path, ""),
    }
}

pub fn stem(path: &str) -> &str {
    name(split_extension(path).0)
}

pub fn join(dir: &str, rest: &str) -> String {
    if dir.is_empty() || rest.is_empty() { [dir, rest].concat() } else { [dir, "/", rest].concat() }
}

/// Joins and removes `.` and `..`. `None` if that leaves the repository.
pub fn normalize(dir: &str, rest: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in dir.split('/').chain(rest.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    (!rest.starts_with('/')).then(|| parts.join("/"))
}

/// The directories that hold `path`, from the nearest to the root.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(parent(path)), |dir| (!dir.is_empty()).then(|| parent(dir)))
}

/// What follows `dir` in a path beneath it.
pub fn below<'a>(dir: &str, path: &'a str) -> Option<&'a str> {
    if dir.is_empty() { Some(path) } else { path.strip_prefix(dir)?.strip_prefix('/') }
}

/// The repository's spelling of an absolute path.
pub fn within(root: &Path, absolute: &Path) -> Option<String> {
    let parts = absolute.strip_prefix(root).ok()?.components().map(|part| match part {
        Component::Normal(name) => name.to_str(),
        _ => None,
    });
    Some(parts.collect::<Option<Vec<_>>>()?.join("/"))
}

/// A shell-style pattern, in which only `**` crosses directories.
pub fn glob(pattern: &str) -> Option<GlobMatcher> {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    Some(GlobBuilder::new(pattern).literal_separator(true).build().ok()?.compile_matcher())
}

pub fn language(path: &str) -> Language {
    match split_extension(path).1.to_ascii_lowercase().as_str() {
        "js" | "jsx" | "mjs" | "cjs" | "vue" | "svelte" => Language::Javascript,
        "ts" | "tsx" | "mts" | "cts" => Language::Typescript,
        "py" | "pyi" => Language::Python,
        "clj" | "cljs" | "cljc" | "cljr" | "cljd" | "bb" | "lpy" | "jank" => Language::Clojure,
        _ => Language::Unknown,
    }
}

/// The name of the file's programming language, if proofdiff has no parser for it.
pub fn unsupported_language(path: &str) -> Option<&'static str> {
    Some(match split_extension(path).1.to_ascii_lowercase().as_str() {
        "astro" => "Astro",
        "c" | "h" => "C",
        "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" => "C++",
        "coffee" => "CoffeeScript",
        "cs" => "C#",
        "dart" => "Dart",
        "el" => "Emacs Lisp",
        "elm" => "Elm",
        "erl" | "hrl" => "Erlang",
        "ex" | "exs" => "Elixir",
        "f90" | "f95" => "Fortran",
        "fs" | "fsx" => "F#",
        "go" => "Go",
        "groovy" => "Groovy",
        "hs" => "Haskell",
        "java" => "Java",
        "jl" => "Julia",
        "kt" | "kts" => "Kotlin",
        "lisp" => "Common Lisp",
        "lua" => "Lua",
        "ml" | "mli" => "OCaml",
        "nim" => "Nim",
        "php" => "PHP",
        "pl" | "pm" => "Perl",
        "ps1" => "PowerShell",
        "pyx" | "pxd" => "Cython",
        "r" => "R",
        "rb" => "Ruby",
        "rkt" => "Racket",
        "rs" => "Rust",
        "scala" => "Scala",
        "scm" => "Scheme",
        "sh" | "bash" | "zsh" => "Shell",
        "sol" => "Solidity",
        "swift" => "Swift",
        "zig" => "Zig",
        _ => return None,
    })
}

/// A Vue or Svelte file, whose code is in `<script>` blocks.
pub fn is_component(path: &str) -> bool {
    is_one_of(split_extension(path).1, &["vue", "svelte"])
}

pub fn is_declaration(path: &str) -> bool {
    [".d.ts", ".d.mts", ".d.cts", ".pyi"].iter().any(|suffix| path.ends_with(suffix))
}

fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// Whether a part of `path` is one of `names`, in any letter case.
pub fn has_part(path: &str, names: &[&str]) -> bool {
    path.split('/').any(|part| is_one_of(part, names))
}

pub fn is_test_dir(dir: &str) -> bool {
    has_part(dir, &["test", "tests", "__tests__", "unittest", "unittests"])
}

pub fn is_test_name(path: &str) -> bool {
    let stem = stem(path).to_ascii_lowercase();
    let ends_with =
        |word| stem.strip_suffix(word).is_some_and(|rest| rest.ends_with(['-', '_', '.']));
    is_one_of(&stem, &["test", "tests"])
        || stem.starts_with("test_")
        || stem.starts_with("test-")
        || ["test", "spec", "test-d", "spec-d"].into_iter().any(ends_with)
}

/// A source file that is named or placed like a test. It may well be a helper or a fixture.
pub fn is_test_like(path: &str) -> bool {
    language(path) != Language::Unknown
        && (is_test_dir(parent(path)) || is_test_name(path))
        && !is_declaration(path)
        && !is_component(path)
        && !has_part(path, &["__snapshots__"])
}

/// The test that a snapshot belongs to, by the rules of Jest, Vitest, AVA, node:test and syrupy.
pub fn snapshot_owner(path: &str) -> Option<String> {
    if !path.contains("snapshot") {
        return None;
    }
    let (dir, (rest, extension)) = (parent(path), split_extension(path));
    let beside = |dir, test: &str| Some(join(parent(dir), test));
    match (name(dir), extension) {
        ("__snapshots__" | "snapshots", "snap") => beside(dir, name(rest)),
        ("__snapshots__", "ambr") => beside(dir, &format!("{}.py", name(rest))),
        (module, _) if name(parent(dir)) == "__snapshots__" => {
            beside(parent(dir), &format!("{module}.py"))
        }
        (_, "snapshot") => Some(rest.to_owned()),
        _ => None,
    }
}

/// Written for people. A document among the tests is taken for a fixture.
pub fn is_prose(path: &str) -> bool {
    const NOTICES: &[&str] = &[
        "authors",
        "changelog",
        "changes",
        "contributing",
        "contributors",
        "copying",
        "history",
        "licence",
        "license",
        "license-apache",
        "license-mit",
        "news",
        "notice",
        "readme",
    ];
    let (stem, extension) = (stem(path), split_extension(path).1);
    let in_docs = has_part(parent(path), &["doc", "docs"]) && !stem.contains("requirements");
    !is_test_dir(parent(path))
        && (is_one_of(extension, &["md", "mdx", "markdown", "rst", "adoc", "asciidoc", "org"])
            || is_one_of(extension, &["", "txt"]) && is_one_of(stem, NOTICES)
            || in_docs
                && is_one_of(extension, &["txt", "png", "jpg", "jpeg", "gif", "svg", "webp"]))
}

/// The language whose dependencies this file declares or locks.
pub fn manifest_of(path: &str) -> Option<Language> {
    match name(path) {
        "package.json"
        | "package-lock.json"
        | "npm-shrinkwrap.json"
        | "pnpm-lock.yaml"
        | "pnpm-workspace.yaml"
        | "yarn.lock"
        | "bun.lock"
        | "bun.lockb" => Some(Language::Javascript),
        "pyproject.toml" | "poetry.lock" | "uv.lock" => Some(Language::Python),
        name if name.starts_with("requirements") && name.ends_with(".txt") => {
            Some(Language::Python)
        }
        "deps.edn" | "project.clj" | "bb.edn" | "shadow-cljs.edn" => Some(Language::Clojure),
        _ => None,
    }
}

/// A package manager's record of the versions that it chose, for any language.
pub fn is_lock_file(path: &str) -> bool {
    const ENDINGS: &[&str] =
        &[".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json"];
    ENDINGS.iter().any(|it| path.ends_with(it))
        || ["npm-shrinkwrap.json", "go.sum", "pylock.toml", "Package.resolved"]
            .contains(&name(path))
}

/// A configuration that Vite, Vitest, Jest or mocha finds by its name.
pub fn is_js_runner_config(path: &str) -> bool {
    ["vite.config", "vitest.config", "vitest.workspace", "jest.config", ".mocharc"]
        .contains(&stem(path))
}

/// In pytest's order of precedence.
pub const PYTEST_CONFIGS: [&str; 7] = [
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
];

/// The language whose checks read this file without any test importing it.
pub fn configures(path: &str) -> Option<Language> {
    const JS_TOOLS: &[&str] = &[
        "tsconfig.",
        "jsconfig.",
        "jest.config.",
        "vitest.config.",
        "vitest.workspace.",
        "vite.config.",
        ".mocharc.",
        "babel.config.",
        ".babelrc",
        "eslint.config.",
        ".eslintrc",
    ];
    let name = name(path);
    if JS_TOOLS.iter().any(|prefix| name.starts_with(prefix)) && !name.ends_with(".tsbuildinfo") {
        Some(Language::Javascript)
    } else if PYTEST_CONFIGS.contains(&name) || ["mypy.ini", "ruff.toml"].contains(&name) {
        Some(Language::Python)
    } else {
        manifest_of(path)
    }
}

/// Installed packages and tools' caches, which are nobody's change even where git shows them.
pub fn is_installed_or_cached(path: &str) -> bool {
    const DIRS: &[&str] = &[
        "node_modules",
        ".venv",
        "venv",
        "site-packages",
        "__pycache__",
        ".pytest_cache",
        ".mypy_cache",
        ".ruff_cache",
        ".cpcache",
        ".tox",
        ".nox",
    ];
    has_part(parent(path), DIRS)
}

/// The usual names of a compiler's or bundler's output directory.
pub fn is_build_dir(name: &str) -> bool {
    ["dist", "build", "lib", "out", "esm", "cjs"].contains(&name) || name.starts_with("dist-")
}
