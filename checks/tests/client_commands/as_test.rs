//! A program whose `main` is `test_main`, as cargo and nextest run it.

use libtest_mimic::Trial;

use crate::support::{assert_has, program_in, project, run};
use crate::trials;

/// When this is set, the test program runs `test_main`.
pub const AS_TEST: &str = "CLIENTS_TEST_AS_TEST";

pub fn trials() -> Vec<Trial> {
    trials![a_failing_prerequisite_fails_once, a_filter_may_be_for_another_test_binary]
}

/// Runs tests against a server that fails `eval.value`.
#[track_caller]
fn ends(environment: &[(&str, &str)], arguments: &[&str], code: i32, saying: &str) {
    let profile = "extends = 'builtin'\nsnippets.value = { code = '1', value = '2' }";
    let folder = project(profile);
    let mut program = program_in(folder.path(), std::env::current_exe().unwrap());
    program.args(arguments).env(AS_TEST, "1").envs(environment.iter().copied());
    assert_has(&run(&mut program).exited(code), &[saying]);
}

fn a_failing_prerequisite_fails_once() {
    let nextest = [("NEXTEST", "1")];
    ends(&nextest, &["eval.stderr", "--exact"], 0, "it needs eval.value, which failed");
    ends(&nextest, &["eval.value", "--exact"], 1, "1 failed");
    // Here no other process would report it.
    ends(&[], &["eval.stderr", "--exact"], 1, "failures:\n    eval.value\n");
}

fn a_filter_may_be_for_another_test_binary() {
    ends(&[], &["describe.reply", "elsewhere", "--skip", "nowhere"], 0, "1 passed");
}
