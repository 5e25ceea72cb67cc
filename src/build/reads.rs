//! Learns from clang which files it read.
//!
//! clang reads a source once for the host and once for each GPU. `-MD` covers only one of those
//! passes, so two other lists are joined: the header list, which spells every name exactly, and a
//! Makefile rule from each pass, which also has the files of `#embed` and `__has_include`.

use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::os_bytes;

const RULE_TARGET: &str = "files-that-clang-read";

/// Tells clang to append each header to `list`.
pub fn ask_for_headers(command: &mut Command, list: &Path) {
    command.env("CC_PRINT_HEADERS", "1");
    command.env("CC_PRINT_HEADERS_FILE", list);
}

/// Tells clang to print the rules. Call it before the user's flags, whose `-MD` adds a target.
pub fn ask_for_rules(command: &mut Command) {
    command.args(["-MT", RULE_TARGET]);
    for argument in ["-dependency-file", "-", "-MT", RULE_TARGET] {
        command.args(["-Xclang", argument]);
    }
}

/// The list has a path on each line, with a backslash before each backslash and double quote.
pub fn headers_in(list: &[u8]) -> Vec<PathBuf> {
    let mut lines: Vec<_> = list.split(|byte| b"\r\n".contains(byte)).collect();
    lines.sort_unstable();
    lines.dedup();
    let unescape = |line: &[u8]| {
        let (mut bytes, mut path) = (line.iter(), Vec::new());
        while let Some(byte) = bytes.next() {
            path.extend(if *byte == b'\\' {
                bytes.next()
            } else {
                Some(byte)
            });
        }
        os_bytes::to_path(&path)
    };
    let lines = lines.into_iter().filter(|line| !line.is_empty());
    lines.map(unescape).collect()
}

/// The files of the rules among the lines of `stdout`. Without a rule that is `None`.
pub fn files_in_rules(mut stdout: &[u8]) -> Option<Vec<PathBuf>> {
    let last_target = PathBuf::from(format!("{RULE_TARGET}:"));
    let (mut files, mut rule, mut line) = (None, Vec::new(), Vec::new());
    while stdout.read_until(b'\n', &mut line).ok()? > 0 {
        if !rule.is_empty() || line.starts_with(RULE_TARGET.as_bytes()) {
            let names = line.strip_suffix(b"\n").unwrap_or(&line);
            let names = names.strip_suffix(b"\r").unwrap_or(names);
            let unfinished = names.strip_suffix(b" \\");
            rule.extend(names_in(unfinished.unwrap_or(names)));
            if unfinished.is_none() {
                let names = rule.drain(..).skip_while(|name| *name != last_target);
                files.get_or_insert_with(Vec::new).extend(names.skip(1));
            }
        }
        line.clear();
    }
    files
}

/// Make's escapes are `\ `, `\#` and `$$`. Any other backslash is a separator on Windows.
fn names_in(mut line: &[u8]) -> Vec<PathBuf> {
    let mut names = vec![Vec::new()];
    loop {
        let (byte, rest) = match line {
            [] => break,
            [b' ', rest @ ..] => (None, rest),
            [b'\\', byte @ (b' ' | b'#'), rest @ ..]
            | [b'$', byte @ b'$', rest @ ..]
            | [byte, rest @ ..] => (Some(*byte), rest),
        };
        match (byte, names.last_mut()) {
            (Some(byte), Some(name)) => name.push(byte),
            _ => names.push(Vec::new()),
        }
        line = rest;
    }
    let names = names.iter().filter(|name| !name.is_empty());
    names.map(|name| os_bytes::to_path(name)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_list_of_headers_is_unescaped() {
        let list = b"C:\\\\Program Files\\\\a.h\r\n./say \\\"b\\\".h\n./say \\\"b\\\".h\n";
        let expected = ["./say \"b\".h", r"C:\Program Files\a.h"].map(PathBuf::from);
        assert_eq!(headers_in(list), expected);
    }

    #[test]
    fn output_without_a_rule_tells_nothing() {
        assert_eq!(files_in_rules(b"a wrapper speaks \\\nand goes on"), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn rules_give_back_their_names(
            names in prop::collection::vec(r"([a-zé #$:/.]|\\x){1,9}", 1..6),
            separator in prop::sample::select(&[" ", " \\\n  ", " \\\r\n  "][..]),
        ) {
            let escape = |name: &String| name.replace(' ', r"\ ").replace('#', r"\#").replace('$', "$$");
            let rule = names.iter().map(escape).collect::<Vec<_>>().join(separator);
            let stdout = format!("before\n{RULE_TARGET} a.o{separator}{RULE_TARGET}: {rule}\nafter\n");
            let expected: Vec<_> = names.iter().map(PathBuf::from).collect();
            prop_assert_eq!(files_in_rules(stdout.as_bytes()), Some(expected));
        }
    }
}
