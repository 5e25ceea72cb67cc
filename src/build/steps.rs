//! Runs the commands whose inputs changed since their last run, and no others.
//!
//! Beside each output lies a record of the files that went into it, with one fingerprint of those,
//! of the command and of the toolchain. An output is reused only if that fingerprint still holds.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::SystemTime;

use super::context::Context;
use super::fingerprint::{hash, stamp, Project, Snapshot};
use super::work_dir::{beside, WorkDir};
use super::{jobs, reads, watch, Error, ErrorKind};
use crate::os_bytes;
use crate::text::shown;

pub struct Step {
    /// What it does, to follow "cannot": `compile a.hip`.
    pub action: String,
    pub command: Command,
    pub inputs: Vec<PathBuf>,
    pub output: PathBuf,
    /// Whether the first input is a source, whose headers clang was asked to list.
    pub lists_reads: bool,
}

impl Step {
    pub fn header_list(output: &Path) -> PathBuf {
        beside(output, "headers")
    }

    fn record_file(&self) -> PathBuf {
        beside(&self.output, "record")
    }

    /// The headers that the last run included, if clang listed them.
    pub fn headers(&self) -> Option<Vec<PathBuf>> {
        let list = fs::read(Self::header_list(&self.output)).ok()?;
        Some(reads::headers_in(&list))
    }
}

/// What a successful run read and said.
struct Record {
    files: Vec<PathBuf>,
    log: String,
}

impl Record {
    /// The fingerprint, the log and the paths, with a zero byte between them.
    fn write(&self, file: &Path, fingerprint: u64) -> Result<(), Error> {
        let head = format!("{fingerprint}\0{}", self.log.replace('\0', ""));
        let mut bytes = head.into_bytes();
        for path in &self.files {
            bytes.push(0);
            bytes.extend(&*os_bytes::from_os(path.as_os_str()));
        }
        fs::write(file, bytes).map_err(|error| Error::io("write", file, error))
    }

    fn read(file: &Path) -> Option<(Self, u64)> {
        let bytes = fs::read(file).ok()?;
        let mut fields = bytes.split(|&byte| byte == 0);
        let fingerprint = String::from_utf8_lossy(fields.next()?).parse().ok()?;
        let log = String::from_utf8_lossy(fields.next()?).into_owned();
        let files = fields.map(os_bytes::to_path).collect();
        Some((Self { files, log }, fingerprint))
    }
}

pub struct Runner {
    pub work_dir: WorkDir,
    pub project: Project,
    /// The fingerprint of the compiler, its libraries and its variables.
    pub toolchain: u64,
}

impl Runner {
    /// Brings every step's output up to date. `explain` words a step's failure from its log.
    pub fn run(
        &self,
        steps: Vec<Step>,
        context: &mut Context,
        explain: impl Fn(&Step, &Output) -> Error,
    ) -> Result<(), Error> {
        let (mut records, mut outdated) = (Vec::new(), Vec::new());
        let mut before = Snapshot::new(&self.project);
        for step in steps {
            self.work_dir.keep(&step.output);
            match Record::read(&step.record_file()) {
                Some((record, then)) if then == self.fingerprint(&step, &record, &mut before) => {
                    records.push(record);
                }
                _ => outdated.push(step),
            }
        }
        if !outdated.is_empty() {
            records.extend(self.run_all(outdated, context, explain)?);
        }

        let mut files = BTreeSet::new();
        for record in records {
            context.warn(&record.log);
            files.extend(record.files.into_iter().map(OsString::from));
        }
        let files = files.iter().map(Path::new);
        watch::files(files.filter(|file| !self.work_dir.holds(file)), context);
        Ok(())
    }

    fn run_all(
        &self,
        mut steps: Vec<Step>,
        context: &mut Context,
        explain: impl Fn(&Step, &Output) -> Error,
    ) -> Result<Vec<Record>, Error> {
        for step in &steps {
            let list = Step::header_list(&step.output);
            for file in [&step.record_file(), &list, &step.output] {
                super::work_dir::remove(file)?;
            }
        }
        let started = self.work_dir.now()?;
        let program = PathBuf::from(steps[0].command.get_program());
        let commands = steps.iter_mut().map(|step| &mut step.command).collect();
        let outputs = jobs::run(commands, context.is_build_script);
        let outputs = outputs.map_err(|error| Error::io("run", &program, error))?;

        // What compiled is recorded even if another source failed, so it is not compiled again.
        let mut after = Snapshot::new(&self.project);
        let finish = |(step, mut output): (&Step, Output)| {
            let ruled = reads::take_rules(&mut output.stdout);
            if !output.status.success() {
                return Err(explain(step, &output));
            }
            if !matches!(stamp(&step.output), Some((1.., _))) {
                return Err(wrote_nothing(step, &output));
            }
            let (files, is_complete) = self.files_read(step, ruled, context);
            let log = log_of(&output);
            let record = Record { files, log };
            let fingerprint = self.fingerprint(step, &record, &mut after);
            if is_complete && !self.changed_since(started, &record.files)? {
                record.write(&step.record_file(), fingerprint)?;
            }
            Ok(record)
        };
        let results: Vec<_> = steps.iter().zip(outputs).map(finish).collect();
        results.into_iter().collect()
    }

    /// The files that went into `step`, and whether those are known to be all.
    fn files_read(
        &self,
        step: &Step,
        ruled: Option<Vec<PathBuf>>,
        context: &mut Context,
    ) -> (Vec<PathBuf>, bool) {
        let mut files = step.inputs.clone();
        if !step.lists_reads {
            return (files, true);
        }
        let headers = step.headers();
        if headers.is_none() {
            context.notes.push(
                "the compiler listed no headers, so a change to one will not rerun the build; \
                 set HIP_CLANG_PATH to a clang with no cache in front of it"
                    .to_owned(),
            );
        }
        let is_complete = headers.is_some() && ruled.is_some();
        let listed = headers.into_iter().chain(ruled).flatten();
        files.extend(listed.map(|file| self.work_dir.without_link(file)));
        files.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        files.dedup();
        (files, is_complete)
    }

    /// Whether one of `files` was saved while the compiler ran, which may have read either text.
    fn changed_since(&self, started: SystemTime, files: &[PathBuf]) -> Result<bool, Error> {
        let during = started..=self.work_dir.now()?;
        let is_new = |file: &PathBuf| stamp(file).is_some_and(|(_, time)| during.contains(&time));
        Ok((files.iter()).any(|file| is_new(file) && !self.work_dir.holds(file)))
    }

    fn fingerprint(&self, step: &Step, record: &Record, files: &mut Snapshot) -> u64 {
        let command = &step.command;
        let arguments: Vec<_> = command.get_args().collect();
        let variables: Vec<_> = command.get_envs().collect();
        let files: Vec<_> = record.files.iter().map(|file| files.of(file)).collect();
        let made_by = (self.toolchain, command.get_program(), arguments, variables);
        hash((made_by, files, stamp(&step.output)))
    }
}

fn wrote_nothing(step: &Step, output: &Output) -> Error {
    let program = shown(step.command.get_program().as_ref());
    let message = format!(
        "cannot {}: {program} reported success but wrote no output. Remove any flag that stops \
         it early, such as -fsyntax-only, or set HIP_CLANG_PATH to another clang.\n{}",
        step.action,
        log_of(output)
    );
    Error::new(ErrorKind::Compile, message.trim_end()).with_command(&step.command)
}

pub fn log_of(output: &Output) -> String {
    let bytes = [&output.stdout[..], &output.stderr].concat();
    String::from_utf8_lossy(&bytes).trim_end().to_owned()
}
