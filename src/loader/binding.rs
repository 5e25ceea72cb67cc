//! What a call to a function of HIP or hiprtc reaches, from Rust and from C++ host code alike.

use super::kernels::Kernels;
use super::load::load_once;
use super::runtime::owner;
use super::slot::Address;
use super::{abi, last_error};
use crate::description::Packaging;
use crate::discover::Version;
use crate::Error;

/// The address for a caller that was compiled against the headers of `compiled`.
pub fn hip_function(name: &str, compiled: Version) -> Result<Address, Error> {
    let runtime = load_once()?;
    let is_runtimes = owner(name).packaging == Packaging::Runtime;
    let kernels = Kernels::installed().filter(|_| is_runtimes);
    if let Some(kernels) = kernels {
        (kernels.judge)();
    }
    let address = runtime.checked_address(name, compiled)?;
    let address = abi::translated(name, address, compiled, runtime.installation().version());
    let address = last_error::reporting_refusals(name, address);
    Ok(kernels.map_or(address, |kernels| (kernels.guard)(name, address)))
}
