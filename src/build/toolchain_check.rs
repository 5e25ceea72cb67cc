//! Finds out whether kernels can be built here, by building one.

use super::clang_commands::Commands;
use super::context::Context;
use super::error::Error;
use super::request::Request;
use super::settings::Build;
use super::target_hip::Hip;
use super::{arch_choice, placeholder, request, static_library, validate};

/// Under `-nogpuinc` the macro is missing, and HIP's headers do not compile.
const SOURCE: &str = "\
#ifdef __global__
#include <hip/hip_runtime.h>
extern \"C\" __global__ void trial(float* x) { *x = sinf(*x); }
#endif
";

pub fn run(build: &Build, context: &mut Context) -> Result<(), Error> {
    if placeholder::asked_by(context).is_some() {
        return Ok(());
    }
    let request = Request {
        build,
        sources: Vec::new(),
        defines: request::defines(build)?,
        archs: arch_choice::requested(build, &context.environment)?,
    };
    let hip = Hip::find(context);
    let headers = hip.any_headers(context)?;
    // Only a static library has host code, and only `load_at_run_time` shows that one is meant.
    let mode = if build.load_at_run_time {
        static_library::host_flags(build, context)?
    } else {
        vec!["--cuda-device-only".to_owned()]
    };

    let output = context.out_dir().join("toolchain-trial");
    let mut commands = Commands::prepare(request, &hip, headers, &output, context)?;
    commands.sources = vec![commands.work_dir().write("trial.hip", SOURCE)?];
    commands.keep_first_arch();
    let made = commands.compile(&mode, context)?.remove(0);
    if build.load_at_run_time {
        validate::host_object(&made, &commands.sources[0], false)
    } else if request::asks_for_rdc(build) || request::asks_for_lto(build) {
        // Only a later link would make machine code of it.
        Ok(())
    } else {
        validate::code_object(&made)
    }
}
