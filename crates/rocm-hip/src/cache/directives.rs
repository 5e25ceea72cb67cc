//! The names that a C++ text includes.

#[derive(Debug, PartialEq)]
pub(super) struct Include {
    pub name: String,
    pub is_quoted: bool,
}

/// What makes the code depend on more than its headers.
const UNFORESEEABLE: [&str; 5] = [
    "__DATE__",
    "__TIME__",
    "__TIMESTAMP__",
    "__has_embed",
    ".incbin",
];

/// The names after `#include` and in `__has_include`, also those in comments.
///
/// With `is_strict` it is `None` if the text may read more than these, as through `#include MACRO`.
pub(super) fn included(text: &str, is_strict: bool) -> Option<Vec<Include>> {
    let text = text.replace("\\\r\n", "").replace("\\\n", "");
    if is_strict && UNFORESEEABLE.iter().any(|word| text.contains(word)) {
        return None;
    }
    let mut found = Vec::new();
    for word in ["include", "import", "embed"] {
        for (start, _) in text.match_indices(word) {
            let (before, after) = (&text[..start], &text[start + word.len()..]);
            let is_test = before.ends_with("__has_");
            if !is_test && !is_after_hash(before) {
                continue;
            }
            let after = after.strip_prefix("_next").unwrap_or(after);
            if after.starts_with(|next: char| next.is_alphanumeric() || next == '_') {
                continue;
            }
            let after = after.trim_start();
            let operand = match after.strip_prefix('(') {
                Some(inner) if is_test => inner.trim_start(),
                // As in `#ifdef __has_include`.
                None if is_test => continue,
                _ => after,
            };
            match name(operand) {
                Some((name, is_quoted)) if word != "embed" => {
                    found.push(Include { name, is_quoted })
                }
                _ if is_strict && (is_test || starts_a_line(before)) => return None,
                _ => {}
            }
        }
    }
    Some(found)
}

/// A comment may stand between the hash and the word.
fn is_after_hash(before: &str) -> bool {
    let before = before.trim_end_matches([' ', '\t']);
    before.ends_with('#') || before.ends_with("*/") || before.ends_with("%:")
}

/// Whether the directive is no part of a line comment, where any prose may follow it.
fn starts_a_line(before: &str) -> bool {
    let line = before.rsplit(['\n', '\r']).next().unwrap_or_default();
    !line.trim_start().starts_with("//")
}

fn name(operand: &str) -> Option<(String, bool)> {
    let is_quoted = operand.starts_with('"');
    let rest = operand.strip_prefix(['"', '<'])?;
    let (name, _) = rest
        .lines()
        .next()?
        .split_once(if is_quoted { '"' } else { '>' })?;
    (!name.contains('\u{fffd}')).then(|| (name.to_owned(), is_quoted))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_name_or_no_verdict() {
        let mut random = fastrand::Rng::with_seed(27);
        let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
        for _ in 0..2000 {
            let (start, gap) = (
                pick(&["", "\u{feff}", "int x;\r\n", "/* é */ "]),
                pick(&["", " ", "\t", "/* */", "\\\n"]),
            );
            let word = pick(&["include", "inc\\\r\nlude", "include_next", "import"]);
            let (space, operand) = (pick(&["", " ", " \\\n "]), pick(&["\"a b.h\"", "<a b.h>"]));
            let text = format!("{start}#{gap}{word}{space}{operand} // more");
            let names = included(&text, true).unwrap();
            assert!(names.len() == 1 && names[0].name == "a b.h", "{text:?}");
            assert_eq!(included(&format!("{start}#{gap}{word} NAME"), true), None);
        }
    }

    #[test]
    fn what_reads_other_files_gives_no_verdict() {
        for text in [
            "#include /* */ <a.h>",
            "#if __has_include(NAME)",
            "#embed \"a.bin\"",
            "__TIME__",
        ] {
            assert_eq!(included(text, true), None, "{text}");
        }
        for text in [
            "int include, embedding;",
            "// #include nothing",
            "#ifdef __has_include\n",
        ] {
            assert_eq!(included(text, true), Some(vec![]), "{text}");
        }
        assert_eq!(
            included("#if __has_include (<a.h>)", true).unwrap()[0].name,
            "a.h"
        );
    }
}
