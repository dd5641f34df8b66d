//! Which scripts of the root's `package.json` are run as checks.

use serde_json::Value;

use super::TEST_SCRIPTS;
use crate::checks::script::Script;
use crate::checks::{Check, Invocation, Role, Survey};
use crate::programs::search_path;
use crate::report::CheckKind;

const SCRIPTS: &[(CheckKind, &[&str])] = &[
    (CheckKind::Test, TEST_SCRIPTS),
    (CheckKind::Typecheck, &["typecheck", "type-check", "check:types", "types"]),
    (CheckKind::Lint, &["lint", "lint:ci", "check:lint"]),
];
/// Each of these is another way to run the second script.
const VARIANTS: &[(&str, &str)] = &[("test:ci", "test"), ("test:all", "test"), ("lint:ci", "lint")];
const LOCK_FILES: &[(&str, &str)] =
    &[("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun"), ("bun.lockb", "bun")];

struct Candidate {
    name: &'static str,
    script: Script,
    check: Check,
}

pub fn add_checks(survey: &Survey, package: &Value, checks: &mut Vec<Check>) {
    let manager = package_manager(survey, package);
    let names = SCRIPTS.iter().flat_map(|&(kind, names)| names.iter().map(move |&it| (kind, it)));
    let mut candidates: Vec<_> =
        names.filter_map(|(kind, name)| candidate(survey, package, manager, kind, name)).collect();
    let tsc = tsc(survey, package).filter(|tsc| {
        let replaces = |it: &Candidate| {
            it.check.definition.kind == CheckKind::Typecheck
                || it.script.checks_types() && may_replace(survey, &it.check, tsc)
        };
        !candidates.iter().any(replaces)
    });
    // From the end, so that of two equal scripts the first stays.
    for at in (0..candidates.len()).rev() {
        let it = &candidates[at];
        let replaces = |other: &Candidate| {
            let is_variant = VARIANTS.contains(&(it.name, other.name));
            // A script that rewrites files is not run as it stands.
            let includes = other.script.includes(&it.script) && !other.script.rewrites_files();
            other.name != it.name
                && (is_variant || includes)
                && may_replace(survey, &other.check, &it.check)
        };
        if candidates.iter().any(replaces) {
            candidates.remove(at);
        }
    }
    checks.extend(candidates.into_iter().map(|it| it.check).chain(tsc));
}

/// Whether `by` will run, and `--check` doesn't ask for `check` in particular.
fn may_replace(survey: &Survey, by: &Check, check: &Check) -> bool {
    let names = |name: &String| {
        name.split(":targeted").next() == Some(&check.definition.id)
            || check.answers_to(name) && !by.answers_to(name)
    };
    by.is_selected(survey.selected) && !survey.selected.iter().any(names)
}

fn package_manager<'a>(survey: &Survey, package: &'a Value) -> &'a str {
    let snapshot = survey.project.snapshot;
    if let Some(declared) = package["packageManager"].as_str() {
        let name = declared.split('@').next();
        return name.filter(|it| ["pnpm", "yarn", "bun"].contains(it)).unwrap_or("npm");
    }
    let is_installed = |program: &&str| {
        snapshot.root().join("node_modules/.bin").join(program).exists()
            || which::which_in(program, Some(search_path()), snapshot.root()).is_ok()
    };
    let locked = LOCK_FILES.iter().filter(|(file, _)| snapshot.has("", file));
    locked.map(|it| it.1).find(is_installed).unwrap_or("npm")
}

fn candidate(
    survey: &Survey,
    package: &Value,
    manager: &str,
    kind: CheckKind,
    name: &'static str,
) -> Option<Candidate> {
    // `npm init` writes a test script that only fails.
    package["scripts"][name].as_str().filter(|it| !it.contains("no test specified"))?;
    let script = Script::read(package, name)?;
    let (id, origin) = (format!("js:{kind}:{name}"), format!("package.json script {name}"));
    let mut launches = script.launches("");
    launches.retain(|_| kind == CheckKind::Test);
    let mut invocation = Invocation::new("", &[manager, "run", name]);
    let mut is_last = script.ends_with_its_runner();
    if script.rewrites_files() {
        let note = format!("The script {name} would rewrite files, so");
        let [launch] = &launches[..] else {
            survey.project.notes.add(format!("{note} it is no check."));
            return None;
        };
        survey.project.notes.add(format!("{note} {id} is only its runner."));
        (invocation, is_last) = (launch.invocation.clone(), true);
        invocation.args.extend(launch.suite.iter().cloned());
    }
    let role = launches.pop().filter(|_| is_last).map_or(Role::Opaque, Role::Script);
    Some(Candidate { name, script, check: Check::new(id, kind, origin, invocation, role) })
}

fn tsc(survey: &Survey, package: &Value) -> Option<Check> {
    let is_used =
        ["dependencies", "devDependencies"].iter().any(|it| package[it]["typescript"].is_string());
    (is_used && survey.project.snapshot.has("", "tsconfig.json")).then(|| {
        let (id, origin) = ("js:typecheck:tsc".into(), "tsconfig.json".into());
        let invocation = Invocation::new("", &["tsc", "--noEmit"]);
        Check::new(id, CheckKind::Typecheck, origin, invocation, Role::Opaque)
    })
}
