//! No mistake gets a private key printed, or a certificate lent.

use crate::support::{Ran, project, proof};

/// Self-signed. Its key was not kept.
const CERTIFICATE: &str = "\
-----BEGIN CERTIFICATE-----
MIIBNDCB56ADAgECAhQFLxbtybE6rJ8ZPtVlBtcCPkgNDTAFBgMrZXAwDzENMAsG
A1UEAwwEdGVzdDAgFw0yNzAxMDYwNTM2MzBaGA8yMTI2MTIxMzA1MzYzMFowDzEN
MAsGA1UEAwwEdGVzdDAqMAUGAytlcAMhAHpacWNZTe7g1wPsFTGRrrWFwrdI3lS4
HC9s5ddH8/lYo1MwUTAdBgNVHQ4EFgQUtkqwizQJ6iaIJVBtTC0DrCq8vWIwHwYD
VR0jBBgwFoAUtkqwizQJ6iaIJVBtTC0DrCq8vWIwDwYDVR0TAQH/BAUwAwEB/zAF
BgMrZXADQQCLY3lZAWhRWEeSs/sIdZhoucnO1SJDUjKTaiE4IdDF/V0HYT4QpjZ9
4IXgg1p/DgAHU00TlxlFg3iB9YJbGnAL
-----END CERTIFICATE-----
";
const SECRET: &str = "c2VjcmV0c2VjcmV0";
const TLS: &str = "extends = 'builtin'\ntls.keys-file = 'client.keys'";

fn key() -> String {
    format!("-----BEGIN PRIVATE KEY-----\n{SECRET}\n-----END PRIVATE KEY-----\n")
}

fn with_keys(profile: &str, keys: &str, arguments: &str) -> Ran {
    let folder = project(profile);
    std::fs::write(folder.path().join("client.keys"), keys).unwrap();
    proof(folder.path(), &arguments.split_whitespace().collect::<Vec<_>>())
}

#[track_caller]
fn is_refused_discreetly(ran: Ran, cause: &str) {
    let printed = ran.stdout + &ran.stderr;
    assert_eq!(ran.code, Some(2), "{printed}");
    let in_decimal = format!("{:?}", &SECRET.as_bytes()[..4]);
    assert!(!printed.contains(SECRET), "{printed}");
    assert!(!printed.contains(in_decimal.trim_matches(['[', ']'])), "{printed}");
    assert!(printed.contains(cause), "{cause:?} is not in {printed}");
}

#[test]
fn a_malformed_keys_file_is_described_and_not_quoted() {
    let keys = format!("{CERTIFICATE}{CERTIFICATE}{}", key());
    for (keys, cause) in [
        (keys.replace('\n', "\\n"), "in place of line breaks"),
        (keys.replace('\n', " "), "not valid PEM"),
        (keys.clone(), "doesn't fit its second certificate"),
        (key(), "no certificate"),
    ] {
        is_refused_discreetly(with_keys(TLS, &keys, ""), cause);
    }
}

#[test]
fn a_keys_file_in_the_place_of_another_is_not_quoted() {
    for keys in [key().replace('\n', "\\n"), SECRET.to_owned()] {
        for arguments in [
            "run client.keys",
            "replay client.keys",
            "serve --expect client.keys",
            "matrix client.keys",
        ] {
            is_refused_discreetly(with_keys("", &keys, arguments), "client.keys");
        }
    }
}

#[test]
fn keys_that_were_pasted_into_a_profile_are_not_quoted() {
    for (setting, cause) in [("keys-file", "want their file's path"), ("keys", "line 2")] {
        let profile = format!("extends = 'builtin'\ntls.{setting} = {:?}", key());
        is_refused_discreetly(with_keys(&profile, "", ""), cause);
    }
}

#[test]
fn the_proxy_lends_a_certificate_only_when_asked() {
    let keys = format!("\u{feff}{}", CERTIFICATE.replace('\n', "\r\n"));
    let refused = with_keys(TLS, &keys, "proxy --timeout 1ms");
    assert_eq!(refused.stdout, "");
    is_refused_discreetly(refused, "pass --lend-certificate");
    let asked = with_keys(TLS, &keys, "proxy --timeout 1ms --lend-certificate");
    assert!(asked.stdout.starts_with("nREPL server started"), "{}", asked.stderr);
}

#[test]
fn a_report_does_not_replace_the_keys() {
    let ran = with_keys(TLS, CERTIFICATE, "describe.reply --json client.keys");
    is_refused_discreetly(ran, "which this command reads");
}
