//! Where code came from: for "go to definition", and for the place of an error.

use proof::Client;
use proof::prelude::*;

use crate::evidence::{calva, cider, conjure, fireplace, nrepl, reports, spec};
use crate::expect::{expect_no_error, fault_for};
use crate::setup::{SourceFile, Tooling, fresh_name, given, require_field, skip_unless};
use crate::{eval, lookup, session};

pub(crate) const LINE: usize = 440;

fn has_number(text: &str, number: usize) -> bool {
    text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits == number.to_string())
}

/// Where the server says that a function is.
pub(crate) struct Place {
    /// What an op said, or else the language.
    said: Result<Dict, String>,
    /// The op or the code that said so.
    source: String,
    /// The clients that ask in this way.
    clients: Vec<Client>,
}

impl Place {
    /// Defines a function with `request`, and asks each op of documentation for its place. If none
    /// knows the function, the language is asked, which no client does.
    pub async fn all(
        cx: &Context,
        request: impl Fn(&str) -> Outcome<Message>,
    ) -> Outcome<Vec<Self>> {
        let (tooling, name) = (Tooling::open(cx).await?, fresh_name());
        let function = cx.snippet("function").with("name", &name);
        let definition = tooling.session.request(request(&function.code)?).await?;
        given(expect_no_error(&definition, "defining a function"))?;
        let mut places = Vec::new();
        for (request, mut clients) in lookup::requests_by_client(cx, &name) {
            let Some(info) = lookup::description(&given(tooling.ask(request.clone()).await)?)
            else {
                continue;
            };
            let is_place = |key: &[u8]| [&b"file"[..], b"line", b"column"].contains(&key);
            let said = Ok(info.iter().filter(|(key, _)| is_place(key)).collect());
            clients.retain(|it| {
                lookup::JUMPERS.contains(it)
                    && (*it != fireplace::CLIENT || definition.request.is_op("eval"))
            });
            let source = format!("`{}`", request.text("op").unwrap_or_default());
            places.push(Self { said, source, clients });
        }
        if places.is_empty() {
            require_field(&function.usage, "function", "use")?;
            let reply = tooling.session.eval(&function.usage).await?;
            given(expect_no_error(&reply, "asking for a function's place"))?;
            let said = Err(reply.values().concat());
            places.push(Self { said, source: "the language".to_owned(), clients: Vec::new() });
        }
        Ok(places)
    }

    fn problem(&self, subject: &str, wanted: &str) -> String {
        let said = self.said.clone().map_or_else(Value::from, Value::from);
        let source = &self.source;
        format!("for a function {subject} {wanted}, {source} gave the place {said}, want {wanted}")
    }

    pub fn grade_file(&self, cx: &Context, file: &SourceFile, subject: &str) {
        let is_right = match &self.said {
            Ok(info) => info.text("file").is_some_and(|said| file.is_at(&said)),
            Err(text) => text.contains(SourceFile::NAME),
        };
        if !is_right {
            fault_for(
                cx,
                &self.clients,
                self.problem(subject, &format!("the file {}", SourceFile::NAME)),
            );
        }
    }

    pub fn grade_line(&self, cx: &Context, subject: &str) {
        let is_right = match &self.said {
            // `lookup.lookup` and `lookup.info` look at the type.
            Ok(info) => info.get("line").is_some_and(|said| has_number(&said.to_string(), LINE)),
            Err(text) => has_number(text, LINE),
        };
        if !is_right {
            fault_for(cx, &self.clients, self.problem(subject, &format!("line {LINE}")));
        }
        let column = self.said.as_ref().ok().and_then(|info| info.get("column"));
        if let Some(column) = column.filter(|it| it.is_string()) {
            cx.warn(format!("{} gave the `column` {column}, want an integer", self.source));
        }
    }
}

/// A definition knows the `file` of its eval
///
/// Otherwise "go to definition" fails for everything that was evaluated form by form. On a server
/// with no op to ask, it is a warning.
#[check(
    symptom = "definitions cannot be found",
    cause = "the `file` and `line` of code are ignored",
    features = [Definition],
    requires = [session::persistent],
    snippets = [function],
    refs = [cider::EVAL_LOCATION, cider::JUMP, conjure::EVAL_LOCATION, conjure::DEFINITION, calva::DEFINITION, fireplace::EVAL_LOCATION, reports::NBB_184, spec::EVAL_LOCATION],
)]
pub async fn location_file(cx: &Context) -> Outcome {
    let file = SourceFile::new()?;
    for place in Place::all(cx, |code| file.eval(code, LINE)).await? {
        place.grade_file(cx, &file, "evaluated from");
    }
    Ok(())
}

/// A definition knows the `line` of its eval
///
/// Otherwise "go to definition" lands at the top of the file.
#[check(
    severity = Warn,
    cause = "the `file` and `line` of code are ignored",
    features = [Definition],
    requires = [session::persistent],
    snippets = [function],
    refs = [nrepl::LINE_COLUMN, fireplace::EVAL_LOCATION, reports::BABASHKA_NREPL_67],
)]
pub async fn location_line(cx: &Context) -> Outcome {
    let file = SourceFile::new()?;
    for place in Place::all(cx, |code| file.eval(code, LINE)).await? {
        place.grade_line(cx, "evaluated from");
    }
    Ok(())
}

pub(crate) fn expect_line_in(reply: &Reply, line: usize) -> Outcome {
    let err = reply.err();
    skip_unless(!err.is_empty(), "`undefined` gave no `err`")?;
    let report = Value::from(&err);
    expect!(
        has_number(&err, line),
        "the report of an error on line {line} is {report}, want that line in it"
    );
    Ok(())
}

/// A compiler's error names the line in the file, not in the request
///
/// CIDER marks the place that it finds in the report.
#[check(
    severity = Warn,
    cause = "the `file` and `line` of code are ignored",
    features = [Errors],
    requires = [eval::error_finishes],
    refs = [nrepl::LINE_COLUMN, cider::EVAL_LOCATION],
)]
pub async fn error_location(cx: &Context) -> Outcome {
    let file = SourceFile::new()?;
    let request = file.eval(&cx.snippet("undefined").code, LINE)?;
    expect_line_in(&cx.session().await?.request(request).await?, LINE)
}
