//! clang's command lines, and what its failures mean.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{fs, io};

use super::archs::{self, Selection};
use super::compiler::{self, Compiler};
use super::context::Context;
use super::hip::{Headers, Hip};
use super::{input, jobs, watch, Build, Error, ErrorKind};
use crate::arch::Arch;
use crate::discover::Version;
use crate::files;
use crate::text::shown;

/// The checked wishes of a [`Build`].
pub struct Request<'a> {
    build: &'a Build,
    sources: Vec<PathBuf>,
    defines: Vec<String>,
    archs: Option<Selection>,
}

impl<'a> Request<'a> {
    pub fn of(build: &'a Build, context: &Context) -> Result<Self, Error> {
        Ok(Self {
            build,
            sources: input::sources(build)?,
            defines: input::defines(build)?,
            archs: archs::requested(build, &context.environment)?,
        })
    }
}

/// All that it takes to run clang for one output.
pub struct Commands<'a> {
    build: &'a Build,
    pub sources: Vec<PathBuf>,
    pub compiler: Compiler,
    selection: Selection,
    version_header: PathBuf,
    /// The arguments that choose HIP and the GPUs.
    for_all: Vec<OsString>,
    for_sources: Vec<OsString>,
    /// Emptied for each build.
    work_dir: PathBuf,
}

impl<'a> Commands<'a> {
    /// Finds the compiler and makes a working folder, named after the file `output`.
    pub fn prepare(
        request: Request<'a>,
        hip: &Hip,
        headers: &Headers,
        output: &str,
        context: &mut Context,
    ) -> Result<Self, Error> {
        let build = request.build;
        let compiler = compiler::find(build, hip, context)?;
        let selection = match request.archs {
            Some(selection) => selection,
            None => archs::detected(&compiler, context)?,
        };
        let work_dir = context.out_dir().join(format!("{output}.hip-build"));
        empty(&work_dir).map_err(|error| Error::io("write to", &work_dir, error))?;

        let mut for_all = vec![
            "-O3".into(),
            joined("--hip-path=", headers.prefix()),
            joined("--hip-version=", headers.version.to_string()),
            joined("--hip-device-lib-path=", &compiler.device_libraries),
        ];
        let archs = &selection.archs;
        for_all.extend(
            archs
                .iter()
                .map(|it| joined("--offload-arch=", it.to_string())),
        );
        let version = code_object_version(archs, headers.version);
        for_all.extend(version.map(|it| joined("-mcode-object-version=", it)));

        let includes = build.includes.iter().map(|dir| input::as_operand(dir));
        let mut for_sources: Vec<_> = includes.map(|dir| joined("-I", dir)).collect();
        for_sources.extend(put_first(&headers.dir, &work_dir));
        for_sources.extend(request.defines.into_iter().map(OsString::from));
        Ok(Self {
            build,
            sources: request.sources,
            compiler,
            selection,
            version_header: files::below(&headers.dir, "hip/hip_version.h"),
            for_all,
            for_sources,
            work_dir,
        })
    }

    /// A file for each source to be compiled to. Sources may share a name, so they are numbered.
    pub fn objects(&self, name: &str, extension: &str) -> Vec<PathBuf> {
        let object = |index| self.work_dir.join(format!("{name}-{index}.{extension}"));
        (0..self.sources.len()).map(object).collect()
    }

    /// Compiles each source to its file in `outputs`.
    pub fn compile(
        &self,
        mode: &[&str],
        outputs: &[PathBuf],
        context: &mut Context,
    ) -> Result<(), Error> {
        let lists = self.objects("headers", "txt");
        let mut commands = Vec::new();
        for ((source, output), list) in self.sources.iter().zip(outputs).zip(&lists) {
            let mut command = self.command(mode);
            command.args(&self.for_sources).args(&self.build.flags);
            command.args(["-c", "-x", "hip"]).arg(source);
            command.arg("-o").arg(output);
            watch::list_headers(&mut command, list);
            commands.push(command);
        }
        let actions = self.sources.iter();
        let actions = actions.map(|source| format!("compile {}", shown(source)));
        self.run(&mut commands, actions, context)?;

        let mut read = BTreeSet::from_iter(self.sources.iter().cloned());
        read.extend([
            self.compiler.clang.program.clone(),
            self.compiler.device_libraries.join("ocml.bc"),
            self.version_header.clone(),
        ]);
        watch::all(read, &lists, context);
        Ok(())
    }

    pub fn link(
        &self,
        mode: &[&str],
        objects: &[PathBuf],
        output: &Path,
        context: &mut Context,
    ) -> Result<(), Error> {
        let mut command = self.command(mode);
        // The flags may hold options for the code generator, which runs now, among many others.
        command.args(&self.build.flags).arg("-Qunused-arguments");
        command.args(["-x", "none"]).args(objects);
        command.arg("-o").arg(output);
        let action = format!("link {}", files::name(output));
        self.run(&mut [command], [action], context)
    }

    fn command(&self, mode: &[&str]) -> Command {
        let mut command = Command::new(&self.compiler.clang.program);
        command.args(&self.for_all).args(mode).stdin(Stdio::null());
        command
    }

    fn run(
        &self,
        commands: &mut [Command],
        actions: impl IntoIterator<Item = String>,
        context: &mut Context,
    ) -> Result<(), Error> {
        let outputs = jobs::run(commands, context.is_build_script);
        let outputs = outputs.map_err(|it| Error::io("run", &self.compiler.clang.program, it))?;
        for ((output, command), action) in outputs.iter().zip(&*commands).zip(actions) {
            if !output.status.success() {
                return Err(self.failure(&action, command, output));
            }
            for line in log_of(output).lines() {
                context.cargo.add("warning", line);
            }
        }
        Ok(())
    }

    fn failure(&self, action: &str, command: &Command, output: &Output) -> Error {
        let log = log_of(output);
        let (kind, advice) = match missing_part(&log) {
            Some(advice) => (ErrorKind::NoCompiler, Some(advice.to_owned())),
            None => (ErrorKind::Compile, self.selection.advice(&self.compiler)),
        };
        let advice = advice.map_or(String::new(), |it| format!("\n{it}"));
        let message = format!("cannot {action} ({}):\n{log}{advice}", output.status);
        let words = [command.get_program()]
            .into_iter()
            .chain(command.get_args());
        let words: Vec<_> = words.map(|word| format!("{word:?}")).collect();
        let note = format!("the command was {}", words.join(" "));
        Error::new(kind, message).with_note(&note).with_log(log)
    }
}

fn log_of(output: &Output) -> String {
    let bytes = [&output.stdout[..], &output.stderr].concat();
    String::from_utf8_lossy(&bytes).trim_end().to_owned()
}

/// How to get the part of the toolchain whose absence `log` shows. Distributions package them apart.
fn missing_part(log: &str) -> Option<&'static str> {
    let cannot_execute = ["doesn't exist", "No such file", "not executable"];
    let lacks_tool = log.lines().any(|line| {
        line.contains("unable to execute command")
            && cannot_execute.iter().any(|it| line.contains(it))
    });
    if lacks_tool || log.contains("unable to find 'llvm-objcopy'") {
        Some(
            "clang needs lld, clang-offload-bundler and llvm-objcopy. Install those of its version \
             (Debian, Ubuntu: lld-N, clang-tools-N, llvm-N), or set HIP_CLANG_PATH to ROCm's clang.",
        )
    } else if log.contains("'cmath' file not found") || log.contains("standard C++ header") {
        Some(
            "clang finds no C++ standard library for the target. Install its headers: on Linux \
             those of the newest GCC present (Debian, Ubuntu: libstdc++-N-dev), on Windows Visual \
             Studio's C++ tools. A cross build may need flag(\"--sysroot=DIR\").",
        )
    } else {
        None
    }
}

/// The format of the device code, where the compiler's default may not do.
fn code_object_version(archs: &[Arch], hip: Version) -> Option<&'static str> {
    if archs.iter().any(Arch::is_generic) {
        Some("6")
    } else if hip.major() < 6 {
        Some("4")
    } else if !hip.is_at_least(6, 3) {
        Some("5")
    } else {
        None
    }
}

/// Arguments that put `include_dir` before other copies of HIP. `--hip-path` alone has clang search
/// it last, after `CPATH` and `/usr/include`.
fn put_first(include_dir: &Path, work_dir: &Path) -> Vec<OsString> {
    let mut arguments = Vec::new();
    // Only `-I` precedes `CPATH`, and clang ignores it for a system folder, but not for a link's.
    if link_dir(&include_dir.join("hip"), &work_dir.join("include/hip")).is_ok() {
        arguments.push(joined("-I", work_dir.join("include")));
        arguments.push("--system-header-prefix=hip/".into());
    }
    // For rocBLAS and the like. But the C library's own folder must stay behind the C++ library's.
    if !include_dir.join("stdlib.h").exists() {
        arguments.extend(["-isystem".into(), include_dir.into()]);
    }
    arguments
}

#[cfg(unix)]
fn link_dir(target: &Path, link: &Path) -> io::Result<()> {
    fs::create_dir_all(link.parent().unwrap_or(link))?;
    std::os::unix::fs::symlink(target, link)
}

/// On Windows a link takes a privilege.
#[cfg(not(unix))]
fn link_dir(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

fn empty(dir: &Path) -> io::Result<()> {
    if dir.exists() {
        fs::remove_dir_all(dir)?;
    }
    fs::create_dir_all(dir)
}

fn joined(option: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut argument = OsString::from(option);
    argument.push(value);
    argument
}
