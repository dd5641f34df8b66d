use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Ident, LitStr, Path, Result, Token, bracketed};

use crate::Kind;

const FOR_SITUATIONS: [&str; 2] = ["requires", "seen_in"];
const FOR_ALL: [&str; 7] = ["severity", "area", "refs", "symptom", "cause", "features", "rare"];
const FOR_CHECKS: [&str; 10] = [
    "requires",
    "requires_pass",
    "ops",
    "snippets",
    "optional_snippets",
    "capabilities",
    "alone",
    "disruptive",
    "isolation",
    "own_copy",
];

#[derive(Default)]
pub struct Options {
    seen: Vec<String>,
    pub severity: Option<Ident>,
    pub area: Option<LitStr>,
    pub symptom: Option<LitStr>,
    pub cause: Option<LitStr>,
    pub features: Vec<Ident>,
    pub rare: bool,
    pub seen_in: Option<LitStr>,
    pub requires: Vec<Path>,
    pub requires_pass: Vec<Path>,
    pub refs: Vec<Path>,
    pub ops: Vec<String>,
    pub snippets: Vec<String>,
    pub optional_snippets: Vec<String>,
    pub capabilities: Vec<String>,
    pub alone: bool,
    pub disruptive: bool,
    pub isolation: bool,
    pub own_copy: bool,
}

impl Options {
    pub fn take(&mut self, kind: Kind, option: &ParseNestedMeta<'_>) -> Result<()> {
        let name = option.path.require_ident()?.to_string();
        let own: &[_] = match kind {
            Kind::Check => &FOR_CHECKS,
            Kind::Situation => &FOR_SITUATIONS,
            Kind::Rule | Kind::ClientRule => &[],
        };
        let known = [&FOR_ALL, own].concat();
        if !known.contains(&name.as_str()) {
            return Err(
                option.error(format!("unknown option `{name}`, want one of: {}", known.join(", ")))
            );
        }
        if self.seen.contains(&name) {
            return Err(option.error(format!("`{name}` is given twice")));
        }
        match name.as_str() {
            "severity" => self.severity = Some(severity(option)?),
            "area" => self.area = Some(area(option)?),
            "symptom" => self.symptom = Some(option.value()?.parse()?),
            "cause" => self.cause = Some(option.value()?.parse()?),
            "features" => self.features = list(option)?,
            "rare" => self.rare = true,
            "seen_in" => self.seen_in = Some(option.value()?.parse()?),
            "requires" => self.requires = list(option)?,
            "requires_pass" => self.requires_pass = list(option)?,
            "refs" => self.refs = list(option)?,
            "ops" => self.ops = names(option)?,
            "snippets" => self.snippets = names(option)?,
            "optional_snippets" => self.optional_snippets = names(option)?,
            "capabilities" => self.capabilities = names(option)?,
            "alone" => self.alone = true,
            "isolation" => self.isolation = true,
            "own_copy" => self.own_copy = true,
            _ => self.disruptive = true,
        }
        self.seen.push(name);
        Ok(())
    }
}

fn severity(option: &ParseNestedMeta<'_>) -> Result<Ident> {
    let severity: Ident = option.value()?.parse()?;
    if severity != "Fail" && severity != "Warn" {
        return Err(Error::new(
            severity.span(),
            format!("`{severity}` is not a severity, want `Fail` or `Warn`"),
        ));
    }
    Ok(severity)
}

fn area(option: &ParseNestedMeta<'_>) -> Result<LitStr> {
    let area: LitStr = option.value()?.parse()?;
    let name = area.value();
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || c == '-') {
        return Err(Error::new(area.span(), "an area is made of letters, digits and hyphens"));
    }
    Ok(area)
}

fn list<T: Parse>(option: &ParseNestedMeta<'_>) -> Result<Vec<T>> {
    let items;
    let input = option.value()?;
    bracketed!(items in input);
    Ok(items.parse_terminated(T::parse, Token![,])?.into_iter().collect())
}

fn names(option: &ParseNestedMeta<'_>) -> Result<Vec<String>> {
    Ok(list(option)?.into_iter().map(|Name(name)| name).collect())
}

/// `"cider/info"` as it is, or `read_line` for `read-line`.
struct Name(String);

impl Parse for Name {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if input.peek(LitStr) {
            return Ok(Self(input.parse::<LitStr>()?.value()));
        }
        Ok(Self(kebab(&Ident::parse_any(input)?)))
    }
}

pub fn kebab(name: &Ident) -> String {
    name.unraw().to_string().replace('_', "-")
}
