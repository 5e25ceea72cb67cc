use rocm_hip_sys::build::{Build, Error};

fn main() -> Result<(), Error> {
    // A static library. It reaches HIP through rocm-hip-sys, so the program starts without ROCm.
    Build::new()
        .files(["kernel.hip.cpp", "source.cpp"])
        .load_at_run_time(true)
        .compile("kernels")?;

    // OUT_DIR/saxpy.hsaco, which the program loads. This links nothing.
    Build::new().file("kernel.hip.cpp").code_object("saxpy")?;
    Ok(())
}
