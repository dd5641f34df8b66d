//! Which packages of the repository a package manager would link into `node_modules`.

use std::collections::BTreeMap;

use globset::GlobMatcher;
use rustc_hash::FxHashMap;
use semver::{Version, VersionReq};
use serde::Deserialize;
use serde_json::Value;

use crate::paths;
use crate::project::Project;

const DEPENDENCIES: [&str; 4] =
    ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];

/// By the path of a package in some `node_modules`: the directory that it links to, or `None`
/// where a copy from a registry would be.
pub type Links = FxHashMap<String, Option<String>>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Workspace {
    packages: Vec<String>,
    /// pnpm links a dependency on a plain version only if this is on. npm and Yarn always do.
    link_workspace_packages: Value,
    overrides: BTreeMap<String, Value>,
}

impl Workspace {
    fn at(project: &Project, dir: &str) -> Option<Self> {
        let package = project.packages.get(dir);
        let Some(yaml) = project.config(dir, "pnpm-workspace.yaml") else {
            let listed = package?.get("workspaces")?;
            let packages = Vec::deserialize(listed.get("packages").unwrap_or(listed)).ok()?;
            return Some(Self {
                packages,
                link_workspace_packages: true.into(),
                ..Self::default()
            });
        };
        let path = paths::join(dir, "pnpm-workspace.yaml");
        let mut workspace: Self = serde_saphyr::from_str(yaml)
            .inspect_err(|error| {
                let cause = error.to_string();
                let cause = cause.lines().next().unwrap_or_default();
                project.notes.add(format!("{path} was not used: {cause}."));
            })
            .ok()?;
        let npmrc = project.config(dir, ".npmrc").unwrap_or_default().replace(' ', "");
        if let Some(value) =
            npmrc.lines().find_map(|it| it.strip_prefix("link-workspace-packages="))
        {
            workspace.link_workspace_packages = (value != "false").into();
        }
        let overrides = package.and_then(|it| it["pnpm"]["overrides"].as_object());
        workspace.overrides.extend(overrides.cloned().unwrap_or_default());
        Some(workspace)
    }

    /// The directories of its packages by name, less names that two of them claim.
    fn members<'a>(&self, project: &'a Project, root: &str) -> FxHashMap<&'a str, &'a str> {
        let globs = |excluded: bool| -> Vec<GlobMatcher> {
            let patterns = self.packages.iter().filter(|it| it.starts_with('!') == excluded);
            patterns.filter_map(|it| paths::glob(it.trim_start_matches('!'))).collect()
        };
        let (included, excluded) = (globs(false), globs(true));
        let mut members = FxHashMap::default();
        for (&dir, package) in &project.packages {
            let matches = |globs: &[GlobMatcher]| {
                paths::below(root, dir).is_some_and(|dir| globs.iter().any(|it| it.is_match(dir)))
            };
            if let Some(name) = package["name"].as_str().filter(|_| matches(&included))
                && !matches(&excluded)
            {
                members.entry(name).and_modify(|it| *it = None).or_insert(Some(dir));
            }
        }
        members.into_iter().filter_map(|(name, dir)| Some((name, dir?))).collect()
    }

    fn links(&self, name: &str, wanted: &str, member: &Value) -> bool {
        let wanted = self.overrides.get(name).and_then(Value::as_str).unwrap_or(wanted);
        wanted.starts_with("workspace:")
            || !matches!(self.link_workspace_packages, Value::Null | Value::Bool(false))
                && (wanted == "*"
                    || member["version"].as_str().is_some_and(|it| admits(wanted, it)))
    }
}

pub fn links(project: &Project) -> Links {
    let installed = |dir, name| paths::join(dir, &format!("node_modules/{name}"));
    let pnpm_roots = project.metadata.keys().filter(|it| paths::name(it) == "pnpm-workspace.yaml");
    let roots = pnpm_roots.map(|path| paths::parent(path)).chain(project.packages.keys().copied());
    let mut links = Links::default();
    let mut workspaces = FxHashMap::default();
    for root in roots {
        if let Some(workspace) = Workspace::at(project, root) {
            let members = workspace.members(project, root);
            links.extend(
                members.iter().map(|(name, &dir)| (installed(root, *name), Some(dir.into()))),
            );
            workspaces.insert(root, (workspace, members));
        }
    }
    for (&dir, package) in &project.packages {
        // The first kind of dependency to name a package decides, so it is written last.
        let tables = DEPENDENCIES.iter().rev().filter_map(|kind| package[kind].as_object());
        for (name, wanted) in tables.flatten() {
            let wanted = wanted.as_str().unwrap_or_default();
            let member = [dir].into_iter().chain(paths::ancestors(dir)).find_map(|root| {
                let (workspace, members) = workspaces.get(root)?;
                let member = *members.get(name.as_str())?;
                Some(
                    workspace.links(name, wanted, &project.packages[member]).then(|| member.into()),
                )
            });
            let local = ["file:", "link:"].iter().find_map(|it| wanted.strip_prefix(it));
            if let Some(target) = local.map(|path| paths::normalize(dir, path)).or(member) {
                links.insert(installed(dir, name), target);
            }
        }
    }
    links
}

/// Whether an npm range admits a version. Cargo's syntax wants commas, and reads `1.2` as `^1.2`.
fn admits(range: &str, version: &str) -> bool {
    let Ok(version) = Version::parse(version) else { return false };
    range.split("||").any(|range| {
        let exact = |it: &str| {
            let bare = it.starts_with(|c: char| c.is_ascii_digit());
            if bare { format!("={it}") } else { it.to_owned() }
        };
        let bounds: Vec<_> = range.split_whitespace().map(exact).collect();
        VersionReq::parse(&bounds.join(",")).is_ok_and(|range| range.matches(&version))
    })
}
