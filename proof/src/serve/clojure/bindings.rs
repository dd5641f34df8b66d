//! The state that belongs to one session.

use std::collections::BTreeMap;

use super::value::Value;

/// The vars of `clojure.core` whose values differ between sessions.
pub(super) const DYNAMIC_VARS: &[(&str, &str)] = &[
    ("*1", "The latest value."),
    ("*2", "The value before the latest."),
    ("*3", "The third latest value."),
    ("*assert*", "Can be set, to no effect."),
    ("*data-readers*", "Can be set, to no effect."),
    ("*default-data-reader-fn*", "Can be set, to no effect."),
    ("*e", "The latest exception."),
    ("*err*", "The writer for errors."),
    ("*in*", "The reader for input."),
    ("*ns*", "The current namespace."),
    ("*out*", "The writer that printing goes to."),
    ("*print-length*", "How many items of a collection to print."),
    ("*print-level*", "How many levels of nesting to print."),
    ("*print-meta*", "Can be set, to no effect."),
    ("*print-namespace-maps*", "Can be set, to no effect."),
    ("*unchecked-math*", "Can be set, to no effect."),
    ("*warn-on-reflection*", "Can be set, to no effect."),
];

#[derive(Clone)]
pub struct Bindings {
    pub ns: String,
    vars: BTreeMap<&'static str, Value>,
}

impl Default for Bindings {
    fn default() -> Self {
        Self {
            ns: "user".into(),
            vars: BTreeMap::from([
                ("*out*", Value::Writer(super::Stream::Out)),
                ("*err*", Value::Writer(super::Stream::Err)),
                ("*in*", Value::Input),
                ("*warn-on-reflection*", Value::Bool(false)),
            ]),
        }
    }
}

impl Bindings {
    pub(super) fn get(&self, name: &str) -> Value {
        match name {
            "*ns*" => Value::Namespace(self.ns.as_str().into()),
            _ => self.vars.get(name).cloned().unwrap_or_default(),
        }
    }

    pub(super) fn set(&mut self, name: &'static str, value: Value) {
        match (name, value) {
            ("*ns*", Value::Namespace(ns)) => self.ns = ns.to_string(),
            (_, value) => _ = self.vars.insert(name, value),
        }
    }

    pub(super) fn remember(&mut self, value: Value) {
        self.set("*3", self.get("*2"));
        self.set("*2", self.get("*1"));
        self.set("*1", value);
    }
}
