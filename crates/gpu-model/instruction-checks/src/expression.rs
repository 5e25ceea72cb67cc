//! Checks HIP expressions of three arguments, `a`, `b` and `c`, against Rust functions.

use crate::gpu::{Buffer, Module};
use crate::sample::{Sample, Type};
use anyhow::{bail, ensure, Result};
use std::fmt::Write;

const GROUP_SIZE: usize = 128;
const ITEMS: usize = 16 * GROUP_SIZE;
/// What the result of an inactive lane has to stay.
const UNTOUCHED: u64 = 0x5a5a_5a5a_5a5a_5a5a;

/// From the arguments of a wave's lanes and a lane's number to its result.
type Expected = dyn Fn(&[[u64; 3]], usize) -> u64;

/// Which work-items evaluate an expression.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    /// Some lanes of each wave are inactive.
    Divergent,
    Convergent,
    /// A wave has one set of arguments, so the compiler can use scalar instructions.
    Uniform,
}

pub struct Check {
    source: &'static str,
    argument: Type,
    result: Type,
    ulps: u64,
    shape: Shape,
    expected: Box<Expected>,
}

pub type Row<A, R> = (&'static str, fn(A, A, A) -> R);
/// Its function gets `a` of every lane, `b` of every lane, and the number of its own.
pub type WaveRow = (&'static str, fn(&[u32], &[u32], usize) -> u32);

/// Expressions that are right to within `ulps` units in the last place.
pub fn within<A: Sample, R: Sample>(ulps: u64, rows: &[Row<A, R>]) -> Vec<Check> {
    shaped(Shape::Divergent, ulps, rows)
}

pub fn exact<A: Sample, R: Sample>(rows: &[Row<A, R>]) -> Vec<Check> {
    within(0, rows)
}

/// Like [`exact`], and once more on the scalar unit.
pub fn on_both_units<A: Sample, R: Sample>(rows: &[Row<A, R>]) -> Vec<Check> {
    [Shape::Divergent, Shape::Uniform]
        .into_iter()
        .flat_map(|shape| shaped(shape, 0, rows))
        .collect()
}

fn shaped<A: Sample, R: Sample>(shape: Shape, ulps: u64, rows: &[Row<A, R>]) -> Vec<Check> {
    let check = |&(source, function): &Row<A, R>| Check {
        source,
        argument: A::TYPE,
        result: R::TYPE,
        ulps,
        shape,
        expected: Box::new(move |wave, lane| {
            let [a, b, c] = wave[lane].map(A::from_word);
            function(a, b, c).to_word()
        }),
    };
    rows.iter().map(check).collect()
}

/// Expressions that read other lanes, all of which are active.
pub fn across_all_lanes(rows: &[WaveRow]) -> Vec<Check> {
    across(Shape::Convergent, rows)
}

/// Expressions that read other lanes, of which only those that pass [`is_active`] run.
pub fn across_active_lanes(rows: &[WaveRow]) -> Vec<Check> {
    across(Shape::Divergent, rows)
}

fn across(shape: Shape, rows: &[WaveRow]) -> Vec<Check> {
    let check = |&(source, function): &WaveRow| Check {
        source,
        argument: u32::TYPE,
        result: u32::TYPE,
        ulps: 0,
        shape,
        expected: Box::new(move |wave, lane| {
            let [a, b] = [0, 1].map(|index| {
                wave.iter()
                    .map(|lane| lane[index] as u32)
                    .collect::<Vec<_>>()
            });
            function(&a, &b, lane).into()
        }),
    };
    rows.iter().map(check).collect()
}

/// Whether a lane runs a divergent check. `kernels/expressions.hip` has to agree.
pub fn is_active(lane: usize) -> bool {
    !lane.is_multiple_of(11)
}

/// Compiles all expressions in one module, runs each, and reports every one that is wrong.
pub fn check(families: &[(&str, Vec<Check>)], lanes: usize, options: &[&str]) -> Result<()> {
    let mut source = format!("constexpr u32 LANES = {lanes};\n");
    source.push_str(include_str!("kernels/expressions.hip"));
    for (family, checks) in families {
        for (number, check) in checks.iter().enumerate() {
            let (argument, result) = (check.argument.name, check.result.name);
            writeln!(
                source,
                "CHECK({family}_{number}, {:?}, {argument}, {result}, {})",
                check.shape, check.source
            )?;
        }
    }
    let module = Module::compile(&source, options)?;
    let mut failures = 0;
    for (family, checks) in families {
        let mut right = 0;
        for (number, check) in checks.iter().enumerate() {
            match check.run(&module, &format!("{family}_{number}"), lanes) {
                Ok(()) => right += 1,
                Err(error) => println!(
                    "`{}` on {} ({:?}): {error}",
                    check.source, check.argument.name, check.shape
                ),
            }
        }
        println!(
            "{family}: {right} of {} expressions are right",
            checks.len()
        );
        failures += checks.len() - right;
    }
    ensure!(failures == 0, "{failures} expressions are wrong");
    Ok(())
}

impl Check {
    fn run(&self, module: &Module, kernel: &str, lanes: usize) -> Result<()> {
        let mut arguments = self.argument.arguments(ITEMS, 13);
        if self.shape == Shape::Divergent {
            // The edge cases come again one lane earlier, so that none falls only to an inactive lane.
            arguments.extend_from_within(1..=ITEMS / 2);
        }
        let (input, output) = (
            Buffer::new(&arguments)?,
            Buffer::new(&vec![UNTOUCHED; arguments.len()])?,
        );
        let group_size = if self.shape == Shape::Uniform {
            1
        } else {
            GROUP_SIZE
        };
        module.run(
            kernel,
            arguments.len() / group_size,
            group_size,
            &[input.address(), output.address()],
        )?;

        let mut wrong = output
            .read()?
            .into_iter()
            .enumerate()
            .filter_map(|(item, found)| {
                let lane = item % lanes;
                let (expected, result) = if self.shape == Shape::Divergent && !is_active(lane) {
                    (UNTOUCHED, u64::TYPE)
                } else {
                    (
                        (self.expected)(&arguments[item - lane..][..lanes], lane),
                        self.result,
                    )
                };
                let describe = || {
                    format!(
                        "lane {lane} with {:x?} gives {found:#x}, not {expected:#x}",
                        arguments[item]
                    )
                };
                (!result.agree(found, expected, self.ulps)).then(describe)
            });
        match wrong.next() {
            Some(first) => bail!("{first}; {} more are wrong", wrong.count()),
            None => Ok(()),
        }
    }
}
