//! Paths and foreign text inside messages.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

/// Text for one line of a message: control characters are escaped and the length is bounded.
pub fn printable(text: &str) -> String {
    const LIMIT: usize = 300;
    let mut line = String::new();
    for character in text.chars() {
        if line.len() >= LIMIT {
            return line + "...";
        }
        if character.is_control() {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

/// A path for one line of a message.
pub fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// Unlike `eprintln!`, this does not panic when stderr is closed.
pub fn tell_stderr(message: impl fmt::Display) {
    let _ = writeln!(io::stderr(), "rocm-hip-sys: {message}");
}
