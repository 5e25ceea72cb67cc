//! Reads one architecture, and says what was meant by a spelling of other tools.

use std::str::FromStr;

use super::name::Arch;
use crate::gfx::{self, TargetId};

const MAX_NAME_BYTES: usize = 64;
pub(super) const MAX_LIST_BYTES: usize = 4096;

/// Text that is not an architecture or a list of them. The message names the word and the fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct ParseError(pub(super) Problem);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Problem {
    // `{:?}` escapes line breaks, which would start a new directive in a build script's output.
    #[error("{word:?} is not a GPU architecture: {fix}")]
    Malformed { word: String, fix: String },
    #[error(
        "the list of GPU architectures is {0} bytes long, and the limit is {MAX_LIST_BYTES}: \
         give only names, as in gfx90a;gfx1100"
    )]
    LongList(usize),
}

impl FromStr for Arch {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let word = text.trim();
        let malformed = |fix| {
            let word = word.chars().take(MAX_NAME_BYTES).collect();
            ParseError(Problem::Malformed { word, fix })
        };
        if word.len() > MAX_NAME_BYTES {
            return Err(malformed(format!(
                "a name has at most {MAX_NAME_BYTES} bytes; separate names with ;"
            )));
        }
        let word = word.to_ascii_lowercase();
        canonical(&word).map_err(|fix| malformed(fix_for_habit(&word).unwrap_or(fix.into())))
    }
}

/// Parses lower-case text into LLVM's canonical form. The error is the fix.
fn canonical(word: &str) -> Result<Arch, &'static str> {
    let mut parts: Vec<_> = word.split(':').collect();
    parts[0] = primary_name(parts[0]);
    parts[1..].sort_unstable();
    TargetId::parse(&parts.join(":")).map(Arch)
}

/// Resolves the alternative names, which only processors up to GFX8 have.
fn primary_name(name: &str) -> &str {
    match name {
        "tahiti" => "gfx600",
        "pitcairn" | "verde" => "gfx601",
        "hainan" | "oland" => "gfx602",
        "kaveri" => "gfx700",
        "hawaii" => "gfx701",
        "kabini" | "mullins" => "gfx703",
        "bonaire" => "gfx704",
        "carrizo" => "gfx801",
        "iceland" | "tonga" => "gfx802",
        "fiji" | "polaris10" | "polaris11" => "gfx803",
        "tongapro" => "gfx805",
        "stoney" => "gfx810",
        _ => name,
    }
}

/// The fix for a spelling that other tools use.
fn fix_for_habit(word: &str) -> Option<String> {
    if word == "gfx000" {
        return Some("it stands for the CPU; leave it out".into());
    }
    if word.starts_with("sm_") || word.starts_with("compute_") {
        return Some("it is NVIDIA's; write the name of an AMD GPU, like gfx1100".into());
    }
    let guesses = [
        word.rsplit_once('=').map(|(_option, value)| value.into()),
        Some(format!("gfx{word}")),
        Some(word.replace("-xnack", ":xnack").replace("-sram", ":sram")),
        gfx::name_of_override(word),
    ];
    let meant = guesses.iter().flatten().find_map(|id| canonical(id).ok())?;
    Some(format!("write {meant}"))
}
