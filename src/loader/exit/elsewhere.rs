//! Windows unloads DLLs after the program's exit handlers, however they were loaded.

use std::path::Path;

use crate::discover::{Environment, Version};

pub struct Watch;

impl Watch {
    pub fn has_shut_down(&self) -> bool {
        false
    }
}

pub fn watch(_: &Path, _: &Environment) -> &'static Watch {
    &Watch
}

pub fn note_own_runtime(_: Version, _: &Environment) {}

pub fn is_unloading() -> bool {
    false
}
