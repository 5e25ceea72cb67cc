//! Lists of architectures, as people type them.

use super::name::Arch;
use super::parse::{ParseError, Problem, MAX_LIST_BYTES};

/// Reads a list of architectures, such as the value of `GPU_ARCHS`.
///
/// Semicolons, commas and any white space separate the names. Quotes, and the backslash of
/// CMake's `\;`, are passed over. The order is kept and repeats are dropped. Text without a name
/// gives an empty list.
///
/// # Errors
///
/// A word is not an [`Arch`], or the text is longer than 4096 bytes.
///
/// ```
/// use rocm_hip_sys::arch::parse_list;
///
/// let archs = parse_list("\"gfx1100; GFX90A:xnack+, gfx1100\"\r\n")?;
/// assert_eq!(archs, ["gfx1100".parse()?, "gfx90a:xnack+".parse()?]);
///
/// let error = parse_list("gfx90a;10.3.0").unwrap_err();
/// assert_eq!(error.to_string(), r#""10.3.0" is not a GPU architecture: write gfx1030"#);
/// # Ok::<(), rocm_hip_sys::arch::ParseError>(())
/// ```
pub fn parse_list(text: &str) -> Result<Vec<Arch>, ParseError> {
    each_once(words(text)?)
}

/// What to build for: a list in which the word `native` may stand for this machine's GPUs.
#[doc(hidden)]
pub struct Request {
    pub named: Vec<Arch>,
    pub has_native: bool,
}

impl Request {
    /// Reads each list as [`parse_list`] does, and joins them.
    pub fn parse(lists: &[String]) -> Result<Self, ParseError> {
        let mut all = Vec::new();
        for list in lists {
            all.extend(words(list)?);
        }
        let is_native = |word: &&str| word.eq_ignore_ascii_case("native");
        Ok(Self {
            has_native: all.iter().any(is_native),
            named: each_once(all.into_iter().filter(|word| !is_native(word)))?,
        })
    }
}

fn words(text: &str) -> Result<impl Iterator<Item = &str>, ParseError> {
    if text.len() > MAX_LIST_BYTES {
        return Err(ParseError(Problem::LongList(text.len())));
    }
    Ok(text.split(is_separator).filter(|word| !word.is_empty()))
}

fn each_once<'a>(words: impl Iterator<Item = &'a str>) -> Result<Vec<Arch>, ParseError> {
    let mut archs = Vec::new();
    for word in words {
        let arch = word.parse()?;
        if !archs.contains(&arch) {
            archs.push(arch);
        }
    }
    Ok(archs)
}

fn is_separator(c: char) -> bool {
    // Curly quotes and the byte order mark come along with pasted text.
    c.is_whitespace() || ";,\"'\\“”‘’\u{feff}".contains(c)
}
