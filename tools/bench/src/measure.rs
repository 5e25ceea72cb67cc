//! Medians of repeated runs.

use std::process::Command;

use anyhow::Result;
use testbed::process::Run;

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Runs a program that prints `N` numbers, and returns the median of each.
pub fn medians<const N: usize>(command: &mut Command, runs: usize) -> Result<[f64; N]> {
    let mut columns = [const { Vec::new() }; N];
    for _ in 0..runs {
        for (column, number) in columns
            .iter_mut()
            .zip(command.succeeds()?.stdout.split_whitespace())
        {
            column.push(number.parse()?);
        }
    }
    Ok(columns.map(median))
}
