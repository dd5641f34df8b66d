//! `proof serve` as a library call.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::mpsc;
use std::thread::JoinHandle;

use tokio::sync::oneshot;

use super::{Backend, Proxy, Traffic, TrafficOptions, TrafficReport};
use crate::check::{Check, CheckResult};
use crate::launch::blocking;

/// A server that grades its clients. It has its own thread, so any test can use it, async or not.
/// It listens on a free loopback port until it is finished or dropped.
pub struct Background {
    /// Where it listens.
    pub address: SocketAddr,
    rules: Vec<&'static Check>,
    running: oneshot::Sender<()>,
    thread: JoinHandle<Option<TrafficReport>>,
}

impl Background {
    #[doc(hidden)]
    pub fn start(backend: Backend, rules: Vec<&'static Check>) -> io::Result<Self> {
        let traffic =
            Traffic::new(TrafficOptions { rules: rules.clone(), ..TrafficOptions::default() });
        let (running, stopped) = oneshot::channel::<()>();
        let (opened, address) = mpsc::channel();
        let thread = std::thread::spawn(move || {
            let failed = |error| _ = opened.send(Err(error));
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.map_err(failed).ok()?.block_on(async {
                let proxy = Proxy::open((Ipv4Addr::LOCALHOST, 0), backend, traffic).await;
                let proxy = proxy.map_err(failed).ok()?;
                opened.send(Ok(proxy.address)).ok()?;
                stopped.await.ok()?;
                Some(proxy.close().await)
            })
        });
        Ok(Self { address: address.recv().map_err(io::Error::other)??, rules, running, thread })
    }

    /// Stops listening, and gives each rule's result. Drop your connections first.
    pub fn finish(self) -> Vec<CheckResult> {
        let _ = self.running.send(());
        let report =
            blocking(|| self.thread.join()).ok().flatten().expect("the proxy runs until now");
        let results = report.findings.into_iter().zip(self.rules);
        results.map(|(findings, rule)| findings.into_result(rule)).collect()
    }
}
