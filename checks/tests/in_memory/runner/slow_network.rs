//! A correct server behind a bad network has no failure.

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use futures::FutureExt;
use futures::future::BoxFuture;
use proof::Program;
use proof::internal::{Dial, Endpoint, Launcher, Profile, Socket, Starting};
use proof::serve::StandIn;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use super::{SECOND, Settings, run_launched, summary};
use crate::support::memory::InMemory;

/// How long bytes are held, given the time since the start.
type Delay = fn(Duration) -> Duration;

struct Network(InMemory, Delay, Instant);

#[derive(Clone)]
struct Behind(Arc<dyn Program>, Delay, Instant);

impl Launcher for Network {
    fn start(&self) -> Starting<'_> {
        let behind = |it| Arc::new(Behind(it, self.1, self.2)) as Arc<dyn Program>;
        self.0.start().map(move |started| started.map(behind)).boxed()
    }

    fn describe(&self) -> String {
        self.0.describe()
    }
}

impl Program for Behind {
    fn stop(&self) {
        self.0.stop();
    }

    fn exit(&self) -> Option<String> {
        self.0.exit()
    }

    fn endpoint(&self) -> Endpoint {
        Endpoint::Custom(Arc::new(self.clone()))
    }
}

impl Dial for Behind {
    fn dial(&self) -> BoxFuture<'_, io::Result<Socket>> {
        async {
            let far = self.0.endpoint().dial().await?;
            let (ours, near) = tokio::io::duplex(64 << 10);
            let near = Socket::new(near);
            self.carry(near.reader, far.writer);
            self.carry(far.reader, near.writer);
            Ok(Socket::new(ours))
        }
        .boxed()
    }
}

impl Behind {
    fn carry(
        &self,
        mut from: Box<dyn AsyncRead + Send + Unpin>,
        mut to: Box<dyn AsyncWrite + Send + Unpin>,
    ) {
        let (delay, began, (sent, mut due)) = (self.1, self.2, mpsc::unbounded_channel());
        tokio::spawn(async move {
            let mut bytes = vec![0; 64 << 10];
            while let Ok(count @ 1..) = from.read(&mut bytes).await {
                let _ =
                    sent.send((Instant::now() + delay(began.elapsed()), bytes[..count].to_vec()));
            }
        });
        tokio::spawn(async move {
            while let Some((time, bytes)) = due.recv().await {
                sleep_until(time).await;
                let _ = to.write_all(&bytes).await;
            }
            let _ = to.shutdown().await;
        });
    }
}

impl fmt::Display for Behind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a bad network")
    }
}

async fn assert_no_failure(delay: Delay) {
    let network = Network(StandIn::default().into(), delay, Instant::now());
    let profile = Profile::load("builtin").unwrap();
    let mut results = run_launched(network, profile, Settings::default(), &[]).await;
    results.retain(|result| result.verdict >= proof::Verdict::Fail);
    assert_eq!(summary(&results), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn latency() {
    assert_no_failure(|_| SECOND * 3 / 10).await;
}

#[tokio::test(start_paused = true)]
async fn jitter() {
    assert_no_failure(|now| Duration::from_millis(now.as_millis() as u64 * 7919 % 293)).await;
}

#[tokio::test(start_paused = true)]
async fn pauses_of_three_seconds() {
    assert_no_failure(|now| {
        let into_cycle = Duration::from_millis(now.as_millis() as u64 % 3700);
        (3 * SECOND).saturating_sub(into_cycle)
    })
    .await;
    assert_no_failure(|now| {
        let into_cycle = Duration::from_millis(now.as_millis() as u64 % 3130);
        (3 * SECOND).saturating_sub(into_cycle)
    })
    .await;
}
