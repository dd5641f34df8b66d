//! Which files mocha takes for tests, by its arguments and its configuration.

use globset::GlobMatcher;
use regex::Regex;

use crate::checks::Launch;
use crate::paths;
use crate::project::Project;

/// mocha reads the first of these that exists.
const CONFIGS: &[&str] = &["cjs", "js", "mjs", "yaml", "yml", "jsonc", "json"];
/// Files of the suite that by custom set up the others, without being imported by them.
const SETUP: &[&str] = &["setup", "bootstrap", "hooks", "helper", "helpers", "init"];

pub struct Files {
    taken: Vec<GlobMatcher>,
    ignored: Vec<GlobMatcher>,
}

impl Files {
    pub fn of(project: &Project, launch: &Launch) -> Self {
        let (dir, args) = (launch.invocation.dir.as_str(), &launch.invocation.args);
        let text = |name: &str| project.snapshot.text(&paths::normalize(dir, name)?);
        let file = match flag_values(args, "config").first() {
            Some(name) => text(name),
            None if args.iter().any(|it| it == "--no-config") => None,
            None => CONFIGS.iter().find_map(|it| text(&format!(".mocharc.{it}"))),
        };
        let package = project.packages.get(dir).map(|it| it["mocha"].to_string());
        let config = [file.unwrap_or_default(), package.unwrap_or_default()].join("\n");
        let option = |name| [flag_values(args, name), config_values(&config, name)].concat();

        let mut specs = [launch.suite.clone(), option("spec")].concat();
        if specs.is_empty() {
            specs.push("test".into());
        }
        let is_recursive = args.iter().any(|it| it == "--recursive")
            || config_values(&config, "recursive").iter().any(|it| it == "true");
        let depth = if is_recursive { "**/" } else { "" };
        let mut extensions = option("extension").join(",").replace(",.", ",");
        if extensions.is_empty() {
            extensions = "js,cjs,mjs".into();
        }
        let extensions = extensions.trim_start_matches('.');
        let globs = |spec: &String| {
            let spec = spec.trim_end_matches('/');
            let inside = paths::join(spec.trim_start_matches('.').trim_start_matches('/'), depth);
            let inside = format!("{}/*", inside.trim_end_matches('/'));
            let with_extension = |it: &str| format!("{it}.{{{extensions}}}");
            [spec.to_owned(), with_extension(spec), with_extension(inside.trim_start_matches('/'))]
        };
        Self {
            taken: specs.iter().flat_map(globs).filter_map(|it| glob(&it)).collect(),
            ignored: [option("ignore"), option("exclude")]
                .concat()
                .iter()
                .filter_map(|it| glob(it))
                .collect(),
        }
    }

    pub fn has(&self, relative: &str) -> bool {
        let any = |globs: &[GlobMatcher]| globs.iter().any(|it| it.is_match(relative));
        any(&self.taken) && !any(&self.ignored)
    }

    /// The files to load before any part of the suite.
    pub fn setup(&self, project: &Project, dir: &str) -> Vec<String> {
        let files = project.snapshot.files().filter_map(|(_, path)| paths::below(dir, path));
        let is_setup = |path: &str| SETUP.contains(&paths::stem(path).trim_start_matches('_'));
        files.filter(|it| is_setup(it) && self.has(it)).map(|it| format!("./{it}")).collect()
    }
}

/// mocha's globs may also list choices as `@(a|b)`.
fn glob(pattern: &str) -> Option<GlobMatcher> {
    let mut pattern = pattern.trim_start_matches("./").to_owned();
    if pattern.contains("@(") || pattern.contains("+(") {
        pattern = pattern.replace("@(", "{").replace("+(", "{").replace('|', ",").replace(')', "}");
    }
    paths::glob(&pattern)
}

fn flag_values(args: &[String], name: &str) -> Vec<String> {
    let flag = format!("--{name}");
    let value = |(at, arg): (usize, &String)| match arg.strip_prefix(&flag)? {
        "" => args.get(at + 1).cloned(),
        rest => rest.strip_prefix('=').map(str::to_owned),
    };
    args.iter().enumerate().filter_map(value).collect()
}

/// The literal values of a key, as JSON, YAML and JavaScript all write them.
fn config_values(config: &str, name: &str) -> Vec<String> {
    const QUOTED: &str = r#""[^"\n]*"|'[^'\n]*'"#;
    let lines = config.lines().filter(|it| !it.trim_start().starts_with(['#', '/']));
    let config = lines.collect::<Vec<_>>().join("\n");
    let list = format!(r"\s*\[(?:{QUOTED}|[^\]])*\]|(?:\s*\n[ \t]*- .*)+");
    let entry = format!(
        r#"(?m)(?:^|[\s{{,])["']?{name}["']?\s*:({list}|\s*(?:{QUOTED}|(?:\{{[^}}]*\}}|[^\s,}}])+))"#
    );
    let item = format!(r"{QUOTED}|#.*|(?:\{{[^}}]*\}}|[^\s,\[\]])+");
    let [entry, item] = [entry, item].map(|it| Regex::new(&it).expect("only the name varies"));
    let values = entry.captures_iter(&config).filter_map(|it| it.get(1));
    let items = values.flat_map(|it| item.find_iter(it.as_str())).map(|it| it.as_str());
    let items = items.filter(|it| *it != "-" && !it.starts_with('#'));
    items.map(|it| it.trim_matches(['"', '\'']).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_gives_its_specs() {
        for config in [
            r#"{"exit":true,"spec":["a/*.{js,ts}","b"]}"#,
            "module.exports = {\n  // spec: 'no',\n  spec: ['a/*.{js,ts}',\n 'b'],\n}",
            "spec:\n  - a/*.{js,ts} # why\n  - 'b'\nreporter: spec\n",
            "spec: a/*.{js,ts}\n{\"spec\":\"b\"}",
        ] {
            assert_eq!(config_values(config, "spec"), ["a/*.{js,ts}", "b"], "{config}");
        }
    }
}
