//! Runs a `#[cube]` kernel through cubecl-hip, and compares its output with the CPU's.

use std::process::ExitCode;

use cubecl_core as cubecl;
use cubecl_core::prelude::*;
use cubecl_hip::{AmdDevice, HipRuntime};
// `Runtime` below is ambiguous if this brings rocm-hip-sys's along.
use cubecl_hip_sys::*;

/// No multiple of `UNITS`, so that the last cube needs its bounds check.
const LENGTH: usize = 777;
const UNITS: u32 = 64;

#[cube(launch)]
fn weigh(left: &Array<f32>, right: &Array<f32>, sums: &mut Array<f32>, weight: f32) {
    let index = ABSOLUTE_POS;
    if index < sums.len() {
        sums[index] = weight * left[index] + right[index];
    }
}

fn weigh_on_device<R: Runtime>(
    device: &R::Device,
    left: &[f32],
    right: &[f32],
    weight: f32,
) -> Vec<f32> {
    let client = R::client(device);
    let [left, right, sums] = [left, right, &[f32::NAN; LENGTH]]
        .map(|values| client.create_from_slice(f32::as_bytes(values)));
    // SAFETY: each buffer holds `LENGTH` floats.
    let array = |buffer| unsafe { ArrayArg::from_raw_parts(buffer, LENGTH) };
    weigh::launch::<R>(
        &client,
        CubeCount::new_1d((LENGTH as u32).div_ceil(UNITS)),
        CubeDim::new_1d(UNITS),
        array(left),
        array(right),
        array(sums.clone()),
        weight,
    );
    f32::from_bytes(&client.read_one(sums).expect("the kernel runs")).to_vec()
}

fn runtime_version() -> i32 {
    let mut version = 0;
    // SAFETY: the function only writes the number.
    let status = unsafe { hipRuntimeGetVersion(&mut version) };
    assert_eq!(status, hipError_t_hipSuccess);
    version
}

fn main() -> ExitCode {
    // Small integers and quarters, for which float arithmetic is exact.
    let weight = 0.25;
    let left: Vec<f32> = (0..LENGTH).map(|i| (i * i % 1009) as f32).collect();
    let right: Vec<f32> = (0..LENGTH).map(|i| 300.0 - i as f32).collect();
    let sums = weigh_on_device::<HipRuntime>(&AmdDevice::default(), &left, &right, weight);

    let runtime = runtime_version();
    let (major, minor) = (runtime / 10_000_000, runtime / 100_000 % 100);
    println!("bindings {HIP_VERSION_MAJOR}.{HIP_VERSION_MINOR}, runtime {major}.{minor}");

    let is_right = |&i: &usize| sums[i] == weight * left[i] + right[i];
    let right_values = (0..LENGTH).filter(is_right).count();
    println!("{right_values} of {LENGTH} values are right");
    ExitCode::from(u8::from(right_values != LENGTH))
}
