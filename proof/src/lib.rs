//! The library of proof, a compatibility suite for the nREPL protocol.
//!
//! A check is an async function that any crate can add:
//!
//! ```
//! use proof::prelude::*;
//!
//! /// `greet` greets by name
//! #[check(ops = [greet])]
//! async fn greets(cx: &Context) -> Outcome {
//!     let connection = cx.connect().await?;
//!     let reply = connection.request(Message::request("greet").with("name", "Ada")).await?;
//!     expect_eq!(reply.text("greeting").as_deref(), Some("Hello, Ada"), "greeting Ada gave");
//!     Ok(())
//! }
//! # fn main() {}
//! ```
//!
//! The bundled checks, and the `main` functions that run them with yours, are in `proof_checks`.

#![warn(missing_docs)]

// So that the attributes' `::proof::` paths work in this crate's own tests.
extern crate self as proof;

pub mod bencode;
mod check;
pub mod serve;
pub mod wire;

// What these export is for `internal` alone.
#[doc(hidden)]
mod bless;
#[doc(hidden)]
mod cli;
#[doc(hidden)]
mod explore;
#[doc(hidden)]
mod init;
#[doc(hidden)]
mod report;
#[doc(hidden)]
mod runner;
#[doc(hidden)]
mod script;

mod launch;
mod profile;
mod proxy;
mod snippets;

pub use check::{
    Audit, CheckResult, Client, Context, Feature, Outcome, Reference, Repository, Scene, SetUp,
    Skip, Stop, Verdict,
};
pub use launch::Program;
pub use profile::Snippet;
pub use proof_macros::{check, client_rule, rule, situation};
pub use proxy::{Background, Recent};

/// What a file of checks needs.
pub mod prelude {
    pub use proof_macros::{check, client_rule, rule, situation};

    pub use crate::bencode::{Dict, Value};
    pub use crate::wire::{Connection, Message, Pending, Reply, Seen, Session};
    pub use crate::{
        Audit, Context, Feature, Outcome, Scene, SetUp, Skip, Snippet, Stop, expect, expect_eq,
    };
}

/// For the attributes, the `proof` program and its tests. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use futures::future::BoxFuture;
    pub use inventory;

    pub use crate::check::expect::{IntoOutcome, contrast};
    pub use crate::check::{
        Area, Body, Check, Flaky, Severity, SkipReason, client_checks, client_rules, in_order,
        registered,
    };
    pub use crate::cli::{main, test_main};
    pub use crate::explore::{
        Conversation, DEFAULT_BUDGET, Exploration, Framing, Model, Move, Options, Survey, explore,
    };
    pub use crate::launch::{LaunchError, Launcher, Prepare, Starting, Target, USUAL_PORT_FILE};
    pub use crate::profile::Profile;
    pub use crate::proxy::Backend;
    pub use crate::report::{ClientVerdict, Report, TextOptions, facts, text};
    pub use crate::runner::server::{Server, Settings};
    pub use crate::runner::{Filter, Plan, RunEvent, run};
    pub use crate::script::{
        BUNDLED_CLIENTS, BundledClients, Disconnect, Expect, Role, Script, Step, Wait, play, suite,
    };
    pub use crate::snippets::unknown_name;
    pub use crate::wire::connections::{ConnectionOptions, Connections};
    pub use crate::wire::transport::{Dial, Endpoint, Socket};
}
