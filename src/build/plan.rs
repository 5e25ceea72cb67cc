//! The commands that clang would run, as `-###` prints them.
//!
//! They show the effect of every wrapper, variable, response file and configuration file.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use crate::os_bytes;

/// Options whose value is no input, though a file may have its name. Most name an output.
const NOT_READ: [&str; 17] = [
    "-D",
    "-MT",
    "-coverage-data-file",
    "-coverage-notes-file",
    "-dependency-file",
    "-fprofile-instrument-path",
    "-ftime-trace",
    "-header-include-file",
    "-o",
    "-opt-record-file",
    "-output",
    "-outputs",
    "-serialize-diagnostic-file",
    "-split-dwarf-file",
    "-split-dwarf-output",
    "-stack-usage-file",
    "-stats-file",
];

/// The options of the header folders that come before the compiler's own.
const SEARCHED: [&str; 4] = ["-I", "-iquote", "-isystem", "-cxx-isystem"];

pub struct Plan {
    /// Every word of every command.
    pub words: Vec<Vec<u8>>,
    pub configuration_files: Vec<PathBuf>,
}

impl Plan {
    pub fn parse(printed: &[u8]) -> Option<Self> {
        let (mut words, mut configuration_files) = (Vec::new(), Vec::new());
        for line in printed.split(|&byte| byte == b'\n') {
            let line = line.trim_ascii_end();
            if let Some(file) = line.strip_prefix(b"Configuration file: ") {
                configuration_files.push(os_bytes::to_path(file));
            } else if line.starts_with(b" \"") {
                words.extend(shlex::bytes::split(line)?);
            }
        }
        (!words.is_empty()).then_some(Self {
            words,
            configuration_files,
        })
    }

    /// The words, but for those with the name of an output, which is random for a temporary file.
    pub fn lasting_words(&self) -> impl Iterator<Item = &[u8]> {
        let outputs: BTreeSet<_> = self.values_of(&["-o", "-output", "-outputs"]).collect();
        let words = self.words.iter().map(Vec::as_slice);
        words.filter(move |word| {
            let parts = word.split(|byte| matches!(byte, b'=' | b','));
            !parts.chain([*word]).any(|part| outputs.contains(part))
        })
    }

    /// The files that the commands name: programs, device libraries, plugins, profiles and so on.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> + '_ {
        let not_read: BTreeSet<_> = self.values_of(&NOT_READ).collect();
        let words: BTreeSet<_> = self.words.iter().map(Vec::as_slice).collect();
        let names = words.into_iter().filter(|word| !word.starts_with(b"-D"));
        let names = names.flat_map(|word| {
            let starts = (0..word.len()).filter(|&at| at == 0 || word[at - 1] == b'=');
            starts.map(|at| &word[at..])
        });
        let names = names.filter(move |name| !not_read.contains(name));
        names.map(os_bytes::to_path).filter(|path| path.is_file())
    }

    pub fn header_dirs(&self) -> impl Iterator<Item = PathBuf> + '_ {
        let joined = (self.words.iter()).filter_map(|word| word.strip_prefix(b"-I"));
        let dirs = self.values_of(&SEARCHED).chain(joined);
        dirs.filter(|dir| !dir.is_empty()).map(os_bytes::to_path)
    }

    fn values_of<'a>(&'a self, options: &'a [&str]) -> impl Iterator<Item = &'a [u8]> {
        self.words.iter().enumerate().filter_map(|(at, word)| {
            let mut parts = word.splitn(2, |&byte| byte == b'=');
            let name = parts.next()?;
            options.iter().find(|option| option.as_bytes() == name)?;
            parts.next().or(self.words.get(at + 1).map(Vec::as_slice))
        })
    }
}

/// The name in `@file`.
pub fn response_file(word: &[u8]) -> Option<PathBuf> {
    word.strip_prefix(b"@").map(os_bytes::to_path)
}

/// Those of these files of options that exist, with all that they include.
pub fn with_nested(mut unread: Vec<PathBuf>) -> BTreeSet<PathBuf> {
    let (mut files, mut real_paths) = (BTreeSet::new(), BTreeSet::new());
    while let Some(file) = unread.pop() {
        if !file.is_file() || !real_paths.insert(fs::canonicalize(&file).ok()) {
            continue;
        }
        let text = fs::read(&file).unwrap_or_default();
        let dir = file.parent().unwrap_or(&file);
        for word in shlex::bytes::Shlex::new(&text) {
            let word = word.trim_ascii();
            let names = ["@<CFGDIR>/", "@", "--config=<CFGDIR>/", "--config="];
            if let Some(name) = (names.iter()).find_map(|lead| word.strip_prefix(lead.as_bytes())) {
                // A configuration file counts from its own folder, and a response file does not.
                let name = os_bytes::to_path(name);
                unread.extend([dir.join(&name), name]);
            }
        }
        files.insert(file);
    }
    files
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn inputs_are_told_from_outputs() {
        let printed = br#"clang version 19
 "Cargo.toml" "-o" "README.md" "-mllvm" "-a=b=build.rs" "-ftime-trace=wrapper.h" "-I" "a" "-Ib"
 "ld" "README.md" "-DA=LICENSE-MIT" "--image=file=README.md,a=b" "-output=Cargo.lock"
"#;
        let plan = Plan::parse(printed).unwrap();
        let files = Vec::from_iter(plan.files());
        assert_eq!(files, ["build.rs", "Cargo.toml"].map(PathBuf::from));
        assert!(plan.header_dirs().eq(["a", "b"].map(PathBuf::from)));
        let lasting = Vec::from_iter(plan.lasting_words()).join(&b' ');
        assert!(lasting.ends_with(b" ld -DA=LICENSE-MIT"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn printed_words_come_back(words in prop::collection::vec(r#"[a é"'\\$#`]{0,6}"#, 1..6)) {
            let escape = |word: &String| word.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$");
            let line = words.iter().fold(String::new(), |line, word| line + " \"" + &escape(word) + "\"");
            let plan = Plan::parse(line.as_bytes()).unwrap();
            prop_assert_eq!(plan.words, Vec::from_iter(words.into_iter().map(String::into_bytes)));
        }
    }
}
