//! Exceptions, and their reports in Clojure's wording.

use std::sync::Arc;

use super::limits::Extent;
use super::reader::Position;
use super::value::Value;

pub type Outcome<T = Value> = Result<T, Unwind>;

pub const EXCEPTION_INFO: &str = "clojure.lang.ExceptionInfo";

/// An exception that reached the top level.
pub struct Exception {
    pub value: Value,
    /// The name of the JVM class.
    pub class: String,
    /// The text for `err`, ending in a newline.
    pub report: String,
    /// Whether the code could not even be read.
    pub unreadable: bool,
}

/// Why evaluation left a form without a value.
pub enum Unwind {
    Throw(Arc<Throwable>),
    Recur(Vec<Value>),
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Read,
    Compile,
    Execute,
}

pub struct Throwable {
    pub class: &'static str,
    pub message: Value,
    pub data: Value,
    pub extent: Extent,
    phase: Phase,
}

impl Throwable {
    pub fn value(class: &'static str, message: Value, data: Value) -> Outcome {
        Ok(Value::Throwable(Arc::new(Self {
            extent: Extent::enclosing([message.extent(), data.extent()])?,
            class,
            message,
            data,
            phase: Phase::Execute,
        })))
    }

    fn raised(phase: Phase, class: &'static str, message: &str) -> Arc<Self> {
        let message = Value::excerpt(message);
        Arc::new(Self { extent: message.extent(), class, message, data: Value::Nil, phase })
    }

    pub fn report(self: &Arc<Self>, ns: &str, file: Option<&str>, position: Position) -> Exception {
        let Position { line, column } = position;
        let file = file.and_then(|path| path.rsplit('/').next());
        let file = file.unwrap_or("REPL");
        let headline = match self.phase {
            Phase::Read => format!("Syntax error reading source at ({file}:{line}:{column})."),
            Phase::Compile => format!("Syntax error compiling at ({file}:{line}:{column})."),
            Phase::Execute => {
                let class = self.class.rsplit('.').next().unwrap_or(self.class);
                format!("Execution error ({class}) at {ns}/eval ({file}:{line}).")
            }
        };
        let message = self.message.as_text().unwrap_or("null");
        Exception {
            value: Value::Throwable(Arc::clone(self)),
            class: self.class.into(),
            report: format!("{headline}\n{message}\n"),
            unreadable: self.phase == Phase::Read,
        }
    }
}

impl Unwind {
    pub fn new(class: &'static str, message: &str) -> Self {
        Self::Throw(Throwable::raised(Phase::Execute, class, message))
    }

    pub fn unreadable(message: &str) -> Self {
        Self::Throw(Throwable::raised(Phase::Read, EXCEPTION_INFO, message))
    }

    pub fn syntax(message: &str) -> Self {
        let class = "clojure.lang.Compiler$CompilerException";
        Self::Throw(Throwable::raised(Phase::Compile, class, message))
    }

    pub fn malformed(form: &str) -> Self {
        Self::syntax(&format!("Malformed {form} form"))
    }

    pub fn arity(name: &str, count: usize) -> Self {
        let message = format!("Wrong number of args ({count}) passed to: {name}");
        Self::new("clojure.lang.ArityException", &message)
    }

    pub fn cast(value: &Value, wanted: &str) -> Self {
        let message = format!("{} cannot be cast to {wanted}", value.readable());
        let class = match value {
            Value::Nil => "java.lang.NullPointerException",
            _ => "java.lang.ClassCastException",
        };
        Self::new(class, &message)
    }

    pub fn illegal_argument(message: &str) -> Self {
        Self::new("java.lang.IllegalArgumentException", message)
    }

    pub fn stack_overflow() -> Self {
        Self::new("java.lang.StackOverflowError", "null")
    }

    pub fn out_of_memory() -> Self {
        Self::new("java.lang.OutOfMemoryError", "Java heap space")
    }

    /// What to report when nothing was there to catch this.
    pub fn into_throwable(self) -> Arc<Throwable> {
        match self {
            Self::Throw(thrown) => thrown,
            Self::Recur(_) => Self::syntax("Can only recur from tail position").into_throwable(),
        }
    }
}
