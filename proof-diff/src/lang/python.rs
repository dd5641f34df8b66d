//! Python, through Ruff's parser. No interpreter is needed.

use ruff_python_ast::visitor::{Visitor, walk_expr, walk_stmt};
use ruff_python_ast::{Expr, ExprCall, PySourceType, Stmt};
use ruff_python_parser::parse_unchecked_source;
use ruff_text_size::Ranged;

use super::{Adapter, Facts, Style};
use crate::report::{Link, SymbolKind};

pub struct Python;

impl Adapter for Python {
    fn parse(&self, _: &str, text: &str, facts: &mut Facts) {
        let parsed = parse_unchecked_source(text, PySourceType::Python);
        facts.error =
            parsed.errors().first().map(|it| (it.error.to_string(), it.location.start().into()));
        Walk { facts, scope: SymbolKind::Module, link: Link::Import }.visit_body(parsed.suite());
    }
}

struct Walk<'f> {
    facts: &'f mut Facts,
    /// What encloses the statement.
    scope: SymbolKind,
    link: Link,
}

impl Walk<'_> {
    fn define(&mut self, name: &str, kind: SymbolKind, statement: &Stmt) {
        let exported = self.scope == SymbolKind::Module && !name.starts_with('_');
        self.facts.define(name, kind, statement.range().into(), exported);
    }

    fn enter(&mut self, name: &str, kind: SymbolKind, statement: &Stmt) {
        self.define(name, kind, statement);
        let outer = std::mem::replace(&mut self.scope, kind);
        walk_stmt(self, statement);
        self.scope = outer;
    }

    fn assign(&mut self, target: &Expr, value: Option<&Expr>, statement: &Stmt) {
        let (Expr::Name(target), SymbolKind::Module | SymbolKind::Class) = (target, self.scope)
        else {
            return;
        };
        self.define(&target.id, SymbolKind::Variable, statement);
        let plugins = match value.filter(|_| target.id == "pytest_plugins") {
            Some(Expr::List(list)) => &list.elts[..],
            Some(Expr::Tuple(tuple)) => &tuple.elts[..],
            one => one.map(std::slice::from_ref).unwrap_or_default(),
        };
        for plugin in plugins.iter().filter_map(Expr::as_string_literal_expr) {
            self.facts.import(plugin.value.to_str(), Style::Plain, Link::Fixture);
        }
    }

    fn call(&mut self, call: &ExprCall) {
        self.facts.call(|| dotted_name(&call.func), call.start().into());
        if let Some("import_module" | "__import__" | "importorskip") = last_name(&call.func)
            && let Some(Expr::StringLiteral(module)) = call.arguments.args.first()
            // A relative name depends on the second argument.
            && !module.value.to_str().starts_with('.')
        {
            self.facts.import(module.value.to_str(), Style::Plain, Link::DynamicImport);
        }
    }
}

impl<'a> Visitor<'a> for Walk<'_> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let top_level = self.scope == SymbolKind::Module;
        match statement {
            Stmt::FunctionDef(it) => {
                self.facts.needs_pytest |= top_level && it.name.starts_with("test");
                let in_class = self.scope == SymbolKind::Class;
                let kind = if in_class { SymbolKind::Method } else { SymbolKind::Function };
                return self.enter(&it.name, kind, statement);
            }
            Stmt::ClassDef(it) => {
                let is_plain = it.bases().is_empty() && !it.name.contains("Mixin");
                self.facts.needs_pytest |= top_level && is_plain && it.name.starts_with("Test");
                return self.enter(&it.name, SymbolKind::Class, statement);
            }
            Stmt::If(it) if last_name(&it.test) == Some("TYPE_CHECKING") => {
                let outer = std::mem::replace(&mut self.link, Link::TypeImport);
                self.visit_body(&it.body);
                self.link = outer;
                return it.elif_else_clauses.iter().for_each(|it| self.visit_elif_else_clause(it));
            }
            Stmt::Import(it) => {
                for alias in &it.names {
                    self.facts.import(&alias.name, Style::Plain, self.link);
                }
            }
            Stmt::ImportFrom(it) => {
                let module = ".".repeat(it.level as usize) + it.module.as_deref().unwrap_or("");
                let names: Vec<_> = it.names.iter().map(|alias| alias.name.to_string()).collect();
                names.iter().for_each(|name| self.facts.name(name));
                self.facts.import(&module, Style::From(names), self.link);
            }
            Stmt::Assign(it) => {
                it.targets
                    .iter()
                    .for_each(|target| self.assign(target, Some(&it.value), statement));
            }
            // Were a docstring part of its class, editing it would make every user of the class
            // seem to name the change.
            Stmt::Expr(it)
                if self.scope == SymbolKind::Class && it.value.is_string_literal_expr() =>
            {
                self.define("__doc__", SymbolKind::Variable, statement);
            }
            Stmt::AnnAssign(it) => self.assign(&it.target, it.value.as_deref(), statement),
            _ => {}
        }
        walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        if let Some(name) = last_name(expression) {
            self.facts.name(name);
        } else if let Expr::Call(call) = expression {
            self.call(call);
        }
        walk_expr(self, expression);
    }
}

fn last_name(expression: &Expr) -> Option<&str> {
    match expression {
        Expr::Name(it) => Some(&it.id),
        Expr::Attribute(it) => Some(&it.attr),
        _ => None,
    }
}

fn dotted_name(callee: &Expr) -> Option<String> {
    let name = last_name(callee)?;
    Some(match callee.as_attribute_expr().and_then(|it| dotted_name(&it.value)) {
        Some(object) => object + "." + name,
        None => name.to_owned(),
    })
}
