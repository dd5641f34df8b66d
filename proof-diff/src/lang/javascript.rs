//! JavaScript and TypeScript, through oxc.

use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast::ast::{
    CallExpression, Expression, ImportDeclaration, ImportDeclarationSpecifier, ImportOrExportKind,
    PropertyKey,
};
use oxc_ast_visit::Visit;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType, Span};

use super::{Adapter, Facts, Style, component};
use crate::paths;
use crate::report::{Language, Link, SymbolKind};

pub struct JavaScript;

impl Adapter for JavaScript {
    fn parse(&self, path: &str, text: &str, facts: &mut Facts) {
        if !paths::is_component(path) {
            return parse(path, text, facts);
        }
        for script in component::scripts(text) {
            if let Some(source) = script.attribute("src") {
                facts.import(source, Style::Plain, Link::Import);
            }
            let name = match script.attribute("lang") {
                Some("ts" | "typescript") => "script.ts",
                Some("tsx") => "script.tsx",
                _ => "script.js",
            };
            // The padding keeps every offset that of the whole file.
            parse(name, &(" ".repeat(script.code.start) + &text[script.code]), facts);
        }
    }
}

fn parse(path: &str, text: &str, facts: &mut Facts) {
    let mut source_type =
        SourceType::from_path(path.to_ascii_lowercase()).unwrap_or(SourceType::tsx());
    if paths::language(path) == Language::Javascript {
        source_type = source_type.with_jsx(true);
    }
    let allocator = Allocator::default();
    let options = ParseOptions { allow_return_outside_function: true, ..Default::default() };
    let parse = |text, kind| Parser::new(&allocator, text, kind).with_options(options).parse();
    let mut parsed = parse(text, source_type);
    let error = parsed.diagnostics.iter().next().map(|error| {
        let offset = error.labels.iter().next().map_or(0, |label| label.offset() as usize);
        (error.message.to_string(), offset)
    });
    if parsed.panicked && source_type.is_javascript() {
        // Most of Flow's annotations are TypeScript's too.
        parsed = parse(text, SourceType::tsx());
    }
    if parsed.panicked {
        // oxc keeps nothing after a fatal error, so the imports above it are parsed alone.
        facts.abandoned = true;
        let above = error.as_ref().and_then(|(_, offset)| text.get(..*offset));
        parsed = parse(leading_imports(above.unwrap_or_default()), SourceType::tsx());
    }
    facts.error = facts.error.take().or(error);
    Walk { facts, functions: 0, export: None }.visit_program(&parsed.program);
}

/// The text up to the end of the last line that ends an `import` or a top-level `require`.
fn leading_imports(text: &str) -> &str {
    let (mut end, mut offset) = (0, 0);
    for line in text.split_inclusive('\n') {
        offset += line.len();
        let ends_import = line.trim_end().trim_end_matches([';', ')']).ends_with(['"', '\''])
            && (line.starts_with("import ")
                || line.contains("} from ")
                || !line.starts_with(char::is_whitespace) && line.contains("require("));
        if ends_import {
            end = offset;
        }
    }
    &text[..end]
}

struct Walk<'f> {
    facts: &'f mut Facts,
    /// How many function bodies enclose the node.
    functions: usize,
    /// The latest `export` statement.
    export: Option<Span>,
}

impl Walk<'_> {
    fn define(&mut self, name: &str, kind: SymbolKind, span: Span) {
        let exported =
            self.functions == 0 && self.export.is_some_and(|e| e.contains_inclusive(span));
        self.facts.define(name, kind, span.start as usize..span.end as usize, exported);
    }

    fn member(&mut self, key: &PropertyKey, kind: SymbolKind, span: Span) {
        if let Some(name) = key.name() {
            self.define(&name, kind, span);
        }
    }

    fn import(&mut self, specifier: &str, kind: ImportOrExportKind) {
        let link = if kind.is_type() { Link::TypeImport } else { Link::Import };
        self.facts.import(specifier, Style::Plain, link);
    }

    fn call(&mut self, call: &CallExpression) {
        self.facts.call(|| dotted_name(&call.callee), call.span.start as usize);
        self.facts.declares_tests |= self.functions == 0 && is_test_function(&call.callee);
        if let Expression::StaticMemberExpression(callee) = &call.callee
            && matches!(callee.object, Expression::ImportMeta(_))
            && ["glob", "globEager"].contains(&callee.property.name.as_str())
        {
            return self.glob(call);
        }
        let Some(specifier) = call.arguments.first().and_then(|a| literal(a.as_expression()?))
        else {
            return;
        };
        if call.callee.is_specific_id("require")
            || call.callee.is_specific_member_access("jest", "requireActual")
        {
            self.facts.import(specifier, Style::Require, Link::Import);
        } else if call.callee.is_specific_member_access("vi", "importActual") {
            self.facts.import(specifier, Style::Plain, Link::DynamicImport);
        }
    }

    fn glob(&mut self, call: &CallExpression) {
        let argument = |at: usize| call.arguments.get(at).and_then(|it| it.as_expression());
        let patterns: Option<Vec<_>> = match argument(0) {
            Some(Expression::ArrayExpression(list)) => {
                list.elements.iter().map(|it| literal(it.as_expression()?)).collect()
            }
            one => one.and_then(literal).map(|it| vec![it]),
        };
        let mut base = None;
        if let Some(Expression::ObjectExpression(options)) = argument(1) {
            let mut options = options.properties.iter().filter_map(|it| it.as_property());
            base = options.find(|it| it.key.is_specific_static_name("base")).map(|it| &it.value);
        }
        let (Some(patterns), Some(base)) = (patterns, base.map_or(Some("."), literal)) else {
            return;
        };
        let placed =
            |it: &str| if it.starts_with('.') { format!("{base}/{it}") } else { it.to_owned() };
        let excluded: Vec<_> =
            patterns.iter().filter_map(|it| it.strip_prefix('!')).map(placed).collect();
        for pattern in patterns.iter().filter(|it| !it.starts_with('!')) {
            self.facts.import(&placed(pattern), Style::Glob(excluded.clone()), Link::Glob);
        }
    }

    fn definition(&mut self, node: AstKind) {
        let span = node.span();
        // What `export default` leaves unnamed, its importers call `default`.
        let unnamed = self.export.filter(|export| export.end == span.end).map(|_| "default");
        let (name, kind) = match node {
            AstKind::Function(it) if it.is_declaration() => {
                (it.id.as_ref().map(|id| id.name.as_str()).or(unnamed), SymbolKind::Function)
            }
            AstKind::Class(it) if it.is_declaration() => {
                (it.id.as_ref().map(|id| id.name.as_str()).or(unnamed), SymbolKind::Class)
            }
            AstKind::VariableDeclarator(it) => {
                let kind = match it.init.as_ref().map(Expression::get_inner_expression) {
                    Some(value) if value.is_function() => SymbolKind::Function,
                    Some(Expression::ClassExpression(_)) => SymbolKind::Class,
                    _ if self.functions == 0 => SymbolKind::Variable,
                    _ => return,
                };
                (it.id.get_binding_identifier().map(|id| id.name.as_str()), kind)
            }
            // exports.f = () => {}
            AstKind::AssignmentExpression(it) if self.functions == 0 && it.right.is_function() => {
                let member = it.left.as_member_expression();
                (member.and_then(|member| member.static_property_name()), SymbolKind::Function)
            }
            AstKind::TSInterfaceDeclaration(it) => (Some(it.id.name.as_str()), SymbolKind::Type),
            AstKind::TSTypeAliasDeclaration(it) => (Some(it.id.name.as_str()), SymbolKind::Type),
            AstKind::TSEnumDeclaration(it) => (Some(it.id.name.as_str()), SymbolKind::Type),
            AstKind::MethodDefinition(it) => return self.member(&it.key, SymbolKind::Method, span),
            AstKind::ObjectProperty(it) if self.functions == 0 && it.value.is_function() => {
                return self.member(&it.key, SymbolKind::Method, span);
            }
            AstKind::PropertyDefinition(it) => {
                let is_method = it.value.as_ref().is_some_and(|v| v.is_function());
                let kind = if is_method { SymbolKind::Method } else { SymbolKind::Variable };
                return self.member(&it.key, kind, span);
            }
            _ => return,
        };
        if let Some(name) = name {
            self.define(name, kind, span);
        }
    }
}

impl<'a> Visit<'a> for Walk<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::IdentifierReference(it) => self.facts.name(&it.name),
            AstKind::IdentifierName(it) => self.facts.name(&it.name),
            AstKind::ImportDefaultSpecifier(_) => self.facts.name("default"),
            AstKind::ImportDeclaration(it) => self.import(&it.source.value, import_kind(it)),
            AstKind::ExportFromDeclaration(it) => self.import(&it.source.value, it.export_kind),
            AstKind::ExportAllDeclaration(it) => self.import(&it.source.value, it.export_kind),
            AstKind::TSImportType(it) => self.import(&it.source.value, ImportOrExportKind::Type),
            AstKind::TSExternalModuleReference(it) => {
                self.facts.import(&it.expression.value, Style::Require, Link::Import);
            }
            AstKind::ImportExpression(it) => {
                if let Some(specifier) = literal(&it.source) {
                    self.facts.import(specifier, Style::Plain, Link::DynamicImport);
                }
            }
            AstKind::CallExpression(it) => self.call(it),
            AstKind::NewExpression(it) => {
                self.facts.call(|| dotted_name(&it.callee), it.span.start as usize);
            }
            AstKind::ExportDeclaration(_) | AstKind::ExportDefaultDeclaration(_) => {
                self.export = Some(node.span());
            }
            _ if self.facts.wanted == super::Wanted::Outline => self.definition(node),
            _ => {}
        }
        self.functions += usize::from(node.is_function_like());
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        self.functions -= usize::from(node.is_function_like());
    }
}

/// `import { type A }` brings in no more code than `import type { A }`.
fn import_kind(import: &ImportDeclaration) -> ImportOrExportKind {
    let is_type = |specifier: &ImportDeclarationSpecifier| matches!(specifier, ImportDeclarationSpecifier::ImportSpecifier(it) if it.import_kind.is_type());
    match &import.specifiers {
        Some(all) if !all.is_empty() && all.iter().all(is_type) => ImportOrExportKind::Type,
        _ => import.import_kind,
    }
}

/// `test`, `describe.each` and the like.
fn is_test_function(callee: &Expression) -> bool {
    match callee {
        Expression::Identifier(it) => ["test", "it", "describe", "suite"].contains(&&*it.name),
        Expression::StaticMemberExpression(it) => {
            it.property.name != "extend" && is_test_function(&it.object)
        }
        _ => false,
    }
}

fn literal<'a>(expression: &Expression<'a>) -> Option<&'a str> {
    match expression {
        Expression::StringLiteral(it) => Some(it.value.as_str()),
        Expression::TemplateLiteral(it) => it.single_quasi().map(|text| text.as_str()),
        _ => None,
    }
}

fn dotted_name(callee: &Expression) -> Option<String> {
    match callee.get_inner_expression() {
        Expression::Identifier(it) => Some(it.name.to_string()),
        Expression::ThisExpression(_) => Some("this".into()),
        Expression::StaticMemberExpression(it) => Some(match dotted_name(&it.object) {
            Some(object) => object + "." + it.property.name.as_str(),
            None => it.property.name.to_string(),
        }),
        _ => None,
    }
}
