//! The special forms that make vars and functions.

use super::closure::Closure;
use super::error::{Outcome, Unwind};
use super::eval::{Locals, Machine};
use super::reader::Position;
use super::value::{Shape, Value};
use super::world::{CORE, Root, Var};

pub async fn def(machine: &mut Machine, forms: &[Value], locals: &Locals) -> Outcome {
    let mut definition = Definition::begin(machine, &forms[0], locals).await?;
    let value = match &forms[1..] {
        [] => Value::Nil,
        [init] => machine.eval(init, locals).await?,
        [doc @ Value::Text(_), init] => {
            definition.add("doc", doc.clone());
            machine.eval(init, locals).await?
        }
        _ => return Err(Unwind::syntax("Too many arguments to def")),
    };
    definition.finish(machine, value)
}

pub async fn defn(machine: &mut Machine, forms: &[Value], locals: &Locals) -> Outcome {
    let mut definition = Definition::begin(machine, &forms[0], locals).await?;
    let mut rest = &forms[1..];
    if let [doc @ Value::Text(_), after @ ..] = rest {
        definition.add("doc", doc.clone());
        rest = after;
    }
    if let [attributes, after @ ..] = rest
        && let Some(attributes) = attributes.items_of(Shape::Map)
    {
        let attributes = machine.eval_each(attributes, locals).await?;
        definition.meta.extend(attributes);
        rest = after;
    }
    let label = format!("{}/{}", definition.ns, definition.name);
    let closure = Closure::new(label, None, rest, locals)?;
    // First, so that arglists given as metadata win.
    let arglists = [Value::keyword("arglists"), closure.arglists()?];
    definition.meta.splice(..0, arglists);
    definition.finish(machine, Value::Closure(closure))
}

pub async fn lambda(machine: &mut Machine, forms: &[Value], locals: &Locals) -> Outcome {
    let (own_name, rest) = match forms {
        [name @ Value::Symbol(..), rest @ ..] => (Some(name), rest),
        _ => (None, forms),
    };
    let name = own_name.and_then(Value::as_symbol).unwrap_or("fn");
    let label = format!("{}/{name}", machine.bindings.ns);
    Closure::new(label, own_name.cloned(), rest, locals).map(Value::Closure)
}

struct Definition {
    ns: String,
    name: String,
    position: Position,
    meta: Vec<Value>,
}

impl Definition {
    async fn begin(machine: &mut Machine, symbol: &Value, locals: &Locals) -> Outcome<Self> {
        let Value::Symbol(name, meta) = symbol else {
            return Err(Unwind::syntax("First argument to def must be a Symbol"));
        };
        // Sessions share the core, so one could otherwise break all the others.
        if name.contains('/') || machine.bindings.ns == CORE {
            return Err(Unwind::syntax(&format!("Can't define {name} here")));
        }
        let meta = meta.as_ref().map_or(&[][..], |meta| &meta.items);
        Ok(Self {
            ns: machine.bindings.ns.clone(),
            name: name.to_string(),
            position: machine.position,
            meta: machine.eval_each(meta, locals).await?,
        })
    }

    fn add(&mut self, key: &str, value: Value) {
        self.meta.extend([Value::keyword(key), value]);
    }

    fn finish(mut self, machine: &Machine, value: Value) -> Outcome {
        let file = machine.file.as_deref().unwrap_or("NO_SOURCE_PATH");
        self.add("line", self.position.line.into());
        self.add("column", self.position.column.into());
        self.add("file", Value::text(file)?);
        self.add("name", Value::symbol(&self.name));
        self.add("ns", Value::Namespace(self.ns.as_str().into()));
        let meta = Value::collection(Shape::Map, self.meta)?;
        let var = Var::new(&self.ns, &self.name, Root::Value(value), meta);
        let name = var.name.clone();
        machine.world.intern(var);
        Ok(Value::Var(name))
    }
}
