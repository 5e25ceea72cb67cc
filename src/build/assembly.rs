//! The files that inline assembly reads, of which clang reports nothing.

use std::path::PathBuf;

/// Room for a directive and the longest path.
const LONGEST_DIRECTIVE: usize = 4200;

/// The files of each `.incbin` in preprocessed `text`. That is `None` if a name is not spelled out,
/// or if an `.include` brings in more assembly.
pub fn files_read_by(text: &str) -> Option<Vec<PathBuf>> {
    let mut files = Vec::new();
    for (at, _) in text.match_indices('.') {
        let rest = &text[at + 1..];
        if !rest.starts_with(['i', 'I', '"']) {
            continue;
        }
        let rest = as_the_assembler_sees(rest);
        let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let (word, operand) = rest.split_at(length.unwrap_or(rest.len()));
        let operand = operand.trim_start();
        if word.eq_ignore_ascii_case("incbin") {
            let (name, _) = operand.strip_prefix('"')?.split_once('"')?;
            files.push(name.into());
        } else if word.eq_ignore_ascii_case("include") && operand.starts_with(['"', '\\', '%']) {
            return None;
        }
    }
    Some(files)
}

/// The start of `text`, which is the rest of a string literal, joined to the literals after it.
fn as_the_assembler_sees(mut text: &str) -> String {
    let mut seen = String::new();
    while seen.len() < LONGEST_DIRECTIVE {
        let mut rest = text.chars();
        match (rest.next(), rest.as_str()) {
            (None | Some('\n'), _) => break,
            (Some('"'), after) if after.trim_start().starts_with('"') => {
                text = &after.trim_start()[1..];
                continue;
            }
            (Some('\\'), _) => match rest.next() {
                Some('t') => seen.push('\t'),
                Some(escaped @ ('"' | '\\')) => seen.push(escaped),
                other => seen.extend(['\\'].into_iter().chain(other)),
            },
            (Some(character), _) => seen.push(character),
        }
        text = rest.as_str();
    }
    seen
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_directives_count() {
        let cases: [(&str, Option<&[&str]>); 6] = [
            ("a.include = b.included + c.include(1.f);", Some(&[])),
            (
                "asm(R\"(\n.INCBIN \"a b.bin\", 4\n)\");",
                Some(&["a b.bin"]),
            ),
            (
                r#"asm(".incbin\t\"a\"\n.incbin \"b\"");"#,
                Some(&["a", "b"]),
            ),
            (r#"asm(".macro m name\n.incbin \\name\n.endm");"#, None),
            (r#"asm(".include \"more.s\"");"#, None),
            (r#"asm(".inc" "lude" " \"more.s\"");"#, None),
        ];
        for (text, expected) in cases {
            let expected = expected.map(|names| names.iter().map(PathBuf::from).collect());
            assert_eq!(files_read_by(text), expected, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_directive_may_be_split_anywhere(
            name in "[a-hé /.]{1,9}",
            joints in prop::collection::vec(prop::sample::select(&["", "", "\" \"", "\"\n  \""][..]), 20),
        ) {
            let directive = format!(".incbin \"{name}\"");
            let pieces = directive.chars().zip(joints);
            let literal: String = pieces.map(|(c, joint)| c.to_string().replace('"', "\\\"") + joint).collect();
            prop_assert_eq!(files_read_by(&format!("asm(\"{literal}\");")), Some(vec![name.into()]));
        }
    }
}
