//! The commands that test a server, run as a process.

mod support;
mod cli {
    mod editors;
    mod explore;
    #[cfg(unix)]
    mod manual;
    mod publish;
    mod released;
    mod run;
}
