//! `hip-doctor compile`: a source file to a code object.

mod arch_list;
mod options;
mod scratch;
mod source;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rocm_hip_sys::arch::Arch;
use rocm_hip_sys::build::{self, Build, ErrorKind};
use rocm_hip_sys::code_object::CodeObject;

use crate::outcome::{Fallible, Outcome};
use crate::probe::{self, Answer, Ending, Probe};
use arch_list::ArchList;
pub use options::Options;
use scratch::Scratch;
use source::Source;

struct Job<'a> {
    options: &'a Options,
    source: Source,
    archs: ArchList,
    scratch: &'a Path,
    limit: Duration,
}

pub fn run(options: Options, limit: Duration) -> Outcome {
    let out = options.out.display();
    let source = Source::read(&options.file)?;
    let cannot_write = |error| format!("cannot write {out}: {error}");
    let target = target(&options.file, &options.out).map_err(cannot_write)?;
    let scratch = Scratch::new()?;
    let job = Job {
        archs: ArchList::of(options.request()?, limit)?,
        scratch: scratch.path(),
        options: &options,
        source,
        limit,
    };

    let (built, compiler) = match job.with_clang()? {
        Ok(built) => (built, "clang"),
        Err(missing) => (job.with_hiprtc(&missing)?, "hiprtc"),
    };
    let code = CodeObject::read(&built)?;
    (scratch.uninterrupted(|| replace(&target, &built))).map_err(cannot_write)?;
    let archs: Vec<_> = code.archs().iter().map(Arch::to_string).collect();
    let archs = archs.join(", ");
    Ok((format!("{out}: built for {archs} with {compiler}\n"), true))
}

impl Job<'_> {
    /// The code object, or else the part of the toolchain that is missing.
    fn with_clang(&self) -> Fallible<Result<PathBuf, build::Error>> {
        let mut build = Build::new();
        if self.source.is_plain {
            build.file(&self.options.file);
        } else {
            let copy = self.source.copy_into(self.scratch)?;
            build.file(copy).flag(self.source.folder_flag("-iquote"));
        }
        // Behind the system's folders, so that a neighbouring time.h does not hide theirs.
        let built = (build.flag(self.source.folder_flag("-idirafter")))
            .includes(&self.options.includes)
            .flags(self.options.define_flags())
            .archs(self.archs.for_clang())
            .out_dir(self.scratch.join("out"))
            .cargo_metadata(false)
            .print_warnings(true)
            .code_object("kernel");
        use ErrorKind::{NoCompiler, NoDeviceLibraries, NoHeaders};
        match built {
            Err(error) if !matches!(error.kind(), NoCompiler | NoHeaders | NoDeviceLibraries) => {
                Err(error.into())
            }
            built => Ok(built),
        }
    }

    fn with_hiprtc(&self, missing: &build::Error) -> Fallible<PathBuf> {
        let Some(arch) = self.archs.only_one(self.limit)? else {
            let advice = "hiprtc can compile for one architecture: give --arch only one.";
            return Err(format!("{missing}\nWithout it, {advice}").into());
        };
        // Through a file, since the text may hold bytes that are not UTF-8, as in an old comment.
        let copy = self.source.copy_into(self.scratch)?;
        let include = |dir: &Path| format!("-I{}", Path::new(".").join(dir).display());
        let mut options = vec!["-O3".to_owned()];
        options.extend(copy.parent().map(include));
        options.extend(self.options.includes.iter().map(|dir| include(dir)));
        let neighbours = ["-iquote", "-idirafter"].map(|flag| self.source.folder_flag(flag));
        options.extend(neighbours.map(|flag| flag.to_string_lossy().into_owned()));
        options.extend(self.options.define_flags());

        let out = self.scratch.join("hiprtc.hsaco");
        let probe = Probe::Compile {
            source: format!("#include <{}>\n", source::COPY),
            arch: arch.to_string(),
            options,
            out: out.clone().into(),
        };
        let (answers, result) = probe::ask(&probe, &[], self.limit);
        for answer in answers {
            if let Answer::Log(log) = answer {
                show_warnings(&log);
            }
        }
        let Err(failure) = result else {
            return Ok(out);
        };

        let advice = match failure.ending {
            Ending::NoRuntime | Ending::NoHiprtc => {
                let advice = "There is no hiprtc to use instead; hip-doctor says why.";
                return Err(format!("{missing}\n{advice}").into());
            }
            Ending::Hang => "A higher --timeout gives it longer.\n".into(),
            Ending::Error if failure.detail.contains("error:") => String::new(),
            _ => format!(
                "It may not know {arch}. hip-doctor with no command tries this installation.\n"
            ),
        };
        let (failure, why) = (failure.predicate(), missing.to_string());
        let why = why.lines().next().unwrap_or_default();
        Err(
            format!("hiprtc {failure}\n{advice}hiprtc was used instead of clang, because {why}")
                .into(),
        )
    }
}

/// The log's first line of each warning would name the copy's includer, which the user never wrote.
fn show_warnings(log: &str) {
    let is_about_includer = |line: &&str| line.starts_with("In file included from kernel.hip:1:");
    for line in log
        .trim_end()
        .lines()
        .filter(|line| !is_about_includer(line))
    {
        // A closed stderr is no reason to fail.
        let _ = writeln!(anstream::stderr(), "{line}");
    }
}

/// The file that `out` stands for, if it may be replaced.
fn target(file: &Path, out: &Path) -> Fallible<PathBuf> {
    let absolute = std::path::absolute(out)?;
    if !absolute.parent().is_some_and(Path::is_dir) {
        return Err("its folder does not exist; create it".into());
    }
    let Ok(real) = out.canonicalize() else {
        return Ok(absolute);
    };
    if !real.is_file() {
        return Err("it is not a regular file; give -o a name such as kernel.hsaco".into());
    }
    if real == file.canonicalize()? {
        return Err("it is the source; give -o another name".into());
    }
    // On Windows a real path begins with `\\?\`, which compilers refuse.
    Ok(if cfg!(unix) { real } else { absolute })
}

/// Through a copy beside the target, because only a rename within a file system is one step.
fn replace(target: &Path, built: &Path) -> Fallible<()> {
    let beside =
        tempfile::NamedTempFile::new_in(target.parent().unwrap_or(target))?.into_temp_path();
    fs::copy(built, &beside)?;
    Ok(beside.persist(target)?)
}
