//! Has rustc measure facts, in one program for any number of sets of bindings.

use std::process::Command;

use anyhow::{Context, Result};
use testbed::cross::Wine;
use testbed::package::Package;
use testbed::process::Run;

use super::facts::{Claim, Fact};
use super::{differences, Measurements, Platform};

pub struct Set<'a> {
    /// Rust source that brings the bindings into scope.
    pub source: String,
    pub facts: Vec<Fact>,
    /// What the C compilers measured.
    pub recorded: &'a Measurements,
}

/// For each of `sets`, the labels on which it differs from its record. `package` is built and run.
pub fn false_facts(
    package: &Package,
    sets: &[Set],
    platform: Platform,
) -> Result<Vec<Vec<String>>> {
    package.write("src/main.rs", &program(sets))?;
    let output = match platform {
        Platform::Linux => {
            package.cargo("build").succeeds()?;
            Command::new(package.program("dependent")?).succeeds()?
        }
        Platform::Windows => {
            package.cargo_for_windows("build")?.succeeds()?;
            Wine::start()?
                .command(package.windows_program("dependent")?)
                .succeeds()?
        }
    };
    let mut printed = output.stdout.lines().map(str::parse::<i64>);
    let false_facts_of = |set: &Set| {
        let (mut values, mut miscomputed) = (Measurements::new(), Vec::new());
        let (constants, calls) = (
            set.facts.iter().filter(is_constant),
            set.facts.iter().filter(is_call),
        );
        for fact in constants.chain(calls) {
            let value = printed
                .next()
                .context("the program printed too few values")??;
            values.insert(fact.label.clone(), value);
        }
        for Fact { label, claim, .. } in &set.facts {
            match *claim {
                Claim::Known(value) => {
                    values.insert(label.clone(), value);
                }
                Claim::Computed(value) if set.recorded.get(label) != Some(&value) => {
                    miscomputed.push(format!("computed {label}"));
                }
                _ => {}
            }
        }
        Ok([differences(&values, set.recorded), miscomputed].concat())
    };
    sets.iter().map(false_facts_of).collect()
}

fn is_constant(fact: &&Fact) -> bool {
    matches!(fact.claim, Claim::Constant(_))
}

fn is_call(fact: &&Fact) -> bool {
    matches!(fact.claim, Claim::Call(_))
}

/// Prints each set's constants, and then its calls. Constants compile many times faster.
fn program(sets: &[Set]) -> String {
    let mut source = include_str!("measure.rs.in").to_owned();
    for (index, set) in sets.iter().enumerate() {
        let (mut constants, mut calls) = (String::new(), String::new());
        for fact in &set.facts {
            match &fact.claim {
                Claim::Constant(value) => constants += &format!("({value}) as i64,\n"),
                Claim::Call(value) => calls += &format!("({value}) as i64,\n"),
                Claim::Known(_) | Claim::Computed(_) => {}
            }
        }
        source += &format!(
            "mod set_{index} {{\nuse super::*;\n{}\n\
             static CONSTANTS: &[i64] = unsafe {{ &[{constants}] }};\n\
             pub fn print() {{ print_all(CONSTANTS); print_all(&[{calls}]); }}\n}}\n",
            set.source
        );
    }
    let prints = (0..sets.len()).map(|index| format!("set_{index}::print();"));
    source + &format!("fn main() {{ {} }}\n", String::from_iter(prints))
}
