//! Language adapters: each parses one file and says what it found. None looks at another file.

pub mod clojure;
mod component;
mod javascript;
mod python;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rustc_hash::FxHashSet;

use crate::limits::{Limit, NESTING};
use crate::paths;
use crate::report::{Confidence, Language, Link, SymbolKind};

/// The parsers recurse, and code can nest without brackets, as in `a=>b=>c`. Stack
/// that is reserved and never touched costs nothing, so each file gets enough for its worst case.
const STACK_PER_BYTE: usize = if cfg!(debug_assertions) { 4096 } else { 2048 };
const STACK_FOR_BRACKETS: usize = NESTING * STACK_PER_BYTE * 8;
/// Far above [`NESTING`], since statements without semicolons look like one chain.
const LONGEST_CHAIN: usize = 50_000;
/// With this much stack on a thread, few files need one of their own.
pub const THREAD_STACK: usize = 128 << 20;

pub trait Adapter {
    /// Reports everything in `text` to `facts`, outer symbols before those inside them.
    fn parse(&self, path: &str, text: &str, facts: &mut Facts);
}

pub struct Import {
    /// As written: `./a.js`, `..pkg.m`, `my.name-space`.
    pub specifier: Box<str>,
    pub style: Style,
    pub link: Link,
}

impl Import {
    /// The same kind of import, of something else.
    pub fn of(&self, specifier: &str) -> Self {
        Self { specifier: specifier.into(), style: self.style.clone(), link: self.link }
    }
}

/// How an import is written, where that changes what it resolves to.
#[derive(Clone, Debug, PartialEq)]
pub enum Style {
    Plain,
    /// CommonJS
    Require,
    /// Vite's `import.meta.glob`, with the patterns that it leaves out.
    Glob(Vec<String>),
    /// Python's `from m import a, b`, where each name may be a module.
    From(Vec<String>),
    /// ClojureScript's macros, which come from a Clojure file.
    Macros,
    /// Clojure's `(load "path")`.
    Load,
}

pub struct Definition {
    pub name: String,
    pub kind: SymbolKind,
    pub bytes: Range<usize>,
    pub exported: bool,
}

#[derive(Default)]
pub struct Facts {
    pub imports: Vec<Import>,
    /// The Clojure namespace that the file declares.
    pub namespace: Option<String>,
    /// It has Python tests that unittest would not find.
    pub needs_pytest: bool,
    /// Its top level calls JavaScript's `test`, `describe` or the like.
    pub declares_tests: bool,
    pub definitions: Vec<Definition>,
    /// Names and byte offsets.
    pub calls: Vec<(String, usize)>,
    /// The identifiers in its code.
    pub names: FxHashSet<Box<str>>,
    /// The first syntax error and its byte offset.
    pub error: Option<(String, usize)>,
    /// The parser gave up, so imports may be missing.
    pub abandoned: bool,
    wanted: Wanted,
}

/// What to keep besides imports. Most files are parsed for those alone.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Wanted {
    #[default]
    Imports,
    Names,
    Outline,
}

impl Facts {
    pub fn of(path: &str, text: &str, wanted: Wanted) -> Result<Self, Limit> {
        let adapter: &dyn Adapter = match paths::language(path) {
            Language::Javascript | Language::Typescript => &javascript::JavaScript,
            Language::Python => &python::Python,
            Language::Clojure => &clojure::Clojure,
            Language::Unknown => return Ok(Self::default()),
        };
        let mut facts = Self { wanted, ..Self::default() };
        with_stack_for(text, || adapter.parse(path, text, &mut facts))?;
        facts.imports.shrink_to_fit();
        Ok(facts)
    }

    pub fn confidence(&self) -> Confidence {
        match (&self.error, self.abandoned) {
            (_, true) => Confidence::Low,
            (Some(_), _) => Confidence::Medium,
            (None, _) => Confidence::High,
        }
    }

    fn import(&mut self, specifier: &str, style: Style, link: Link) {
        self.imports.push(Import { specifier: specifier.into(), style, link });
    }

    fn define(&mut self, name: &str, kind: SymbolKind, bytes: Range<usize>, exported: bool) {
        if self.wanted == Wanted::Outline {
            self.definitions.push(Definition { name: name.to_owned(), kind, bytes, exported });
        }
    }

    fn call(&mut self, name: impl FnOnce() -> Option<String>, offset: usize) {
        if self.wanted == Wanted::Outline {
            self.calls.extend(name().map(|name| (name, offset)));
        }
    }

    fn name(&mut self, name: &str) {
        if self.wanted == Wanted::Names && !self.names.contains(name) {
            self.names.insert(name.into());
        }
    }
}

/// Runs something that recurses over `text`, unless it is nested too deeply.
pub fn with_stack_for<T>(text: &str, work: impl FnOnce() -> T) -> Result<T, Limit> {
    if is_too_deep(text) {
        return Err(Limit::Nesting);
    }
    let stack = STACK_FOR_BRACKETS + text.len() * STACK_PER_BYTE;
    catch_unwind(AssertUnwindSafe(|| stacker::maybe_grow(stack, stack, work)))
        .map_err(|_| Limit::Unreadable)
}

/// Looks at the kinds of nesting that cost a parser most for their length: brackets, type arguments,
/// runs of prefix operators, and chains such as `a=>b=>c`. It doesn't know strings from code, and needn't.
fn is_too_deep(text: &str) -> bool {
    let (mut brackets, mut angles, mut prefixes, mut links) = (0_usize, 0_usize, 0, 0);
    text.len() > NESTING
        && text.bytes().any(|byte| {
            prefixes = if matches!(byte, b'!' | b'-' | b'+' | b'~' | b'\'' | b'@') {
                prefixes + 1
            } else {
                0
            };
            match byte {
                b'(' | b'[' | b'{' => brackets += 1,
                b')' | b']' | b'}' => (brackets, angles) = (brackets.saturating_sub(1), 0),
                b'<' => angles += 1,
                b'>' | b';' => angles = 0,
                _ => {}
            }
            match byte {
                b'=' | b'?' | b'*' => links += 1,
                b';' | b',' | b'}' => links = 0,
                _ => {}
            }
            brackets.max(angles).max(prefixes) > NESTING || links > LONGEST_CHAIN
        })
}
