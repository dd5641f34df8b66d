//! `proof proxy`, `proof serve` and `proof client`, as a client's author meets them.
//!
//! The clients are this same program, started with `mistaken` or `broken` as its first argument.

mod support;
mod client_commands {
    pub mod as_test;
    pub mod broken;
    pub mod commands;
    pub mod limits;
    pub mod mistaken;
    pub mod own;
    pub mod presets;
    pub mod process;
    pub mod real;
    pub mod recording;
    pub mod relaying;
    pub mod verdicts;
}

use std::process::ExitCode;

use client_commands::*;
use libtest_mimic::{Arguments, Trial};

/// The tests mostly wait.
const THREADS: usize = 8;

/// Trials for plain functions, named as libtest would.
#[macro_export]
macro_rules! trials {
    ($($test:ident),* $(,)?) => {
        vec![$($crate::trial(module_path!(), stringify!($test), $test)),*]
    };
}

fn trial(module: &str, name: &str, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(format!("{}::{name}", module.rsplit("::").next().unwrap()), || {
        test();
        Ok(())
    })
}

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args().skip(1).collect();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["mistaken", mistake, port, code] => return mistaken::main(mistake, port, code),
        ["broken", how, port, _code] => return broken::main(how, port),
        _ if std::env::var_os(own::AS_PROOF).is_some() => return proof_checks::main(),
        _ if std::env::var_os(as_test::AS_TEST).is_some() => return proof_checks::test_main(),
        _ => {}
    }
    let modules = [
        verdicts::trials,
        commands::trials,
        limits::trials,
        relaying::trials,
        recording::trials,
        presets::trials,
        own::trials,
        as_test::trials,
        real::trials,
    ];
    let arguments = Arguments::from_args();
    let arguments =
        Arguments { test_threads: arguments.test_threads.or(Some(THREADS)), ..arguments };
    libtest_mimic::run(&arguments, modules.iter().flat_map(|trials| trials()).collect()).exit_code()
}
