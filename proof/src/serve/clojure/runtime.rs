//! The core functions on input, output, vars and namespaces.

use super::builtin::{Builtin, function, waiting};
use super::error::{Outcome, Unwind};
use super::eval::Machine;
use super::functions::join;
use super::limits::{MAX_TEXT, at_most};
use super::printer::Printer;
use super::value::{Shape, Value};
use super::world::{CORE, Var};

pub static ALL: &[Builtin] = &[
    function("pr", &["& xs"], "Prints readably.", |machine, args| {
        emit(machine, Printer::new(&machine.bindings), args, "")
    }),
    function("prn", &["& xs"], "Like pr, then a newline.", |machine, args| {
        emit(machine, Printer::new(&machine.bindings), args, "\n")
    }),
    function("print", &["& xs"], "Prints for people.", |machine, args| {
        emit(machine, Printer::new(&machine.bindings).for_people(), args, "")
    }),
    function("println", &["& more"], "Like print, then a newline.", |machine, args| {
        emit(machine, Printer::new(&machine.bindings).for_people(), args, "\n")
    }),
    function("pr-str", &["& xs"], "What pr would print.", |machine, args| {
        let printer = Printer::new(&machine.bindings);
        Value::text(join(args, " ", |it| printer.print(it))?)
    }),
    function("flush", &[""], "Does nothing.", |_, _| Ok(Value::Nil)),
    waiting("read-line", &[""], "The next line of input, or nil at its end.", |machine, _| {
        Box::pin(read_line(machine))
    }),
    waiting("slurp", &["f"], "The rest of *in*.", |machine, args| Box::pin(slurp(machine, args))),
    function("in-ns", &["name"], "Enters a namespace.", |machine, args| {
        machine.enter_namespace(&args[0])
    }),
    function("ns-name", &["ns"], "The name of a namespace.", ns_name),
    function("require", &["& libs"], "Loads nothing, but keeps aliases for keywords.", require),
    function("reset-meta!", &["var meta"], "Replaces a var's metadata.", reset_meta),
    function("resolve", &["sym"], "The var so named, or nil.", resolve),
    function("deref", &["var"], "The value of a var.", |machine, args| match &args[0] {
        Value::Var(name) => machine.deref(name),
        other => Err(Unwind::cast(other, "clojure.lang.Var")),
    }),
    function("meta", &["obj"], "The metadata of a var or symbol.", meta),
    function("clojure-version", &[""], "The version imitated.", |_, _| Value::text("1.12.0")),
];

fn emit(machine: &Machine, printer: Printer, values: &[Value], ending: &str) -> Outcome {
    let text = join(values, " ", |it| printer.print(it))? + ending;
    machine.write(&machine.bindings.get("*out*"), &text)
}

async fn read_line(machine: &Machine) -> Outcome {
    let line = machine.host.read_line().await;
    line.map_or(Ok(Value::Nil), Value::text)
}

async fn slurp(machine: &Machine, args: &[Value]) -> Outcome {
    if args[0] != Value::Input {
        return Err(Unwind::illegal_argument("Only *in* can be slurped"));
    }
    let mut text = String::new();
    while let Some(line) = machine.host.read_line().await {
        text.extend([&line, "\n"]);
        at_most(text.len(), MAX_TEXT)?;
        tokio::task::yield_now().await;
    }
    text.pop();
    Value::text(text)
}

fn ns_name(machine: &mut Machine, args: &[Value]) -> Outcome {
    match &args[0] {
        Value::Namespace(name) => Ok(Value::symbol(name)),
        Value::Symbol(name, _) if machine.world.has_namespace(name) => Ok(Value::symbol(name)),
        other => Err(Unwind::cast(other, "clojure.lang.Namespace")),
    }
}

fn require(machine: &mut Machine, args: &[Value]) -> Outcome {
    for libspec in args.iter().filter_map(|it| it.items_of(Shape::Vector)) {
        if let [target, option, alias] = libspec
            && *option == Value::keyword("as")
        {
            machine.world.add_alias(
                &machine.bindings.ns,
                alias.symbol_name()?,
                target.symbol_name()?,
            );
        }
    }
    Ok(Value::Nil)
}

fn reset_meta(machine: &mut Machine, args: &[Value]) -> Outcome {
    let Value::Var(name) = &args[0] else { return Err(Unwind::cast(&args[0], "clojure.lang.Var")) };
    // Sessions share the core, so one could otherwise break all the others.
    let var = machine.world.var(&name.ns, &name.name).filter(|_| name.ns != CORE);
    let var = var.ok_or_else(|| Unwind::illegal_argument("That var can't be changed"))?;
    machine.world.intern(Var { meta: args[1].clone(), ..var });
    Ok(args[1].clone())
}

fn resolve(machine: &mut Machine, args: &[Value]) -> Outcome {
    let var = machine.resolve(args[0].symbol_name()?);
    Ok(var.map_or(Value::Nil, |var| Value::Var(var.name)))
}

fn meta(machine: &mut Machine, args: &[Value]) -> Outcome {
    let meta = match &args[0] {
        Value::Var(var) => machine.world.var(&var.ns, &var.name).map(|it| it.meta),
        Value::Symbol(_, meta) => meta.clone().map(Value::Collection),
        _ => None,
    };
    Ok(meta.unwrap_or_default())
}
