//! Turns text into forms, one at a time.

use super::error::{Outcome, Unwind};
use super::limits::{MAX_ITEMS, MAX_NESTING, at_most};
use super::number::Number;
use super::value::{Collection, Shape, Value};
use super::world::World;

#[derive(Clone, Copy)]
pub struct Position {
    pub line: i64,
    pub column: i64,
}

pub struct Reader<'a> {
    rest: &'a str,
    position: Position,
    depth: usize,
    world: World,
    /// The namespace that the next form is read in.
    pub ns: String,
}

impl<'a> Reader<'a> {
    pub fn new(code: &'a str, position: Position, world: World) -> Self {
        Self { rest: code, position, depth: 0, world, ns: String::new() }
    }

    /// The next form and where it starts, or an error and where it was noticed.
    pub fn next_form(&mut self) -> (Outcome<Option<Value>>, Position) {
        while self.skip_blanks().is_some() {
            let start = self.position;
            match self.element() {
                Ok(None) => {}
                Ok(form) => return (Ok(form), start),
                Err(error) => {
                    // Passing a size limit is a read error too.
                    let thrown = error.into_throwable();
                    let message = thrown.message.as_text().unwrap_or_default();
                    return (Err(Unwind::unreadable(message)), self.position);
                }
            }
        }
        (Ok(None), self.position)
    }

    fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    fn advance(&mut self) -> Outcome<char> {
        let next = self.take_while(1, |_| true).chars().next();
        next.ok_or_else(|| Unwind::unreadable("EOF while reading"))
    }

    fn take_while(&mut self, limit: usize, wanted: impl Fn(char) -> bool) -> &'a str {
        let mut length = 0;
        for next in self.rest.chars().take(limit).take_while(|&it| wanted(it)) {
            length += next.len_utf8();
            if next == '\n' {
                self.position.line = self.position.line.saturating_add(1);
                self.position.column = 1;
            } else {
                self.position.column = self.position.column.saturating_add(1);
            }
        }
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    /// Returns the character that follows the white space and comments.
    fn skip_blanks(&mut self) -> Option<char> {
        loop {
            self.take_while(usize::MAX, is_blank);
            if self.peek() != Some(';') {
                return self.peek();
            }
            self.take_while(usize::MAX, |it| it != '\n' && it != '\r');
        }
    }

    fn form(&mut self) -> Outcome {
        loop {
            self.skip_blanks();
            if let Some(form) = self.element()? {
                return Ok(form);
            }
        }
    }

    /// `None` for what reads as nothing: `#_x`, or a conditional with no branch for us.
    fn element(&mut self) -> Outcome<Option<Value>> {
        if self.depth >= MAX_NESTING {
            return Err(Unwind::unreadable("Forms are nested too deeply"));
        }
        self.depth += 1;
        let element = match self.peek() {
            Some('#') => self.dispatch(),
            Some(first) if !ends_token(first) && first != '\'' => self.token().map(Some),
            _ => self.punctuated().map(Some),
        };
        self.depth -= 1;
        element
    }

    fn punctuated(&mut self) -> Outcome {
        let start = self.position;
        match self.advance()? {
            '(' => self.collection(Shape::List, ')', start),
            '[' => self.collection(Shape::Vector, ']', start),
            '{' => self.collection(Shape::Map, '}', start),
            '"' => self.string(),
            '\'' => self.wrapped("quote"),
            '@' => self.wrapped("clojure.core/deref"),
            '^' => self.annotated(),
            '`' => self.syntax_quoted(),
            // As in ClojureScript, a character is a string.
            '\\' => Value::text(self.advance()?),
            closer @ (')' | ']' | '}') => {
                Err(Unwind::unreadable(&format!("Unmatched delimiter: {closer}")))
            }
            other => Err(Unwind::unreadable(&format!("Unsupported syntax: {other}"))),
        }
    }

    fn dispatch(&mut self) -> Outcome<Option<Value>> {
        self.advance()?;
        match self.advance()? {
            '\'' => self.wrapped("var").map(Some),
            '_' => self.form().map(|_| None),
            '?' => self.conditional(),
            '(' => {
                let body = self.collection(Shape::List, ')', self.position)?;
                let parameters = Value::collection(Shape::Vector, vec![Value::symbol("%")])?;
                Value::list(vec![Value::symbol("fn"), parameters, body]).map(Some)
            }
            ':' => self.namespaced_map().map(Some),
            other => Err(Unwind::unreadable(&format!("Unsupported syntax: #{other}"))),
        }
    }

    fn conditional(&mut self) -> Outcome<Option<Value>> {
        let body = self.form()?;
        let branches = body.items_of(Shape::List).filter(|it| it.len() % 2 == 0);
        let branches = branches
            .ok_or_else(|| Unwind::unreadable("read-cond requires a list of features and forms"))?;
        let features = [Value::keyword("clj"), Value::keyword("default")];
        let ours = branches.chunks(2).find(|it| features.contains(&it[0]));
        Ok(ours.map(|branch| branch[1].clone()))
    }

    /// Only a symbol can be quoted so.
    fn syntax_quoted(&mut self) -> Outcome {
        let form = self.form()?;
        let name = form.as_symbol().ok_or_else(|| Unwind::unreadable("Unsupported syntax: `"))?;
        let var = self.world.resolve(&self.ns, name);
        let (ns, name) = var.as_ref().map_or((&*self.ns, name), |it| (&it.name.ns, &it.name.name));
        Value::list(vec![Value::symbol("quote"), Value::symbol(&format!("{ns}/{name}"))])
    }

    fn namespaced_map(&mut self) -> Outcome {
        let (ns, map) = (self.take_while(usize::MAX, |it| !ends_token(it)), self.form()?);
        let items =
            map.items_of(Shape::Map).ok_or_else(|| Unwind::unreadable("#: requires a map"))?;
        let qualify = |(index, item): (usize, &Value)| match item {
            Value::Keyword(name) if index % 2 == 0 => Value::keyword(&format!("{ns}/{name}")),
            other => other.clone(),
        };
        Value::collection(Shape::Map, items.iter().enumerate().map(qualify).collect())
    }

    /// `name` follows two colons.
    fn own_keyword(&self, name: &str) -> Outcome {
        let (ns, name) = match name.split_once('/') {
            Some((alias, name)) => (self.world.aliased(&self.ns, alias), name),
            None => (Some(self.ns.clone()), name),
        };
        let ns = ns.ok_or_else(|| Unwind::unreadable(&format!("Invalid token: ::{name}")))?;
        Ok(Value::keyword(&format!("{ns}/{name}")))
    }

    fn wrapped(&mut self, operator: &str) -> Outcome {
        Value::list(vec![Value::symbol(operator), self.form()?])
    }

    /// Only symbols keep their metadata, as only `def` looks at it.
    fn annotated(&mut self) -> Outcome {
        let added = match self.form()? {
            flag @ Value::Keyword(_) => vec![flag, Value::Bool(true)],
            tag @ (Value::Symbol(..) | Value::Text(_)) => {
                let quoted = Value::list(vec![Value::symbol("quote"), tag])?;
                vec![Value::keyword("tag"), quoted]
            }
            Value::Collection(map) if map.shape == Shape::Map => map.items.clone(),
            _ => {
                let message = "Metadata must be Symbol, Keyword, String or Map";
                return Err(Unwind::unreadable(message));
            }
        };
        match self.form()? {
            Value::Symbol(name, meta) => {
                let mut items = meta.map(|it| it.items.clone()).unwrap_or_default();
                items.extend(added);
                let meta = Collection::new(Shape::Map, items, None)?;
                Ok(Value::Symbol(name, Some(meta)))
            }
            other => Ok(other),
        }
    }

    fn collection(&mut self, shape: Shape, closer: char, start: Position) -> Outcome {
        let mut items = Vec::new();
        while self.skip_blanks() != Some(closer) {
            items.extend(self.element()?);
            at_most(items.len(), MAX_ITEMS)?;
        }
        self.advance()?;
        if shape == Shape::Map && items.len() % 2 == 1 {
            let message = "Map literal must contain an even number of forms";
            return Err(Unwind::unreadable(message));
        }
        Collection::new(shape, items, Some(start)).map(Value::Collection)
    }

    fn string(&mut self) -> Outcome {
        let mut content = String::new();
        loop {
            content.push_str(self.take_while(usize::MAX, |it| it != '"' && it != '\\'));
            if self.advance()? == '"' {
                return Value::text(content);
            }
            match self.advance()? {
                'n' => content.push('\n'),
                't' => content.push('\t'),
                'r' => content.push('\r'),
                'b' => content.push('\u{8}'),
                'f' => content.push('\u{c}'),
                'u' => content.push_str(&self.unicode_escapes()?),
                literal @ ('"' | '\\') => content.push(literal),
                other => {
                    let message = format!("Unsupported escape character: \\{other}");
                    return Err(Unwind::unreadable(&message));
                }
            }
        }
    }

    /// Reads a whole run of them, because two may be the halves of one character.
    fn unicode_escapes(&mut self) -> Outcome<String> {
        let mut units = Vec::new();
        loop {
            let digits = self.take_while(4, |it| it.is_ascii_hexdigit());
            match u16::from_str_radix(digits, 16) {
                Ok(unit) if digits.len() == 4 => units.push(unit),
                _ => return Err(Unwind::unreadable("Invalid unicode escape")),
            }
            if !self.rest.starts_with("\\u") {
                return Ok(String::from_utf16_lossy(&units));
            }
            self.take_while(2, |_| true);
        }
    }

    fn token(&mut self) -> Outcome {
        let token = self.take_while(usize::MAX, |it| !ends_token(it));
        let unsigned = token.strip_prefix(['+', '-']).unwrap_or(token);
        if unsigned.starts_with(|it: char| it.is_ascii_digit()) {
            let number = Number::parse(token).map(Value::Number);
            return number.ok_or_else(|| Unwind::unreadable(&format!("Invalid number: {token}")));
        }
        Ok(match token {
            "nil" => Value::Nil,
            "true" => Value::Bool(true),
            "false" => Value::Bool(false),
            ":" => return Err(Unwind::unreadable("Invalid token: :")),
            _ if let Some(name) = token.strip_prefix("::") => return self.own_keyword(name),
            _ => match token.strip_prefix(':') {
                Some(name) => Value::keyword(name),
                None => Value::symbol(token),
            },
        })
    }
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || character == ','
}

fn ends_token(character: char) -> bool {
    is_blank(character) || "()[]{}\";@^`~\\".contains(character)
}
