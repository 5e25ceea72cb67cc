//! Text for a terminal, in two columns.

use clap::builder::styling::{AnsiColor, Style};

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
        self.0 += &format!("{style}{label:MARGIN$}{style:#}");
        let mut column = MARGIN;
        for word in text.split_inclusive([' ', '\n']) {
            let (ends_line, word) = (
                word.ends_with('\n'),
                printable(word.trim_end_matches([' ', '\n'])),
            );
            let length = word.chars().count();
            if column > MARGIN && column + 1 + length > WIDTH {
                self.0 += &format!("\n{:MARGIN$}", "");
                column = MARGIN;
            } else if column > MARGIN {
                self.0.push(' ');
                column += 1;
            }
            self.0 += &word;
            column = if ends_line { WIDTH } else { column + length };
        }
        self.0.push('\n');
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
