//! How a command ends.

use std::error::Error;

pub type Fallible<T> = Result<T, Box<dyn Error>>;
/// What to print, and whether all is well.
pub type Outcome = Fallible<(String, bool)>;
