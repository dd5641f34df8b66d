//! Where the checks are, the evidence that they cite, and the page that is made from them.

use std::path::Path;

use expect_test::expect_file;
use proof::internal::{Check, Profile, Severity, facts};
use regex::Regex;

fn checks() -> Vec<&'static Check> {
    proof::internal::suite(&Profile::default()).unwrap()
}

/// With those that test clients.
fn all_checks() -> Vec<&'static Check> {
    [checks(), proof::internal::client_checks().unwrap()].concat()
}

#[test]
fn each_check_that_can_fail_cites_a_client_or_a_report_and_names_a_symptom() {
    let lacking: Vec<_> = (checks().into_iter().filter(|check| check.severity == Severity::Fail))
        .filter(|check| {
            let mut refs = check.refs.iter();
            let is_cited = refs
                .any(|it| it.is_report() || it.client().is_some() && it.link().url.contains("#L"));
            !is_cited || check.symptom.is_empty() || check.why.is_empty()
        })
        .map(Check::id)
        .collect();
    assert_eq!(lacking, [""; 0]);
}

#[test]
fn each_source_link_has_a_full_sha_and_a_line_range() {
    let lines =
        Regex::new(r"^https://github\.com/[^/]+/[^/]+/blob/[0-9a-f]{40}/\S+#L(\d+)-L(\d+)$");
    // For a client of which only the version is known. It is no evidence for a failure.
    let version = Regex::new(r"^https://github\.com/[^/]+/[^/]+/tree/[0-9a-f]{40}$").unwrap();
    let lines = lines.unwrap();
    for check in all_checks() {
        assert!(!check.refs.is_empty(), "{} cites nothing", check.id());
        for url in check.refs.iter().filter(|it| !it.is_report()).map(|it| it.link().url) {
            let range =
                lines.captures(&url).map(|found| [1, 2].map(|n| found[n].parse::<u32>().unwrap()));
            let is_sound = range.is_some_and(|[first, last]| 0 < first && first <= last);
            assert!(is_sound || version.is_match(&url), "{} cites {url}", check.id());
        }
    }
}

#[test]
fn the_clients_checks_come_after_the_protocols_and_before_the_rules() {
    assert!(checks().is_sorted_by_key(|check| (check.is_rule(), check.client().is_some())));
}

#[test]
fn the_page_of_checks_is_current() {
    expect_file!["../../../doc/checks.md"].assert_eq(&checks_page(&all_checks()));
}

#[test]
fn an_id_leads_to_its_file() {
    let in_rust =
        |checks: Vec<&'static Check>| checks.into_iter().filter(|it| it.file.ends_with(".rs"));
    let of_servers = in_rust(checks()).map(|check| (check, check.area().replace('-', "_")));
    let of_clients = in_rust(proof::internal::client_checks().unwrap())
        .map(|check| (check, "client".to_owned()));
    let all: Vec<_> = of_servers.chain(of_clients).collect();
    assert!(all.len() > 200, "only {} checks were found", all.len());
    for (check, module) in all {
        let (file, area) = (Path::new(check.file), Path::new("checks/src").join(module));
        let is_in_place = file == area.with_extension("rs") || file.starts_with(&area);
        assert!(is_in_place, "{} is in {file:?}, want it in {area:?}", check.id());
    }
}

/// Markdown, with a section for each area.
fn checks_page(checks: &[&Check]) -> String {
    let areas: Vec<_> = checks.chunk_by(|a, b| a.area() == b.area()).collect();
    let contents =
        areas.iter().map(|area| format!("[{0}](#{0}) ({1})", area[0].area(), area.len()));
    let mut page = format!(
        "# Checks\n\n\
         <!-- Generated. To update it: UPDATE_EXPECT=1 cargo test -p nrepl-proof-checks --test in_memory page_of_checks -->\n\n\
         Each title is true when its check passes. A request that hangs fails, whatever the severity.\n\
         `proof explain ID` adds a passing exchange. The `client` area is for testing clients; the rest\n\
         test servers.\n\n{}\n",
        contents.collect::<Vec<_>>().join(" · ")
    );
    for area in areas {
        page += &format!("\n## {}\n", area[0].area());
        for check in area {
            page += &format!("\n### `{}`\n\n**{}.** {}\n\n", check.id(), check.title, check.why);
            for (label, fact) in facts(check) {
                page += &format!("- {label}: {}\n", fact.replace('*', "\\*"));
            }
            page += "- Evidence:\n";
            for link in check.refs.iter().map(|reference| reference.link()) {
                page += &format!("  - [{}]({})\n", link.name, link.url);
            }
        }
    }
    page
}
