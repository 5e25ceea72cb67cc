//! The `GPU_MODEL_*` variables.

use crate::checks::selection::{Checks, Exemptions};
use crate::device::{self, Device};
use std::sync::LazyLock;

/// Read at first use, so that a bad value stops only the programs that look for a GPU.
pub static SETTINGS: LazyLock<Settings> =
    LazyLock::new(|| Settings::read().unwrap_or_else(|error| stop!("{error}")));

#[derive(Debug, PartialEq)]
pub struct Settings {
    pub devices: Vec<Device>,
    pub kfd_denied: bool,
    pub trace: Trace,
    pub checks: Checks,
    pub exemptions: Exemptions,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Trace {
    Off,
    /// Each instruction when a queue first meets it.
    NewInstructions,
    Dispatches,
    Instructions,
}

impl Settings {
    pub fn read() -> Result<Self, String> {
        Self::parse(|name| {
            let value = std::env::var_os(name).unwrap_or_default();
            value.to_string_lossy().into_owned()
        })
    }

    /// `variable` gives a variable's value, or an empty string if it is not set.
    fn parse(variable: impl Fn(&str) -> String) -> Result<Self, String> {
        let value = |name| variable(name).trim().to_ascii_lowercase();
        let devices = match value("GPU_MODEL_DEVICES").as_str() {
            "" => device::parse_list("gfx908"),
            list => device::parse_list(list),
        };
        Ok(Self {
            devices: devices.map_err(|error| format!("GPU_MODEL_DEVICES: {error}"))?,
            checks: Checks::parse(&variable("GPU_MODEL_CHECKS"))
                .map_err(|error| format!("GPU_MODEL_CHECKS: {error}"))?,
            exemptions: Exemptions::parse(&variable("GPU_MODEL_EXEMPT"))
                .map_err(|error| format!("GPU_MODEL_EXEMPT: {error}"))?,
            kfd_denied: match value("GPU_MODEL_KFD").as_str() {
                "" => false,
                "denied" => true,
                other => {
                    return Err(format!(
                        "GPU_MODEL_KFD is `{other}`: use `denied` or unset it"
                    ))
                }
            },
            trace: match value("GPU_MODEL_TRACE").as_str() {
                "" | "0" => Trace::Off,
                "new" => Trace::NewInstructions,
                "1" => Trace::Dispatches,
                "2" => Trace::Instructions,
                other => {
                    return Err(format!(
                        "GPU_MODEL_TRACE is `{other}`: use 0, 1, 2 or `new`"
                    ))
                }
            },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str, value: &str) -> Result<Settings, String> {
        Settings::parse(|asked| if asked == name { value } else { "" }.to_owned())
    }

    #[test]
    fn the_default_is_one_accessible_gfx908_with_all_checks() {
        let expected = Settings {
            devices: device::parse_list("gfx908").unwrap(),
            kfd_denied: false,
            trace: Trace::Off,
            checks: Checks::parse("bounds,freed,uninitialised,races").unwrap(),
            exemptions: Exemptions::default(),
        };
        assert_eq!(with("GPU_MODEL_DEVICES", " "), Ok(expected));
    }

    #[test]
    fn case_and_spaces_do_not_matter() {
        assert!(with("GPU_MODEL_KFD", " Denied\n").unwrap().kfd_denied);
        assert_eq!(
            with("GPU_MODEL_TRACE", "2 ").unwrap().trace,
            Trace::Instructions
        );
        assert_eq!(
            with("GPU_MODEL_DEVICES", "GFX90C"),
            with("GPU_MODEL_DEVICES", "gfx90c")
        );
    }

    #[test]
    fn an_error_names_the_variable_and_the_value() {
        for name in [
            "GPU_MODEL_DEVICES",
            "GPU_MODEL_KFD",
            "GPU_MODEL_TRACE",
            "GPU_MODEL_CHECKS",
        ] {
            let error = with(name, "maybe").unwrap_err();
            assert!(error.contains(name) && error.contains("`maybe`"), "{error}");
        }
    }
}
