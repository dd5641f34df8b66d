//! A GitHub workflow that checks the server of a profile.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use regex::Regex;

use super::runtime::{Runtime, release_command};
use crate::profile::{Launch, Profile};

const FILE: &str = ".github/workflows/proof.yml";

const HEAD: &str = "\
# Checks that editors work with this nREPL server. `proof --bless` accepts today's failures.
name: proof
on: [push, pull_request]
permissions:
  contents: read
";

const JOB: &str = "
jobs:
  proof:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
";

const CHECKOUT: &str = "\
- uses: actions/checkout@v5
  with:
    persist-credentials: false
";

// A placeholder in `uses` would run the code of whoever registers that name.
const BLANK_HOME: &str = r#"env:
  # TODO: the repository on GitHub that holds proof, as owner/name. Your own copy will do.
  PROOF_REPOSITORY: ""
"#;

const FETCH_ACTION: &str = "\
- if: env.PROOF_REPOSITORY == ''
  run: |
    echo '::error::Fill in PROOF_REPOSITORY in .github/workflows/proof.yml'
    exit 1
- uses: actions/checkout@v5
  with:
    repository: ${{ env.PROOF_REPOSITORY }}
    path: .proof-action
    persist-credentials: false
";

/// proof's Action, as `uses` names it.
#[derive(Clone)]
pub(crate) struct Action(String);

impl Action {
    /// `None` if the package names no repository on GitHub.
    pub fn of_this_release() -> Option<Self> {
        Self::of_release(env!("CARGO_PKG_REPOSITORY"), env!("CARGO_PKG_VERSION"))
    }

    fn of_release(repository: &str, version: &str) -> Option<Self> {
        format!("{}@v{version}", repository.strip_prefix("https://github.com/")?).parse().ok()
    }
}

impl FromStr for Action {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let form = Regex::new(r"(?-u)^\w[\w-]*/[\w./-]+@[\w./-]+$").expect("a valid pattern");
        let wanted = "want a repository on GitHub and a tag, branch or commit, as OWNER/REPO@REF";
        form.is_match(text).then(|| Self(text.to_owned())).ok_or(wanted)
    }
}

pub(crate) struct Workflow {
    /// Where it belongs, as seen from the current folder.
    pub path: PathBuf,
    /// The top of the repository.
    root: PathBuf,
    /// As seen from `root`.
    profile: PathBuf,
}

impl Workflow {
    /// The profile need not exist yet, but its folder must.
    pub fn for_profile(profile: &Path) -> Result<Self, String> {
        let shown = profile.display();
        let real = |path: &Path| path.canonicalize().map_err(|error| format!("{shown}: {error}"));
        let (here, file) = (real(Path::new("."))?, Path::new(".").join(profile));
        let (Some(folder), Some(name)) = (file.parent(), file.file_name()) else {
            return Err(format!("{shown} is not a file"));
        };
        let root = here.ancestors().find(|it| it.join(".git").exists()).unwrap_or(&here);
        let file = real(folder)?.join(name);
        let inside = file.strip_prefix(root).map_err(|_| {
            format!("{shown} is outside {}, so a workflow there could not read it", root.display())
        })?;
        if inside.to_string_lossy().contains("${{") {
            return Err(format!(
                "GitHub would take a part of {shown} for an expression; rename it"
            ));
        }
        let path = pathdiff::diff_paths(root, &here).unwrap_or(root.into()).join(FILE);
        Ok(Self { path, root: root.into(), profile: inside.into() })
    }

    /// Its text, and what is left for the user to do.
    pub fn draft(
        &self,
        profile: &Profile,
        action: Option<&Action>,
    ) -> Result<(String, Vec<String>), String> {
        let launch = launch_for_a_runner(profile).ok_or_else(|| {
            let path = self.profile.display();
            format!("a workflow must start the server, so {path} needs a [launch] and no `address`")
        })?;
        let (mut steps, mut to_do) = (CHECKOUT.to_owned(), Vec::new());
        if let Some(program) = launch.command.first() {
            steps += &self.installation(program, profile.language.as_deref(), &mut to_do);
        }
        if action.is_none() {
            steps += FETCH_ACTION;
            to_do.push(
                "Fill in PROOF_REPOSITORY there: this build of proof doesn't know where its Action is."
                    .to_owned(),
            );
        }
        let uses = action.map_or("./.proof-action", |action| &action.0);
        steps += &format!("- uses: {uses}\n  with:\n    profile: {}\n", yaml_path(&self.profile));
        let steps: String = steps.lines().map(|line| format!("      {line}\n")).collect();
        let home = if action.is_none() { BLANK_HOME } else { "" };
        Ok((format!("{HEAD}{home}{JOB}{steps}"), to_do))
    }

    fn installation(
        &self,
        program: &str,
        language: Option<&str>,
        to_do: &mut Vec<String>,
    ) -> String {
        let of_program = Runtime::of_program(program);
        let runtime = of_program.or_else(|| Runtime::of_language(language?));
        let mut steps = runtime.map_or("", |runtime| runtime.setup).to_owned();
        if let Some(command) = release_command(program) {
            let doubt = format!(
                "the published {program}. If you develop {program} here, build it instead."
            );
            steps += &format!("# This installs {doubt}\n- run: {command}\n");
            to_do.push(format!("It installs {doubt}"));
        }
        let mut folders = self.profile.ancestors().skip(1);
        let project =
            folders.find_map(|it| Some((it, runtime?.project_command(&self.root.join(it))?)));
        if let Some((folder, command)) = project {
            steps += &format!("- run: {command}\n");
            if folder != Path::new("") {
                steps += &format!("  working-directory: {}\n", yaml_path(folder));
            }
        }
        if Path::new(program).is_absolute() {
            to_do.push(format!("Change `{program}` in the profile: the runner has no such path."));
        } else if of_program.is_none() || program.contains(std::path::is_separator) {
            steps += "# TODO: build or install your server here, if the steps above don't.\n";
            to_do.push(format!("See that its steps provide `{program}`; a TODO marks the place."));
        }
        steps
    }
}

/// The first alternative that needs no variable or file of this machine's, or else the first.
fn launch_for_a_runner(profile: &Profile) -> Option<&Launch> {
    let is_portable = |launch: &&Launch| !launch.requires.iter().any(|it| it.contains(['$', '/']));
    let launch = profile.launch.iter().find(is_portable).or(profile.launch.first());
    launch.filter(|_| profile.address.is_none())
}

/// With `./`, so that it is never a bundled profile's name, and in JSON, which is YAML too.
fn yaml_path(path: &Path) -> String {
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    serde_json::Value::from(format!("./{}", parts.join("/"))).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_names_its_own_action() {
        let action = |repository| Action::of_release(repository, "1.2.3").map(|it| it.0);
        assert_eq!(action("https://github.com/OWNER/REPO").as_deref(), Some("OWNER/REPO@v1.2.3"));
        assert_eq!(action(""), None);
    }

    #[test]
    fn without_an_action_the_job_stops_until_its_repository_is_filled_in() {
        let workflow = Workflow::for_profile(Path::new("proof.toml")).unwrap();
        let (text, to_do) = workflow.draft(Profile::builtin(), None).unwrap();
        let place = |part| text.find(part).unwrap_or_else(|| panic!("no {part} in\n{text}"));
        assert!(place("PROOF_REPOSITORY: \"\"") < place("exit 1"));
        assert!(place("exit 1") < place("path: .proof-action"));
        assert!(place("path: .proof-action") < place("uses: ./.proof-action"));
        assert!(to_do[0].contains("PROOF_REPOSITORY"), "{to_do:?}");
    }
}
