//! Clojure and its dialects, through tree-sitter. Every branch of a reader conditional counts.

use tree_sitter::{Node, Parser, Tree};

use super::{Adapter, Facts, Style, with_stack_for};
use crate::report::{Link, SymbolKind};

/// Forms that look like calls and aren't worth listing as such.
const SYNTAX: &[&str] = &[
    "binding", "case", "catch", "cond", "do", "doseq", "finally", "fn", "for", "if", "if-let",
    "let", "letfn", "loop", "quote", "recur", "try", "when", "when-let", "when-not", "->", "->>",
];

pub struct Clojure;

impl Adapter for Clojure {
    fn parse(&self, _: &str, text: &str, facts: &mut Facts) {
        let tree = tree(text);
        let root = tree.root_node();
        if root.has_error() {
            let broken = root.children(&mut root.walk()).find(Node::has_error).unwrap_or(root);
            facts.error = Some(("unbalanced or unreadable form".into(), broken.start_byte()));
        }
        Form { node: root, text }.walk(facts, true);
    }
}

/// Whether EDN `text` has maps nested under these keys, such as `[":aliases", ":test"]`.
pub fn edn_has(text: &str, keys: &[&str]) -> bool {
    let find = || {
        let tree = tree(text);
        let top = *Form { node: tree.root_node(), text }.items().first()?;
        let value = keys.iter().try_fold(top, |map, key| {
            Some(map.items().chunks_exact(2).find(|pair| pair[0].source() == *key)?[1])
        });
        value.map(drop)
    };
    matches!(with_stack_for(text, find), Ok(Some(())))
}

fn tree(text: &str) -> Tree {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_clojure::LANGUAGE.into()).expect("the versions agree");
    parser.parse(text, None).expect("parsing is never cancelled")
}

#[derive(Clone, Copy)]
struct Form<'a> {
    node: Node<'a>,
    text: &'a str,
}

impl<'a> Form<'a> {
    fn source(self) -> &'a str {
        self.text.get(self.node.byte_range()).unwrap_or_default()
    }

    fn field(self, name: &str) -> Option<Self> {
        Some(Self { node: self.node.child_by_field_name(name)?, ..self })
    }

    /// The forms inside, without comments, discards and metadata, and with conditionals opened.
    fn items(self) -> Vec<Self> {
        let mut items = Vec::new();
        for node in self.node.named_children(&mut self.node.walk()) {
            let form = Self { node, ..self };
            let branches = || form.items().into_iter().skip(1).step_by(2);
            match node.kind() {
                "comment" | "dis_expr" | "meta_lit" | "old_meta_lit" => {}
                "read_cond_lit" => items.extend(branches()),
                "splicing_read_cond_lit" => items.extend(branches().flat_map(Self::items)),
                _ => items.push(form),
            }
        }
        items
    }

    /// A symbol's name, without its namespace.
    fn symbol(self) -> Option<&'a str> {
        self.field("name").filter(|_| self.node.kind() == "sym_lit").map(Self::source)
    }

    fn qualified_symbol(self) -> Option<String> {
        let name = self.symbol()?;
        let namespace = self.field("namespace").map(Self::source);
        Some(namespace.map_or_else(|| name.to_owned(), |namespace| format!("{namespace}/{name}")))
    }

    fn unquoted(self) -> Option<Self> {
        self.field("value").filter(|_| self.node.kind() == "quoting_lit")
    }

    fn walk(self, facts: &mut Facts, top_level: bool) {
        if let Some(name) = self.symbol() {
            // A record's constructors name the record.
            facts.name(name.trim_start_matches("map->").trim_start_matches("->"));
            return facts.name(name);
        }
        let items = self.items();
        if matches!(self.node.kind(), "list_lit" | "anon_fn_lit")
            && let [head, rest @ ..] = &items[..]
            && let Some(operator) = head.symbol()
        {
            match operator {
                "comment" => return,
                "ns" if top_level => return declare_namespace(rest, facts),
                _ if self.define(operator, rest, facts) => {}
                _ => {
                    load(operator, rest.iter().map(|it| it.unquoted().ok_or(*it)), facts);
                    let name = || head.qualified_symbol().filter(|_| !SYNTAX.contains(&operator));
                    facts.call(name, self.node.start_byte());
                }
            }
        }
        let is_file = self.node.kind() == "source" || self.node.is_error();
        items.into_iter().for_each(|item| item.walk(facts, is_file));
    }

    fn define(self, operator: &str, rest: &[Self], facts: &mut Facts) -> bool {
        let kind = match operator {
            "def" | "defonce" => SymbolKind::Variable,
            "defn" | "defn-" | "defmacro" | "defmulti" | "deftest" => SymbolKind::Function,
            "defmethod" => SymbolKind::Method,
            "defrecord" | "deftype" => SymbolKind::Class,
            "defprotocol" | "definterface" => SymbolKind::Type,
            _ => return false,
        };
        let Some((form, name)) = rest.first().and_then(|it| Some((it, it.symbol()?))) else {
            return false;
        };
        let private = operator == "defn-" || form.source().contains(":private");
        facts.define(name, kind, self.node.byte_range(), !private);
        if matches!(kind, SymbolKind::Class | SymbolKind::Type) {
            for method in rest.iter().filter(|it| it.node.kind() == "list_lit") {
                if let Some(name) = method.items().first().and_then(|head| head.symbol()) {
                    facts.define(name, SymbolKind::Method, method.node.byte_range(), !private);
                }
            }
        }
        true
    }
}

fn declare_namespace(parts: &[Form], facts: &mut Facts) {
    facts.namespace = facts.namespace.take().or_else(|| parts.first()?.qualified_symbol());
    for clause in parts.iter().filter(|part| matches!(part.node.kind(), "list_lit" | "vec_lit")) {
        if let [head, specs @ ..] = &clause.items()[..] {
            load(head.source().trim_start_matches(':'), specs.iter().copied().map(Ok), facts);
        }
    }
}

/// Reads the arguments of `require` and its kin. `Ok` ones are data; `Err` ones are evaluated.
fn load<'a>(
    operator: &str,
    arguments: impl Iterator<Item = Result<Form<'a>, Form<'a>>>,
    facts: &mut Facts,
) {
    for argument in arguments {
        match (operator, argument) {
            ("require" | "use", Ok(spec)) => require(spec, "", Style::Plain, facts),
            ("require-macros" | "use-macros", Ok(spec)) => require(spec, "", Style::Macros, facts),
            ("requiring-resolve", Ok(symbol)) => {
                if let Some(namespace) = symbol.field("namespace") {
                    facts.import(namespace.source(), Style::Plain, Link::DynamicImport);
                }
            }
            ("load", Ok(path) | Err(path)) if path.node.kind() == "str_lit" => {
                facts.import(path.source().trim_matches('"'), Style::Load, Link::Import);
            }
            ("require" | "use" | "load", _) => {}
            _ => return,
        }
    }
}

/// `a.b`, `[a.b :as b]`, or a prefix list such as `[a b [c :as c]]`.
fn require(spec: Form, prefix: &str, style: Style, facts: &mut Facts) {
    let items = if spec.symbol().is_some() { vec![spec] } else { spec.items() };
    let Some(name) = items.first().and_then(|first| first.symbol()) else { return };
    let (name, rest) = ([prefix, name].concat(), &items[1..]);
    if rest.first().is_some_and(|next| next.node.kind() != "kwd_lit") {
        let prefix = name + ".";
        return rest.iter().for_each(|inner| require(*inner, &prefix, style.clone(), facts));
    }
    let has = |option: &str| rest.iter().any(|it| it.source() == option);
    if has(":refer-macros") || has(":include-macros") {
        facts.import(&name, Style::Macros, Link::Import);
    }
    // :as-alias names a namespace without loading it.
    let loads = !has(":as-alias") || has(":as") || has(":refer");
    facts.import(&name, style, if loads { Link::Import } else { Link::TypeImport });
    rest.iter().for_each(|option| option.walk(facts, false));
}
