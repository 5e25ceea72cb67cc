//! Hands the suites to libtest-mimic, and names every test that was skipped.
//!
//! `cargo xtask test` selects tests through two variables, for which libtest has no option:
//! `SYSTEM_TESTS_QUICK` leaves out the slow suites, and `SYSTEM_TESTS_NAMED` lists several filters.

mod fixtures;
mod outcome;

use std::env;
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;
use libtest_mimic::{Arguments, Completion, Trial};
use testbed::build_dir;

pub use fixtures::shared;
use outcome::{Outcome, Rules};

pub struct Test {
    name: String,
    body: Box<dyn FnOnce() -> Result<()> + Send>,
}

impl Test {
    /// A body that returns a [`Skip`](testbed::skip::Skip) shows as skipped.
    pub fn new(
        name: impl Into<String>,
        body: impl FnOnce() -> Result<()> + Send + 'static,
    ) -> Self {
        let (name, body) = (name.into(), Box::new(body));
        Self { name, body }
    }

    /// One test for each of `cases`, named `name::case`.
    pub fn for_each<Case: ToString + Send + 'static>(
        name: &str,
        cases: impl IntoIterator<Item = Case>,
        body: fn(Case) -> Result<()>,
    ) -> Vec<Self> {
        let test =
            |case: Case| Self::new(format!("{name}::{}", case.to_string()), move || body(case));
        cases.into_iter().map(test).collect()
    }
}

/// Tests that are named after their functions.
macro_rules! tests {
    ($($function:ident),* $(,)?) => {
        vec![$($crate::harness::Test::new(stringify!($function), $function)),*]
    };
}
pub(crate) use tests;

#[derive(Clone, Copy, PartialEq)]
enum Pace {
    Quick,
    Slow,
    ByNameOnly,
}

pub struct Suite {
    name: &'static str,
    pace: Pace,
    build_dir: Option<&'static str>,
    tests: Vec<Test>,
}

impl Suite {
    pub fn quick(name: &'static str, tests: Vec<Test>) -> Self {
        Self {
            name,
            pace: Pace::Quick,
            build_dir: None,
            tests,
        }
    }

    /// A suite that plain `cargo xtask test` leaves out.
    pub fn slow(name: &'static str, tests: Vec<Test>) -> Self {
        Self {
            pace: Pace::Slow,
            ..Self::quick(name, tests)
        }
    }

    /// A suite that runs only when a filter begins with its name.
    pub fn by_name_only(name: &'static str, tests: Vec<Test>) -> Self {
        Self {
            pace: Pace::ByNameOnly,
            ..Self::quick(name, tests)
        }
    }

    /// Its tests take turns in the target folder `name`, with all others that name it.
    pub fn building_in(self, name: &'static str) -> Self {
        Self {
            build_dir: Some(name),
            ..self
        }
    }

    /// Each test, and how far into the suite it lies.
    fn into_trials(self, rules: Rules) -> impl Iterator<Item = (f64, Trial)> {
        let count = self.tests.len() as f64;
        (0..)
            .zip(self.tests)
            .map(move |(index, Test { name, body })| {
                let name = format!("{}::{name}", self.name);
                let trial = Trial::ignorable_test(name.clone(), move || {
                    let start = Instant::now();
                    let result = match self.build_dir {
                        Some(dir) => build_dir::with_named(dir, body),
                        None => body(),
                    };
                    DURATIONS.lock()?.push((start.elapsed(), name.clone()));
                    match rules.judge(result) {
                        Outcome::Passed => Ok(Completion::Completed),
                        Outcome::Failed(reason) => Err(reason.into()),
                        Outcome::Skipped(reason) => {
                            SKIPPED.lock()?.push(format!("{name}: {reason}"));
                            Ok(Completion::ignored_with(reason))
                        }
                    }
                });
                (f64::from(index) / count, trial)
            })
    }
}

static SKIPPED: Mutex<Vec<String>> = Mutex::new(Vec::new());
static DURATIONS: Mutex<Vec<(Duration, String)>> = Mutex::new(Vec::new());

/// Shows where the time of a long run went. A test's time includes its wait for a download or a folder.
fn print_slow_tests() {
    const SLOW: Duration = Duration::from_secs(30);
    let mut durations = DURATIONS.lock().map(|all| all.clone()).unwrap_or_default();
    durations.sort();
    for (duration, name) in durations.iter().filter(|(duration, _)| *duration >= SLOW) {
        println!("took {} s: {name}", duration.as_secs());
    }
}

pub fn run(suites: Vec<Suite>) -> ExitCode {
    let arguments = Arguments::from_args();
    let rules = Rules {
        is_ci: env::var("CI").is_ok_and(|value| value == "true"),
        is_nextest: env::var_os("NEXTEST").is_some(),
    };
    let named = env::var("SYSTEM_TESTS_NAMED").unwrap_or_default();
    let words: Vec<&str> = named.split_whitespace().collect();
    let mut filters = words.clone();
    filters.extend(arguments.filter.as_deref());
    let (wanted, left_out): (Vec<_>, Vec<_>) =
        suites.into_iter().partition(|suite| match suite.pace {
            Pace::Quick => true,
            Pace::Slow => env::var_os("SYSTEM_TESTS_QUICK").is_none(),
            Pace::ByNameOnly => filters.iter().any(|word| word.starts_with(suite.name)),
        });

    let mut trials: Vec<_> = wanted
        .into_iter()
        .flat_map(|suite| suite.into_trials(rules))
        .collect();
    trials.retain(|(_, trial)| {
        words.is_empty() || words.iter().any(|word| trial.name().contains(word))
    });
    if !arguments.list {
        // Tests of one suite wait for the same fixtures and folders, so they are spread out.
        trials.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    }
    let conclusion = libtest_mimic::run(
        &arguments,
        trials.into_iter().map(|(_, trial)| trial).collect(),
    );
    fixtures::drop_all();
    if arguments.list {
        return conclusion.exit_code();
    }

    print_slow_tests();
    if filters.is_empty() {
        let mut names: Vec<_> = left_out.iter().map(|suite| suite.name).collect();
        names.dedup();
        println!("suites left out of this run: {}", names.join(", "));
    }
    for test in SKIPPED.lock().iter().flat_map(|skipped| skipped.iter()) {
        println!("skipped {test}");
    }
    let (passed, failed, skipped) = (
        conclusion.num_passed,
        conclusion.num_failed,
        conclusion.num_ignored,
    );
    println!("{passed} passed, {failed} failed, {skipped} skipped");
    if !words.is_empty() && passed + failed + skipped == 0 {
        eprintln!("no test has such a name; --list shows them");
        return ExitCode::FAILURE;
    }
    conclusion.exit_code()
}
