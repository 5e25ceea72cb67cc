//! What one release of hiprtc has and another lacks, so that one source compiles on all.
//!
//! Only the compiler can tell whether a source declares one of these names itself. So a failed
//! compilation is tried again without the declarations that its log points at, and then with no
//! addition at all: whatever compiles without them still does.

use super::compiled::Compiled;
use super::prepared::Input;
use crate::discover::Version;
use crate::Error;

/// The file that the log names for a declaration.
const LABEL: &str = "rocm-hip-sys-additions.h";

/// In these two files, each line is one declaration that needs no other.
const DECLARATIONS: &str = include_str!("declarations.h");
const WARP_SYNC: &str = include_str!("warp_sync.h");

/// The host's headers of these names, if it has any, clash with hiprtc's own declarations.
const HEADERS: [(&str, &str); 4] = [
    ("stdint.h", include_str!("stdint.h")),
    ("cstdint", "#include <stdint.h>\n"),
    ("math.h", include_str!("math.h")),
    ("cmath", "#include <math.h>\n"),
];

/// `input` with every addition for this release.
pub fn all(input: &Input, hip: Version) -> Result<Input, Error> {
    with(input, &declarations(hip))
}

pub fn compile(
    input: &Input,
    hip: Version,
    attempt: &dyn Fn(&Input) -> Result<Compiled, Error>,
) -> Result<Compiled, Error> {
    let mut declarations = declarations(hip);
    let mut clearest: Option<Error> = None;
    let mut is_bare = false;
    loop {
        let outcome = if is_bare {
            attempt(input)
        } else {
            attempt(&with(input, &declarations)?)
        };
        let error = match outcome {
            Err(error) if error_count(&error) > 0 => error,
            outcome => return outcome,
        };
        let has_dropped = drop_those_named(&mut declarations, error.log().unwrap_or_default());
        // The attempt with the fewest errors is the one in which only the source's own are left.
        let error = match clearest {
            Some(earlier) if error_count(&earlier) <= error_count(&error) => earlier,
            _ => error,
        };
        if is_bare {
            return Err(error);
        }
        (clearest, is_bare) = (Some(error), !has_dropped);
    }
}

fn declarations(hip: Version) -> Vec<&'static str> {
    let mut lines = Vec::from_iter(DECLARATIONS.lines());
    if hip.major() < 7 {
        lines.extend(WARP_SYNC.lines());
    }
    lines
}

fn with(input: &Input, declarations: &[&str]) -> Result<Input, Error> {
    let mut input = input.clone();
    input.prepend(&format!(
        "#pragma clang diagnostic push\n#pragma clang diagnostic ignored \"-Weverything\"\n\
         #line 1 \"{LABEL}\"\n{}\n#pragma clang diagnostic pop\n",
        declarations.join("\n")
    ))?;
    for (name, text) in HEADERS {
        if !input.has_own_file(name) {
            input.add_default_header(name, text)?;
        }
    }
    Ok(input)
}

fn error_count(error: &Error) -> usize {
    error.log().unwrap_or_default().matches("error: ").count()
}

/// Blanks the lines that `log` points at, and tells whether there were any.
fn drop_those_named(declarations: &mut [&str], log: &str) -> bool {
    let mut has_dropped = false;
    for rest in log.split(LABEL).skip(1) {
        let number = rest.split(':').nth(1).unwrap_or_default();
        let index = number.parse::<usize>().unwrap_or(0).wrapping_sub(1);
        if let Some(line) = declarations.get_mut(index) {
            has_dropped |= !std::mem::take(line).is_empty();
        }
    }
    has_dropped
}
