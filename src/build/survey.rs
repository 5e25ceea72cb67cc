//! Asks clang what would go into a step if it ran now.
//!
//! Nothing is carried over from an earlier build, and no rule of clang's is imitated. So a header
//! that has come to shadow another, or a file that `__has_include` now finds, needs no case here.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use super::fingerprint::{hash, Snapshot};
use super::plan::{self, Plan};
use super::work_dir::beside;
use super::{assembly, reads};
use crate::os_bytes;
use crate::text::shown;

/// Variables that clang, its tools or Nix's wrapper around it read by themselves.
pub const VARIABLES: [&str; 21] = [
    "CCC_OVERRIDE_OPTIONS",
    "CLANG_NO_DEFAULT_CONFIG",
    "COMPILER_PATH",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "C_INCLUDE_PATH",
    "EXTERNAL_INCLUDE",
    "HIP_DEVICE_LIB_PATH",
    "HIP_PATH",
    "INCLUDE",
    "LIBRARY_PATH",
    "LLD_VERSION",
    "NIX_CFLAGS_COMPILE",
    "NIX_CFLAGS_COMPILE_BEFORE",
    "NIX_HARDENING_ENABLE",
    "OFFLOAD_BUNDLER_COMPRESS",
    "OFFLOAD_BUNDLER_COMPRESSION_LEVEL",
    "ROCM_PATH",
    "SOURCE_DATE_EPOCH",
    "VCINSTALLDIR",
    "VCToolsInstallDir",
];

/// One run of clang, or of one of its tools.
pub struct Step {
    /// What it does, to follow "cannot": `compile a.hip`.
    pub action: String,
    pub command: Command,
    pub inputs: Vec<PathBuf>,
    pub output: PathBuf,
    pub kind: Kind,
}

pub enum Kind {
    /// The first input is a source, which this command preprocesses as the step would.
    Compile(Box<Command>),
    /// clang, on the files of earlier steps.
    Link,
    /// Another program, which cannot be asked. It is quick, and always runs.
    Tool,
}

impl Step {
    pub fn header_list(output: &Path) -> PathBuf {
        beside(output, "headers")
    }

    /// The headers that clang listed, if it did. The list is removed, since clang only appends.
    pub fn take_headers(&self) -> Option<Vec<PathBuf>> {
        let file = Self::header_list(&self.output);
        let list = fs::read(&file).ok()?;
        fs::remove_file(file).ok()?;
        Some(reads::headers_in(&list))
    }
}

#[derive(Default)]
pub struct Survey {
    /// The fingerprint of all that goes into the step.
    pub key: u64,
    /// Why `key` does not cover everything, if it does not.
    pub gap: Option<String>,
    pub files: BTreeSet<OsString>,
    pub headers: Vec<PathBuf>,
    /// Where a new header would be found.
    pub header_dirs: Vec<PathBuf>,
}

impl Survey {
    /// `tools` are the compiler's parts.
    pub fn of(step: &Step, tools: &[PathBuf], snapshot: &Snapshot) -> Self {
        let mut this = Self::default();
        this.add(step.inputs.iter().chain(tools).cloned());
        this.gap = this.ask(step).err();

        let mut contents = Vec::new();
        for file in &this.files {
            let content = snapshot.of(file.as_ref());
            if content.is_none() && this.gap.is_none() {
                let file = shown(file.as_ref());
                this.gap = Some(format!("it reads {file}, which is not at that path"));
            }
            contents.push((file, content));
        }
        let command = &step.command;
        let given = (
            Vec::from_iter(command.get_args()),
            Vec::from_iter(command.get_envs()),
        );
        let inherited = (VARIABLES.map(env::var_os), env::current_dir().ok());
        this.key = hash((this.key, contents, given, inherited));
        this
    }

    fn ask(&mut self, step: &Step) -> Result<(), String> {
        if matches!(step.kind, Kind::Tool) {
            return Ok(());
        }
        self.read_plan(&step.command)?;
        match &step.kind {
            Kind::Compile(preprocess) => self.read_text(step, preprocess),
            _ => Ok(()),
        }
    }

    fn read_plan(&mut self, command: &Command) -> Result<(), String> {
        let mut question = copy_of(command);
        question.arg("-###");
        let plan = answer(question)
            .and_then(|output| Plan::parse(&[output.stderr, output.stdout].join(&b'\n')));
        let plan = plan.ok_or("the compiler does not list its commands for -###")?;

        let given = command.get_args().map(os_bytes::from_os);
        let mut option_files = Vec::from_iter(given.filter_map(|word| plan::response_file(&word)));
        option_files.extend((plan.words.iter()).filter_map(|word| plan::response_file(word)));
        option_files.extend(plan.configuration_files.iter().cloned());
        self.add(plan::with_nested(option_files));
        self.add(plan.files());
        self.header_dirs.extend(plan.header_dirs());
        self.key = hash(Vec::from_iter(plan.lasting_words()));
        Ok(())
    }

    fn read_text(&mut self, step: &Step, preprocess: &Command) -> Result<(), String> {
        const SILENT: &str = "the compiler does not list the files that it reads for -E";
        // An interrupted build may have left a list.
        step.take_headers();
        let output = answer(copy_of(preprocess));
        self.headers = step.take_headers().ok_or(SILENT)?;
        self.add(self.headers.clone());
        let folders = step.inputs.iter().filter_map(|source| source.parent());
        self.header_dirs.extend(folders.map(Path::to_owned));

        let text = output.ok_or(SILENT)?.stdout;
        self.key = hash((self.key, &text));
        self.add(reads::files_in_rules(&text).ok_or(SILENT)?);
        let assembled = assembly::files_read_by(&String::from_utf8_lossy(&text));
        self.add(assembled.ok_or("its assembly reads files that clang does not list")?);
        Ok(())
    }

    fn add(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        self.files.extend(files.into_iter().map(OsString::from));
    }
}

fn answer(mut question: Command) -> Option<Output> {
    let output = question.output().ok();
    output.filter(|output| output.status.success())
}

fn copy_of(command: &Command) -> Command {
    let mut copy = Command::new(command.get_program());
    copy.args(command.get_args()).stdin(Stdio::null());
    copy.envs((command.get_envs()).filter_map(|(name, value)| Some((name, value?))));
    copy
}
