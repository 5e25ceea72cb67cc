//! A search in words: the trace in full, and the error that fits a screen.

use std::error::Error;
use std::fmt;

use super::place::ROCM_VARIABLES;
use super::platform::Platform;
use super::{Candidate, Environment, NotFound, RejectionKind, Source, Trace, Verdict};
use crate::files::without_repeats;
use crate::text::{shown, tell_stderr};

/// How many rejections the error spells out, and how many empty places it names.
const SPELLED_OUT: usize = 8;
const NAMED: usize = 16;

impl Error for NotFound {}

/// The same as `Display`, because this is what `main` and `unwrap` print.
impl fmt::Debug for NotFound {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for NotFound {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let trace = self.trace();
        let triple = &trace.target.triple;
        let library = match trace.target.platform {
            Platform::Linux => "libamdhip64.so",
            Platform::Windows => "amdhip64*.dll",
            Platform::Other => {
                return write!(
                    f,
                    "no HIP runtime exists for {triple}: ROCm needs 64-bit Linux or Windows"
                );
            }
        };
        write!(f, "no usable HIP runtime ({library}) was found")?;
        if trace
            .candidates
            .iter()
            .any(|candidate| candidate.source == Source::Program)
        {
            trace
                .candidates
                .iter()
                .try_for_each(|candidate| write!(f, "\n  {candidate}"))?;
            return write!(
                f,
                "\nGive `load_from` ROCm's prefix, or the file of its runtime."
            );
        }
        writeln!(f)?;

        let (empty, faulty): (Vec<_>, Vec<_>) = trace
            .candidates
            .iter()
            .partition(|candidate| is_empty(candidate));
        for candidate in faulty.iter().take(SPELLED_OUT) {
            writeln!(f, "  {candidate}")?;
        }
        if faulty.len() > SPELLED_OUT {
            writeln!(f, "  and {} more", faulty.len() - SPELLED_OUT)?;
        }
        let empty = without_repeats(empty.into_iter().map(empty_place).collect());
        if trace.is_cross_build {
            let variable = format!("ROCM_PATH_{}", trace.target.as_suffix());
            return write!(
                f,
                "This is a cross build: set {variable} to the target's ROCm."
            );
        }
        write_list(f, "not set", &unset_variables(trace))?;
        write_list(f, "nothing in", &empty)?;
        let tried_hipconfig = trace
            .candidates
            .iter()
            .any(|candidate| candidate.source == Source::Hipconfig);
        let advice = if trace.target.is_windows() {
            "Install AMD's graphics driver or HIP SDK, or set HIP_PATH to the folder that holds bin"
        } else {
            if !tried_hipconfig {
                writeln!(f, "  no hipconfig on PATH")?;
            }
            "Install ROCm's HIP runtime, or set ROCM_PATH to the folder that holds lib"
        };
        let slash = if trace.target.is_windows() { '\\' } else { '/' };
        write!(
            f,
            "{advice}{slash}{library}.\nROCM_HIP_SYS_DEBUG=1 prints every place that was tried."
        )
    }
}

/// Whether nothing more is to be said of a place than that it was looked at.
fn is_empty(candidate: &Candidate) -> bool {
    let was_named = matches!(candidate.source, Source::Variable(_) | Source::Hipconfig);
    let has_nothing = match &candidate.verdict {
        Verdict::Rejected(rejection) => matches!(
            rejection.kind(),
            RejectionKind::Missing | RejectionKind::NoRuntime
        ),
        _ => true,
    };
    has_nothing && !was_named
}

fn empty_place(candidate: &Candidate) -> String {
    match &candidate.source {
        Source::ActiveEnvironment(name) => name.clone(),
        Source::SystemLoader => "the system's library folders".to_owned(),
        _ => shown(&candidate.path),
    }
}

fn unset_variables(trace: &Trace) -> Vec<String> {
    let is_set = |name: &str| {
        let mut sources = trace.candidates.iter().map(Candidate::source);
        sources.any(|source| matches!(source, Source::Variable(set) if set.starts_with(name)))
    };
    let unset = ROCM_VARIABLES.iter().filter(|name| !is_set(name));
    unset.map(|name| name.to_string()).collect()
}

/// Writes `items` on as many lines as it takes.
fn write_list(f: &mut fmt::Formatter, label: &str, items: &[String]) -> fmt::Result {
    let Some(first) = items.first() else {
        return Ok(());
    };
    let mut line = format!("  {label}: {first}");
    for item in &items[1..items.len().min(NAMED)] {
        if line.len() + item.len() > 96 {
            writeln!(f, "{line},")?;
            line = format!("    {item}");
        } else {
            line += &format!(", {item}");
        }
    }
    match items.len().saturating_sub(NAMED) {
        0 => writeln!(f, "{line}"),
        rest => writeln!(f, "{line}, and {rest} more"),
    }
}

impl fmt::Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (source, path) = (&self.source, shown(&self.path));
        match source {
            Source::Variable(_) => write!(f, "{source}={path} ")?,
            _ => write!(f, "{path} ({source}) ")?,
        }
        let library = self.library().map(shown).unwrap_or_default();
        match &self.verdict {
            Verdict::Chosen => write!(f, "is chosen: {library}"),
            Verdict::Shadowed(other) => write!(f, "holds HIP {}, but comes later", other.version()),
            Verdict::SameAs(_) => write!(f, "leads to {library} again"),
            Verdict::Rejected(rejection) => write!(f, "{rejection}"),
        }
    }
}

impl Trace {
    pub(crate) fn print_if_debugging(&self, environment: &Environment) {
        if environment.is_on("ROCM_HIP_SYS_DEBUG") {
            self.candidates.iter().for_each(tell_stderr);
        }
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.candidates
            .iter()
            .try_for_each(|candidate| writeln!(f, "{candidate}"))
    }
}
