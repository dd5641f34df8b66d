use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::*;
use crate::check::{CheckResult, SkipReason, Verdict};
use crate::launch::Target;
use crate::profile::Profile;
use crate::runner::server::{Server, Settings};
use crate::runner::{self, Filter, Plan};
use crate::serve::StandIn;
use crate::wire::Message;

const CLONE: &str = r#"{ send = { op = "clone" }, new-session = "s" }"#;

fn parse(steps: &str) -> Result<Script, ScriptError> {
    Script::parse("test.toml", &format!("[[checks]]\nid = 'case'\nsteps = [{CLONE},\n{steps}]"))
}

async fn run(steps: &str) -> CheckResult {
    let checks = parse(steps).unwrap().into_checks(Path::new("a b.toml"), Role::Plain, &[]);
    let profile = Arc::new(Profile::load("builtin").unwrap());
    let target = Target::of(&profile, Arc::new(StandIn::default())).unwrap();
    let server = Server::start(target, profile, Settings::default()).await.unwrap();
    let plan = Plan::new(&checks.unwrap(), &Filter::default());
    runner::run(&plan, &server, |_| ()).await.remove(0)
}

async fn passes(steps: &str) {
    let result = run(steps).await;
    assert_eq!((result.id.as_str(), result.verdict), ("a-b.case", Verdict::Pass), "{result:#?}");
}

#[tokio::test]
async fn input_goes_to_an_eval_that_is_waiting() {
    passes(
        r#"{ send = { op = "eval", session = "$s" }, snippet = "read-line", as = "read", wait = { status = "need-input" } },
        { send = { op = "stdin", session = "$s", stdin = "proof\n" }, no-id = true },
        { await = "read", snippet = "read-line", expect = { values = ['"proof"'] } }"#,
    )
    .await;
}

#[tokio::test]
async fn an_eval_is_interrupted_from_another_connection() {
    passes(
        r#"{ send = { op = "eval", session = "$s" }, snippet = "sleep", as = "busy", wait = "running" },
        { await = "busy", wait = { out = "pro" } },
        { connection = "other", send = { op = "interrupt", session = "$s", interrupt-id = "$busy" }, expect = { not-status = ["error"] } },
        { await = "busy", expect = { status = ["interrupted"], out = "proof" } }"#,
    )
    .await;
}

#[tokio::test]
async fn writes_are_joined_and_split_and_a_session_outlives_a_disconnect() {
    let steps = r#"{ send = { op = "eval", session = "$s" }, snippet = "define", as = "first", join = true },
        { send = { op = "eval", session = "$s" }, snippet = "session-state", split = [3, 90, 9999] },
        { await = "first" }, { disconnect = "drop" }, { pause = "1ms" },
        { send = { op = "eval", session = "$s" }, snippet = "session-state.use" },
        { send = { op = "eval", session = "$s", ns = "$first" }, snippet = "define.use" }"#;
    passes(steps).await;
    assert!(parse(steps).unwrap().checks[0].is_disruptive());
}

#[tokio::test]
async fn steps_depend_on_advertised_ops() {
    passes(
        r#"{ send = { op = "nope" }, if-op = ["nope"], expect = { out = "never" } },
        { send = { op = "nope" }, unless-op = ["nope", "eval"], expect = { out = "never" } }"#,
    )
    .await;
}

#[tokio::test]
async fn each_expectation_can_fail_and_says_where() {
    let eval = r#"send = { op = "eval", session = "$s", code = "1 2" }, if-op = ["eval"]"#;
    for (wants, problem) in [
        ("values = 3", r#"the results ["1", "2"], want at least 3"#),
        ("dicts = [['ns']]", r#"`ns` is "user", want a dict"#),
        ("new-session = 't'", "`new-session` is missing"),
        ("wait = { status = 'need-input' }", "want `need-input` first"),
        ("wait = { out = 'x' }", r#"want the output "x" first"#),
        ("expect = { values = ['1'] }", r#"the values ["1", "2"], want ["1"]"#),
        ("expect = { value = '2' }, reads = 'first'", r#"first message has the value "1""#),
        ("expect = { out = 'x' }", r#"the `out` "", want "x""#),
        ("expect = { err = 'x' }, why = 'So there.'", "want \"x\"\nSo there."),
        ("expect = { status = ['error'] }", r#"want "error" in it"#),
        ("expect = { not-status = ['done'] }", r#"want it without "done""#),
        ("expect = { keys = [['value']] }, reads = 'last'", "`value` is missing"),
        ("snippet = 'completion', into = 'prefix'", r#"want the candidate "println""#),
    ] {
        let result = run(&format!("{{ {eval}, {wants} }}")).await;
        let detail = result.details.concat();
        assert_eq!(result.verdict, Verdict::Fail, "{wants}");
        assert!(detail.starts_with("at step 2 (eval), ") && detail.contains(problem), "{detail}");
    }
}

#[tokio::test]
async fn a_missing_snippet_skips() {
    let result = run(r#"{ send = { op = "eval" }, snippet = "unheard-of" }"#).await;
    assert_eq!(result.skip_reason, Some(SkipReason::MissingSnippet));
}

#[test]
fn mistakes_are_named() {
    for (step, problem) in [
        ("{ sned = {} }", "unknown field `sned`"),
        ("{ send = { verbose = true } }", "bencode can't carry the boolean true"),
        ("{ why = 'x' }", "step 2 needs exactly one of"),
        ("{ send = { session = '$t' } }", r#"no earlier step has new-session = "t""#),
        ("{ await = 's' }", r#"no earlier step has as = "s""#),
        ("{ send = {}, join = true }", "the next step must send"),
        ("{ send = {}, wait = 'nothing', values = 1 }", "a reply that it doesn't wait for"),
        ("{ send = {}, with = ['print'] }", "there is no [fields.print]"),
        ("{ pause = 'soon' }", "is not a duration"),
    ] {
        let error = parse(step).unwrap_err().to_string();
        assert!(error.starts_with("test.toml: ") && error.contains(problem), "{error}");
    }
}

#[test]
fn a_step_takes_sets_of_fields_and_the_later_wins() {
    let text = "fields = { a = { x = 1, y = 1, z = 1 }, b = { y = 2, z = 2 } }
        checks = [{ id = 'case', steps = [{ send = { z = 3 }, with = ['a', 'b'] }] }]";
    let request = Message::new().with("x", 1).with("y", 2).with("z", 3);
    assert_eq!(Script::parse("test", text).unwrap().checks[0].steps, [Step::send(request)]);
}

#[test]
fn what_is_written_reads_back_the_same() {
    let options = Message::new().with("a.b/c?", -1).with("", ["\u{0}'''\"\"\"\r\n"; 2]);
    let request = Message::eval("(a\n \"é\\\")").with("ns", "$x").with("options", options);
    let steps = vec![
        Step { label: Some("a".into()), join: true, ..Step::send(literal(request)) },
        Step { split: vec![1], wait: Wait::Nothing, ..Step::send(Message::new()) },
        Step {
            wait: Wait::Status("x".into()),
            expect: Expect {
                values: Some(Vec::new()),
                out: Some(String::new()),
                ..Expect::default()
            },
            ..Step::resume("a")
        },
        Step { pause: Some(Duration::from_millis(1500)), ..Step::default() },
        Step { disconnect: Some(Disconnect::Reset), connection: "b".into(), ..Step::default() },
    ];
    let case = Case { id: "a.b".into(), steps, ..Case::default() };
    let script = Script { checks: vec![case], ..Script::default() };
    assert_eq!(Script::parse("written", &script.to_toml()).unwrap(), script);
}
