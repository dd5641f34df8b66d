//! `proof snippets`

use std::fmt::Write;

use clap::Args;

use super::options::{self, ServerOptions};
use super::{Exit, Fatal, output};
use crate::bencode::Value;
use crate::check::Verdict;
use crate::init::Tester;
use crate::launch::{Target, is_interrupted};
use crate::profile::Profile;
use crate::report::{printable, shortened, style};
use crate::script::suite;
use crate::snippets::{CONTRACTS, Contract, Coverage, Tried, mistake_in};

#[derive(Args)]
pub(super) struct Snippets {
    #[command(flatten)]
    server: ServerOptions,
}

impl Snippets {
    pub fn execute(self) -> Result<Exit, Fatal> {
        let profile = self.server.load_profile()?;
        let (checks, target) = (suite(&profile)?, options::target(&profile)?);
        options::warn_of_unused_names(&profile, &checks);
        let (results, description) = super::runtime()?.block_on(async {
            let mut tester = Tester::start(target.clone(), profile.timeout).await?;
            tester.protect(&[&profile]).await;
            let may_disrupt = self.server.disruptive || matches!(target, Target::Launched(_));
            let results = try_all(&mut tester, &profile, may_disrupt).await;
            super::warn_of(&tester.leave().await);
            if is_interrupted() {
                std::future::pending::<()>().await;
            }
            Ok::<_, Fatal>((results?, tester.description))
        })?;

        let (mut text, mut worst, mut fine, mut untried) =
            (String::new(), Verdict::Pass, 0, Vec::new());
        for (contract, tried) in &results {
            let (verdict, what) = judge(&profile, contract, tried);
            worst = worst.max(verdict);
            match verdict {
                Verdict::Pass => fine += 1,
                Verdict::Skip => untried.push(contract.name),
                _ => {
                    let (style, label) = (style(verdict), verdict.to_string().to_uppercase());
                    let what =
                        printable(&shortened(&target.scrub(&what))).replace('\n', "\n      ");
                    writeln!(text, "{style}{label:<5}{style:#} {what}")?;
                }
            }
        }
        writeln!(
            text,
            "{fine} of {} snippets do what the profile says",
            results.len() - untried.len()
        )?;
        if !untried.is_empty() {
            writeln!(text, "not tried: {}", untried.join(", "))?;
        }
        output::print(&(text + &Coverage::of(&profile, &description, &checks).advice()))?;
        Ok(match worst {
            Verdict::Error => Exit::Incomplete,
            Verdict::Fail => Exit::Failed,
            _ => Exit::Fine,
        })
    }
}

/// Those that the profile spells out. A derived one would only repeat its source.
async fn try_all(
    tester: &mut Tester,
    profile: &Profile,
    may_disrupt: bool,
) -> Result<Vec<(&'static Contract, Tried)>, Fatal> {
    let is_written = |name| profile.origins.get(name).is_some_and(|origin| origin.name == name);
    let mut contracts: Vec<_> = CONTRACTS.iter().collect();
    contracts.retain(|it| profile.snippets.contains_key(it.name) && is_written(it.name));
    contracts.sort_by_key(|it| (it.name != "setup", it.disrupts()));
    let mut results = Vec::new();
    for contract in contracts {
        let tried = match may_disrupt || !contract.disrupts() {
            true => tester.try_snippet(profile, contract, tester.timeout()).await?,
            false => Tried::Untried,
        };
        results.push((contract, tried));
    }
    Ok(results)
}

fn judge(profile: &Profile, contract: &Contract, tried: &Tried) -> (Verdict, String) {
    if let Some(mistake) = mistake_in(profile, contract, tried) {
        return (Verdict::Error, mistake);
    }
    let what = match tried {
        Tried::Confirmed | Tried::Ran(_) => return (Verdict::Pass, String::new()),
        Tried::Untried => return (Verdict::Skip, String::new()),
        Tried::Restyled(right) => {
            format!("prints another way here; write\n{}", right.to_toml(contract.name))
        }
        Tried::Differs(how) => how.clone(),
        Tried::Threw { words, .. } => {
            format!("is right, but the server threw {}", Value::from(words))
        }
        Tried::NoAnswer => "got no answer".to_owned(),
    };
    let origin = &profile.origins[contract.name];
    (
        Verdict::Fail,
        format!("the `{}` snippet at {}:{} {what}", origin.name, origin.file, origin.line),
    )
}
