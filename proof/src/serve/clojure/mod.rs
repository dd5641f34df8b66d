//! Just enough Clojure for the stand-in server to run what checks and editors send.
//!
//! Forms are interpreted as they are read, so a symbol is resolved when it is reached, not when
//! the function around it is defined. Sequences are eager.

mod bindings;
mod builtin;
mod closure;
mod define;
mod error;
mod eval;
mod functions;
mod interop;
mod limits;
mod number;
mod printer;
mod reader;
mod runtime;
mod special;
#[cfg(test)]
mod tests;
mod value;
mod world;

use std::sync::Arc;

use futures::future::BoxFuture;

pub use bindings::Bindings;
pub use error::Exception;
pub use value::Value;
pub use world::{Symbol, World};

use eval::{Locals, Machine};
use reader::{Position, Reader};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Stream {
    Out,
    Err,
}

/// What running code needs from the server.
pub trait Host: Send + Sync {
    /// Called once for each call that prints something.
    fn write(&self, stream: Stream, text: &str);

    /// The next line, without its terminator, or `None` at the end of input.
    fn read_line(&self) -> BoxFuture<'_, Option<String>>;

    /// Takes the body of a `future`, to start later.
    fn defer(&self, work: BoxFuture<'static, ()>);

    /// How many threads the server has.
    fn threads(&self) -> usize {
        1
    }
}

/// Code, and where its first character lies.
pub struct Source<'a> {
    pub code: &'a str,
    pub file: Option<&'a str>,
    pub line: i64,
    pub column: i64,
}

/// The forms of one source, evaluated one at a time.
pub struct Evaluation<'a> {
    world: World,
    host: Arc<dyn Host>,
    file: Option<Arc<str>>,
    /// `None` after a read error, since the start of the next form is then unknown.
    reader: Option<Reader<'a>>,
}

impl<'a> Evaluation<'a> {
    pub fn new(world: World, host: Arc<dyn Host>, source: Source<'a>) -> Self {
        let start = Position { line: source.line, column: source.column };
        Self {
            reader: Some(Reader::new(source.code, start, world.clone())),
            world,
            host,
            file: source.file.map(Arc::from),
        }
    }

    /// Reads and evaluates the next form. `None` at the end, and after a read error.
    ///
    /// Dropping the future abandons the form and leaves `bindings` as they were.
    pub async fn next(&mut self, bindings: &mut Bindings) -> Option<Result<Value, Exception>> {
        // Without this, a long run of trivial forms could not be interrupted.
        tokio::task::coop::consume_budget().await;

        let reader = self.reader.as_mut()?;
        reader.ns.clone_from(&bindings.ns);
        let (form, position) = reader.next_form();
        let mut machine = Machine::new(
            self.world.clone(),
            self.host.clone(),
            bindings.clone(),
            self.file.clone(),
            position,
        );
        let outcome = match form.transpose()? {
            Ok(form) => machine.eval(&form, &Locals::default()).await,
            Err(error) => {
                self.reader = None;
                Err(error)
            }
        };
        *bindings = machine.bindings;
        Some(match outcome {
            Ok(value) => {
                bindings.remember(value.clone());
                Ok(value)
            }
            Err(unwind) => {
                let thrown = unwind.into_throwable();
                let exception = thrown.report(&bindings.ns, self.file.as_deref(), machine.position);
                bindings.set("*e", Value::Throwable(thrown));
                Err(exception)
            }
        })
    }
}
