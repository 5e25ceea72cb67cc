//! Systems that ROCm does not exist for. The search finds nothing to open there.

use std::path::Path;

use crate::loader::slot::Address;

pub type Handle = std::convert::Infallible;

pub fn open(_: &Path) -> Result<Handle, String> {
    Err("ROCm needs Linux or Windows".to_owned())
}

pub fn symbol(handle: &Handle, _: &str) -> Option<Address> {
    match *handle {}
}

pub fn wrapper_of(_: &str) -> Option<Address> {
    None
}

pub fn comgr_soname_in(_: &Path) -> Option<String> {
    None
}
