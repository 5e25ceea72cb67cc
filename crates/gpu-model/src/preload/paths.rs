//! Which paths belong to the model, and what takes their place.

use crate::device::Device;
use crate::settings::SETTINGS;
use crate::topology;
use std::ffi::{c_char, CStr, CString, OsStr};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const REDIRECTED_FOLDERS: [(&str, &str); 3] = [
    ("/sys/class/kfd", topology::SYSFS),
    ("/sys/devices/virtual/kfd", topology::SYSFS),
    ("/dev/dri", topology::DRI),
];

/// The file that this library was loaded from.
pub static LIBRARY: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    // SAFETY: zeroes are a valid `Dl_info`, and the name that `dladdr` puts there is a C string
    // that lives as long as the library.
    let name = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr((&raw const LIBRARY).cast(), &mut info);
        as_path(info.dli_fname)?
    };
    std::path::absolute(name).ok()
});

static TOPOLOGY: LazyLock<PathBuf> = LazyLock::new(|| {
    let Some(library) = &*LIBRARY else {
        stop!("cannot find the library's own file: give LD_PRELOAD an absolute path");
    };
    let parent = library.with_file_name("gpu-model-topology");
    topology::publish(&parent, &SETTINGS.devices).unwrap_or_else(|error| {
        stop!(
            "cannot write {}: {error}; copy the library to a writable folder",
            parent.display()
        )
    })
});

/// What a path means under the model.
pub enum Target {
    Kfd,
    RenderNode(Device),
    /// A path in the topology's copy on disk.
    Copy(CString),
    Unrelated,
}

impl Target {
    /// Allocates nothing and takes no lock for an unrelated path.
    ///
    /// # Safety
    /// `path` is null or a C string.
    pub unsafe fn of(path: *const c_char) -> Self {
        // SAFETY: the caller's promise.
        let Some(path) = (unsafe { as_path(path) }) else {
            return Self::Unrelated;
        };
        if path == Path::new("/dev/kfd") {
            return Self::Kfd;
        }
        let Some((subfolder, rest)) = split_redirected(path) else {
            return Self::Unrelated;
        };
        let is_named = |device: &&Device| {
            subfolder == topology::DRI && rest == Path::new(&device.render_node())
        };
        if let Some(&device) = SETTINGS.devices.iter().find(is_named) {
            return Self::RenderNode(device);
        }
        let copy = TOPOLOGY.join(subfolder).join(rest).into_os_string();
        CString::new(copy.into_vec()).map_or(Self::Unrelated, Self::Copy)
    }

    pub fn is_denied(&self) -> bool {
        matches!(self, Self::Kfd) && SETTINGS.kfd_denied
    }

    /// The path to hand to libc in place of `original`. It is valid as long as `self` is.
    pub fn substitute(&self, original: *const c_char) -> *const c_char {
        match self {
            // The one character device that every machine has.
            Self::Kfd | Self::RenderNode(_) => c"/dev/null".as_ptr(),
            Self::Copy(path) => path.as_ptr(),
            Self::Unrelated => original,
        }
    }
}

/// # Safety
/// `path` is null or a C string that lives for `'a`.
unsafe fn as_path<'a>(path: *const c_char) -> Option<&'a Path> {
    // SAFETY: the caller's promise.
    let path = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) })?;
    Some(Path::new(OsStr::from_bytes(path.to_bytes())))
}

/// The subfolder of the copy that holds `path`, and the path within it.
fn split_redirected(path: &Path) -> Option<(&'static str, &Path)> {
    REDIRECTED_FOLDERS
        .iter()
        .find_map(|&(folder, subfolder)| Some((subfolder, path.strip_prefix(folder).ok()?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_spellings_of_the_topology_lead_to_one_copy() {
        for path in [
            "/sys/class/kfd/kfd/topology/nodes",
            "/sys/devices/virtual/kfd/kfd/topology/nodes",
            "/sys//class/./kfd/kfd/topology/nodes/",
        ] {
            let expected = (topology::SYSFS, Path::new("kfd/topology/nodes"));
            assert_eq!(split_redirected(Path::new(path)), Some(expected), "{path}");
        }
    }

    #[test]
    fn similar_paths_are_left_alone() {
        for path in [
            c"/dev/kfd0",
            c"/dev/drive",
            c"dev/kfd",
            c"/tmp/sys/class/kfd",
            c"/sys/class",
            c"",
        ] {
            // SAFETY: the path is a C string.
            let target = unsafe { Target::of(path.as_ptr()) };
            assert_eq!(target.substitute(path.as_ptr()), path.as_ptr(), "{path:?}");
        }
    }
}
