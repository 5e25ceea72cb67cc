//! Runs the steps whose outputs are not known to be up to date.
//!
//! There is one rule. An output is reused only if a new [`Survey`] has no gap, and gives the key
//! that the output was made under. That key is recorded only if no input changed during the run.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use super::context::Context;
use super::error::{Error, ErrorKind};
use super::fingerprint::{hash, stamp, Snapshot};
use super::survey::{Kind, Step, Survey};
use super::work_dir::{self, beside, WorkDir};
use super::{jobs, watch};
use crate::text::shown;

pub struct Runner {
    pub work_dir: WorkDir,
    /// The compiler's parts, which go into every step.
    tools: Vec<PathBuf>,
    snapshot: Snapshot,
    /// The keys of the steps so far, or `None` once one is in doubt. They go into the later keys,
    /// because linking bitcode also assembles it, and so reads the files of its `.incbin`.
    earlier: RefCell<Option<u64>>,
}

/// What became of a step.
struct Outcome {
    survey: Survey,
    key: Option<u64>,
    /// `None` if the output was reused.
    run: Option<Output>,
    log: String,
}

impl Runner {
    pub fn new(work_dir: WorkDir, tools: Vec<PathBuf>) -> Self {
        Self {
            work_dir,
            tools,
            snapshot: Snapshot::default(),
            earlier: RefCell::new(Some(0)),
        }
    }

    /// Brings every step's output up to date. `explain` words a step's failure from its log.
    pub fn run(
        &self,
        mut steps: Vec<Step>,
        context: &mut Context,
        explain: impl Fn(&Step, &Output) -> Error,
    ) -> Result<(), Error> {
        (steps.iter()).for_each(|step| self.work_dir.keep(&step.output));
        let tools = &self.tools;
        let (snapshot, earlier) = (&self.snapshot, *self.earlier.borrow());
        let outcomes = jobs::run(
            &mut steps,
            context.is_build_script,
            |step| update(step, Survey::of(step, tools, snapshot), earlier),
            |outcome| outcome.as_ref().map_or(true, Outcome::has_failed),
        );
        let outcomes = outcomes.map_err(|error| Error::io("run", &tools[0], error))?;

        // What compiled is recorded even if another source failed, so it is not compiled again.
        let changed = snapshot.changed();
        let finish = |(step, outcome): (&Step, Result<Outcome, Error>)| match outcome? {
            Outcome { run: Some(run), .. } if !run.status.success() => Err(explain(step, &run)),
            outcome => self.finish(step, outcome, &changed, context),
        };
        let results: Vec<_> = steps.iter().zip(outcomes).map(finish).collect();
        results.into_iter().collect()
    }

    fn finish(
        &self,
        step: &Step,
        outcome: Outcome,
        changed: &[PathBuf],
        context: &mut Context,
    ) -> Result<(), Error> {
        let Outcome { survey, log, .. } = &outcome;
        if !fs::metadata(&step.output).is_ok_and(|output| output.len() > 0) {
            return Err(wrote_nothing(step, log));
        }
        let is_source = matches!(step.kind, Kind::Compile(_));
        let reaches = |file: &PathBuf| !is_source || survey.files.contains(file.as_os_str());
        // A cache in front of clang lists no headers.
        let read_others = (step.take_headers()).is_some_and(|headers| headers != survey.headers);
        let is_settled = !read_others && !changed.iter().any(reaches);

        let key = outcome.key.filter(|_| is_settled);
        if let (Some(key), Some(_)) = (key, &outcome.run) {
            let record = record_file(step);
            let written = fs::write(&record, format!("{}{log}", record_head(step, key)));
            written.map_err(|error| Error::io("write", &record, error))?;
        }
        (self.earlier).replace_with(|earlier| earlier.zip(key).map(hash));

        context.warn(log);
        if let Some(gap) = &survey.gap {
            let note = format!("every build has to {} again, because {gap}", step.action);
            context.notes.push(note);
        }
        if key.is_none() {
            watch::everything(context);
        }
        let files = survey.files.iter().map(Path::new);
        let files = files.map(|file| self.work_dir.without_link(file));
        watch::files(files.filter(|file| !self.work_dir.holds(file)), context);
        let dirs = survey.header_dirs.iter();
        watch::header_dirs(dirs.filter(|dir| !self.work_dir.is_hips(dir)), context);
        Ok(())
    }
}

impl Outcome {
    fn has_failed(&self) -> bool {
        self.run.as_ref().is_some_and(|run| !run.status.success())
    }
}

/// Runs `step`, unless its output can be reused.
fn update(step: &mut Step, survey: Survey, earlier: Option<u64>) -> Result<Outcome, Error> {
    let key = earlier.filter(|_| survey.gap.is_none());
    let key = key.map(|earlier| hash((earlier, survey.key)));
    let reusable = key.filter(|_| !matches!(step.kind, Kind::Tool));
    let (run, log) = match reusable.and_then(|key| recorded_log(step, key)) {
        Some(log) => (None, log),
        None => {
            work_dir::remove(&record_file(step))?;
            work_dir::remove(&step.output)?;
            let run = step.command.output();
            let run = run.map_err(|e| Error::io("run", step.command.get_program().as_ref(), e))?;
            let log = log_of(&run);
            (Some(run), log)
        }
    };
    Ok(Outcome {
        survey,
        key,
        run,
        log,
    })
}

/// It holds the [`record_head`], and then what the compiler said.
fn record_file(step: &Step) -> PathBuf {
    beside(&step.output, "record")
}

fn record_head(step: &Step, key: u64) -> String {
    format!("{}\n", hash((key, stamp(&step.output))))
}

fn recorded_log(step: &Step, key: u64) -> Option<String> {
    let record = fs::read_to_string(record_file(step)).ok()?;
    Some(record.strip_prefix(&record_head(step, key))?.to_owned())
}

fn wrote_nothing(step: &Step, log: &str) -> Error {
    let program = shown(step.command.get_program().as_ref());
    let message = format!(
        "cannot {}: {program} reported success but wrote no output. Remove any flag that stops \
         it early, such as -fsyntax-only, or set HIP_CLANG_PATH to another clang.\n{log}",
        step.action
    );
    Error::new(ErrorKind::Compile, message.trim_end()).with_command(&step.command)
}

pub fn log_of(output: &Output) -> String {
    let bytes = [&output.stdout[..], &output.stderr].concat();
    String::from_utf8_lossy(&bytes).trim_end().to_owned()
}
