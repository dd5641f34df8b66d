//! Just enough of Clojure's syntax to count top-level forms.

/// Whether `code` is two or more forms, each of them in brackets.
pub fn is_several_forms(code: &str) -> bool {
    let (mut forms, mut depth) = (0, 0_usize);
    let mut chars = code.chars();
    while let Some(c) = chars.next() {
        match c {
            '(' | '[' | '{' => {
                forms += usize::from(depth == 0);
                depth += 1;
            }
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            ';' => {
                chars.find(|c| *c == '\n');
            }
            _ if c == ',' || c.is_whitespace() => {}
            _ if depth == 0 => return false,
            '\\' => {
                chars.next();
            }
            '"' => skip_string(&mut chars),
            _ => {}
        }
    }
    forms >= 2
}

fn skip_string(chars: &mut impl Iterator<Item = char>) {
    while chars.find(|c| matches!(c, '"' | '\\')) == Some('\\') {
        chars.next();
    }
}

#[cfg(test)]
mod tests {
    use super::is_several_forms;

    #[test]
    fn only_top_level_brackets_count() {
        for code in ["(a) (b)", "[1], {2 3}", "(a \")\\\"\") ; c\n(b \\))"] {
            assert!(is_several_forms(code), "{code}");
        }
        for code in
            ["", "(a (b) (c))", "(a \") (\")", "(a) ; (b)", "f(a) g(b)", "1 2", "(a \\) (b))"]
        {
            assert!(!is_several_forms(code), "{code}");
        }
    }
}
