//! Updating a profile's `[expected-failures]` to match a run, without changing anything else.

use toml_edit::{Array, DocumentMut, InlineTable, Item, TableLike, value};

use crate::check::{Check, CheckResult, incident};
use crate::profile::ExpectedFailure;

const TABLE: &str = "expected-failures";
const LONGEST_REASON: usize = 100;

/// A profile's new text, and the IDs of the entries that changed.
#[derive(Default)]
pub(crate) struct Blessing {
    pub text: String,
    pub added: Vec<String>,
    pub removed: Vec<String>,
    /// Entries whose `versions` must be edited by hand.
    pub left: Vec<String>,
}

/// Also updates `results` to match the new text.
pub(crate) fn bless(
    profile: &str,
    results: &mut [CheckResult],
    checks: &[&Check],
    version: Option<&str>,
) -> Result<Blessing, String> {
    let body = profile.trim_start_matches('\u{feff}');
    let mut document = body.parse::<DocumentMut>().map_err(|error| error.to_string())?;
    let mut blessing = Blessing { text: profile.to_owned(), ..Blessing::default() };
    let item = document.entry(TABLE).or_insert_with(toml_edit::table);
    let has_a_line_each = item.is_table();
    let table = item.as_table_like_mut().ok_or(format!("`{TABLE}` is not a table"))?;
    // toml_edit removes the comments above an entry along with it, though they may head a whole
    // group. So an entry is only marked here, and its line is cut from the text.
    let mark = uuid::Uuid::new_v4().to_string();

    for result in results.iter_mut().filter(|result| result.is_unexpected()) {
        let id = result.id.clone();
        if result.stale {
            let Some(entry) = table.get_mut(&id) else { continue };
            match without_version(entry, version) {
                Remains::Range => {
                    blessing.left.push(id);
                    continue;
                }
                Remains::OtherVersions => {}
                Remains::Nothing if has_a_line_each && entry.is_value() => *entry = value(&mark),
                Remains::Nothing => _ = table.remove(&id),
            }
            (result.stale, result.expected) = (false, None);
            blessing.removed.push(id);
        } else {
            result.expected = expect(table, &id, reason(result, checks), version);
            match result.expected {
                Some(_) => blessing.added.push(id),
                None => blessing.left.push(id),
            }
        }
    }

    for result in results.iter().filter(|it| it.flaky.is_some() && it.expected.is_some()) {
        if table.get_mut(&result.id).is_some_and(mark_flaky) && !blessing.added.contains(&result.id)
        {
            blessing.added.push(result.id.clone());
        }
    }

    if !blessing.added.is_empty() || !blessing.removed.is_empty() {
        let newline = if body.contains("\r\n") { "\r\n" } else { "\n" };
        let text = document.to_string();
        let lines = text.lines().filter(|line| !line.contains(&mark));
        blessing.text.truncate(profile.len() - body.len());
        blessing.text.extend(lines.flat_map(|line| [line, newline]));
    }
    Ok(blessing)
}

/// Makes the table expect a failure, and gives the reason that it then has.
fn expect(
    table: &mut dyn TableLike,
    id: &str,
    reason: String,
    version: Option<&str>,
) -> Option<String> {
    let Some(entry) = table.get_mut(id) else {
        table.insert(id, value(&reason));
        return Some(reason);
    };
    // The entry is there, so it is for other versions.
    let versions = versions_of(entry)?;
    set_versions(entry, versions.iter().map(String::as_str).chain([version?]));
    Some(entry.get("reason")?.as_str()?.to_owned())
}

/// False if the entry says so already.
fn mark_flaky(entry: &mut Item) -> bool {
    if let Some(old) = entry.as_value_mut().filter(|old| old.is_str()) {
        let (decor, reason) = (old.decor().clone(), old.clone().decorated(" ", ""));
        *old = InlineTable::from_iter([("reason", reason)]).into();
        *old.decor_mut() = decor;
    }
    let is_new = entry.get("flaky").and_then(Item::as_bool) != Some(true);
    if is_new {
        entry["flaky"] = value(true);
        if let Some(table) = entry.as_inline_table_mut() {
            table.fmt();
        }
    }
    is_new
}

enum Remains {
    Nothing,
    OtherVersions,
    /// A range covers this version, and one run can't tell which of its ends should move.
    Range,
}

fn without_version(entry: &mut Item, version: Option<&str>) -> Remains {
    let (Some(mut others), Some(version)) = (versions_of(entry), version) else {
        return Remains::Nothing;
    };
    others.retain(|other| other != version && !version.split(' ').any(|word| word == other));
    if others.is_empty() {
        return Remains::Nothing;
    }
    let listed = others.clone();
    let rest = toml::toml! { reason = "" versions = listed };
    if rest.try_into().is_ok_and(|rest: ExpectedFailure| rest.applies_to(Some(version))) {
        return Remains::Range;
    }
    set_versions(entry, others.iter().map(String::as_str));
    Remains::OtherVersions
}

fn versions_of(entry: &Item) -> Option<Vec<String>> {
    let versions = entry.get("versions")?;
    Some(match versions.as_array() {
        Some(list) => list.iter().filter_map(|it| it.as_str()).map(str::to_owned).collect(),
        None => vec![versions.as_str()?.to_owned()],
    })
}

fn set_versions<'a>(entry: &mut Item, versions: impl Iterator<Item = &'a str>) {
    if let Some(old) = entry["versions"].as_value_mut() {
        let decor = old.decor().clone();
        *old = Array::from_iter(versions).into();
        *old.decor_mut() = decor;
    }
}

/// What a user notices, which unlike the details is the same on every run.
fn reason(result: &CheckResult, checks: &[&Check]) -> String {
    let check = checks.iter().chain(&incident::ALL).find(|check| check.id() == result.id);
    let symptom = check.map(|check| check.symptom);
    let detail = || result.details.first()?.lines().next();
    let reason = symptom.filter(|symptom| !symptom.is_empty()).or_else(detail).unwrap_or("known");
    match reason.char_indices().nth(LONGEST_REASON) {
        Some((end, _)) => format!("{}…", &reason[..end]),
        None => reason.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use pretty_assertions::assert_eq;

    use super::*;
    use crate::check::{Flaky, Verdict};

    /// The text after a run on version 1.2, in which `a.new` failed and `a.old` was stale.
    fn blessed(profile: &str) -> (String, Vec<String>) {
        let result = |id: &str, verdict, stale| CheckResult {
            id: id.to_owned(),
            details: vec!["gave \"4\"\nmore".to_owned()],
            verdict,
            stale,
            ..CheckResult::default()
        };
        let mut results =
            [result("a.new", Verdict::Fail, false), result("a.old", Verdict::Pass, true)];
        let blessing = bless(profile, &mut results, &[], Some("1.2")).unwrap();
        (blessing.text, blessing.left)
    }

    #[test]
    fn comments_order_and_line_ends_are_kept() {
        let before = "\u{feff}# Mine\n[expected-failures] # known\n# Group\n'a.old' = '''x\ny''' # gone\n\
            'z.z' = 'mine'  # stays\n\n# Next\n[snippets]\na = { code = '''\n1\n2''' }\n";
        let after = "\u{feff}# Mine\n[expected-failures] # known\n# Group\n'z.z' = 'mine'  # stays\n\
            \"a.new\" = 'gave \"4\"'\n\n# Next\n[snippets]\na = { code = '''\n1\n2''' }\n";
        for newline in ["\n", "\r\n"] {
            assert_eq!(blessed(&before.replace('\n', newline)).0, after.replace('\n', newline));
        }
    }

    #[test]
    fn every_way_of_writing_the_table_is_blessed() {
        for profile in [
            "name = 'x'",
            "name = 'x'\nexpected-failures = { 'a.old' = 'x' }",
            "expected-failures.'a.old' = 'x'\nname = 'x'",
            "name = 'x'\n[expected-failures.'a.old']\nreason = 'x'",
            "name = 'x'\n[expected-failures]\n'a.old'.reason = 'x'",
            "name = 'x'\n[expected-failures]\n'a.old' = { reason = 'x', versions = '1.2' }",
        ] {
            let wanted = "name = 'x'\nexpected-failures.'a.new' = 'gave \"4\"'";
            assert_eq!(blessed(profile).0.parse::<toml::Table>(), wanted.parse(), "{profile}");
        }
    }

    #[test]
    fn what_came_and_went_is_written_as_flaky() {
        let flaky = |id: &str, expected: Option<&str>| CheckResult {
            id: id.to_owned(),
            verdict: Verdict::Fail,
            flaky: Some(Flaky { seen: 1, of: 5 }),
            expected: expected.map(str::to_owned),
            ..CheckResult::default()
        };
        let mut results =
            [flaky("a.plain", Some("p")), flaky("a.some", Some("s")), flaky("server.crash", None)];
        let before = "[expected-failures]\n'a.plain' = 'p' # mine\n\
            'a.some' = { reason = 's', versions = '<2' }\n";
        let after = "[expected-failures]\n'a.plain' = { reason = 'p', flaky = true } # mine\n\
            'a.some' = { reason = 's', versions = '<2', flaky = true }\n\
            \"server.crash\" = { reason = \"the server sometimes crashes\", flaky = true }\n";
        assert_eq!(bless(before, &mut results, &[], Some("1.2")).unwrap().text, after);
        assert!(bless(after, &mut results, &[], Some("1.2")).unwrap().added.is_empty());
    }

    #[test]
    fn other_versions_keep_their_entries() {
        let table = |new, old| {
            format!(
                "[expected-failures]\n'a.new' = {{ reason = 'n', versions = {new} }}\n\
                 'a.old' = {{ reason = 'o', versions = {old} }}\n"
            )
        };
        let widened = r#"["<1", "1.2"]"#;
        assert_eq!(
            blessed(&table("'<1'", "['1.1', '1.2']")),
            (table(widened, r#"["1.1"]"#), vec![])
        );
        assert_eq!(blessed(&table("'<1'", "'<2'")), (table(widened, "'<2'"), vec!["a.old".into()]));
    }
}
