//! Making checks of scripts, and adding them to those that are compiled in.

use std::path::Path;
use std::sync::OnceLock;

use futures::FutureExt;
use futures::future::BoxFuture;

use super::{Case, Script, ScriptError, Step, play};
use crate::check::{
    Body, Check, Client, Code, Context, Feature, Outcome, Reference, Skip, in_order, registered,
};
use crate::profile::{Profile, nearest};
use crate::wire::Side;

/// What a script stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The requests of a client, which gets a row in the clients table.
    Client,
    Plain,
}

/// Client profiles that every run includes, as names and TOML. Submit them to `inventory`.
pub struct BundledClients {
    pub scripts: &'static [(&'static str, &'static str)],
    /// What any script that clones a session requires.
    pub clone_check: &'static Check,
}

inventory::collect!(BundledClients);

/// Every check for a server, in the order of reports: those that are linked in, the bundled
/// clients', and those of the profile's `client-profiles` and `scripts`.
pub fn suite(profile: &Profile) -> Result<Vec<&'static Check>, Box<dyn std::error::Error>> {
    let mut checks = linked_in()?.to_vec();
    let clients = profile.client_profiles.iter().map(|path| (path, Role::Client));
    for (path, role) in clients.chain(profile.scripts.iter().map(|path| (path, Role::Plain))) {
        checks.extend(Script::load(path)?.into_checks(path, role, &checks)?);
    }
    let mut checks = in_order(checks)?;
    // The clients' own checks build on the others, however few prerequisites they name.
    checks.sort_by_cached_key(|check| (check.is_rule(), check.client().is_some()));
    Ok(checks)
}

fn linked_in() -> Result<&'static [&'static Check], String> {
    static CHECKS: OnceLock<Result<Vec<&'static Check>, String>> = OnceLock::new();
    let build = || -> Result<_, ScriptError> {
        let mut checks: Vec<_> = registered(Side::Server).collect();
        let bundles = inventory::iter::<BundledClients>();
        for (bundle, (name, text)) in
            bundles.flat_map(|it| it.scripts.iter().map(move |script| (it, script)))
        {
            let script = Script::parse(name, text)?;
            checks.extend(script.checks_of(
                Path::new(name),
                Role::Client,
                bundle.clone_check.package,
                &checks,
            )?);
        }
        Ok(checks)
    };
    CHECKS
        .get_or_init(|| build().map_err(|error| error.to_string()))
        .as_deref()
        .map_err(Clone::clone)
}

impl Script {
    /// Its checks, which last as long as the program. `path` lends its name to IDs that have no
    /// area, and `known` are the checks that `requires` may name.
    pub fn into_checks(
        self,
        path: &Path,
        role: Role,
        known: &[&'static Check],
    ) -> Result<Vec<&'static Check>, ScriptError> {
        self.checks_of(path, role, "", known)
    }

    /// `package` is empty for a user's script. The bundled ones are written in Clojure.
    fn checks_of(
        self,
        path: &Path,
        role: Role,
        package: &'static str,
        known: &[&'static Check],
    ) -> Result<Vec<&'static Check>, ScriptError> {
        let Script { name, code, checks: cases, .. } = &*Box::leak(Box::new(self));
        let file = &*path.display().to_string().leak();
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let stem = &*stem.replace(|c: char| !c.is_alphanumeric(), "-").leak();
        let language = if package.is_empty() { Code::Unknown } else { Code::Clojure };
        let mut checks = Vec::new();
        for (case, line) in cases.iter().zip(1..) {
            let (area, check_name) = case.id.split_once('.').unwrap_or((stem, &case.id));
            let id = &*area.replace('_', "-").leak();
            let name = if name.is_empty() { id } else { name };
            let client = (role == Role::Client).then(|| &*Box::leak(Box::new(Client { id, name })));
            let requires = prerequisites(case, client, &[known, &checks].concat())
                .map_err(|problem| ScriptError::new(file, problem))?;
            let mut refs = references(case, name, code, client);
            if refs.is_empty() {
                let (caption, url) =
                    if code.is_empty() { ("the script", file) } else { (name, code.as_str()) };
                refs.push(Reference::cited(caption, url, client));
            }
            let mut snippets: Vec<_> =
                case.steps.iter().filter_map(|step| Some(step.snippet_part()?.0)).collect();
            snippets.sort_unstable();
            snippets.dedup();
            checks.push(&*Box::leak(Box::new(Check {
                area,
                name: check_name,
                title: if case.title.is_empty() { "Each step is answered" } else { &case.title },
                why: &case.why,
                symptom: &case.symptom,
                remedy: &case.remedy,
                features: if case.features.is_empty() {
                    features_named(check_name)
                } else {
                    &case.features
                },
                rare: case.rare,
                package,
                severity: case.severity,
                requires: requires.leak(),
                ops: borrowed(&case.ops),
                snippets: snippets.leak(),
                gate: if client.is_some() { super::client::gate } else { Check::DEFAULT.gate },
                capabilities: borrowed(&case.needs),
                refs: refs.leak(),
                alone: case.alone,
                disruptive: case.is_disruptive(),
                code: if case.steps.iter().any(Step::has_own_code) {
                    language
                } else {
                    Code::Snippets
                },
                file,
                line,
                body: exchange(move |cx| run(cx, case).boxed()),
                ..Check::DEFAULT
            })));
        }
        Ok(checks)
    }
}

fn features_named(name: &str) -> &'static [Feature] {
    match name {
        "connect" => &[Feature::Connect],
        "load-file" => &[Feature::LoadFile],
        "completion" => &[Feature::Completion],
        "docs" => &[Feature::Documentation, Feature::Definition],
        "interrupt" => &[Feature::Interrupt],
        "input" => &[Feature::Input],
        _ => &[Feature::Evaluate],
    }
}

fn exchange(body: impl Fn(&Context) -> BoxFuture<'_, Outcome> + Sync + 'static) -> Body {
    Body::Exchange(Box::leak(Box::new(body)))
}

async fn run(cx: &Context, case: &Case) -> Outcome {
    if !case.any_op.is_empty() && !case.any_op.iter().any(|op| cx.offers(op)) {
        return Err(Skip::missing_op(&case.any_op.join("` or `")).into());
    }
    for _ in 1..case.repeat.unwrap_or(1) {
        play(cx, &case.steps).await?;
        cx.close_all().await;
    }
    play(cx, &case.steps).await
}

fn borrowed(words: &'static [String]) -> &'static [&'static str] {
    words.iter().map(String::as_str).collect::<Vec<_>>().leak()
}

fn prerequisites(
    case: &Case,
    client: Option<&Client>,
    known: &[&'static Check],
) -> Result<Vec<&'static Check>, String> {
    let find = |id: &str| known.iter().copied().find(|check| check.id() == id);
    let named = case.requires.iter().map(|id| {
        find(id).ok_or_else(|| {
            let ids: Vec<_> = known.iter().map(|check| check.id()).collect();
            let hint = nearest(id, ids.iter().map(String::as_str));
            format!("{} requires {id:?}, which is not the ID of an earlier check{hint}", case.id)
        })
    });
    let clones = case.steps.iter().any(|step| step.new_session.is_some());
    let connect = client.and_then(|client| find(&format!("{}.connect", client.id)));
    let bundle = inventory::iter::<BundledClients>().next().filter(|_| clones);
    let implied = connect.into_iter().chain(bundle.and_then(|it| find(&it.clone_check.id())));
    implied.map(Ok).chain(named).collect()
}

fn references(
    case: &Case,
    name: &str,
    code: &str,
    client: Option<&'static Client>,
) -> Vec<Reference> {
    let mut refs = Vec::new();
    for place in case.steps.iter().flat_map(|step| &step.refs) {
        let url = match code.trim_end_matches('/') {
            base if base.is_empty() || place.contains("://") => place.clone(),
            base => format!("{base}/{place}"),
        };
        let caption = format!("{name}, {}", place.rsplit('/').next().unwrap_or_default());
        let reference = Reference::cited(caption.leak(), url.leak(), client);
        if !refs.contains(&reference) {
            refs.push(reference);
        }
    }
    refs
}
