//! The commands that test a server, run as a process.

mod support;
mod cli {
    mod editors;
    mod explore;
    mod publish;
    mod released;
    mod run;
}
