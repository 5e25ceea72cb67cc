//! Recipes taken from the manual, so that the tests run what users copy.

use std::fs;

use anyhow::{Context, Result};

use testbed::paths;

/// The first fenced block of `page` that holds `word`.
pub fn code(page: &str, word: &str) -> Result<String> {
    let text = fs::read_to_string(paths::repository().join(page))?;
    let mut blocks = text.split("```").skip(1).step_by(2);
    let block = blocks.find(|block| block.contains(word));
    let (_language, code) = block
        .and_then(|block| block.split_once('\n'))
        .with_context(|| format!("no code block of {page} holds {word:?}"))?;
    Ok(code.to_owned())
}
