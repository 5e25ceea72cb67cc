//! Links relocatable device code, in which one source can call another.
//!
//! clang's old offload driver makes a code object of it with `--hip-link`. Its new one, which is the default from
//! clang 23 and the only one from 24, writes nothing for that command. So for newer compilers each
//! architecture is compiled to bitcode and linked on its own, which both drivers do alike.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use super::advice;
use super::clang_commands::{joined, offload_arch, Commands};
use super::context::Context;
use super::error::{Error, ErrorKind};
use super::fingerprint::hash;
use crate::arch::{self, Arch};

const RELOCATABLE: [&str; 2] = ["--cuda-device-only", "-fgpu-rdc"];
const LINKED: &str = "linked.hsaco";

/// Joins `objects` into one ordinary object, whose device code is linked. Rust's linker cannot
/// link device code.
pub fn into_host_object(
    commands: &Commands,
    objects: &[PathBuf],
    host_flags: &[String],
    context: &mut Context,
) -> Result<PathBuf, Error> {
    let mode = [
        "--hip-link",
        "-r",
        "-no-hip-rt",
        "-nostdlib",
        "-fuse-ld=lld",
    ];
    let mut link = commands.clang(&commands.bundled(&mode), context);
    link.args(host_flags);
    run_link(commands, link, objects, "linked.o", context)
}

/// Returns the code object, which lies in the working folder.
pub fn compile_and_link(commands: &Commands, context: &mut Context) -> Result<PathBuf, Error> {
    let asks_for_new_driver =
        (commands.build.flags.iter()).any(|flag| flag == "--offload-new-driver");
    // ROCm's own clang 22 changed its default midway.
    if asks_for_new_driver || commands.compiler.clang.major >= Some(22) {
        each_architecture(commands, context)
    } else {
        with_old_driver(commands, context)
    }
}

fn with_old_driver(commands: &Commands, context: &mut Context) -> Result<PathBuf, Error> {
    let mut mode = [&RELOCATABLE[..], &["--gpu-bundle-output"]].concat();
    if commands.compiler.clang.major >= Some(15) {
        mode.push("--no-offload-new-driver");
    }
    let objects = commands.compile(&mode, context)?;

    mode.push("--hip-link");
    let link = commands.clang(&commands.bundled(&mode), context);
    run_link(commands, link, &objects, LINKED, context)
}

fn run_link(
    commands: &Commands,
    mut link: Command,
    objects: &[PathBuf],
    name: &str,
    context: &mut Context,
) -> Result<PathBuf, Error> {
    // The flags may hold options for the code generator, which runs now, among many others.
    link.args(&commands.build.flags).arg("-Qunused-arguments");
    link.args(["-x", "none"]).args(objects);
    let step = commands.step("link the device code", link, objects, name);
    commands.run_one(step, context)
}

fn each_architecture(commands: &Commands, context: &mut Context) -> Result<PathBuf, Error> {
    let flags = Flags::sort(commands)?;
    let compile = |arch: &Arch| {
        let bitcode =
            ["-emit-llvm", "--no-gpu-bundle-output", &offload_arch(arch)].map(String::from);
        let mode = [&RELOCATABLE.map(String::from)[..], &bitcode].concat();
        commands.compile_steps(&mode, &flags.for_compiler, &arch.to_string(), context)
    };
    let steps = flags.archs.iter().flat_map(compile).collect();
    let bitcode = commands.run(steps, context)?;

    let link = |(arch, objects): (&Arch, &[PathBuf])| {
        let mut link = commands.tool(&commands.compiler.clang.program, context);
        link.arg(format!("--target={}", triple(arch)));
        if !arch.is_spirv() {
            link.arg(format!("-mcpu={arch}"));
            link.args(["-flto", "-Wl,-plugin-opt=-amdgpu-internalize-symbols"]);
        }
        link.args(["-O3", "-nogpulib", "-nostdlib", "-Qunused-arguments"]);
        link.args(&flags.for_linker).args(objects);
        let name = format!("linked_{:016x}.out", hash(arch));
        commands.step(&format!("link the code for {arch}"), link, objects, &name)
    };
    let per_arch = bitcode.chunks(commands.sources.len());
    let steps = flags.archs.iter().zip(per_arch).map(link).collect();
    let linked = commands.run(steps, context)?;
    bundle(commands, &flags, &linked, context)
}

fn bundle(
    commands: &Commands,
    flags: &Flags,
    linked: &[PathBuf],
    context: &mut Context,
) -> Result<PathBuf, Error> {
    let bundler = commands.compiler.clang.tool("clang-offload-bundler");
    let bundler = bundler.ok_or_else(|| Error::new(ErrorKind::NoCompiler, advice::MISSING_TOOL))?;
    // The runtime expects the bundle to begin with an empty entry for the host.
    let host = commands.work_dir().write("empty", "")?;
    let mut targets = "-targets=host-x86_64-unknown-linux-gnu".to_owned();
    for arch in &flags.archs {
        let kind = if arch.is_spirv() { "hip" } else { "hipv4" };
        targets += &format!(",{kind}-{}--{arch}", triple(arch));
    }
    let mut command = commands.tool(&bundler, context);
    command.args(["-type=o", "-bundle-align=4096", &targets]);
    command.args(flags.compresses.then_some("-compress"));
    let inputs = [&host].into_iter().chain(linked);
    command.args(inputs.map(|input| joined("-input=", input)));
    let step = commands.step("bundle the device code", command, linked, LINKED);
    commands.run_one(step, context)
}

fn triple(arch: &Arch) -> &'static str {
    if arch.is_spirv() {
        "spirv64-amd-amdhsa"
    } else {
        "amdgcn-amd-amdhsa"
    }
}

/// The user's flags, each with the step to which clang's driver would have passed it.
struct Flags {
    archs: Vec<Arch>,
    compresses: bool,
    for_compiler: Vec<OsString>,
    for_linker: Vec<OsString>,
}

impl Flags {
    fn sort(commands: &Commands) -> Result<Self, Error> {
        let mut this = Self {
            archs: commands.archs().to_vec(),
            compresses: commands.compresses,
            for_compiler: Vec::new(),
            for_linker: Vec::new(),
        };
        let mut flags = commands.build.flags.iter();
        while let Some(flag) = flags.next() {
            let text = flag.to_string_lossy();
            match &*text {
                "--offload-compress" => this.compresses = true,
                "--no-offload-compress" => this.compresses = false,
                "-Xoffload-linker" => {
                    this.for_linker.push("-Xlinker".into());
                    this.for_linker.extend(flags.next().cloned());
                }
                "-mllvm" => {
                    let option = flags.next().cloned().unwrap_or_default();
                    let for_lld = joined("-plugin-opt=", &option);
                    this.for_linker.extend(["-Xlinker".into(), for_lld]);
                    this.for_compiler.extend([flag.clone(), option]);
                }
                _ => match text.strip_prefix("--offload-arch=") {
                    Some(list) => this.add_archs(list)?,
                    None => {
                        this.for_linker
                            .extend(text.starts_with("-O").then(|| flag.clone()));
                        this.for_compiler.push(flag.clone());
                    }
                },
            }
        }
        Ok(this)
    }

    fn add_archs(&mut self, list: &str) -> Result<(), Error> {
        let parsed = arch::parse_list(list);
        for arch in parsed.map_err(|error| Error::invalid(format!("--offload-arch: {error}")))? {
            if !self.archs.contains(&arch) {
                self.archs.push(arch);
            }
        }
        Ok(())
    }
}
