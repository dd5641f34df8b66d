//! Unique words that go out in replies, and finding them in what a client prints.

use regex::bytes::Regex;

use crate::bencode::Value;

/// Markers are letters and digits, which no client quotes, escapes or wraps.
pub(crate) struct Markers {
    nonce: String,
    /// Each with its role.
    made: Vec<(&'static str, String)>,
}

#[derive(Clone)]
enum Sighting<'a> {
    Missing,
    Garbled(&'a [u8]),
    Whole,
}

impl Markers {
    pub fn new() -> Self {
        let nonce = uuid::Uuid::new_v4().simple().to_string()[..8].to_owned();
        Self { nonce, made: Vec::new() }
    }

    /// Safe in any shell, a symbol in any Lisp, and no marker: echoing it earns nothing.
    pub fn code(&self) -> String {
        format!("proof-{}", self.nonce)
    }

    pub fn add(&mut self, role: &'static str, text: &str) -> String {
        let marker = format!("m{}n{}x{text}z", self.nonce, self.made.len());
        self.made.push((role, marker.clone()));
        marker
    }

    /// The first thing that is wrong with what came out on these streams, each with its name.
    pub fn fault(&self, streams: [(&str, &[u8]); 2]) -> Option<String> {
        let start = Regex::new(&format!("m{}n([0-9]+)x", self.nonce)).expect("a valid pattern");
        let mut sightings = vec![Sighting::Missing; self.made.len()];
        let mut disorder = None;
        for (name, printed) in streams {
            let (mut seen, mut latest) = (vec![false; self.made.len()], None);
            for found in start.find_iter(printed) {
                let digits = &found.as_bytes()[self.nonce.len() + 2..found.len() - 1];
                let index =
                    str::from_utf8(digits).ok().and_then(|digits| digits.parse::<usize>().ok());
                let Some(index) = index.filter(|index| *index < self.made.len()) else { continue };
                let (marker, rest) = (&self.made[index].1, &printed[found.start()..]);
                if !rest.starts_with(marker.as_bytes()) {
                    if matches!(sightings[index], Sighting::Missing) {
                        let shown = &rest[..rest.len().min(marker.len() + 16)];
                        sightings[index] = Sighting::Garbled(shown);
                    }
                } else if !std::mem::replace(&mut seen[index], true) {
                    sightings[index] = Sighting::Whole;
                    if let Some(later) = latest.filter(|latest| *latest > index) {
                        disorder.get_or_insert((name, later, index));
                    }
                    latest = Some(index);
                }
            }
        }
        self.loss(&sightings).or_else(|| {
            let (name, later, earlier) = disorder?;
            let (later, earlier) = (self.name(later), self.name(earlier));
            Some(format!("on {name}, {later} came before {earlier}, want the order of sending"))
        })
    }

    fn loss(&self, sightings: &[Sighting<'_>]) -> Option<String> {
        let is_lost = |sighting: &Sighting<'_>| !matches!(sighting, Sighting::Whole);
        let first = sightings.iter().position(is_lost)?;
        let fate = match sightings[first] {
            Sighting::Garbled(bytes) => {
                format!("came out as {}, want it unchanged", Value::Bytes(bytes.to_vec().into()))
            }
            _ => "didn't come out whole, want it on stdout or stderr".to_owned(),
        };
        let extent = match sightings.iter().filter(|sighting| is_lost(sighting)).count() {
            1 => String::new(),
            lost => format!("; {lost} of {} markers are lost", sightings.len()),
        };
        Some(format!("{} {fate}{extent}", self.name(first)))
    }

    fn name(&self, index: usize) -> String {
        let (role, marker) = &self.made[index];
        format!("{role} ({})", Value::from(marker))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault(stdout: &str, stderr: &str) -> Option<String> {
        let mut markers = Markers { nonce: "7".to_owned(), made: Vec::new() };
        assert_eq!(markers.add("the output", ""), "m7n0xz");
        assert_eq!(markers.add("the value", "é"), "m7n1xéz");
        markers.fault([("stdout", stdout.as_bytes()), ("stderr", stderr.as_bytes())])
    }

    #[test]
    fn markers_may_be_decorated_repeated_and_on_either_stream() {
        assert_eq!(fault("; (out) m7n0xz\n=> \"m7n1xéz\" m7n0xz m7n99x", ""), None);
        assert_eq!(fault("m7n1xéz", "m7n0xz"), None);
    }

    #[test]
    fn a_fault_names_the_marker_and_what_became_of_it() {
        assert_eq!(
            fault("m7n1xéz m7n0xz", "").unwrap(),
            r#"on stdout, the value ("m7n1xéz") came before the output ("m7n0xz"), want the order of sending"#
        );
        assert_eq!(
            fault("m7n0xz m7n1x??z", "").unwrap(),
            r#"the value ("m7n1xéz") came out as "m7n1x??z", want it unchanged"#
        );
        assert_eq!(
            fault("proof-7", "").unwrap(),
            r#"the output ("m7n0xz") didn't come out whole, want it on stdout or stderr; 2 of 2 markers are lost"#
        );
    }
}
