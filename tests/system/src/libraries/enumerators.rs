//! Enumerators that moved, that a release lacks, or that it would ignore. The numbers are those of
//! AMD's headers and wheels.

use anyhow::{ensure, Result};
use testbed::clean_env::without_rocm;
use testbed::process::Run;
use testbed::version::Version;

use super::probe;
use crate::harness::{tests, Test};
use crate::support::mock;

pub fn tests() -> Vec<Test> {
    tests![
        the_sigmoid_is_translated_or_refused,
        hipblaslt_refuses_what_an_older_release_lacks,
        hipblaslt_of_rocm_6_0_gets_its_own_pointer_mode,
        a_product_that_would_ignore_a_setting_is_refused,
        miopen_gets_its_own_numbers,
        rccl_of_rocm_6_is_called,
    ]
}

/// Each step of the probe, with the line that it must print, or a part of its error.
type Steps<'a> = &'a [(&'a str, &'a str)];

/// The line of a refused step must start with the error, which shows that the mock was not called.
fn on(hip: Version, library: &str, steps: Steps) -> Result<()> {
    let dir = tempfile::tempdir()?;
    let version = format!("-DVERSION={}", hip.0 * 10_000_000 + hip.1 * 100_000 + 1);
    let runtime = dir.path().join(format!("lib/libamdhip64.so.{}", hip.0));
    mock::build("cc", Version(5, 7), &["-DRUNTIME", &version], &runtime)?;
    let soname = format!("-Wl,-soname,{library}");
    let options = [mock::SHARED, &[&soname]].concat();
    mock::compile(
        "cc",
        "enumerators.c",
        &options,
        &runtime.with_file_name(library),
    )?;

    let mut command = without_rocm(&probe::built()?.of_enumerators);
    command.args(steps.iter().map(|(step, _)| step));
    let output = command.env("ROCM_PATH", dir.path()).succeeds()?;
    ensure!(output.stdout.lines().count() == steps.len(), "{output}");
    for (line, (step, expected)) in output.stdout.lines().zip(steps) {
        let is_right = match expected.strip_prefix("error: ") {
            Some(reason) => line.starts_with("error: ") && line.contains(reason),
            None => line == *expected,
        };
        ensure!(
            is_right,
            "on HIP {hip}, `{step}` should give {expected:?}: {line}"
        );
    }
    Ok(())
}

fn on_hipblaslt(hip: Version, steps: Steps) -> Result<()> {
    on(hip, &format!("libhipblaslt.so.{}", hip.0 - 6), steps)
}

const GELU: (&str, &str) = ("matmul 2 32", "got 2; got 32; gives 32");
const SIGMOID: &str = "matmul 2 262144";

fn the_sigmoid_is_translated_or_refused() -> Result<()> {
    for hip in [Version(7, 15), Version(7, 18)] {
        on_hipblaslt(
            hip,
            &[
                GELU,
                (SIGMOID, "got 2; got 1024; gives 262144"),
                (
                    "matmul 2 262148",
                    "error: has no HIPBLASLT_EPILOGUE_SIGMOID_BIAS_EXT",
                ),
                // An epilogue of that release, and the sigmoid's number in an attribute that is no enum.
                ("matmul 2 136", "got 2; got 136; gives 136"),
                ("matmul 11 262144", "got 11; got 262144; gives 262144"),
                ("matmul 11 1024", "got 11; got 1024; gives 1024"),
            ],
        )?;
    }
    on_hipblaslt(
        Version(7, 13),
        &[
            GELU,
            (SIGMOID, "error: disagree on HIPBLASLT_EPILOGUE_SIGMOID_EXT"),
        ],
    )?;
    on_hipblaslt(
        Version(7, 2),
        &[
            (SIGMOID, "got 2; got 262144; gives 262144"),
            ("matmul 2 1024", "error: has no epilogue 1024"),
        ],
    )?;
    on_hipblaslt(
        Version(7, 1),
        &[
            GELU,
            (SIGMOID, "error: has no HIPBLASLT_EPILOGUE_SIGMOID_EXT"),
        ],
    )
}

fn hipblaslt_refuses_what_an_older_release_lacks() -> Result<()> {
    let clamp = (
        "matmul 2 131072",
        "error: has no HIPBLASLT_EPILOGUE_CLAMP_EXT",
    );
    let argument = (
        "matmul 102 1",
        "error: has no HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG0_EXT",
    );
    on_hipblaslt(
        Version(7, 1),
        &[("matmul 102 1", "got 102; got 1; gives 1")],
    )?;
    on_hipblaslt(
        Version(7, 0),
        &[
            clamp,
            argument,
            ("matmul 2 65536", "got 2; got 65536; gives 65536"),
        ],
    )?;
    on_hipblaslt(
        Version(6, 4),
        &[
            GELU,
            clamp,
            argument,
            (
                "matmul 2 65536",
                "error: has no HIPBLASLT_EPILOGUE_SWISH_EXT",
            ),
            (
                "matmul 31 3",
                "error: has no HIPBLASLT_MATMUL_DESC_A_SCALE_MODE",
            ),
            ("order 1 100", "error: has no HIPBLASLT_ORDER_COL16_4R16"),
            ("matmul 100 2", "got 100; got 2; gives 2"),
        ],
    )
}

fn hipblaslt_of_rocm_6_0_gets_its_own_pointer_mode() -> Result<()> {
    on_hipblaslt(
        Version(6, 0),
        &[
            ("matmul 13 4", "got 13; got 1; gives 4"),
            ("multiply", "multiplied; ok"),
            ("transform 1 4", "got 1; got 1; gives 4"),
            ("matmul 13 1", "error: has no HIPBLASLT_POINTER_MODE_DEVICE"),
            (
                "transform 1 1",
                "error: has no HIPBLASLT_POINTER_MODE_DEVICE",
            ),
        ],
    )?;
    on_hipblaslt(
        Version(6, 1),
        &[
            ("matmul 13 4", "got 13; got 4; gives 4"),
            ("transform 1 1", "got 1; got 1; gives 1"),
        ],
    )
}

fn a_product_that_would_ignore_a_setting_is_refused() -> Result<()> {
    let multiplies = ("multiply", "multiplied; ok");
    let row_major_b = ("order 2 1", "got 3; got 1; gives 1");
    on_hipblaslt(
        Version(7, 16),
        &[
            // A layout that takes no part in the product, as one for a transform.
            ("order 7 1", "got 3; got 1; gives 1"),
            multiplies,
            row_major_b,
            ("multiply", "error: the layout of B has HIPBLASLT_ORDER_ROW"),
            ("order 2 100", "got 3; got 100; gives 100"),
            multiplies,
            ("order 4 100", "got 3; got 100; gives 100"),
            ("multiply", "error: the layout of D has an order"),
            ("destroy 4", "ok"),
            multiplies,
            ("matmul 13 1", "got 13; got 1; gives 1"),
            ("multiply", "error: HIPBLASLT_POINTER_MODE_DEVICE"),
            ("matmul 13 0", "got 13; got 0; gives 0"),
            ("matmul 9 0", "got 9; got 0; gives 0"),
            multiplies,
            ("matmul 9 4096", "got 9; got 4096; gives 4096"),
            ("multiply", "error: AUX_SCALE_POINTER"),
            ("destroy 9", "ok"),
            multiplies,
        ],
    )?;
    on_hipblaslt(Version(7, 17), &[row_major_b, multiplies])
}

fn miopen_gets_its_own_numbers() -> Result<()> {
    let on_miopen = |hip, steps: Steps| on(hip, "libMIOpen.so.1", steps);
    let convolution = ("run 1 2 3", "got 1; got 2; got 3; ok");
    on_miopen(
        Version(6, 0),
        &[
            convolution,
            ("tensor 37", "error: has no miopenTensorActivationX"),
        ],
    )?;
    on_miopen(
        Version(6, 1),
        &[
            convolution,
            ("tensor 37", "got 4; got 4; ok"),
            ("run 41 42 43", "got 8; got 9; got 10; ok"),
            ("tensor 4", "error: has no miopenTensorMhaK"),
            ("run 1 44", "error: has no miopenTensorSoftmaxX"),
        ],
    )?;
    on_miopen(
        Version(6, 2),
        &[
            ("tensor 44", "got 43; got 43; ok"),
            ("run 35 61 2147483651", "got 35; got 60; got 2147483650; ok"),
            ("run 36", "error: has no miopenTensorMhaBias"),
            ("backend 21", "got 21; ok"),
            (
                "backend 22",
                "error: has no MIOPEN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR",
            ),
            ("backend 31", "got 30; ok"),
        ],
    )?;
    on_miopen(
        Version(6, 3),
        &[
            ("run 36 44", "got 36; got 44; ok"),
            ("backend 31", "got 31; ok"),
            ("activation 10", "error: has no miopenActivationCLAMP"),
        ],
    )?;
    on_miopen(Version(7, 2), &[("activation 10", "got 10; ok")])
}

fn rccl_of_rocm_6_is_called() -> Result<()> {
    let on_rccl = |hip, steps: Steps| on(hip, "librccl.so.1", steps);
    on_rccl(
        Version(6, 1),
        &[
            ("send 9", "got 9; ok"),
            ("send 10", "error: has no ncclFloat8e4m3"),
            ("free", "error: the RCCL of HIP 6.1 does not declare it"),
        ],
    )?;
    for hip in [Version(6, 2), Version(6, 4)] {
        on_rccl(hip, &[("send 10", "got 10; ok"), ("free", "freed; ok")])?;
    }
    on_rccl(Version(7, 15), &[("end", "error: ncclTimeout (8)")])?;
    on_rccl(Version(5, 7), &[("send 9", "error: may have another ABI")])
}
