//! Turning a check's panic into its verdict, without the usual noise.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

use futures::FutureExt;

use super::{Check, Stop};

tokio::task_local! {
    /// Set while a check runs. The hook leaves a panic's file, line and column here.
    static PLACE: RefCell<(String, u32, u32)>;
}

fn install_hook() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let place = info.location().map(|at| (at.file().to_owned(), at.line(), at.column()));
            if PLACE.try_with(|slot| slot.replace(place.unwrap_or_default())).is_err() {
                usual(info);
            }
        }));
    });
}

pub(super) async fn catch_async<T>(
    check: &Check,
    body: impl Future<Output = T>,
) -> Result<T, Stop> {
    install_hook();
    let caught = AssertUnwindSafe(body).catch_unwind();
    let caught = caught.map(|ended| ended.map_err(|panic| interpret(check, panic)));
    PLACE.scope(RefCell::default(), caught).await
}

pub(crate) fn catch<T>(check: &Check, body: impl FnOnce() -> T) -> Result<T, Stop> {
    install_hook();
    PLACE.sync_scope(RefCell::default(), || {
        panic::catch_unwind(AssertUnwindSafe(body)).map_err(|panic| interpret(check, panic))
    })
}

/// A failed assertion of the check's author is a violation. Any other panic is a bug.
fn interpret(check: &Check, payload: Box<dyn Any + Send>) -> Stop {
    if let Some(stop) = payload.downcast_ref::<Stop>() {
        return stop.clone();
    }
    let message = payload
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(payload.downcast_ref::<&str>().copied());
    // pretty_assertions colours its diff whatever the terminal.
    let message = anstream::adapter::strip_str(message.unwrap_or("no message")).to_string();
    let (message, (file, line, column)) = (message.trim_end(), PLACE.with(RefCell::take));
    // Cargo compiles the workspace's own files by relative paths, and libraries by absolute ones.
    let is_own = Path::new(&file).is_relative()
        || Path::new(check.file)
            .parent()
            .is_some_and(|it| it.is_absolute() && Path::new(&file).starts_with(it));
    let is_assert = || source_at(&file, line, column).is_some_and(|it| it.starts_with("assert!"));
    if is_own && (message.starts_with("assertion ") || is_assert()) {
        Stop::Violation(format!("{message}\nat {file}:{line}:{column}"))
    } else {
        Stop::Error(format!("panicked at {file}:{line}:{column}: {message}"))
    }
}

/// `assert!(ok, "why")` panics exactly as `panic!("why")` does. The attribute marks those in the
/// check's body; in a helper, only the source tells them apart.
fn source_at(file: &str, line: u32, column: u32) -> Option<String> {
    let here = std::env::current_dir().ok()?;
    let source = here.ancestors().find_map(|root| std::fs::read_to_string(root.join(file)).ok())?;
    let line = source.lines().nth((line as usize).checked_sub(1)?)?;
    Some(line.chars().skip((column as usize).checked_sub(1)?).collect())
}
