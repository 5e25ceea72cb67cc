//! The operating system and its GPU driver, as files show them.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use rocm_hip_sys::topology::{self, NODES};
use serde::{Deserialize, Serialize};

/// Whether a device file can be opened, as the runtime opens it.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Access {
    #[default]
    Open,
    Missing,
    /// The file's mode forbids it. It belongs to the group with this number.
    #[cfg_attr(not(unix), allow(dead_code))]
    Denied(u32),
    /// A control group or the driver itself refuses.
    Refused(String),
}

impl Access {
    fn to(path: &str) -> Self {
        match File::options().read(true).write(true).open(path) {
            Ok(_) => Self::Open,
            Err(error) if error.kind() == io::ErrorKind::NotFound => Self::Missing,
            #[cfg(unix)]
            Err(error) if error.raw_os_error() == Some(libc::EACCES) => Self::Denied(
                fs::metadata(path).map_or(0, |file| std::os::unix::fs::MetadataExt::gid(&file)),
            ),
            Err(error) => Self::Refused(error.to_string()),
        }
    }

    /// The rest of a sentence that begins with the file.
    pub fn predicate(&self) -> String {
        match self {
            Self::Open => "is accessible".into(),
            Self::Missing => "does not exist".into(),
            Self::Denied(_) => "cannot be opened by this user".into(),
            Self::Refused(error) => format!("cannot be opened: {error}"),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum System {
    #[default]
    Linux,
    Wsl,
    Windows,
}

/// How a runtime's HSA reaches a GPU on WSL 2.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum WslSupport {
    /// Through librocdxg, if `HSA_ENABLE_DXG_DETECTION` lets it.
    Bridge { is_installed: bool },
    /// It is AMD's build for WSL.
    BuiltIn,
    /// The HSA in this file knows only Linux's driver.
    Lacking { file: String },
}

#[derive(Clone, Default)]
pub struct DriverGpu {
    /// Its number in `HSA_OVERRIDE_GFX_VERSION_<node>`.
    pub node: u32,
    pub arch: String,
    pub render_node: String,
    pub access: Access,
}

#[derive(Clone, Default)]
pub struct Driver {
    pub system: System,
    /// `ID` and `ID_LIKE` of os-release.
    pub distributions: Vec<String>,
    pub in_container: bool,
    pub has_amd_card: bool,
    /// The access to [`Driver::device_file`].
    pub access: Access,
    pub gpus: Vec<DriverGpu>,
}

impl Driver {
    pub fn current() -> Self {
        let mut this = Self::default();
        if cfg!(windows) {
            this.system = System::Windows;
            return this;
        }
        let text = |path: &Path| fs::read_to_string(path).unwrap_or_default().to_lowercase();
        let exists = |path: &str| Path::new(path).exists();
        if !exists("/dev/kfd")
            && (exists("/dev/dxg") || text("/proc/version".as_ref()).contains("microsoft"))
        {
            this.system = System::Wsl;
        }
        for line in text("/etc/os-release".as_ref()).lines() {
            if let Some(("id" | "id_like", names)) = line.split_once('=') {
                this.distributions
                    .extend(names.split(['"', '\'', ' ']).map(str::to_owned));
            }
        }
        this.in_container = ["/.dockerenv", "/run/.containerenv", "/.singularity.d"]
            .into_iter()
            .any(exists)
            || std::env::var_os("KUBERNETES_SERVICE_HOST").is_some();
        let mut cards = fs::read_dir("/sys/bus/pci/devices")
            .into_iter()
            .flatten()
            .flatten();
        this.has_amd_card = cards.any(|card| text(&card.path().join("vendor")).trim() == "0x1002");
        this.access = Access::to(this.device_file());
        for gpu in topology::gpus("/".as_ref()).unwrap_or_default() {
            // HSA numbers only the nodes that it can use, which in a container are not all.
            let is_readable = |node: &u32| fs::read(format!("/{NODES}/{node}/properties")).is_ok();
            let readable = (0..gpu.node).filter(is_readable).count();
            let closed = this
                .gpus
                .iter()
                .filter(|gpu| gpu.access != Access::Open)
                .count();
            let render_node = gpu
                .render_minor
                .map(|minor| format!("/dev/dri/renderD{minor}"));
            this.gpus.push(DriverGpu {
                node: readable.saturating_sub(closed) as u32,
                arch: gpu.name,
                access: render_node.as_deref().map(Access::to).unwrap_or_default(),
                render_node: render_node.unwrap_or_default(),
            });
        }
        this
    }

    pub fn device_file(&self) -> &'static str {
        match self.system {
            System::Wsl => "/dev/dxg",
            _ => "/dev/kfd",
        }
    }
}
