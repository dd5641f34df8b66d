//! The forms that decide for themselves what to evaluate. Clojure's macros are among them.

use futures::future::BoxFuture;

use super::builtin::accepts;
use super::closure::run_recurring;
use super::define;
use super::error::{Outcome, Unwind};
use super::eval::{Locals, Machine};
use super::value::{Shape, Value};
use super::world::Root;

pub struct Form {
    pub name: &'static str,
    /// Enforced by [`Self::eval`], so a body may index the operands that these promise.
    pub arglists: &'static [&'static str],
    pub doc: &'static str,
    body: for<'a> fn(&'a mut Machine, &'a [Value], &'a Locals) -> BoxFuture<'a, Outcome>,
}

impl Form {
    pub async fn eval(&self, machine: &mut Machine, forms: &[Value], locals: &Locals) -> Outcome {
        if !accepts(self.arglists, forms.len()) {
            return Err(Unwind::malformed(self.name));
        }
        (self.body)(machine, forms, locals).await
    }
}

macro_rules! forms {
    ($($name:literal $arglists:tt $doc:literal => $body:path,)*) => {
        &[$(Form {
            name: $name,
            arglists: &$arglists,
            doc: $doc,
            body: |machine, forms, locals| Box::pin($body(machine, forms, locals)),
        }),*]
    };
}

pub static ALL: &[Form] = forms! {
    "and" ["& forms"] "The first falsy value, or else the last." => and,
    "assert" ["test", "test message"] "Throws unless test holds." => assert,
    "binding" ["bindings & body"] "Runs body with dynamic vars rebound." => binding,
    "def" ["name", "name init", "name doc init"] "Defines a var." => define::def,
    "defn" ["name & definition"] "Defines a function." => define::defn,
    "do" ["& body"] "Runs forms in order, giving the last value." => Machine::eval_body,
    "dotimes" ["bindings & body"] "Runs body once for each number below a count." => dotimes,
    "fn" ["& definition"] "Makes a function." => define::lambda,
    "future" ["& body"] "Runs body later, in the background." => future,
    "if" ["test then", "test then else"] "Runs one of two forms." => branch,
    "let" ["bindings & body"] "Runs body with names bound." => let_locals,
    "loop" ["bindings & body"] "Like let, and a target for recur." => recurring,
    "ns" ["name & clauses"] "Enters a namespace, ignoring the clauses." => ns,
    "or" ["& forms"] "The first truthy value, or else the last." => or,
    "quote" ["form"] "The form, unevaluated." => quote,
    "recur" ["& values"] "Restarts the nearest loop or function." => recur,
    "set!" ["name value"] "Sets a dynamic var for this session." => set,
    "throw" ["exception"] "Throws an exception." => throw,
    "var" ["name"] "The var itself, not its value." => var,
    "when" ["test & body"] "Runs body if test holds." => when,
    "when-let" ["bindings & body"] "Binds a name and runs body if its value is truthy." => when_let,
    "while" ["test & body"] "Runs body for as long as test holds." => repeat_while,
};

async fn and(machine: &mut Machine, forms: &[Value], locals: &Locals) -> Outcome {
    let mut last = Value::Bool(true);
    for form in forms {
        last = machine.eval(form, locals).await?;
        if !last.is_truthy() {
            break;
        }
    }
    Ok(last)
}

async fn or(machine: &mut Machine, forms: &[Value], locals: &Locals) -> Outcome {
    let mut last = Value::Nil;
    for form in forms {
        last = machine.eval(form, locals).await?;
        if last.is_truthy() {
            break;
        }
    }
    Ok(last)
}

async fn assert(machine: &mut Machine, forms: &[Value], locals: &Locals) -> Outcome {
    if machine.eval(&forms[0], locals).await?.is_truthy() {
        return Ok(Value::Nil);
    }
    let mut reason = machine.eval_body(&forms[1..], locals).await?.display();
    if !reason.is_empty() {
        reason.push('\n');
    }
    let message = format!("Assert failed: {reason}{}", forms[0].readable());
    Err(Unwind::new("java.lang.AssertionError", &message))
}

async fn binding(machine: &mut Machine, forms: &[Value], locals: &Locals) -> Outcome {
    let mut rebound = std::collections::BTreeMap::new();
    for [name, init] in pairs(&forms[0])? {
        let name = dynamic_var(machine, name)?;
        rebound.insert(name, machine.eval(init, locals).await?);
    }
    let outer = machine.bindings.clone();
    for (name, value) in &rebound {
        machine.bindings.set(name, value.clone());
    }
    let outcome = machine.eval_body(&forms[1..], locals).await;
    for name in rebound.into_keys() {
        machine.bindings.set(name, outer.get(name));
    }
    outcome
}

async fn set(machine: &mut Machine, forms: &[Value], locals: &Locals) -> Outcome {
    let name = dynamic_var(machine, &forms[0])?;
    let value = machine.eval(&forms[1], locals).await?;
    machine.bindings.set(name, value.clone());
    Ok(value)
}

async fn dotimes(machine: &mut Machine, forms: &[Value], locals: &Locals) -> Outcome {
    let [[name, count]] = pairs(&forms[0])? else {
        return Err(Unwind::malformed("dotimes"));
    };
    let count = machine.eval(count, locals).await?.integer()?;
    let mut locals = locals.clone();
    for index in 0..count {
        locals.bind(name, index.into())?;
        machine.eval_body(&forms[1..], &locals).await?;
    }
    Ok(Value::Nil)
}

async fn future(machine: &mut Machine, forms: &[Value], locals: &Locals) -> Outcome {
    let permit = machine.world.reserve_future();
    let permit = permit.ok_or_else(Unwind::out_of_memory)?;
    let (mut fork, locals) = (machine.fork(), locals.clone());
    let body = Value::list([&[Value::symbol("clojure.core/do")], forms].concat())?;
    machine.host.defer(Box::pin(async move {
        // As in Clojure, what a future throws goes unseen.
        let _ = fork.eval(&body, &locals).await;
        drop(permit);
    }));
    Ok(Value::Future)
}

async fn branch(machine: &mut Machine, forms: &[Value], locals: &Locals) -> Outcome {
    let holds = machine.eval(&forms[0], locals).await?.is_truthy();
    let chosen = if holds { &forms[1..2] } else { &forms[2..] };
    machine.eval_body(chosen, locals).await
}

async fn let_locals(machine: &mut Machine, forms: &[Value], locals: &Locals) -> Outcome {
    let locals = extend(machine, &forms[0], locals).await?;
    machine.eval_body(&forms[1..], &locals).await
}

async fn recurring(machine: &mut Machine, forms: &[Value], locals: &Locals) -> Outcome {
    let locals = extend(machine, &forms[0], locals).await?;
    let patterns: Vec<_> = pairs(&forms[0])?.iter().map(|it| it[0].clone()).collect();
    run_recurring(machine, &patterns, &forms[1..], locals).await
}

async fn ns(machine: &mut Machine, forms: &[Value], _: &Locals) -> Outcome {
    machine.enter_namespace(&forms[0]).map(|_| Value::Nil)
}

async fn quote(_: &mut Machine, forms: &[Value], _: &Locals) -> Outcome {
    Ok(forms[0].clone())
}

async fn recur(machine: &mut Machine, forms: &[Value], locals: &Locals) -> Outcome {
    Err(Unwind::Recur(machine.eval_each(forms, locals).await?))
}

async fn throw(machine: &mut Machine, forms: &[Value], locals: &Locals) -> Outcome {
    Err(match machine.eval(&forms[0], locals).await? {
        Value::Throwable(thrown) => Unwind::Throw(thrown),
        other => Unwind::cast(&other, "java.lang.Throwable"),
    })
}

async fn var(machine: &mut Machine, forms: &[Value], _: &Locals) -> Outcome {
    let name = forms[0].as_symbol();
    let name = name.ok_or_else(|| Unwind::malformed("var"))?;
    Ok(Value::Var(machine.resolve(name)?.name))
}

async fn when(machine: &mut Machine, forms: &[Value], locals: &Locals) -> Outcome {
    if !machine.eval(&forms[0], locals).await?.is_truthy() {
        return Ok(Value::Nil);
    }
    machine.eval_body(&forms[1..], locals).await
}

async fn when_let(machine: &mut Machine, forms: &[Value], locals: &Locals) -> Outcome {
    let [[name, test]] = pairs(&forms[0])? else {
        return Err(Unwind::malformed("when-let"));
    };
    let value = machine.eval(test, locals).await?;
    if !value.is_truthy() {
        return Ok(Value::Nil);
    }
    let mut locals = locals.clone();
    locals.bind(name, value)?;
    machine.eval_body(&forms[1..], &locals).await
}

async fn repeat_while(machine: &mut Machine, forms: &[Value], locals: &Locals) -> Outcome {
    while machine.eval(&forms[0], locals).await?.is_truthy() {
        machine.eval_body(&forms[1..], locals).await?;
    }
    Ok(Value::Nil)
}

async fn extend(machine: &mut Machine, bindings: &Value, locals: &Locals) -> Outcome<Locals> {
    let mut locals = locals.clone();
    for [pattern, init] in pairs(bindings)? {
        let value = machine.eval(init, &locals).await?;
        locals.bind(pattern, value)?;
    }
    Ok(locals)
}

fn pairs(bindings: &Value) -> Outcome<&[[Value; 2]]> {
    match bindings.items_of(Shape::Vector).map(<[_]>::as_chunks) {
        Some((pairs, [])) => Ok(pairs),
        _ => Err(Unwind::syntax("Bindings must be a vector of names and values")),
    }
}

fn dynamic_var(machine: &Machine, symbol: &Value) -> Outcome<&'static str> {
    let name = symbol.readable();
    match machine.resolve(&name)?.root {
        Root::Dynamic(name) => Ok(name),
        _ => Err(Unwind::new(
            "java.lang.IllegalStateException",
            &format!("Can't bind or set non-dynamic var: {name}"),
        )),
    }
}
