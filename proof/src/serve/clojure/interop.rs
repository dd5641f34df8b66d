//! The few Java members that checks and editors use.

use tokio::time::Duration;

use super::Stream;
use super::builtin::{Builtin, function, waiting};
use super::error::{Outcome, Throwable, Unwind};
use super::eval::Machine;
use super::functions::ex_message;
use super::value::Value;

static METHODS: &[Builtin] = &[
    waiting("Thread/sleep", &["millis"], "Waits.", |_, args| Box::pin(sleep(args))),
    function("Thread/activeCount", &[""], "Counts tasks.", active_count),
    function("System/getProperty", &["key"], "A property.", property),
    waiting(
        "System/currentTimeMillis",
        &[""],
        "The time since the server started.",
        |machine, _| Box::pin(clock(machine)),
    ),
    function(".print", &["writer x"], "Prints.", write),
    function(".write", &["writer x"], "Prints.", write),
    function(".println", &["writer x"], "Prints a line.", |machine, args| {
        machine.write(&args[0], &(args[1].display() + "\n"))
    }),
    function(".flush", &["writer"], "Does nothing.", |_, _| Ok(Value::Nil)),
    function(".close", &["stream"], "Does nothing.", |_, _| Ok(Value::Nil)),
    function(".getMessage", &["ex"], "Its message.", ex_message),
    function("java.net.URL.", &["text"], "A URL, which here is only a symbol.", |_, args| {
        Ok(Value::symbol(&args[0].display()))
    }),
    function("Exception.", &["message"], "An exception.", |_, args| {
        Throwable::value("java.lang.Exception", args[0].clone(), Value::Nil)
    }),
];

pub fn member(symbol: &str) -> Option<Value> {
    match symbol.strip_prefix("java.lang.").unwrap_or(symbol) {
        "System/out" => Some(Value::Writer(Stream::Out)),
        "System/err" => Some(Value::Writer(Stream::Err)),
        name => METHODS.iter().find(|it| it.name == name).map(Value::Builtin),
    }
}

async fn sleep(args: &[Value]) -> Outcome {
    let millis = u64::try_from(args[0].integer()?)
        .map_err(|_| Unwind::illegal_argument("timeout value is negative"))?;
    // Seven weeks is as good as for ever, and within the range of tokio's timers.
    tokio::time::sleep(Duration::from_millis(millis.min(u32::MAX.into()))).await;
    Ok(Value::Nil)
}

/// Sleeps for a millisecond, so that a polling loop doesn't spin, and a test's paused clock advances.
async fn clock(machine: &mut Machine) -> Outcome {
    let now = machine.world.uptime();
    tokio::time::sleep(Duration::from_millis(1)).await;
    Ok((now.as_millis() as i64).into())
}

fn active_count(machine: &mut Machine, _: &[Value]) -> Outcome {
    Ok((machine.host.threads() as i64).into())
}

fn property(_: &mut Machine, args: &[Value]) -> Outcome {
    match args[0].as_text() {
        Some("path.separator") => Value::text(if cfg!(windows) { ";" } else { ":" }),
        Some("java.class.path") => Value::text("src"),
        Some("user.dir") => {
            Value::text(std::env::current_dir().unwrap_or_default().to_string_lossy())
        }
        _ => Ok(Value::Nil),
    }
}

fn write(machine: &mut Machine, args: &[Value]) -> Outcome {
    machine.write(&args[0], &args[1].display())
}
