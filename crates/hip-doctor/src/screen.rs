//! Text for a terminal, in two columns.

use clap::builder::styling::{AnsiColor, Style};
use textwrap::{WordSeparator, WordSplitter, WrapAlgorithm};

const WIDTH: usize = 80;
const MARGIN: usize = 11;
const BOLD: Style = Style::new().bold();

/// Rows of a label and a text.
#[derive(Default)]
pub struct Screen(pub String);

impl Screen {
    pub fn row(&mut self, label: &str, text: &str) {
        self.styled_row(BOLD, label, text);
    }

    pub fn rows(&mut self, mut label: &str, texts: impl IntoIterator<Item = String>) {
        for text in texts {
            self.row(std::mem::take(&mut label), &text);
        }
    }

    /// Breaks lines between words only, so that paths and addresses stay in one piece.
    pub fn styled_row(&mut self, style: Style, label: &str, text: &str) {
        let options = textwrap::Options::new(WIDTH - MARGIN)
            .break_words(false)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation)
            .wrap_algorithm(WrapAlgorithm::FirstFit);
        let text = Vec::from_iter(text.lines().map(printable)).join("\n");
        let text = textwrap::wrap(&text, options).join(&format!("\n{:MARGIN$}", ""));
        self.0 += &format!("{style}{label:MARGIN$}{style:#}{text}\n");
    }

    pub fn command(&mut self, command: &str) {
        let style = AnsiColor::Cyan.on_default();
        self.0 += &format!("{:MARGIN$}  {style}{command}{style:#}\n", "");
    }
}

/// Paths and runtimes may hold what a terminal would obey.
fn printable(text: &str) -> String {
    let escaped = |letter: char| {
        if letter.is_control() {
            letter.escape_default().to_string()
        } else {
            letter.to_string()
        }
    };
    text.chars().map(escaped).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_keeps_paths_whole_and_obeys_no_escape() {
        let path = "/opt/rocm-7.2".repeat(6);
        let mut screen = Screen::default();
        screen.styled_row(Style::new(), "HIP", &format!("is in {path} now\r\n\x1b[2J"));
        let expected = ["is in", &path, "now", "\\u{1b}[2J"].join("\n           ");
        assert_eq!(screen.0, format!("HIP        {expected}\n"));
    }
}
