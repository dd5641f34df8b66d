//! Values, which are also the forms that the reader makes. All are immutable and cheap to clone.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use super::Stream;
use super::builtin::Builtin;
use super::closure::Closure;
use super::error::{Outcome, Throwable, Unwind};
use super::limits::{self, Extent, MAX_ITEMS, MAX_TEXT, Share, at_most};
use super::number::Number;
use super::reader::Position;
use super::world::VarName;

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Nil,
    Bool(bool),
    Number(Number),
    Text(Arc<Text>),
    Keyword(Arc<str>),
    /// A name and its metadata, a map.
    Symbol(Arc<str>, Option<Arc<Collection>>),
    Collection(Arc<Collection>),
    Var(Arc<VarName>),
    Namespace(Arc<str>),
    Builtin(&'static Builtin),
    Closure(Arc<Closure>),
    Throwable(Arc<Throwable>),
    Writer(Stream),
    Input,
    Future,
}

pub struct Text {
    pub content: String,
    _memory: Option<Share>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    List,
    Vector,
    /// Keys alternate with values, in the order they were added.
    Map,
}

pub struct Collection {
    pub shape: Shape,
    pub items: Vec<Value>,
    /// Where it was read, if it was.
    pub position: Option<Position>,
    extent: Extent,
    _memory: Share,
}

impl Collection {
    pub fn new(shape: Shape, items: Vec<Value>, position: Option<Position>) -> Outcome<Arc<Self>> {
        at_most(items.len(), MAX_ITEMS)?;
        Ok(Arc::new(Self {
            extent: Extent::enclosing(items.iter().map(Value::extent))?,
            _memory: limits::reserve_values(items.len())?,
            items: match shape {
                Shape::Map => last_value_per_key(&items),
                _ => items,
            },
            shape,
            position,
        }))
    }

    fn by_printed_key(&self) -> HashMap<String, &Value> {
        let entries = self.items.chunks_exact(2);
        entries.map(|it| (it[0].readable(), &it[1])).collect()
    }
}

fn last_value_per_key(items: &[Value]) -> Vec<Value> {
    let mut slots = HashMap::new();
    let mut unique = Vec::new();
    for entry in items.chunks_exact(2) {
        match slots.entry(entry[0].readable()) {
            Entry::Occupied(slot) => unique[*slot.get()] = entry[1].clone(),
            Entry::Vacant(slot) => {
                slot.insert(unique.len() + 1);
                unique.extend_from_slice(entry);
            }
        }
    }
    unique
}

impl From<i64> for Value {
    fn from(integer: i64) -> Self {
        Self::Number(integer.into())
    }
}

impl Value {
    pub(super) fn text(content: impl Into<String>) -> Outcome {
        let content = content.into();
        at_most(content.len(), MAX_TEXT)?;
        Ok(Self::Text(Arc::new(Text { _memory: Some(limits::reserve(content.len())?), content })))
    }

    /// The start of a message. Reserves no memory, so that running out of memory can be reported.
    pub(super) fn excerpt(message: &str) -> Self {
        Self::Text(Arc::new(Text { content: message.chars().take(1000).collect(), _memory: None }))
    }

    pub(super) fn symbol(name: &str) -> Self {
        Self::Symbol(name.into(), None)
    }

    pub(super) fn keyword(name: &str) -> Self {
        Self::Keyword(name.into())
    }

    pub(super) fn collection(shape: Shape, items: Vec<Self>) -> Outcome {
        Collection::new(shape, items, None).map(Self::Collection)
    }

    pub(super) fn list(items: Vec<Self>) -> Outcome {
        Self::collection(Shape::List, items)
    }

    pub(super) fn is_truthy(&self) -> bool {
        !matches!(self, Self::Nil | Self::Bool(false))
    }

    pub(super) fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(&text.content),
            _ => None,
        }
    }

    pub(super) fn as_symbol(&self) -> Option<&str> {
        match self {
            Self::Symbol(name, _) => Some(name),
            _ => None,
        }
    }

    pub(super) fn items_of(&self, shape: Shape) -> Option<&[Self]> {
        match self {
            Self::Collection(collection) if collection.shape == shape => Some(&collection.items),
            _ => None,
        }
    }

    pub(super) fn number(&self) -> Outcome<Number> {
        match self {
            Self::Number(number) => Ok(*number),
            _ => Err(Unwind::cast(self, "java.lang.Number")),
        }
    }

    pub(super) fn symbol_name(&self) -> Outcome<&str> {
        self.as_symbol().ok_or_else(|| Unwind::cast(self, "clojure.lang.Symbol"))
    }

    pub(super) fn integer(&self) -> Outcome<i64> {
        self.number().map(Number::truncate)
    }

    /// The elements of a sequence. Having no characters, we split a string into strings.
    pub(super) fn elements(&self) -> Outcome<Vec<Self>> {
        match self {
            Self::Nil => Ok(Vec::new()),
            Self::Text(text) => {
                at_most(text.content.chars().count(), MAX_ITEMS)?;
                text.content.chars().map(Self::text).collect()
            }
            Self::Collection(map) if map.shape == Shape::Map => (map.items.chunks(2))
                .map(|entry| Self::collection(Shape::Vector, entry.to_vec()))
                .collect(),
            Self::Collection(collection) => Ok(collection.items.clone()),
            _ => Err(Unwind::cast(self, "clojure.lang.ISeq")),
        }
    }

    pub(super) fn get(&self, key: &Self) -> Option<&Self> {
        if let (Some(items), Self::Number(index)) = (self.items_of(Shape::Vector), key) {
            return items.get(usize::try_from(index.truncate()).ok()?);
        }
        let mut entries = self.items_of(Shape::Map)?.chunks_exact(2);
        entries.find(|it| it[0] == *key).map(|it| &it[1])
    }

    pub(super) fn extent(&self) -> Extent {
        match self {
            Self::Text(text) => Extent::leaf(text.content.len()),
            Self::Keyword(name) | Self::Namespace(name) | Self::Symbol(name, None) => {
                Extent::leaf(name.len())
            }
            Self::Symbol(name, Some(meta)) => {
                let mut extent = meta.extent;
                extent.weight += name.len();
                extent
            }
            Self::Var(var) => Extent::leaf(var.ns.len() + var.name.len()),
            Self::Collection(collection) => collection.extent,
            Self::Closure(closure) => closure.extent,
            Self::Throwable(thrown) => thrown.extent,
            _ => Extent::leaf(0),
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Nil, Self::Nil) | (Self::Input, Self::Input) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => a.content == b.content,
            (Self::Keyword(a), Self::Keyword(b))
            | (Self::Symbol(a, _), Self::Symbol(b, _))
            | (Self::Namespace(a), Self::Namespace(b)) => a == b,
            (Self::Collection(a), Self::Collection(b)) => match (a.shape, b.shape) {
                (Shape::Map, Shape::Map) => a.by_printed_key() == b.by_printed_key(),
                (Shape::Map, _) | (_, Shape::Map) => false,
                _ => a.items == b.items,
            },
            (Self::Var(a), Self::Var(b)) => a == b,
            (Self::Builtin(a), Self::Builtin(b)) => a.name == b.name,
            (Self::Closure(a), Self::Closure(b)) => Arc::ptr_eq(a, b),
            (Self::Throwable(a), Self::Throwable(b)) => Arc::ptr_eq(a, b),
            (Self::Writer(a), Self::Writer(b)) => a == b,
            _ => false,
        }
    }
}
