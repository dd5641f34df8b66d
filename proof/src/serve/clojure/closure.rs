//! Functions written in Clojure.

use std::sync::Arc;

use super::error::{Outcome, Unwind};
use super::eval::{Locals, Machine};
use super::limits::{self, Extent, Share};
use super::value::{Shape, Value};

pub struct Closure {
    pub label: String,
    pub extent: Extent,
    /// The name that `(fn name ...)` knows itself by.
    own_name: Option<Value>,
    arities: Vec<Arity>,
    captured: Locals,
    _memory: Share,
}

struct Arity {
    params: Value,
    /// The parameters without the `&`.
    patterns: Vec<Value>,
    variadic: bool,
    body: Vec<Value>,
}

impl Arity {
    fn parse(forms: &[Value]) -> Option<Self> {
        let (params, body) = forms.split_first()?;
        let mut patterns = params.items_of(Shape::Vector)?.to_vec();
        let ampersand = patterns.iter().position(|it| it.as_symbol() == Some("&"));
        if let Some(index) = ampersand {
            patterns.remove(index);
            if index + 1 != patterns.len() {
                return None;
            }
        }
        Some(Self {
            params: params.clone(),
            patterns,
            variadic: ampersand.is_some(),
            body: body.to_vec(),
        })
    }

    fn required(&self) -> usize {
        self.patterns.len() - usize::from(self.variadic)
    }

    fn arrange(&self, args: &[Value]) -> Outcome<Vec<Value>> {
        let (required, rest) = args.split_at(self.required());
        let mut values = required.to_vec();
        if self.variadic {
            values.push(match rest {
                [] => Value::Nil,
                _ => Value::list(rest.to_vec())?,
            });
        }
        Ok(values)
    }
}

impl Closure {
    /// `forms` are parameters and a body, or several lists of those.
    pub fn new(
        label: String,
        own_name: Option<Value>,
        forms: &[Value],
        locals: &Locals,
    ) -> Outcome<Arc<Self>> {
        let arities = match Arity::parse(forms) {
            Some(only) => Some(vec![only]),
            None => (forms.iter()).map(|form| Arity::parse(form.items_of(Shape::List)?)).collect(),
        };
        let arities = arities.filter(|it| !it.is_empty());
        let mut captured = Locals::default();
        capture(forms, locals, &mut captured)?;
        let parts = forms.iter().chain(captured.values()).map(Value::extent);
        let extent = Extent::enclosing(parts.chain([Extent::leaf(label.len())]))?;
        let code: usize = forms.iter().map(|it| it.extent().weight).sum();
        Ok(Arc::new(Self {
            arities: arities.ok_or_else(|| Unwind::malformed("fn"))?,
            _memory: limits::reserve(code * size_of::<Value>() + label.len())?,
            label,
            extent,
            own_name,
            captured,
        }))
    }

    pub fn arglists(&self) -> Outcome {
        Value::list(self.arities.iter().map(|it| it.params.clone()).collect())
    }

    pub async fn call(self: &Arc<Self>, machine: &mut Machine, args: &[Value]) -> Outcome {
        let count = args.len();
        let arity = (self.arities.iter())
            .filter(|it| it.required() == count || it.variadic && it.required() < count)
            .min_by_key(|it| it.variadic)
            .ok_or_else(|| Unwind::arity(&self.label, count))?;
        let mut locals = self.captured.clone();
        if let Some(name) = &self.own_name {
            locals.bind(name, Value::Closure(self.clone()))?;
        }
        rebind(&arity.patterns, arity.arrange(args)?, &mut locals)?;
        run_recurring(machine, &arity.patterns, &arity.body, locals).await
    }
}

/// Keeps only the locals that `forms` mention, or each closure would hold all earlier ones.
fn capture(forms: &[Value], locals: &Locals, captured: &mut Locals) -> Outcome<()> {
    for form in forms {
        if let Value::Collection(collection) = form {
            capture(&collection.items, locals, captured)?;
        } else if let Some(value) = form.as_symbol().and_then(|name| locals.get(name)) {
            captured.bind(form, value.clone())?;
        }
    }
    Ok(())
}

/// Runs `body` again, with `patterns` rebound, for as long as it calls `recur`.
pub async fn run_recurring(
    machine: &mut Machine,
    patterns: &[Value],
    body: &[Value],
    mut locals: Locals,
) -> Outcome {
    loop {
        match machine.eval_body(body, &locals).await {
            Err(Unwind::Recur(values)) => rebind(patterns, values, &mut locals)?,
            outcome => return outcome,
        }
    }
}

fn rebind(patterns: &[Value], values: Vec<Value>, locals: &mut Locals) -> Outcome<()> {
    if patterns.len() != values.len() {
        return Err(Unwind::syntax("Mismatched argument count to recur"));
    }
    let mut pairs = patterns.iter().zip(values);
    pairs.try_for_each(|(pattern, value)| locals.bind(pattern, value))
}
