//! Values as people read them: on one line, clipped, and with nothing a terminal would act on.

use std::fmt::{self, Debug, Display, Formatter, Write};

use super::{Dict, Value};

/// A longer string loses its middle.
const STRING_BYTES_SHOWN: usize = 8 << 10;
const VALUES_SHOWN: usize = 100;
const LONGEST_BARE_KEY: usize = 200;

struct Printer<'a, 'b> {
    out: &'a mut Formatter<'b>,
    values_left: usize,
}

impl Printer<'_, '_> {
    fn value(&mut self, value: &Value) -> fmt::Result {
        self.values_left = self.values_left.saturating_sub(1);
        match value {
            Value::Int(number) => write!(self.out, "{number}"),
            Value::Bytes(string) => self.string(string),
            Value::List(items) => self.sequence(['[', ']'], items.iter(), Self::value),
            Value::Dict(dict) => self.sequence(['{', '}'], dict.iter(), Self::entry),
        }
    }

    fn entry(&mut self, (key, value): (&[u8], &Value)) -> fmt::Result {
        if (1..LONGEST_BARE_KEY).contains(&key.len()) && key.iter().all(u8::is_ascii_graphic) {
            write!(self.out, "{}", key.escape_ascii())?;
        } else {
            self.string(key)?;
        }
        self.out.write_str(": ")?;
        self.value(value)
    }

    fn sequence<T>(
        &mut self,
        [open, close]: [char; 2],
        items: impl ExactSizeIterator<Item = T>,
        print: impl Fn(&mut Self, T) -> fmt::Result,
    ) -> fmt::Result {
        self.out.write_char(open)?;
        let count = items.len();
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.out.write_str(", ")?;
            }
            if self.values_left == 0 {
                write!(self.out, "… {} more", count - index)?;
                break;
            }
            print(self, item)?;
        }
        self.out.write_char(close)
    }

    fn string(&mut self, string: &[u8]) -> fmt::Result {
        if string.len() <= STRING_BYTES_SHOWN {
            return self.quoted(string);
        }
        let boundary =
            |near: usize| (near..near + 3).find(|at| string[*at] & 0xC0 != 0x80).unwrap_or(near);
        let half = STRING_BYTES_SHOWN / 2;
        self.quoted(&string[..boundary(half)])?;
        self.out.write_char('…')?;
        self.quoted(&string[boundary(string.len() - half)..])?;
        write!(self.out, " ({} bytes)", string.len())
    }

    fn quoted(&mut self, string: &[u8]) -> fmt::Result {
        self.out.write_char('"')?;
        for chunk in string.utf8_chunks() {
            let quoted = format!("{:?}", chunk.valid());
            write!(self.out, "{}{}", &quoted[1..quoted.len() - 1], chunk.invalid().escape_ascii())?;
        }
        self.out.write_char('"')
    }
}

impl Display for Value {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dict(dict) => Display::fmt(dict, out),
            other => Printer { out, values_left: VALUES_SHOWN }.value(other),
        }
    }
}

impl Display for Dict {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        // Each field of a message has its own limit, so that a long `ops` can't hide `status`.
        Printer { out, values_left: VALUES_SHOWN }.sequence(
            ['{', '}'],
            self.iter(),
            |printer, entry| {
                printer.values_left -= 1;
                Printer { out: printer.out, values_left: VALUES_SHOWN }.entry(entry)
            },
        )
    }
}

impl Debug for Value {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, out)
    }
}

impl Debug for Dict {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, out)
    }
}
