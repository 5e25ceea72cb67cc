//! Learns from clang which files it read.
//!
//! clang reads a source once for the host and once for each GPU. `-MD` covers only one of those
//! passes, so two other lists are joined: the header list, which spells every name exactly, and a
//! Makefile rule from each pass, which also has the files of `#embed` and `__has_include`.

use std::ffi::OsString;
use std::mem;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::os_bytes;

const RULE_TARGET: &str = "files-that-clang-read";

/// Tells clang to append each header to `list`, and to print the rules. `flags` are the user's.
pub fn ask(command: &mut Command, list: &Path, flags: &[OsString]) {
    command.env("CC_PRINT_HEADERS", "1");
    command.env("CC_PRINT_HEADERS_FILE", list);
    // A pass writes one rule only, and the user's own request goes first.
    if !flags.iter().any(|flag| flag == "-MD" || flag == "-MMD") {
        for argument in ["-dependency-file", "-", "-MT", RULE_TARGET] {
            command.args(["-Xclang", argument]);
        }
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

/// Takes the rules out of `stdout`, and returns their files. Without a rule that is `None`.
pub fn take_rules(stdout: &mut Vec<u8>) -> Option<Vec<PathBuf>> {
    let start = format!("{RULE_TARGET}:");
    let (mut files, mut rule_goes_on) = (None, false);
    for line in mem::take(stdout).split_inclusive(|&byte| byte == b'\n') {
        let names = line.strip_prefix(start.as_bytes());
        let Some(names) = names.or(rule_goes_on.then_some(line)) else {
            stdout.extend(line);
            continue;
        };
        let names = names.strip_suffix(b"\n").unwrap_or(names);
        let names = names.strip_suffix(b"\r").unwrap_or(names);
        let unfinished = names.strip_suffix(b" \\");
        rule_goes_on = unfinished.is_some();
        let names = names_in(unfinished.unwrap_or(names));
        files.get_or_insert_with(Vec::new).extend(names);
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
    fn output_without_a_rule_stays() {
        let mut stdout = b"a wrapper speaks \\\nand goes on".to_vec();
        assert_eq!(take_rules(&mut stdout), None);
        assert_eq!(stdout, b"a wrapper speaks \\\nand goes on");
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
            let mut stdout = format!("before\n{RULE_TARGET}: {rule}\nafter\n").into_bytes();
            let expected: Vec<_> = names.iter().map(PathBuf::from).collect();
            prop_assert_eq!(take_rules(&mut stdout), Some(expected));
            prop_assert_eq!(stdout, b"before\nafter\n");
        }
    }
}
