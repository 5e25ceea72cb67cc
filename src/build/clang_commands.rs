//! clang's command lines.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use super::arch_choice::{self, Selection};
use super::compiler::{self, Compiler};
use super::context::Context;
use super::error::{Error, ErrorKind};
use super::formats::{self, Formats};
use super::request::Request;
use super::settings::Build;
use super::steps::{log_of, Runner};
use super::survey::{self, Kind, Step};
use super::target_hip::{Headers, Hip};
use super::work_dir::WorkDir;
use super::{advice, reads, request, watch};
use crate::arch::Arch;
use crate::files;
use crate::text::shown;

/// All that it takes to run clang for one output.
pub struct Commands<'a> {
    pub build: &'a Build,
    pub sources: Vec<PathBuf>,
    pub compiler: Compiler,
    pub compresses: bool,
    selection: Selection,
    formats: Formats,
    /// The arguments that choose HIP and the code object version.
    for_all: Vec<OsString>,
    for_sources: Vec<OsString>,
    runner: Runner,
}

impl<'a> Commands<'a> {
    /// Finds the compiler, and opens the working folder beside `output`.
    pub fn prepare(
        request: Request<'a>,
        hip: &Hip,
        headers: &Headers,
        output: &Path,
        context: &mut Context,
    ) -> Result<Self, Error> {
        let build = request.build;
        let compiler = compiler::find(build, hip, context)?;
        let formats = Formats::of(build, hip, context);
        let selection = match request.archs {
            Some(selection) => selection,
            None => arch_choice::detected(&compiler, formats, context)?,
        };
        let work_dir = WorkDir::new(output, &headers.dir)?;

        let mut for_all = vec![
            "-O3".into(),
            // They would leave copies of the source in the temporary folder.
            "-fno-crash-diagnostics".into(),
            joined("--hip-path=", headers.prefix()),
            joined("--hip-version=", headers.version.to_string()),
            joined("--hip-device-lib-path=", &compiler.device_libraries),
        ];
        let version = formats.code_object_version(&selection.archs);
        for_all.extend(version.map(|version| joined("-mcode-object-version=", version)));

        let includes = build.includes.iter().map(|dir| request::as_operand(dir));
        let mut for_sources: Vec<_> = includes.map(|dir| joined("-I", dir)).collect();
        for_sources.extend(put_first(&headers.dir, &work_dir));
        for_sources.extend(request.defines.into_iter().map(OsString::from));

        let version_header = files::below(&headers.dir, "hip/hip_version.h");
        watch::files([version_header], context);
        for name in survey::VARIABLES {
            context.cargo.add("rerun-if-env-changed", name);
        }
        let runner = Runner::new(work_dir, compiler.clang.parts());
        Ok(Self {
            build,
            sources: request.sources,
            compresses: formats.compresses(build, hip, context),
            compiler,
            selection,
            formats,
            for_all,
            for_sources,
            runner,
        })
    }

    pub fn archs(&self) -> &[Arch] {
        &self.selection.archs
    }

    pub fn keep_first_arch(&mut self) {
        self.selection.archs.truncate(1);
    }

    pub fn work_dir(&self) -> &WorkDir {
        &self.runner.work_dir
    }

    /// `mode`, with the arguments that bundle the code of every architecture.
    pub fn bundled(&self, mode: &[impl ToString]) -> Vec<String> {
        let compression = formats::compression_flag(self.compresses, &self.compiler.clang);
        let mut mode: Vec<_> = mode.iter().map(ToString::to_string).collect();
        mode.extend(self.archs().iter().map(offload_arch));
        // A step that writes no bundle would warn of it.
        mode.extend(compression.into_iter().flat_map(|flag| {
            [
                "--start-no-unused-arguments",
                flag,
                "--end-no-unused-arguments",
            ]
            .map(String::from)
        }));
        mode
    }

    /// A command for clang or one of its tools, with no arguments yet.
    pub fn tool(&self, program: &Path, context: &Context) -> Command {
        let mut command = Command::new(program);
        self.formats.set_bundle_version(&mut command, context);
        command.stdin(Stdio::null());
        command
    }

    /// clang, set up for this HIP.
    pub fn clang(&self, mode: &[String], context: &Context) -> Command {
        let mut command = self.tool(&self.compiler.clang.program, context);
        command.args(&self.for_all).args(mode);
        command
    }

    /// A step for each source. `variant` tells apart several objects of one source.
    pub fn compile_steps(
        &self,
        mode: &[String],
        flags: &[OsString],
        variant: &str,
        context: &Context,
    ) -> Vec<Step> {
        let step = |source: &PathBuf| {
            let output = self.work_dir().object(source, variant);
            let mut preprocess = self.clang(mode, context);
            reads::ask_for_rules(&mut preprocess);
            preprocess.args(&self.for_sources).args(flags);
            preprocess.args(formats::compression_flag(false, &self.compiler.clang));
            preprocess.args(["-E", "-P", "-w", "-Qunused-arguments", "-x", "hip"]);
            preprocess.arg(source);

            let mut command = self.clang(mode, context);
            command.args(&self.for_sources).args(flags);
            command.args(["-c", "-x", "hip"]).arg(source);
            command.arg("-o").arg(&output);
            for command in [&mut preprocess, &mut command] {
                reads::ask_for_headers(command, &Step::header_list(&output));
            }
            Step {
                action: format!("compile {}", shown(source)),
                command,
                inputs: vec![source.clone()],
                output,
                kind: Kind::Compile(Box::new(preprocess)),
            }
        };
        self.sources.iter().map(step).collect()
    }

    /// Compiles each source for all architectures, and returns the objects.
    pub fn compile(
        &self,
        mode: &[impl ToString],
        context: &mut Context,
    ) -> Result<Vec<PathBuf>, Error> {
        let steps = self.compile_steps(&self.bundled(mode), &self.build.flags, "", context);
        self.run(steps, context)
    }

    /// A step that makes the working folder's file `name` from `inputs`, which `command` names.
    pub fn step(&self, action: &str, mut command: Command, inputs: &[PathBuf], name: &str) -> Step {
        let output = self.work_dir().path().join(name);
        // The offload bundler spells the option differently.
        let kind = if files::name(command.get_program().as_ref()).contains("offload-bundler") {
            command.arg(joined("-output=", &output));
            Kind::Tool
        } else {
            command.arg("-o").arg(&output);
            Kind::Link
        };
        Step {
            action: action.to_owned(),
            command,
            inputs: inputs.to_vec(),
            output,
            kind,
        }
    }

    /// Runs those of `steps` that are out of date, side by side, and returns the outputs of all.
    pub fn run(&self, steps: Vec<Step>, context: &mut Context) -> Result<Vec<PathBuf>, Error> {
        let outputs = steps.iter().map(|step| step.output.clone()).collect();
        let explain = |step: &Step, output: &Output| self.failure(step, output);
        self.runner.run(steps, context, explain)?;
        Ok(outputs)
    }

    pub fn run_one(&self, step: Step, context: &mut Context) -> Result<PathBuf, Error> {
        let output = step.output.clone();
        self.run(vec![step], context).map(|_| output)
    }

    fn failure(&self, step: &Step, output: &Output) -> Error {
        let log = log_of(output);
        let for_source = || {
            let source = step
                .inputs
                .first()
                .filter(|_| matches!(step.kind, Kind::Compile(_)))?;
            advice::for_cuda_habit(source, &step.take_headers().unwrap_or_default(), &log)
                .or_else(|| advice::for_undefined_symbol(&log))
        };
        let (kind, advice) = match advice::for_missing_part(&log) {
            Some(advice) => (ErrorKind::NoCompiler, Some(advice.to_owned())),
            None => {
                let for_archs = self.selection.advice(&self.compiler);
                (ErrorKind::Compile, for_archs.or_else(for_source))
            }
        };
        let advice = advice.map_or(String::new(), |advice| format!("\n{advice}"));
        let (action, status) = (&step.action, output.status);
        let message = format!("cannot {action} ({status}):\n{log}{advice}");
        (Error::new(kind, message).with_command(&step.command)).with_log(log)
    }
}

pub fn offload_arch(arch: &Arch) -> String {
    format!("--offload-arch={arch}")
}

/// Arguments that put `include_dir` before other copies of HIP. `--hip-path` alone has clang search
/// it last, after `CPATH` and `/usr/include`.
fn put_first(include_dir: &Path, work_dir: &WorkDir) -> Vec<OsString> {
    let mut arguments = Vec::new();
    // Only `-I` precedes `CPATH`, and clang ignores it for a system folder, but not for a link's.
    if let Some(dir) = work_dir.hip_only_dir() {
        arguments.extend([joined("-I", dir), "--system-header-prefix=hip/".into()]);
    }
    // For rocBLAS and the like. But the C library's own folder must stay behind the C++ library's.
    if !include_dir.join("stdlib.h").exists() {
        arguments.extend(["-isystem".into(), include_dir.into()]);
    }
    arguments
}

pub fn joined(option: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut argument = OsString::from(option);
    argument.push(value);
    argument
}
