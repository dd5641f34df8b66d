//! Turns values into text.

use super::bindings::Bindings;
use super::value::{Collection, Shape, Value};

#[derive(Clone, Copy)]
pub struct Printer {
    quotes_strings: bool,
    length: usize,
    levels: usize,
}

impl Value {
    /// As `pr` would print it.
    pub fn print(&self, bindings: &Bindings) -> String {
        Printer::new(bindings).print(self)
    }

    /// Like [`Self::print`], but a collection that would pass the margin gets a line per item.
    pub fn pretty(&self, bindings: &Bindings, right_margin: usize) -> String {
        let mut out = String::new();
        Printer::new(bindings).lay_out(self, 0, right_margin, &mut out);
        out
    }

    /// In full, whatever the session's settings.
    pub(super) fn readable(&self) -> String {
        Printer { quotes_strings: true, length: usize::MAX, levels: usize::MAX }.print(self)
    }

    /// As `str` would give it.
    pub(super) fn display(&self) -> String {
        match self {
            Self::Nil => String::new(),
            Self::Text(text) => text.content.clone(),
            Self::Namespace(name) => name.to_string(),
            Self::Throwable(thrown) => format!("{}: {}", thrown.class, thrown.message.display()),
            _ => self.readable(),
        }
    }
}

impl Printer {
    pub fn new(bindings: &Bindings) -> Self {
        let limit = |name| match bindings.get(name) {
            Value::Number(limit) => usize::try_from(limit.truncate()).unwrap_or(usize::MAX),
            _ => usize::MAX,
        };
        Self {
            quotes_strings: true,
            length: limit("*print-length*"),
            levels: limit("*print-level*"),
        }
    }

    pub fn for_people(mut self) -> Self {
        self.quotes_strings = false;
        self
    }

    pub fn print(self, value: &Value) -> String {
        let mut out = String::new();
        self.write(value, &mut out);
        out
    }

    fn write(self, value: &Value, out: &mut String) {
        match value {
            Value::Nil => out.push_str("nil"),
            Value::Bool(truth) => out.push_str(&truth.to_string()),
            Value::Number(number) => out.push_str(&number.to_string()),
            Value::Text(text) if self.quotes_strings => quote(&text.content, out),
            Value::Text(text) => out.push_str(&text.content),
            Value::Keyword(name) => out.extend([":", name]),
            Value::Symbol(name, _) => out.push_str(name),
            Value::Collection(_) if self.levels == 0 => out.push('#'),
            Value::Collection(collection) => {
                self.enclose(collection, " ", out, |entry, out| {
                    self.inner().write_entry(entry, out);
                });
            }
            Value::Var(var) => out.extend(["#'", &var.ns, "/", &var.name]),
            Value::Namespace(name) => out.extend(["#namespace[", name, "]"]),
            Value::Builtin(builtin) => out.extend(["#function[clojure.core/", builtin.name, "]"]),
            Value::Closure(closure) => out.extend(["#function[", &closure.label, "]"]),
            Value::Throwable(thrown) => {
                out.push_str("#error {:cause ");
                self.write(&thrown.message, out);
                if thrown.data.is_truthy() {
                    out.push_str(", :data ");
                    self.write(&thrown.data, out);
                }
                out.extend([", :via [{:type ", thrown.class, "}]}"]);
            }
            Value::Writer(_) => out.push_str("#object[java.io.Writer]"),
            Value::Input => out.push_str("#object[java.io.Reader]"),
            Value::Future => out.push_str("#future[{:status :pending, :val nil}]"),
        }
    }

    fn write_entry(self, entry: &[Value], out: &mut String) {
        for (index, part) in entry.iter().enumerate() {
            if index > 0 {
                out.push(' ');
            }
            self.write(part, out);
        }
    }

    fn lay_out(self, value: &Value, indent: usize, margin: usize, out: &mut String) {
        let start = out.len();
        self.write(value, out);
        let fits = |flat: &str, indent| indent + flat.chars().count() <= margin;
        let Value::Collection(collection) = value else {
            return;
        };
        if self.levels == 0 || fits(&out[start..], indent) {
            return;
        }
        out.truncate(start);
        let (inner, indent) = (self.inner(), indent + 1);
        let line_break = format!("\n{}", " ".repeat(indent));
        self.enclose(collection, &line_break, out, |entry, out| {
            if let [key, _] = entry {
                let start = out.len();
                inner.write_entry(entry, out);
                if fits(&out[start..], indent) {
                    return;
                }
                out.truncate(start);
                inner.write(key, out);
                out.push_str(&line_break);
            }
            inner.lay_out(&entry[entry.len() - 1], indent, margin, out);
        });
    }

    /// Writes the brackets and separators. An entry is one item, or a key and its value.
    fn enclose(
        self,
        collection: &Collection,
        gap: &str,
        out: &mut String,
        write_entry: impl Fn(&[Value], &mut String),
    ) {
        let (opener, closer, comma, width) = match collection.shape {
            Shape::List => ('(', ')', "", 1),
            Shape::Vector => ('[', ']', "", 1),
            Shape::Map => ('{', '}', ",", 2),
        };
        out.push(opener);
        for (index, entry) in collection.items.chunks(width).enumerate() {
            if index > 0 {
                out.extend([comma, gap]);
            }
            if index == self.length {
                out.push_str("...");
                break;
            }
            write_entry(entry, out);
        }
        out.push(closer);
    }

    fn inner(mut self) -> Self {
        self.levels = self.levels.saturating_sub(1);
        self
    }
}

fn quote(text: &str, out: &mut String) {
    out.push('"');
    for character in text.chars() {
        match character {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            '\r' => out.push_str("\\r"),
            '\u{8}' => out.push_str("\\b"),
            '\u{c}' => out.push_str("\\f"),
            _ => out.push(character),
        }
    }
    out.push('"');
}
