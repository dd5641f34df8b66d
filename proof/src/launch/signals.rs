use std::io;

/// Catches the signals that would end this process.
#[cfg(unix)]
pub(crate) struct Signals(Vec<tokio::signal::unix::Signal>);
#[cfg(windows)]
pub(crate) struct Signals(Vec<tokio::signal::windows::CtrlC>);

impl Signals {
    #[cfg(unix)]
    pub fn catch() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind as Kind, signal};
        let kinds = [Kind::interrupt(), Kind::terminate(), Kind::hangup(), Kind::quit()];
        kinds.into_iter().map(signal).collect::<io::Result<_>>().map(Self)
    }

    #[cfg(windows)]
    pub fn catch() -> io::Result<Self> {
        Ok(Self(vec![tokio::signal::windows::ctrl_c()?]))
    }

    pub async fn next(&mut self) {
        futures::future::select_all(self.0.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
    }
}
