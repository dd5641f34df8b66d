//! Evaluates forms and calls functions.

use std::sync::Arc;

use futures::future::BoxFuture;

use super::bindings::Bindings;
use super::error::{Outcome, Unwind};
use super::limits::{self, MAX_CALL_DEPTH, MAX_LOCALS};
use super::reader::Position;
use super::value::{Collection, Shape, Value};
use super::world::{Root, Var, VarName, World};
use super::{Host, interop, special};

const STEPS_BETWEEN_YIELDS: usize = 1024;
/// Handling this much of a value counts as one step.
const WEIGHT_PER_STEP: usize = 64;

/// The state of one top-level form or `future`. It owns what it changes, so it can be dropped at
/// any await without undoing anything.
#[derive(Clone)]
pub struct Machine {
    pub world: World,
    pub host: Arc<dyn Host>,
    pub bindings: Bindings,
    pub file: Option<Arc<str>>,
    /// The position of the list that was entered last.
    pub position: Position,
    depth: usize,
    steps: usize,
}

#[derive(Clone, Default)]
pub struct Locals(Vec<(Arc<str>, Value)>);

impl Locals {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|it| &*it.0 == name).map(|it| &it.1)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.0.iter().map(|(_, value)| value)
    }

    /// A destructuring pattern is accepted, but binds nothing.
    pub fn bind(&mut self, pattern: &Value, value: Value) -> Outcome<()> {
        match pattern {
            Value::Symbol(name, _) => {
                self.0.retain(|(bound, _)| bound != name);
                if self.0.len() == MAX_LOCALS {
                    return Err(Unwind::syntax("Too many locals"));
                }
                self.0.push((name.clone(), value));
                Ok(())
            }
            Value::Collection(pattern) if pattern.shape != Shape::List => Ok(()),
            _ => Err(Unwind::malformed("binding")),
        }
    }
}

impl Machine {
    pub fn new(
        world: World,
        host: Arc<dyn Host>,
        bindings: Bindings,
        file: Option<Arc<str>>,
        position: Position,
    ) -> Self {
        Self { world, host, bindings, file, position, depth: 0, steps: 0 }
    }

    /// A machine for a `future`, which has a stack of its own.
    pub fn fork(&self) -> Self {
        Self { depth: 0, ..self.clone() }
    }

    pub fn eval<'a>(&'a mut self, form: &'a Value, locals: &'a Locals) -> BoxFuture<'a, Outcome> {
        Box::pin(async move {
            self.count_steps(1).await;
            match form {
                Value::Symbol(name, _) => self.value_of(name, locals),
                Value::Collection(collection) => {
                    self.descend()?;
                    let outcome = self.eval_collection(collection, locals).await;
                    self.depth -= 1;
                    outcome
                }
                _ => Ok(form.clone()),
            }
        })
    }

    pub async fn eval_body(&mut self, forms: &[Value], locals: &Locals) -> Outcome {
        self.count_steps(1).await;
        let mut last = Value::Nil;
        for form in forms {
            last = self.eval(form, locals).await?;
        }
        Ok(last)
    }

    pub async fn eval_each(&mut self, forms: &[Value], locals: &Locals) -> Outcome<Vec<Value>> {
        let _memory = limits::reserve_values(forms.len())?;
        let mut values = Vec::with_capacity(forms.len());
        for form in forms {
            values.push(self.eval(form, locals).await?);
        }
        Ok(values)
    }

    async fn eval_collection(&mut self, form: &Collection, locals: &Locals) -> Outcome {
        let (Shape::List, [head, operands @ ..]) = (form.shape, &form.items[..]) else {
            return Value::collection(form.shape, self.eval_each(&form.items, locals).await?);
        };
        self.position = form.position.unwrap_or(self.position);
        if let Some(special) = self.special_form(head, locals) {
            return special.eval(self, operands, locals).await;
        }
        let values = self.eval_each(&form.items, locals).await?;
        self.position = form.position.unwrap_or(self.position);
        self.call(&values[0], &values[1..]).await
    }

    pub fn call<'a>(&'a mut self, callee: &'a Value, args: &'a [Value]) -> BoxFuture<'a, Outcome> {
        Box::pin(async move {
            let _memory = limits::reserve_values(args.len())?;
            self.descend()?;
            let outcome = self.dispatch(callee, args).await;
            self.depth -= 1;
            let handled = args.iter().chain(&outcome).chain([callee]);
            let steps = handled.map(|it| it.extent().weight / WEIGHT_PER_STEP + 1);
            let steps = steps.fold(0, usize::saturating_add);
            self.count_steps(steps).await;
            outcome
        })
    }

    async fn dispatch(&mut self, callee: &Value, args: &[Value]) -> Outcome {
        match (callee, args) {
            (Value::Builtin(builtin), _) => builtin.call(self, args).await,
            (Value::Closure(closure), _) => closure.call(self, args).await,
            (Value::Var(name), _) => {
                let function = self.deref(name)?;
                self.call(&function, args).await
            }
            (Value::Keyword(_), [map] | [map, _]) => {
                Ok(map.get(callee).or(args.get(1)).cloned().unwrap_or_default())
            }
            (Value::Keyword(_), _) => Err(Unwind::arity(&callee.readable(), args.len())),
            _ => Err(Unwind::cast(callee, "clojure.lang.IFn")),
        }
    }

    fn descend(&mut self) -> Outcome<()> {
        if self.depth == MAX_CALL_DEPTH {
            return Err(Unwind::stack_overflow());
        }
        self.depth += 1;
        Ok(())
    }

    /// Yields now and then, so that busy code can be interrupted and starves nobody.
    async fn count_steps(&mut self, steps: usize) {
        self.steps = self.steps.saturating_add(steps);
        if self.steps >= STEPS_BETWEEN_YIELDS {
            self.steps = 0;
            tokio::task::yield_now().await;
        }
    }

    fn special_form(&self, head: &Value, locals: &Locals) -> Option<&'static special::Form> {
        let symbol = head.as_symbol()?;
        let name = match symbol {
            "clojure.test/with-test-out" => "do",
            _ => symbol.strip_prefix("clojure.core/").unwrap_or(symbol),
        };
        let form = special::ALL.iter().find(|form| form.name == name)?;
        locals.get(symbol).is_none().then_some(form)
    }

    fn value_of(&self, symbol: &str, locals: &Locals) -> Outcome {
        match locals.get(symbol).cloned().or_else(|| interop::member(symbol)) {
            Some(value) => Ok(value),
            None => self.value_in(self.resolve(symbol)?),
        }
    }

    pub fn resolve(&self, symbol: &str) -> Outcome<Var> {
        self.world.resolve(&self.bindings.ns, symbol).ok_or_else(|| {
            Unwind::syntax(&format!("Unable to resolve symbol: {symbol} in this context"))
        })
    }

    pub fn deref(&self, name: &VarName) -> Outcome {
        let var = self.world.var(&name.ns, &name.name);
        var.map_or(Ok(Value::Nil), |var| self.value_in(var))
    }

    fn value_in(&self, var: Var) -> Outcome {
        match var.root {
            Root::Value(value) => Ok(value),
            Root::Dynamic(name) => Ok(self.bindings.get(name)),
            Root::SpecialForm => {
                let name = Value::Var(var.name).readable();
                Err(Unwind::syntax(&format!("Can't take value of a macro: {name}")))
            }
        }
    }

    pub fn enter_namespace(&mut self, name: &Value) -> Outcome {
        let name = name.symbol_name()?;
        self.world.create_namespace(name);
        self.bindings.ns = name.to_string();
        Ok(Value::Namespace(name.into()))
    }

    pub fn write(&self, writer: &Value, text: &str) -> Outcome {
        let &Value::Writer(stream) = writer else {
            return Err(Unwind::cast(writer, "java.io.Writer"));
        };
        if !text.is_empty() {
            self.host.write(stream, text);
        }
        Ok(Value::Nil)
    }
}
