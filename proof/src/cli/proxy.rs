//! `proof proxy`

use std::sync::{Arc, OnceLock};

use clap::Args;
use tokio::runtime::Runtime;

use super::options::{self, ServerOptions};
use super::watch::{TIMEOUT_HELP, WatchOptions};
use super::{Exit, Fatal, output};
use crate::launch::{Signals, Target};
use crate::proxy::Backend;
use crate::wire::WireError;

const TLS_REFUSAL: &str = "the profile has [tls], but the proxy listens on plain TCP, so any process \
    that connects could run code with your certificate; pass --lend-certificate to allow that";

#[derive(Args)]
#[command(
    mut_arg("timeout", |flag| flag.help(TIMEOUT_HELP)),
    // Accepted but ignored: the proxy sends no requests of its own.
    mut_arg("disruptive", |flag| flag.hide(true)),
)]
pub(super) struct Proxy {
    /// The server to launch, as for --profile
    #[arg(value_name = "PROFILE", conflicts_with = "profile")]
    named: Option<String>,
    /// Relay to a [tls] profile's server, so that any process that connects uses its certificate
    #[arg(long)]
    lend_certificate: bool,
    #[command(flatten)]
    server: ServerOptions,
    #[command(flatten)]
    watch: WatchOptions,
}

impl Proxy {
    pub fn execute(self) -> Result<Exit, Fatal> {
        let Self { named, lend_certificate, mut server, watch } = self;
        server.profile = server.profile.or(named);
        let (name, target, inputs) = match (&server.address, &server.profile) {
            (Some(address), None) => {
                (address.to_string(), Target::Running(address.clone()), Vec::new())
            }
            (None, None) if server.profile_name().is_none() => {
                return Err("no server to relay to: name a profile, or pass --address".into());
            }
            _ => {
                let profile = server.load_profile()?;
                if profile.tls.is_some() && !lend_certificate {
                    return Err(TLS_REFUSAL.into());
                }
                let inputs = profile.files().cloned().collect();
                (profile.name.clone(), options::target(&profile)?, inputs)
            }
        };
        let watch = watch.prepare(&inputs)?;
        Runtime::new()?.block_on(async {
            let mut signals = Signals::catch()?;
            let (endpoint, instance) = match &target {
                Target::Running(endpoint) => (endpoint.clone(), None),
                Target::Launched(launcher) => tokio::select! {
                    instance = launcher.start() => {
                        let instance = instance?;
                        (instance.endpoint(), Some(instance))
                    }
                    () = signals.next() => return Ok(Exit::Interrupted),
                },
            };
            let first_error = Arc::new(OnceLock::new());
            let unreachable = Box::new({
                let first_error = Arc::clone(&first_error);
                move |error: WireError| {
                    if first_error.set(error.clone()).is_ok() {
                        output::complain("warning", &format!("could not relay a client: {error}"));
                    }
                }
            });
            let backend = Backend::Upstream { endpoint, unreachable };
            let exit = watch.run(&name, backend, server.timeout, &mut signals).await?;
            if let Some((instance, how)) = instance.as_ref().and_then(|it| Some((it, it.exit()?))) {
                let last_output = instance.last_output();
                let ending = format!("the server ended ({how})\nits last output:\n{last_output}");
                output::complain("warning", &ending);
            }
            drop(instance);
            if let Target::Launched(launcher) = &target {
                super::warn_of(&launcher.left_running());
            }
            match first_error.get() {
                Some(error) if exit != Exit::Fine => Err(error.clone().into()),
                _ => Ok(exit),
            }
        })
    }
}
