//! What a change did to a file's definitions, from parsing both of its sides.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::git::Content;
use crate::lang::{Definition, Facts, Wanted};
use crate::limits::Limit;
use crate::report::{Call, ChangedFile, Confidence, LineRange, Symbol, SymbolKind};

#[derive(Default)]
pub struct Outline {
    pub symbols: Vec<Symbol>,
    /// The definitions that are gone.
    pub deleted: Vec<String>,
    pub calls: Vec<Call>,
    /// What a test would write to use the changed symbols.
    pub names: BTreeSet<String>,
    /// The first syntax error, with its line.
    pub error: Option<String>,
    pub abandoned: bool,
    /// Why the file was not parsed.
    pub unparsed: Option<Limit>,
}

/// One side of a change.
pub struct Side {
    pub facts: Facts,
    text: String,
    line_starts: Vec<usize>,
    /// For each line, the innermost definition on it.
    owners: Vec<Option<usize>>,
    /// For each definition, the one around it.
    parents: Vec<Option<usize>>,
}

impl Side {
    pub fn parse(path: &str, content: Content) -> Result<Self, Limit> {
        let text = content.text()?;
        let facts = Facts::of(path, &text, Wanted::Outline)?;
        let line_starts: Vec<_> =
            [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let owners = vec![None; line_starts.len() + 1];
        let mut side = Self { facts, text, line_starts, owners, parents: Vec::new() };
        let mut open: Vec<usize> = Vec::new();
        for (at, definition) in side.facts.definitions.iter().enumerate() {
            while open
                .pop_if(|it| side.facts.definitions[*it].bytes.end < definition.bytes.end)
                .is_some()
            {}
            side.parents.push(open.last().copied());
            open.push(at);
            let LineRange { start, end } = side.lines(definition);
            side.owners[start as usize..=end as usize].fill(Some(at));
        }
        Ok(side)
    }

    fn line(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    fn lines(&self, definition: &Definition) -> LineRange {
        let Range { start, end } = definition.bytes;
        LineRange { start: self.line(start), end: self.line(end.saturating_sub(1).max(start)) }
    }

    /// The owner of each line in `lines`. A blank line between definitions belongs to nothing,
    /// and so does a comment between the members of a class.
    fn touched(&self, lines: Range<u32>) -> impl Iterator<Item = (u32, Option<usize>)> {
        lines.filter_map(|line| {
            let start = *self.line_starts.get((line as usize).checked_sub(1)?)?;
            let owner = self.owners[line as usize];
            let is_leaf =
                owner.is_some_and(|it| self.facts.definitions[it].kind != SymbolKind::Class);
            let text = self.text[start..].lines().next().unwrap_or_default().trim();
            let is_comment = ["#", "//", "/*", "*"].iter().any(|it| text.starts_with(it));
            let is_between = text.is_empty() || is_comment && owner.is_some();
            (is_leaf || !is_between).then_some((line, owner))
        })
    }

    /// A definition and those around it, innermost first.
    fn nesting(&self, at: usize) -> impl Iterator<Item = &Definition> {
        std::iter::successors(Some(at), |&at| self.parents[at])
            .map(|at| &self.facts.definitions[at])
    }

    /// What identifies a definition across the change.
    fn key(&self, at: usize) -> Vec<&str> {
        self.nesting(at).take(4).map(|it| it.name.as_str()).collect()
    }

    /// A local function is part of the one that holds it. A constructor or another special member
    /// has no name that a test would write, and its class's name says nothing about it.
    fn public_name(&self, at: usize) -> Option<String> {
        let nesting: Vec<_> = self.nesting(at).collect();
        let is_code =
            |it: &&Definition| matches!(it.kind, SymbolKind::Function | SymbolKind::Method);
        let outermost = nesting.iter().rposition(is_code).unwrap_or(0);
        let name = &nesting[outermost].name;
        let is_special = name == "constructor" || name.starts_with("__") && name.ends_with("__");
        (!is_special || outermost + 1 == nesting.len()).then(|| name.clone())
    }
}

impl Outline {
    /// `new` is `None` for a deleted file, and `old` where there is no old text to parse.
    pub fn of(file: &ChangedFile, old: Option<&Side>, new: Option<&Side>) -> Self {
        let mut outline = Self::default();
        let mut changed = BTreeSet::new();
        let mut loose_lines = BTreeSet::new();
        for (line, owner) in
            new.iter().flat_map(|new| file.hunks.iter().flat_map(|it| new.touched(it.new.clone())))
        {
            match owner {
                Some(owner) => changed.insert(owner),
                None => loose_lines.insert(line),
            };
        }
        // A broken file lacks definitions that nobody deleted.
        if let Some(old) = old.filter(|_| new.is_none_or(|new| !new.facts.abandoned)) {
            let mut survivors: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for (new, at) in
                new.iter().flat_map(|new| (0..new.parents.len()).map(move |at| (new, at)))
            {
                survivors.entry(new.key(at)).or_default().push(at);
            }
            let mut deleted = BTreeSet::new();
            for hunk in &file.hunks {
                for (_, owner) in old.touched(hunk.old.clone()) {
                    match (owner, owner.and_then(|it| survivors.get(&old.key(it))).zip(new)) {
                        // Overloads share a name: take the one where the lines were.
                        (_, Some((same, new))) => {
                            let is_above = |&at: &usize| {
                                new.lines(&new.facts.definitions[at]).start <= hunk.new.start
                            };
                            changed.insert(same[same.partition_point(is_above).saturating_sub(1)])
                        }
                        (Some(owner), None) => deleted.insert(owner),
                        (None, _) => {
                            hunk.new.is_empty() && loose_lines.insert(hunk.new.start.max(1))
                        }
                    };
                }
            }
            outline.names.extend(deleted.iter().filter_map(|&at| old.public_name(at)));
            outline.deleted =
                deleted.iter().map(|&at| old.facts.definitions[at].name.clone()).collect();
        }
        if let Some(new) = new {
            outline.describe(file, new, &changed, &loose_lines);
        }
        outline
    }

    fn describe(
        &mut self,
        file: &ChangedFile,
        new: &Side,
        changed: &BTreeSet<usize>,
        loose_lines: &BTreeSet<u32>,
    ) {
        let confidence: Confidence = new.facts.confidence();
        for &at in changed {
            let definition = &new.facts.definitions[at];
            let (name, range) = (definition.name.clone(), new.lines(definition));
            let Definition { kind, exported, .. } = *definition;
            self.symbols.push(Symbol { name, kind, range, exported, confidence });
            self.names.extend(new.public_name(at));
        }
        if let (Some(&start), Some(&end)) = (loose_lines.first(), loose_lines.last()) {
            let (name, range) = ("(module scope)".into(), LineRange { start, end });
            self.symbols.push(Symbol {
                name,
                kind: SymbolKind::Module,
                range,
                exported: false,
                confidence,
            });
        }
        let added: BTreeSet<u32> = file.added_lines().collect();
        let calls = new.facts.calls.iter().map(|(name, offset)| (new.line(*offset), name));
        let calls: BTreeSet<_> = calls.filter(|(line, _)| added.contains(line)).collect();
        self.calls = calls
            .into_iter()
            .map(|(line, name)| Call { name: name.clone(), line, confidence })
            .collect();
        self.error = new
            .facts
            .error
            .as_ref()
            .map(|(message, at)| format!("line {}: {message}", new.line(*at)));
        self.abandoned = new.facts.abandoned;
    }
}
