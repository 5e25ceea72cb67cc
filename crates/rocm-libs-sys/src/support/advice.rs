//! The ways out for a GPU that a library was not built for.

use std::env;

use rocm_hip_sys::gfx::{self, releases};
use rocm_hip_sys::{topology, Device};

use super::fault::{Evidence, Fault};
use super::gpus;

const FILTERS: [&str; 3] = [
    "HIP_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "CUDA_VISIBLE_DEVICES",
];

#[derive(Clone, Copy)]
pub struct Product {
    pub title: &'static str,
    /// From ROCm 7.13, AMD's package is `amdrocm-` and this.
    pub bundle: &'static str,
}

pub fn named(gpu: &Device) -> String {
    format!("GPU {} ({})", gpu.index(), gpu.arch())
}

pub fn for_no_such_gpu(count: usize) -> String {
    match count {
        0 => "HIP lists no GPU. Run hip-doctor to find out why".to_owned(),
        _ => format!("HIP numbers its GPUs from 0 to {}", count - 1),
    }
}

/// The end of a sentence about a library that was built for `archs`.
pub fn what_it_has(archs: &[String]) -> String {
    let mut sorted: Vec<&str> = Vec::new();
    for arch in archs {
        let at = sorted.partition_point(|other| (other.len(), *other) < (arch.len(), arch));
        if sorted.get(at) != Some(&arch.as_str()) {
            sorted.insert(at, arch);
        }
    }
    if sorted.is_empty() {
        return String::new();
    }
    format!("; it has {}", sorted.join(", "))
}

/// Completes `fault`, which is about `gpu`. The library has `archs`, and fails all of `lacking`.
pub fn with_ways_out(
    fault: String,
    product: Product,
    gpu: &Device,
    archs: &[String],
    lacking: &[&Device],
) -> Fault {
    let mut ways = Vec::new();
    ways.extend(hiding(lacking));
    ways.extend(overriding(gpu, archs));
    if product.title == "hipBLASLt" {
        ways.push("use hipBLAS, which serves more GPUs".to_owned());
    }
    ways.push(installing(product, gpu));
    let (has, ways) = (what_it_has(archs), ways.join(", or "));
    Fault {
        message: format!("{fault}{has}. To go on, {ways}."),
        evidence: Evidence::NotBuilt {
            product: product.title,
            gpu: gpu.index(),
            archs: archs.to_vec(),
        },
    }
}

fn hiding(lacking: &[&Device]) -> Option<String> {
    let mut served = Vec::new();
    for gpu in gpus::listed().ok()? {
        if !lacking.contains(&gpu) {
            served.push(gpu.index().to_string());
        }
    }
    // Under a filter, HIP's numbers are not those that the variables take.
    let filter = FILTERS.iter().find(|name| env::var_os(name).is_some());
    (!served.is_empty()).then(|| match filter {
        Some(filter) => format!("take the GPU that it lacks out of {filter}"),
        None => format!(
            "hide the GPU that it lacks with HIP_VISIBLE_DEVICES={}",
            served.join(",")
        ),
    })
}

fn overriding(gpu: &Device, archs: &[String]) -> Option<String> {
    let in_driver = topology::gpus("/".as_ref()).unwrap_or_default();
    let own = in_driver.iter().find(|other| other.name == gpu.arch());
    if own.is_none() && env::var_os(gfx::OVERRIDE).is_some() {
        return Some(format!(
            "correct {}, which gives the GPU that name",
            gfx::OVERRIDE
        ));
    }
    // It has no effect on Windows.
    let (value, relative) = gfx::override_for(gpu.arch())
        .filter(|(_, relative)| !cfg!(windows) && archs.contains(relative))?;
    // The plain variable would change the other GPUs too.
    let is_mixed = in_driver.iter().any(|other| other.name != gpu.arch());
    let node = own
        .filter(|_| is_mixed)
        .map(|own| format!("_{}", own.node))
        .unwrap_or_default();
    Some(format!(
        "run the code of {relative} on it with {}{node}={value}",
        gfx::OVERRIDE
    ))
}

fn installing(Product { title, bundle }: Product, gpu: &Device) -> String {
    let arch = gpu.arch();
    let installation = rocm_hip_sys::load().ok().map(|hip| hip.installation());
    let is_in = |wheel| installation.is_some_and(|hip| hip.prefix().ends_with(wheel));
    let has_device_packages =
        installation.is_some_and(|hip| releases::of(hip.version()) >= releases::NEW_PACKAGES);
    let is_devel = is_in("_rocm_sdk_devel");
    let then = if is_devel {
        " and run `rocm-sdk init` again"
    } else {
        ""
    };
    match (is_devel || is_in("_rocm_sdk_core"), has_device_packages) {
        (true, true) => format!("install AMD's wheel `rocm[device-{arch}]`{then}"),
        (true, false) => {
            format!("install `rocm[libraries]` from AMD's index for the family of {arch}{then}")
        }
        (false, true) if !cfg!(windows) => {
            format!("install AMD's package amdrocm-{bundle} for {arch}")
        }
        (false, _) => format!("install a build of {title} for {arch}"),
    }
}
