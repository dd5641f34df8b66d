//! The namespaces and vars that all sessions of a server share.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Duration, Instant};

use super::bindings::DYNAMIC_VARS;
use super::value::{Shape, Value};
use super::{functions, runtime, special};

pub const CORE: &str = "clojure.core";
const MAX_FUTURES: usize = 1024;

#[derive(Clone, Default)]
pub struct World(Arc<Shared>);

struct Shared {
    namespaces: Mutex<Namespaces>,
    /// By the namespace that has the alias, and the alias.
    aliases: Mutex<BTreeMap<(String, String), String>>,
    futures: Arc<Semaphore>,
    started: Instant,
}

type Namespaces = BTreeMap<String, BTreeMap<String, Var>>;

/// What completion and lookup tell about a name.
#[derive(Clone, Debug, PartialEq)]
pub struct Symbol {
    pub name: String,
    pub ns: String,
    /// `function`, `var` or `special-form`.
    pub kind: &'static str,
    pub doc: Option<String>,
    pub arglists: Vec<Vec<String>>,
    pub file: Option<String>,
    pub line: Option<i64>,
    pub column: Option<i64>,
}

#[derive(PartialEq)]
pub struct VarName {
    pub ns: String,
    pub name: String,
}

#[derive(Clone)]
pub struct Var {
    pub name: Arc<VarName>,
    pub root: Root,
    pub meta: Value,
}

#[derive(Clone)]
pub enum Root {
    Value(Value),
    /// The session holds the value, under this name.
    Dynamic(&'static str),
    SpecialForm,
}

impl Default for Shared {
    fn default() -> Self {
        let builtins = functions::ALL.iter().chain(runtime::ALL);
        let builtins =
            builtins.map(|it| (it.name, it.arglists, it.doc, Root::Value(Value::Builtin(it))));
        let forms = special::ALL.iter();
        let forms = forms.map(|it| (it.name, it.arglists, it.doc, Root::SpecialForm));
        let dynamic = DYNAMIC_VARS.iter();
        let dynamic = dynamic.map(|&(name, doc)| (name, &[][..], doc, Root::Dynamic(name)));
        let core = (builtins.chain(forms).chain(dynamic))
            .map(|(name, arglists, doc, root)| {
                let meta = core_meta(name, arglists, doc).unwrap_or_default();
                (name.into(), Var::new(CORE, name, root, meta))
            })
            .collect();
        let namespaces = [(CORE.into(), core), ("user".into(), BTreeMap::new())];
        Self {
            namespaces: Mutex::new(namespaces.into()),
            aliases: Mutex::default(),
            futures: Arc::new(Semaphore::new(MAX_FUTURES)),
            started: Instant::now(),
        }
    }
}

fn core_meta(name: &str, arglists: &[&str], doc: &str) -> Option<Value> {
    let mut items = vec![
        Value::keyword("name"),
        Value::symbol(name),
        Value::keyword("ns"),
        Value::Namespace(CORE.into()),
        Value::keyword("doc"),
        Value::excerpt(doc),
    ];
    if !arglists.is_empty() {
        let vectors = arglists.iter().map(|params| {
            let params = params.split_whitespace().map(Value::symbol).collect();
            Value::collection(Shape::Vector, params).ok()
        });
        let arglists = Value::list(vectors.collect::<Option<_>>()?).ok()?;
        items.extend([Value::keyword("arglists"), arglists]);
    }
    Value::collection(Shape::Map, items).ok()
}

impl World {
    pub fn namespace_names(&self) -> Vec<String> {
        self.namespaces().keys().cloned().collect()
    }

    /// The core stays, since all sessions need it.
    pub fn remove_namespace(&self, name: &str) {
        self.namespaces().retain(|other, _| other != name || other == CORE);
    }

    pub fn has_namespace(&self, name: &str) -> bool {
        self.namespaces().contains_key(name)
    }

    /// The names that start with `prefix` as seen from `ns`, sorted. A qualified prefix gets
    /// qualified names.
    pub fn complete(&self, ns: &str, prefix: &str) -> Vec<Symbol> {
        let (homes, stem) = homes(ns, prefix);
        let qualifier = &prefix[..prefix.len() - stem.len()];
        let namespaces = self.namespaces();
        let mut visible = BTreeMap::new();
        for (name, var) in homes.iter().filter_map(|&it| namespaces.get(it)).flatten() {
            if name.starts_with(stem) {
                visible.entry(name).or_insert(var);
            }
        }
        let candidates = visible
            .into_iter()
            .map(|(name, var)| Symbol { name: format!("{qualifier}{name}"), ..var.describe() });
        candidates.collect()
    }

    pub fn lookup(&self, ns: &str, name: &str) -> Option<Symbol> {
        self.resolve(ns, name).map(|var| var.describe())
    }

    pub(super) fn resolve(&self, ns: &str, symbol: &str) -> Option<Var> {
        let (homes, name) = homes(ns, symbol);
        homes.into_iter().find_map(|home| self.var(home, name))
    }

    pub(super) fn var(&self, ns: &str, name: &str) -> Option<Var> {
        self.namespaces().get(ns)?.get(name).cloned()
    }

    pub(super) fn create_namespace(&self, name: &str) {
        self.namespaces().entry(name.into()).or_default();
    }

    pub(super) fn intern(&self, var: Var) {
        let mut namespaces = self.namespaces();
        let vars = namespaces.entry(var.name.ns.clone()).or_default();
        vars.insert(var.name.name.clone(), var);
    }

    pub(super) fn add_alias(&self, ns: &str, alias: &str, target: &str) {
        let mut aliases = self.0.aliases.lock().unwrap_or_else(PoisonError::into_inner);
        aliases.insert((ns.into(), alias.into()), target.into());
    }

    pub(super) fn aliased(&self, ns: &str, alias: &str) -> Option<String> {
        let aliases = self.0.aliases.lock().unwrap_or_else(PoisonError::into_inner);
        aliases.get(&(ns.into(), alias.into())).cloned()
    }

    pub(super) fn reserve_future(&self) -> Option<OwnedSemaphorePermit> {
        self.0.futures.clone().try_acquire_owned().ok()
    }

    pub(super) fn uptime(&self) -> Duration {
        self.0.started.elapsed()
    }

    fn namespaces(&self) -> MutexGuard<'_, Namespaces> {
        let namespaces = self.0.namespaces.lock();
        namespaces.unwrap_or_else(PoisonError::into_inner)
    }
}

/// The namespaces to search for a symbol, in order, and its name within them.
fn homes<'a>(ns: &'a str, symbol: &'a str) -> ([&'a str; 2], &'a str) {
    match symbol.split_once('/') {
        Some((home, name)) if !home.is_empty() => ([home, home], name),
        _ => ([ns, CORE], symbol),
    }
}

impl Var {
    pub fn new(ns: &str, name: &str, root: Root, meta: Value) -> Self {
        let name = Arc::new(VarName { ns: ns.into(), name: name.into() });
        Self { name, root, meta }
    }

    fn describe(&self) -> Symbol {
        let field = |key| self.meta.get(&Value::keyword(key));
        let text = |key| field(key)?.as_text().map(String::from);
        let integer = |key| field(key)?.integer().ok();
        let arglists = field("arglists").and_then(|it| it.items_of(Shape::List));
        Symbol {
            name: self.name.name.clone(),
            ns: self.name.ns.clone(),
            kind: match self.root {
                Root::SpecialForm => "special-form",
                Root::Value(Value::Builtin(_) | Value::Closure(_)) => "function",
                _ => "var",
            },
            doc: text("doc"),
            arglists: (arglists.into_iter().flatten())
                .filter_map(|params| params.items_of(Shape::Vector))
                .map(|params| params.iter().map(Value::readable).collect())
                .collect(),
            file: text("file"),
            line: integer("line"),
            column: integer("column"),
        }
    }
}
