//! Loads a prebuilt code object on the GPU that it fits. It needs neither a compiler nor hiprtc,
//! so on Windows the graphics driver is enough:
//! `cargo run --example load_code_object --features code-object -- kernel.hsaco`.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use rocm_hip_sys::arch::Arch;
use rocm_hip_sys::code_object::CodeObject;
use rocm_hip_sys::{check, devices, hipModuleLoadData, hipModuleUnload, hipSetDevice};

fn main() -> ExitCode {
    match load() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn load() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).map(PathBuf::from);
    let path = path.ok_or("name a code object, such as kernel.hsaco")?;
    let name = path.display();
    let bytes = std::fs::read(&path).map_err(|error| format!("cannot read {name}: {error}"))?;
    // HIP takes no length, so this check is also what keeps it from reading past a cut file.
    let code_object = CodeObject::parse(&bytes)?;

    let devices = devices()?;
    let archs = devices.iter().map(|device| device.target_id().parse());
    let archs: Vec<Arch> = archs.collect::<Result<_, _>>()?;
    let fitting = devices
        .iter()
        .zip(&archs)
        .filter(|(_, arch)| code_object.runs_on(arch));
    let Some((device, _)) = fitting.min_by_key(|(device, _)| device.is_integrated()) else {
        return Err(format!("{name} fits no GPU here: {}", code_object.explain(&archs)).into());
    };

    let mut module = std::ptr::null_mut();
    // SAFETY: `bytes` is an intact code object, and outlives the module.
    unsafe {
        check(hipSetDevice(device.index()))?;
        check(hipModuleLoadData(&mut module, bytes.as_ptr().cast()))?;
        println!(
            "loaded {name} on device {}: {}, {}",
            device.index(),
            device.name(),
            device.arch()
        );
        // From here, hipModuleGetFunction and a launch follow as in the saxpy example.
        check(hipModuleUnload(module))?;
    }
    Ok(())
}
