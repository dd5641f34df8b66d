//! The harness of proof, a compatibility suite for the nREPL protocol.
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
//!
//! The parts also work by themselves. This loads a [`profile`], starts the stand-in of [`serve`],
//! and talks to it over the [`wire`]:
//!
//! ```
//! use proof::launch::Launcher;
//! use proof::profile::Profile;
//! use proof::serve::StandIn;
//! use proof::wire::{ConnectionOptions, Connections};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let assign = Profile::load("builtin")?.snippets["assign"].with("name", "n").with("number", "7");
//! let server = StandIn::default().start().await?;
//! let peer = Connections::new(server.endpoint(), ConnectionOptions::new(None));
//!
//! let session = peer.connect().await?.session().await?;
//! session.eval(&assign.code).await?;
//! assert_eq!(session.eval(&assign.usage).await?.values(), ["7"]);
//! peer.close_all().await;
//! # Ok(())
//! # }
//! ```
//!
//! [`bencode`] and [`report::Matrix`] have examples of their own.

// So that the attributes' `::proof::` paths work in this crate's own tests.
extern crate self as proof;

pub mod bencode;
mod bless;
pub mod check;
pub mod cli;
pub mod explore;
mod init;
pub mod launch;
pub mod profile;
pub mod proxy;
pub mod report;
pub mod runner;
pub mod script;
pub mod serve;
pub mod wire;

pub use check::{Audit, Check, Client, Context, Outcome, Reference, Repository, Severity, Verdict};
pub use proof_macros::{check, client_rule, rule, situation};
pub use runner::client::Scene;

/// What a file of checks needs.
pub mod prelude {
    pub use proof_macros::{check, client_rule, rule, situation};

    pub use crate::bencode::{Dict, Value};
    pub use crate::check::{Audit, Context, Outcome, SetUp, Skip, Stop};
    pub use crate::profile::Snippet;
    pub use crate::runner::client::Scene;
    pub use crate::wire::{Connection, Message, Pending, Reply, Seen, Session};
    pub use crate::{expect, expect_eq};
}

#[doc(hidden)]
pub mod __private {
    pub use futures::future::BoxFuture;
    pub use inventory;

    pub use crate::check::expect::{IntoOutcome, contrast};
}
