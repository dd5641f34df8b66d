//! Turning a check's panic into its verdict, without the usual noise.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use futures::FutureExt;

use super::Stop;

tokio::task_local! {
    /// Set while a check runs; the hook leaves the place of a panic here.
    static PLACE: RefCell<String>;
}

fn install_hook() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let place = info.location().map(ToString::to_string).unwrap_or_default();
            if PLACE.try_with(|slot| slot.replace(place)).is_err() {
                usual(info);
            }
        }));
    });
}

pub(super) async fn catch_async<T>(body: impl Future<Output = T>) -> Result<T, Stop> {
    install_hook();
    PLACE
        .scope(RefCell::default(), async {
            AssertUnwindSafe(body).catch_unwind().await.map_err(interpret)
        })
        .await
}

pub(crate) fn catch<T>(body: impl FnOnce() -> T) -> Result<T, Stop> {
    install_hook();
    PLACE.sync_scope(RefCell::default(), || {
        panic::catch_unwind(AssertUnwindSafe(body)).map_err(interpret)
    })
}

fn interpret(payload: Box<dyn Any + Send>) -> Stop {
    if let Some(stop) = payload.downcast_ref::<Stop>() {
        return stop.clone();
    }
    let message = payload
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(payload.downcast_ref::<&str>().copied());
    // pretty_assertions colours its diff whatever the terminal.
    let message = anstream::adapter::strip_str(message.unwrap_or("no message")).to_string();
    let (message, place) = (message.trim_end(), PLACE.with(RefCell::take));
    if message.starts_with("assertion ") {
        Stop::Violation(format!("{message}\nat {place}"))
    } else {
        Stop::Error(format!("panicked at {place}: {message}"))
    }
}
