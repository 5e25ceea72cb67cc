//! The error that means "this machine cannot run that", as opposed to "that is wrong".

use std::fmt;

#[derive(Clone, Debug)]
pub struct Skip {
    reason: String,
    /// Whether even a fully equipped machine would have to skip.
    pub unavoidable: bool,
}

impl std::error::Error for Skip {}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

impl Skip {
    /// This machine lacks something that `.ci/run` provides.
    pub fn lacking(reason: impl Into<String>) -> anyhow::Error {
        Self::error(reason.into(), false)
    }

    /// The registries no longer hold a release.
    pub fn gone(reason: impl Into<String>) -> anyhow::Error {
        Self::error(reason.into(), true)
    }

    fn error(reason: String, unavoidable: bool) -> anyhow::Error {
        anyhow::Error::new(Self {
            reason,
            unavoidable,
        })
    }
}

/// Finds a program on `PATH`, or skips.
pub fn require_tool(name: &str) -> anyhow::Result<std::path::PathBuf> {
    which::which(name).map_err(|_| Skip::lacking(format!("`{name}` is not installed")))
}
