//! What the machine shows. Nothing here judges it.

mod experiments;
mod gather;
mod libraries;
mod listing;
mod overrides;
mod record;
mod tools;

pub use listing::Listing;
pub use record::{Cause, Facts, LibraryTrial};
