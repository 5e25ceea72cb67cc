//! Tells an atomic load from a plain one by the code around it, where the two are encoded alike.

use super::undefined::registers_of;
use crate::checks::code::Purpose;
use crate::checks::run::Run;
use crate::gpu::memory::{View, ADDRESS_SPACE};
use crate::isa::disassembler::{disassemble, MAX_WORDS};
use crate::isa::syntax::Statement;
use crate::lock;
use std::ops::Range;

/// How many instructions may lie between a load and its compare-and-swap, in unoptimised code too.
const REACH: usize = 160;
const LONGEST_LOOP: usize = 24;

/// `code` is the address of the load's last word.
pub fn of(run: &Run, code: u64, is_local: bool) -> Purpose {
    let Some(kernel) = &run.kernel else {
        return Purpose::Data;
    };
    *lock(&kernel.purposes).entry(code).or_insert_with(|| {
        if is_poll(run, code) {
            Purpose::Poll
        } else {
            by_what_follows(run, code, is_local)
        }
    })
}

/// The addresses and the text of the instructions from `start` on.
fn instructions(run: &Run, mut start: u64) -> impl Iterator<Item = (Range<u64>, String)> + '_ {
    let mut memory = View::new(&ADDRESS_SPACE, run.device);
    std::iter::from_fn(move || {
        let bits = memory.read_words(start, MAX_WORDS);
        let (text, words) = disassemble(run.device.architecture, bits)?;
        let addresses = start..start + 4 * words as u64;
        start = addresses.end;
        Some((addresses, text))
    })
}

fn starts_with(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

fn by_what_follows(run: &Run, code: u64, is_local: bool) -> Purpose {
    let units: &[&str] = if is_local {
        &["ds_", "flat_atomic"]
    } else {
        &["global_atomic", "flat_atomic", "buffer_atomic"]
    };
    let ends = [
        "s_endpgm",
        "s_barrier",
        "s_setpc",
        "global_store",
        "ds_write",
        "ds_store",
    ];
    let following = instructions(run, code + 4).take(REACH);
    let mut purpose = Purpose::Data;
    for (_, text) in following.take_while(|(_, text)| !starts_with(text, &ends)) {
        let mut names = ["cmps", "min", "max"].into_iter();
        if starts_with(&text, units) && names.any(|name| text.contains(name)) {
            return Purpose::Guess;
        } else if text.starts_with("s_swappc") {
            purpose = Purpose::Argument;
        }
    }
    purpose
}

/// Whether it is the only access in a loop that leaves its address as it is.
fn is_poll(run: &Run, code: u64) -> bool {
    let architecture = run.device.architecture;
    let backwards = |(addresses, text): (Range<u64>, String)| {
        let words = Statement::parse(&text, architecture)
            .operands
            .first()?
            .immediate()? as i16;
        let target = addresses.end.wrapping_add_signed(4 * i64::from(words));
        (starts_with(&text, &["s_cbranch", "s_branch"]) && target <= code)
            .then_some(target..addresses.end)
    };
    let Some(body) = instructions(run, code + 4)
        .take(LONGEST_LOOP)
        .find_map(backwards)
    else {
        return false;
    };
    let body = instructions(run, body.start).take_while(|(addresses, _)| addresses.end <= body.end);
    let (load, others): (Vec<_>, Vec<_>) =
        body.partition(|(addresses, _)| addresses.contains(&code));
    let Some((_, load)) = load.first() else {
        return false;
    };
    let operands = Statement::parse(load, architecture).operands;
    let address = Vec::from_iter(operands.iter().skip(1).flat_map(registers_of));
    let moves_address = |text: &str| {
        let operands = Statement::parse(text, architecture).operands;
        let is_constant = matches!(operands[..], [_, value] if value.immediate().is_some());
        let mut written = operands.iter().take(1).flat_map(registers_of);
        written.any(|register| address.contains(&register))
            && !(is_constant && text.contains("_mov_"))
    };
    let is_access = |text: &str| {
        starts_with(text, &["ds_", "s_barrier"])
            || ["_load_", "_store_", "_atomic_"]
                .iter()
                .any(|verb| text.contains(verb))
    };
    let mut others = others.iter().flat_map(|(_, text)| text.split("::"));
    !others.any(|text| is_access(text) || moves_address(text))
}
