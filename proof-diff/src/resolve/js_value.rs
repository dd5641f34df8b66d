//! What a JavaScript configuration file exports, as far as that shows without running it.
//!
//! Whatever is not literal is `null`. A path in the repository is a string that starts with
//! [`ROOTED`], and a regular expression is an object with the key [`PATTERN`].

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use oxc_allocator::Allocator;
use oxc_ast::ast::{
    ArrayExpressionElement, ArrowFunctionBody, CallExpression, Declaration,
    ExportDefaultDeclarationKind, Expression, FormalParameters, ImportDeclarationSpecifier,
    ObjectExpression, ObjectPropertyKind, Statement,
};
use oxc_parser::Parser;
use oxc_span::SourceType;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use crate::lang::with_stack_for;
use crate::paths;
use crate::project::Project;
use crate::report::Language;

/// No path has a NUL in it.
pub const ROOTED: &str = "\0/";
pub const PATTERN: &str = "\0pattern";

/// Definitions can refer to each other in circles, or double at each step.
const MOST_STEPS: usize = 20_000;
const MOST_DEPTH: usize = 64;
const LONGEST_STRING: usize = 4096;

pub struct Reader<'a> {
    project: &'a Project<'a>,
    texts: RefCell<FxHashMap<String, Option<Rc<str>>>>,
    steps: Cell<usize>,
    depth: Cell<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, texts: RefCell::default(), steps: Cell::new(0), depth: Cell::new(0) }
    }

    /// The value of a JavaScript, JSON or YAML file, for a tool that is started in `cwd`.
    pub fn read(&self, path: &str, cwd: &str) -> Value {
        self.steps.set(0);
        self.export(path, "default", cwd).unwrap_or_default()
    }

    fn text(&self, path: &str) -> Option<Rc<str>> {
        let load = || match self.project.metadata.get(path) {
            Some(text) => Some(text.as_str().into()),
            None => self.project.snapshot.text(path).map(Rc::from),
        };
        self.texts.borrow_mut().entry(path.to_owned()).or_insert_with(load).clone()
    }

    fn export(&self, path: &str, name: &str, cwd: &str) -> Option<Value> {
        let text = self.text(path)?;
        // Parsing is work too, and files can import each other in a circle.
        self.steps.set(self.steps.get() + text.len() / 256);
        let kind = match (paths::split_extension(path).1, paths::language(path)) {
            ("yml" | "yaml", _) => return serde_saphyr::from_str(&text).ok(),
            (_, Language::Typescript) => SourceType::ts(),
            (_, Language::Javascript) => SourceType::unambiguous(),
            _ => {
                let mut text = text.to_string();
                json_strip_comments::strip(&mut text).ok()?;
                return serde_json::from_str(&text).ok();
            }
        };
        let evaluate = || {
            let allocator = Allocator::default();
            let program = Parser::new(&allocator, &text, kind).parse().program;
            let arguments = FxHashMap::default();
            Scope { reader: self, path, cwd, body: &program.body, arguments, outer: None }
                .export(name)
        };
        with_stack_for(&text, evaluate).ok()?
    }
}

/// A file's top level, or a function's body.
struct Scope<'s, 'a> {
    reader: &'s Reader<'s>,
    path: &'s str,
    cwd: &'s str,
    body: &'s [Statement<'a>],
    arguments: FxHashMap<&'s str, Option<String>>,
    outer: Option<&'s Scope<'s, 'a>>,
}

impl<'s, 'a> Scope<'s, 'a> {
    fn export(&self, name: &str) -> Option<Value> {
        let exported = self.body.iter().rev().find_map(|statement| match statement {
            Statement::ExportDefaultDeclaration(it) => Some(match &it.declaration {
                ExportDefaultDeclarationKind::FunctionDeclaration(it) => {
                    self.apply(&it.params, &it.body.as_ref()?.statements, None, &[])
                }
                other => self.value(other.as_expression()?),
            }),
            Statement::ExpressionStatement(it) => {
                let Expression::AssignmentExpression(it) = &it.expression else { return None };
                let target = it.left.as_member_expression()?;
                target.is_specific_member_access("module", "exports").then(|| self.value(&it.right))
            }
            _ => None,
        });
        match name {
            "default" => exported?,
            _ => self.variable(name, &[]).or_else(|| exported??.get(name).cloned()),
        }
    }

    /// A variable's value or, if it is a function, what that returns for `arguments`.
    fn variable(&self, name: &str, arguments: &[Option<String>]) -> Option<Value> {
        if let Some(argument) = self.arguments.get(name) {
            return argument.clone().map(Value::from);
        }
        for statement in self.body {
            let declaration = match statement {
                Statement::ExportDeclaration(it) => Some(&it.declaration),
                other => other.as_declaration(),
            };
            match (declaration, statement) {
                (Some(Declaration::VariableDeclaration(all)), _) => {
                    let mut declared = all.declarations.iter();
                    if let Some(it) =
                        declared.find(|it| it.id.get_identifier_name().is_some_and(|it| it == name))
                    {
                        return self.value_for(it.init.as_ref()?, arguments);
                    }
                }
                (Some(Declaration::FunctionDeclaration(it)), _)
                    if it.name().is_some_and(|it| it == name) =>
                {
                    return self.apply(&it.params, &it.body.as_ref()?.statements, None, arguments);
                }
                (_, Statement::ImportDeclaration(import)) => {
                    match import.specifiers.iter().flatten().find(|it| it.local().name == name) {
                        Some(ImportDeclarationSpecifier::ImportSpecifier(it)) => {
                            return self.import(&import.source.value, &it.imported.name());
                        }
                        Some(_) => return self.import(&import.source.value, "default"),
                        None => {}
                    }
                }
                _ => {}
            }
        }
        match (self.outer, name) {
            (Some(outer), _) => outer.variable(name, arguments),
            (None, "__dirname") => Some(rooted(paths::parent(self.path)).into()),
            (None, "__filename") => Some(rooted(self.path).into()),
            (None, _) => None,
        }
    }

    fn import(&self, specifier: &str, name: &str) -> Option<Value> {
        let path = paths::normalize(paths::parent(self.path), specifier)
            .filter(|_| specifier.starts_with('.'))?;
        let stem = path.strip_suffix(".js").unwrap_or(&path);
        let others = ["ts", "js", "mts", "mjs", "cjs", "json"].map(|it| format!("{stem}.{it}"));
        let snapshot = self.reader.project.snapshot;
        let found = [&path].into_iter().chain(&others).find(|it| snapshot.id(it).is_some())?;
        self.reader.export(found, name, self.cwd)
    }

    /// What a function returns at its top level.
    fn apply(
        &self,
        parameters: &FormalParameters<'a>,
        body: &[Statement<'a>],
        result: Option<&Expression<'a>>,
        arguments: &[Option<String>],
    ) -> Option<Value> {
        let named = parameters.items.iter().enumerate().filter_map(|(at, it)| {
            Some((it.pattern.get_identifier_name()?.as_str(), arguments.get(at).cloned().flatten()))
        });
        let returned = body.iter().find_map(|statement| match statement {
            Statement::ReturnStatement(it) => it.argument.as_ref(),
            _ => None,
        });
        Scope { body, arguments: named.collect(), outer: Some(self), ..*self }
            .value(result.or(returned)?)
    }

    fn value(&self, expression: &Expression<'a>) -> Option<Value> {
        self.value_for(expression, &[])
    }

    fn string(&self, expression: &Expression<'a>) -> Option<String> {
        self.value(expression)?.as_str().filter(|it| it.len() <= LONGEST_STRING).map(str::to_owned)
    }

    fn value_for(&self, expression: &Expression<'a>, given: &[Option<String>]) -> Option<Value> {
        let Reader { steps, depth, .. } = self.reader;
        if steps.replace(steps.get() + 1) > MOST_STEPS || depth.get() > MOST_DEPTH {
            return None;
        }
        depth.set(depth.get() + 1);
        let value = self.evaluate(expression.get_inner_expression(), given);
        depth.set(depth.get() - 1);
        value
    }

    fn evaluate(&self, expression: &Expression<'a>, given: &[Option<String>]) -> Option<Value> {
        Some(match expression {
            Expression::StringLiteral(it) => it.value.as_str().into(),
            Expression::BooleanLiteral(it) => it.value.into(),
            Expression::RegExpLiteral(it) => {
                let flags = if it.regex.flags.to_string().contains('i') { "(?i)" } else { "" };
                json!({ PATTERN: format!("{flags}{}", it.regex.pattern.text) })
            }
            Expression::TemplateLiteral(it) => {
                let mut text = it.quasis.first()?.value.cooked?.to_string();
                for (inserted, after) in it.expressions.iter().zip(&it.quasis[1..]) {
                    text = text + &self.string(inserted)? + after.value.cooked?.as_str();
                }
                text.into()
            }
            Expression::BinaryExpression(it) if it.operator.as_str() == "+" => {
                (self.string(&it.left)? + &self.string(&it.right)?).into()
            }
            Expression::Identifier(it) => self.variable(&it.name, given)?,
            Expression::AwaitExpression(it) => self.value(&it.argument)?,
            Expression::ArrayExpression(it) => {
                let items = it.elements.iter().filter_map(|element| match element {
                    ArrayExpressionElement::SpreadElement(it) => {
                        self.value(&it.argument)?.as_array().cloned()
                    }
                    other => Some(vec![self.value(other.as_expression()?).unwrap_or_default()]),
                });
                items.flatten().collect()
            }
            Expression::ObjectExpression(it) => self.object(it).into(),
            Expression::ArrowFunctionExpression(it) => match &it.body {
                ArrowFunctionBody::FunctionBody(body) => {
                    self.apply(&it.params, &body.statements, None, given)?
                }
                other => self.apply(&it.params, &[], other.as_expression(), given)?,
            },
            Expression::FunctionExpression(it) => {
                self.apply(&it.params, &it.body.as_ref()?.statements, None, given)?
            }
            Expression::StaticMemberExpression(it) => match (&it.object, &*it.property.name) {
                (Expression::ImportMeta(_), "url" | "filename") => rooted(self.path).into(),
                (Expression::ImportMeta(_), "dirname") => rooted(paths::parent(self.path)).into(),
                (url, "pathname" | "href") => self.string(url)?.into(),
                (object, key) => self.value(object)?.get_mut(key)?.take(),
            },
            Expression::NewExpression(it) if it.callee.is_specific_id("URL") => {
                let string = |at: usize| self.string(it.arguments.get(at)?.as_expression()?);
                let (path, base) = (string(0).filter(|it| !it.starts_with('/'))?, string(1)?);
                let slash = if [".", ".."].contains(&paths::name(&path)) { "/" } else { "" };
                format!("{}/{path}{slash}", paths::parent(&base)).into()
            }
            Expression::CallExpression(it) => self.call(it)?,
            _ => return None,
        })
    }

    fn object(&self, object: &ObjectExpression<'a>) -> Map<String, Value> {
        let mut map = Map::new();
        for property in &object.properties {
            match property {
                ObjectPropertyKind::SpreadProperty(it) => {
                    if let Some(Value::Object(spread)) = self.value(&it.argument) {
                        map.extend(spread);
                    }
                }
                ObjectPropertyKind::ObjectProperty(it) => {
                    // Plugins are large, and tell us nothing.
                    if let Some(key) = it.key.static_name().filter(|it| it != "plugins") {
                        map.insert(key.into(), self.value(&it.value).unwrap_or_default());
                    }
                }
            }
        }
        map
    }

    fn call(&self, call: &CallExpression<'a>) -> Option<Value> {
        let argument = |at: usize| self.value(call.arguments.get(at)?.as_expression()?);
        let strings =
            || call.arguments.iter().map(|it| self.string(it.as_expression()?)).collect::<Vec<_>>();
        let parts = || strings().into_iter().collect::<Option<Vec<_>>>();
        let name = call.callee_name()?;
        if call.callee.is_specific_member_access("require", "resolve") {
            let path = parts()?.pop()?;
            let beside = format!("{}/{path}", rooted(paths::parent(self.path)));
            return Some(if path.starts_with('.') { beside } else { path }.into());
        }
        // The file's own `resolve` hides that of `node:path`.
        if call.callee.is_identifier_reference() && self.defines_function(name) {
            return self.variable(name, &strings());
        }
        Some(match name {
            "require" => self.import(&parts()?.pop()?, "default")?,
            "cwd" => rooted(self.cwd).into(),
            "dirname" => format!("{}/..", parts()?.pop()?).into(),
            "join" => Some(parts()?).filter(|it| it.len() > 1)?.join("/").into(),
            "resolve" => {
                let parts = [vec![rooted(self.cwd)], parts()?].concat();
                let start = parts.iter().rposition(|it| it.starts_with(['/', '\0']))?;
                let path = parts[start..].join("/");
                rooted(&paths::normalize(path.strip_prefix(ROOTED)?, "")?).into()
            }
            "mergeConfig" => merge(argument(0).unwrap_or_default(), argument(1)?),
            "fileURLToPath" | "normalizePath" | "createJestConfig" | "getViteConfig" => {
                argument(0)?
            }
            _ if name.starts_with("define") => argument(0)?,
            // As in `viteConfig(env)`, of an imported configuration.
            _ if call.callee.is_identifier_reference() => {
                self.variable(name, &[]).filter(Value::is_object)?
            }
            _ => return None,
        })
    }

    fn defines_function(&self, name: &str) -> bool {
        let defines = |statement: &Statement| match statement {
            Statement::FunctionDeclaration(it) => it.name().is_some_and(|it| it == name),
            Statement::VariableDeclaration(all) => all.declarations.iter().any(|it| {
                it.id.get_identifier_name().is_some_and(|it| it == name)
                    && it.init.as_ref().is_some_and(Expression::is_function)
            }),
            _ => false,
        };
        self.body.iter().any(defines) || self.outer.is_some_and(|it| it.defines_function(name))
    }
}

pub fn rooted(path: &str) -> String {
    if path.is_empty() { format!("{ROOTED}.") } else { format!("{ROOTED}{path}") }
}

/// As Vite's `mergeConfig`: lists are joined, and later aliases are tried first.
pub fn merge(base: Value, over: Value) -> Value {
    match (base, over) {
        (Value::Object(mut base), Value::Object(over)) => {
            for (key, new) in over {
                let old = base.remove(&key).unwrap_or_default();
                let merged = if key == "alias" { json!([new, old]) } else { merge(old, new) };
                base.insert(key, merged);
            }
            base.into()
        }
        (base, over) if base.is_array() || over.is_array() => json!([base, over]),
        (_, over) => over,
    }
}

/// The items of a list, however it is nested, or else the one value.
pub fn items(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(all) => all.iter().flat_map(items).collect(),
        Value::Null => Vec::new(),
        one => vec![one],
    }
}
