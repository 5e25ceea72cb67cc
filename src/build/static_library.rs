//! Host and device code as a static library, and what linking it takes.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::clang_commands::Commands;
use super::context::Context;
use super::error::{Error, ErrorKind};
use super::request::Request;
use super::settings::Build;
use super::target_hip::{Headers, Hip};
use super::{builtins, cpp_library, device_link, placeholder, redirect, request};
use super::{rocm_libraries, symbols, validate, work_dir};
use crate::directives::link;
use crate::discover::shipped::PIN;
use crate::discover::Environment;
use crate::files;
use crate::text::shown;

pub fn make(build: &Build, name: &str, context: &mut Context) -> Result<PathBuf, Error> {
    let name = request::output_name(name, "lib", ".a")?;
    let file_name = if is_msvc(&context.environment) {
        format!("{name}.lib")
    } else {
        format!("lib{name}.a")
    };
    let output = context.out_dir().join(&file_name);
    if let Some(variable) = placeholder::asked_by(context) {
        placeholder::library(&output, variable, context)?;
        return Ok(output);
    }
    let request = Request::of(build, context)?;
    let libraries = rocm_libraries::requested(build)?;
    let host_flags = host_flags(build, context)?;
    let hip = Hip::find(context);

    // Cargo hears of these only at the end, but a missing runtime shows before the slow part.
    link_own(name, context)?;
    let headers = if build.load_at_run_time {
        hip.any_headers(context)?
    } else {
        let headers = hip.matching_headers(context)?;
        rocm_libraries::link(&libraries, &hip, context)?;
        link_hip(&hip, headers, context)?;
        headers
    };

    let commands = Commands::prepare(request, &hip, headers, &output, context)?;
    let mut objects = commands.compile(&host_flags, context)?;
    for (object, source) in objects.iter().zip(&commands.sources) {
        validate::host_object(object, source, request::asks_for_lto(build))?;
    }
    if request::asks_for_rdc(build) {
        let linked = device_link::into_host_object(&commands, &objects, &host_flags, context)?;
        validate::host_object(&linked, &commands.sources[0], false)?;
        objects = vec![linked];
    }
    let needed = symbols::needed_by(&objects);
    rocm_libraries::note_unlinked(needed.iter().flatten(), &libraries, build, context);
    if build.load_at_run_time {
        objects = redirect::through_loader(&commands, &objects, headers, &host_flags, context)?;
    }
    let clang = &commands.compiler.clang;
    cpp_library::link(build, clang, &host_flags, needed.as_ref(), context)?;
    builtins::link(clang, &host_flags, needed.iter().flatten(), context);
    let made = commands.work_dir().path().join(&file_name);
    archive(name, &objects, &made, context)?;
    // Another build may write to `out_dir` before rustc reads the library.
    let for_cargo = context.cargo.out_dir().join(&file_name);
    if !files::is_same_file(context.cargo.out_dir(), context.out_dir()) {
        fs::copy(&made, &for_cargo).map_err(|error| Error::io("write", &for_cargo, error))?;
    }
    commands.work_dir().publish(&made)?;
    Ok(output)
}

/// The flags for host code of this build's target.
pub fn host_flags(build: &Build, context: &Context) -> Result<Vec<String>, Error> {
    if build.load_at_run_time {
        redirect::check_target(context)?;
    }
    if request::asks_for_rdc(build) && context.environment.target.is_windows() {
        return Err(Error::invalid(
            "a static library for Windows cannot have -fgpu-rdc, because the linkers there cannot \
             join objects. Move the device functions that sources share into a header, or use \
             Build::code_object, whose sources can call each other.",
        ));
    }
    let features = env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    Ok(flags_for(&context.environment, &features))
}

fn is_msvc(environment: &Environment) -> bool {
    environment.target.triple.ends_with("-msvc")
}

/// What makes the host code fit the code that rustc makes with the target features `features`.
fn flags_for(environment: &Environment, features: &str) -> Vec<String> {
    let is_windows = environment.target.is_windows();
    let mut flags = Vec::new();
    // Otherwise the default is right, and conda's and Nix's clang find their headers by it.
    if is_windows || environment.is_cross_build {
        let triple = &environment.target.triple;
        let triple = triple.replace("riscv64gc-", "riscv64-");
        flags.push(format!("--target={}", triple.replace("-gnullvm", "-gnu")));
    }
    if is_msvc(environment) {
        let is_static = features.split(',').any(|feature| feature == "crt-static");
        let runtime = if is_static { "static" } else { "dll" };
        flags.push(format!("-fms-runtime-lib={runtime}"));
    }
    if !is_windows {
        flags.push("-fPIC".to_owned());
    }
    flags
}

fn link_own(name: &str, context: &mut Context) -> Result<(), Error> {
    let dir = context
        .cargo
        .path_text(context.cargo.out_dir())
        .ok_or_else(|| {
            let dir = shown(context.cargo.out_dir());
            Error::invalid(format!(
                "Cargo cannot be told of {dir}; build in a folder with a plainer name"
            ))
        })?;
    let cargo = &mut context.cargo;
    cargo.add("rustc-link-search", &format!("native={dir}"));
    // A linker takes from a library only what those before it need.
    cargo.add("rustc-link-lib", &format!("static={name}"));
    Ok(())
}

fn link_hip(hip: &Hip, headers: &Headers, context: &mut Context) -> Result<(), Error> {
    let pin = context.environment.text(PIN);
    let mut environment = context.environment.clone();
    if let Some(pin) = &pin {
        // A pinned build is for other machines too, so like a cross build it gets no rpath.
        environment.is_cross_build = true;
        let pinned = context.pinned_hip();
        if pinned.is_some_and(|pinned| pinned.major() != headers.version.major()) {
            return Err(Error::new(
                ErrorKind::NoHeaders,
                format!(
                    "{PIN} is {pin}, but the headers in {} are of HIP {}, whose ABI differs. \
                     Set ROCM_PATH to a HIP of the pinned major, or unset {PIN}.",
                    shown(&headers.dir),
                    headers.version
                ),
            ));
        }
    }
    let linked = match &hip.installation {
        Ok(installation) => link::to(&mut context.cargo, installation, &environment),
        Err(_) if pin.is_some() => {
            link::by_name(&mut context.cargo, headers.version.major(), &environment);
            Ok(())
        }
        Err(not_found) => Err(format!(
            "Build::compile links to HIP unless Build::load_at_run_time is on, but {not_found}"
        )),
    };
    linked.map_err(|message| Error::new(ErrorKind::NoRuntime, message))
}

/// cc knows each target's archiver, and `AR`.
fn archive(name: &str, objects: &[PathBuf], output: &Path, context: &Context) -> Result<(), Error> {
    work_dir::remove(output)?;
    let mut archiver = cc::Build::new();
    if !context.is_build_script {
        let triple = &context.environment.target.triple;
        archiver.target(triple).host(triple).opt_level(3);
    }
    archiver
        .out_dir(output.parent().unwrap_or(output))
        .cargo_metadata(context.tells_cargo)
        .cargo_warnings(context.tells_cargo)
        .cargo_output(context.tells_cargo)
        .cargo_debug(false);
    let archived = archiver.try_create_archive(name, objects);
    let problem = archived.err().map(|error| error.to_string());
    let problem =
        problem.or_else(|| (!output.is_file()).then(|| "the archiver wrote nothing".into()));
    problem.map_or(Ok(()), |error| {
        let message = format!(
            "cannot make the static library {name}: {error}\n\
             Install an archiver (binutils' ar, Visual Studio's lib.exe), or set AR to one."
        );
        Err(Error::new(ErrorKind::Archive, message))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_target_gets_its_flags() {
        #[rustfmt::skip]
        let cases = [
            ("x86_64-unknown-linux-gnu", false, "", "-fPIC"),
            ("riscv64gc-unknown-linux-gnu", true, "", "--target=riscv64-unknown-linux-gnu -fPIC"),
            ("x86_64-pc-windows-msvc", false, "sse2", "--target=x86_64-pc-windows-msvc -fms-runtime-lib=dll"),
            ("x86_64-pc-windows-msvc", false, "crt-static,sse2", "--target=x86_64-pc-windows-msvc -fms-runtime-lib=static"),
            ("x86_64-pc-windows-gnu", false, "", "--target=x86_64-pc-windows-gnu"),
            ("x86_64-pc-windows-gnullvm", true, "", "--target=x86_64-pc-windows-gnu"),
        ];
        for (triple, is_cross_build, features, flags) in cases {
            let mut environment = Environment::for_target(triple);
            environment.is_cross_build = is_cross_build;
            assert_eq!(flags_for(&environment, features).join(" "), flags);
        }
    }
}
