//! The core functions on numbers and data.

use std::cmp::Ordering;

use super::builtin::{Builtin, function, waiting};
use super::error::{EXCEPTION_INFO, Outcome, Throwable, Unwind};
use super::eval::Machine;
use super::limits::{self, MAX_ITEMS, MAX_TEXT, at_most};
use super::number::{Number, Operator};
use super::value::{Shape, Value};
use super::world::{CORE, Root, Var};

pub static ALL: &[Builtin] = &[
    function("+", &["& xs"], "Adds.", |_, args| fold(Operator::Add, 0, args)),
    function("-", &["x & ys"], "Subtracts or negates.", |_, args| {
        fold(Operator::Subtract, 0, args)
    }),
    function("*", &["& xs"], "Multiplies.", |_, args| fold(Operator::Multiply, 1, args)),
    function("/", &["x & ys"], "Divides or inverts.", |_, args| fold(Operator::Divide, 1, args)),
    function("inc", &["x"], "Adds one.", |_, args| fold(Operator::Add, 1, args)),
    function("dec", &["x"], "Subtracts one.", |_, args| fold(Operator::Add, -1, args)),
    function("<", &["x & ys"], "Whether numbers rise.", |_, args| ordered(Ordering::Less, args)),
    function(">", &["x & ys"], "Whether numbers fall.", |_, args| ordered(Ordering::Greater, args)),
    function("=", &["x & ys"], "Whether all are equal.", |_, args| {
        Ok(Value::Bool(args.windows(2).all(|it| it[0] == it[1])))
    }),
    function("not", &["x"], "Whether x is nil or false.", |_, args| {
        Ok(Value::Bool(!args[0].is_truthy()))
    }),
    function("symbol", &["name"], "The symbol so named.", |_, args| {
        Ok(Value::symbol(&args[0].display()))
    }),
    function("name", &["x"], "The name of a keyword or a symbol.", |_, args| match &args[0] {
        Value::Keyword(name) | Value::Symbol(name, _) => {
            Value::text(name.split_once('/').map_or(&**name, |(_, name)| name))
        }
        other => Err(Unwind::cast(other, "clojure.lang.Named")),
    }),
    function("create-ns", &["sym"], "Makes a namespace if there is none.", |machine, args| {
        let name = args[0].symbol_name()?;
        machine.world.create_namespace(name);
        Ok(Value::Namespace(name.into()))
    }),
    function("find-ns", &["sym"], "The namespace so named, or nil.", |machine, args| {
        let name = Some(args[0].symbol_name()?).filter(|name| machine.world.has_namespace(name));
        Ok(name.map_or(Value::Nil, |name| Value::Namespace(name.into())))
    }),
    function("all-ns", &[""], "Every namespace.", |machine, _| {
        let names = machine.world.namespace_names().into_iter();
        Value::list(names.map(|name| Value::Namespace(name.into())).collect())
    }),
    function("remove-ns", &["sym"], "Removes a namespace.", |machine, args| {
        machine.world.remove_namespace(args[0].symbol_name()?);
        Ok(Value::Nil)
    }),
    function("intern", &["ns name val"], "Defines a var in any namespace.", intern),
    function("str", &["& xs"], "Joins values as text.", |_, args| {
        Value::text(join(args, "", Value::display)?)
    }),
    function("count", &["coll"], "The number of items.", count),
    function("get", &["map key", "map key not-found"], "The value under a key.", |_, args| {
        Ok(args[0].get(&args[1]).or(args.get(2)).cloned().unwrap_or_default())
    }),
    function("list", &["& items"], "A list of the items.", |_, args| Value::list(args.to_vec())),
    function("vec", &["coll"], "A vector of its items.", |_, args| {
        Value::collection(Shape::Vector, args[0].elements()?)
    }),
    function(
        "range",
        &["end", "start end", "start end step"],
        "The integers from start up to end.",
        range,
    ),
    function("repeat", &["n x"], "A list of n times x.", repeat),
    waiting("map", &["f coll"], "Calls f on each item.", |machine, args| {
        Box::pin(map(machine, args))
    }),
    waiting(
        "apply",
        &["f args", "f x & args"],
        "Calls f, spreading the last argument.",
        |machine, args| Box::pin(apply(machine, args)),
    ),
    function("ex-info", &["msg map"], "An exception with data.", |_, args| {
        Throwable::value(EXCEPTION_INFO, args[0].clone(), args[1].clone())
    }),
    function("ex-data", &["ex"], "The data of an exception.", ex_data),
    function("ex-message", &["ex"], "Its message.", ex_message),
];

/// `seed` is the left operand when there are fewer than two.
fn fold(operator: Operator, seed: i64, args: &[Value]) -> Outcome {
    let (mut result, rest) = match args {
        [] | [_] => (Number::from(seed), args),
        [first, rest @ ..] => (first.number()?, rest),
    };
    for operand in rest {
        result = result.apply(operator, operand.number()?)?;
    }
    Ok(Value::Number(result))
}

fn ordered(wanted: Ordering, args: &[Value]) -> Outcome {
    for pair in args.windows(2) {
        if pair[0].number()?.compare(pair[1].number()?) != Some(wanted) {
            return Ok(Value::Bool(false));
        }
    }
    Ok(Value::Bool(true))
}

pub fn join(values: &[Value], gap: &str, show: impl Fn(&Value) -> String) -> Outcome<String> {
    let mut text = String::new();
    for (index, value) in values.iter().enumerate() {
        if index > 0 {
            text.push_str(gap);
        }
        text.push_str(&show(value));
        at_most(text.len(), MAX_TEXT)?;
    }
    Ok(text)
}

fn count(_: &mut Machine, args: &[Value]) -> Outcome {
    let count = match &args[0] {
        // The JVM counts UTF-16 units.
        Value::Text(text) => text.content.encode_utf16().count(),
        other => other.elements()?.len(),
    };
    Ok((count as i64).into())
}

fn range(_: &mut Machine, args: &[Value]) -> Outcome {
    let (start, end) = match args {
        [end] => (0, end.integer()?),
        _ => (args[0].integer()?, args[1].integer()?),
    };
    let step = args.get(2).map_or(Ok(1), Value::integer)?;
    let numbers = std::iter::successors(Some(start), |it| it.checked_add(step))
        .take_while(|&it| if step < 0 { it > end } else { it < end });
    Value::list(numbers.take(MAX_ITEMS + 1).map(Value::from).collect())
}

fn repeat(_: &mut Machine, args: &[Value]) -> Outcome {
    let times = usize::try_from(args[0].integer()?.max(0)).map_err(|_| Unwind::out_of_memory())?;
    at_most(times, MAX_ITEMS)?;
    Value::list(vec![args[1].clone(); times])
}

async fn map(machine: &mut Machine, args: &[Value]) -> Outcome {
    let mut items = args[1].elements()?;
    let _memory = limits::reserve_values(items.len())?;
    for item in &mut items {
        *item = machine.call(&args[0], std::slice::from_ref(item)).await?;
    }
    Value::list(items)
}

async fn apply(machine: &mut Machine, args: &[Value]) -> Outcome {
    let last = args.len() - 1;
    let mut spread = args[1..last].to_vec();
    spread.extend(args[last].elements()?);
    machine.call(&args[0], &spread).await
}

fn ex_data(_: &mut Machine, args: &[Value]) -> Outcome {
    Ok(match &args[0] {
        Value::Throwable(thrown) => thrown.data.clone(),
        _ => Value::Nil,
    })
}

pub fn ex_message(_: &mut Machine, args: &[Value]) -> Outcome {
    Ok(match &args[0] {
        Value::Throwable(thrown) => thrown.message.clone(),
        _ => Value::Nil,
    })
}

fn intern(machine: &mut Machine, args: &[Value]) -> Outcome {
    let (ns, name) = (args[0].display(), args[1].symbol_name()?);
    // Sessions share the core, so one could otherwise break all the others.
    if ns == CORE || !machine.world.has_namespace(&ns) {
        return Err(Unwind::syntax(&format!("Can't define {name} in {ns}")));
    }
    let meta = Value::collection(Shape::Map, Vec::new())?;
    let var = Var::new(&ns, name, Root::Value(args[2].clone()), meta);
    let name = var.name.clone();
    machine.world.intern(var);
    Ok(Value::Var(name))
}
