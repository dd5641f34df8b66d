//! The checks that `proofdiff.toml` names.

use super::{Check, Invocation, Role, Survey};
use crate::config::{self, Command};

/// The base's commands replace the discovered ones of their kind. The change's are only added.
pub fn discover(survey: &Survey, checks: &mut Vec<Check>) {
    let (trusted, proposed) = (&survey.config.trusted, &survey.config.proposed);
    checks.retain(|check| trusted.checks.iter().all(|it| it.kind != check.definition.kind));
    checks.extend(trusted.checks.iter().map(|command| check(command, "")));
    for command in proposed.checks.iter().filter(|it| !trusted.checks.contains(it)) {
        let is_taken = trusted.checks.iter().any(|it| it.name == command.name);
        let mut check = check(command, if is_taken { ":new" } else { "" });
        check.invocation.env.extend(proposed.env.clone());
        check.is_proposed = true;
        checks.push(check);
    }
}

fn check(command: &Command, suffix: &str) -> Check {
    let Command { name, kind, directory, junit, .. } = command;
    let words: Vec<_> = command.command.iter().map(String::as_str).collect();
    let (id, invocation) =
        (format!("config:{kind}:{name}{suffix}"), Invocation::new(directory, &words));
    let role = Role::Configured { junit: junit.clone() };
    let mut check = Check::new(id, *kind, config::FILE.into(), invocation, role);
    check.aliases.push(name.clone());
    check
}
