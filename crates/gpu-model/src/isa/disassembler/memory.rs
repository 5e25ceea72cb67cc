//! The operands and modifiers of the formats that reach memory.

use super::line::{registers, Line};

const SCRATCH: u32 = 1;
const GLOBAL: u32 = 2;
/// In the place of a scalar address.
const OFF: u32 = 127;

/// Writes the operand with that letter, if the instruction has it. `acc` moves it to the
/// accumulation registers.
fn data(line: &mut Line, letter: &str) {
    if let Some(slot) = letter
        .chars()
        .next()
        .and_then(|letter| line.opcode.slot(letter))
    {
        let is_accumulator = line.has("acc") && line.architecture.is_cdna2_or_later();
        let file = if is_accumulator { "a" } else { "v" };
        line.push(registers(file, line.get(letter), slot.words));
    }
}

fn cache_controls(line: &mut Line) {
    for (name, on_cdna3) in [
        ("glc", "sc0"),
        ("slc", "nt"),
        ("dlc", "dlc"),
        ("scc", "sc1"),
    ] {
        if line.has(name) {
            line.modifier(if line.architecture.is_cdna3() {
                on_cdna3
            } else {
                name
            });
        }
    }
    for name in ["th", "scope"] {
        line.number(name, line.get(name));
    }
}

/// The others control caches, and have no operands.
fn moves_data(line: &Line) -> bool {
    ["_load", "_store", "_atomic"]
        .iter()
        .any(|verb| line.opcode.name.contains(verb))
}

pub fn scalar(line: &mut Line) -> Option<()> {
    if let Some(slot) = line.opcode.slot('s') {
        line.push_code(line.get("d"), slot.words)?;
    }
    if !moves_data(line) {
        return Some(());
    }
    line.push_code(2 * line.get("p"), line.opcode.slot('p')?.words)?;
    let is_gfx9 = line.architecture.major == 9;
    let has_offset = !is_gfx9 || line.has("has_offset");
    if !is_gfx9 || line.has("has_soffset") {
        line.push_code(line.get("soffset"), 1)?;
    } else if has_offset {
        line.push("0".into());
    } else {
        line.push_code(line.get("offset") & 0x7f, 1)?;
    }
    if has_offset {
        line.number("offset", line.get_signed("offset"));
    }
    cache_controls(line);
    Some(())
}

pub fn local(line: &mut Line) -> Option<()> {
    data(line, "d");
    if line.opcode.slot('a').is_some() {
        line.push(registers("v", line.get("a"), 1));
    }
    data(line, "b");
    data(line, "c");
    let offset = line.get("offset");
    if ["read2", "write2", "xchg2", "2addr"]
        .iter()
        .any(|pair| line.opcode.name.contains(pair))
    {
        line.number("offset0", offset & 0xff);
        line.number("offset1", offset >> 8);
    } else {
        line.number("offset", offset);
    }
    line.flags(&["gds"]);
    Some(())
}

pub fn flat(line: &mut Line) -> Option<()> {
    if moves_data(line) {
        flat_operands(line)?;
    }
    cache_controls(line);
    Some(())
}

fn flat_operands(line: &mut Line) -> Option<()> {
    let (segment, base, name) = (line.get("segment"), line.get("p"), line.opcode.name);
    let has_base = matches!(segment, SCRATCH | GLOBAL) && base != OFF && Some(base) != line.null();
    let is_cdna3 = line.architecture.is_cdna3();
    let address_words = match (segment, line.architecture.major) {
        _ if name.contains("addtid") => None,
        // gfx942 has this bit where the others have `lds`.
        (SCRATCH, 9) if is_cdna3 => Some(line.get("lds")),
        (SCRATCH, 9) => Some(u32::from(!has_base)),
        (SCRATCH, 10) => Some(u32::from(Some(base) == line.null())),
        (SCRATCH, _) => Some(line.get("has_a")),
        _ => Some(if has_base { 1 } else { 2 }),
    };
    let to_local = line.has("lds") && !is_cdna3;
    let returns = line.has("glc") || line.get("th") & 1 != 0;
    if !to_local && (returns || !name.contains("_atomic")) {
        data(line, "d");
    }
    match address_words {
        Some(0) => line.push("off".into()),
        Some(words) => line.push(registers("v", line.get("a"), words)),
        None => {}
    }
    data(line, "b");
    match segment {
        SCRATCH | GLOBAL if has_base => {
            line.push_code(base, if segment == GLOBAL { 2 } else { 1 })?
        }
        SCRATCH | GLOBAL => line.push("off".into()),
        _ => {}
    }
    line.number("offset", line.get_signed("offset"));
    if to_local {
        line.modifier("lds");
    }
    Some(())
}

pub fn buffer(line: &mut Line) -> Option<()> {
    if moves_data(line) {
        if !line.has("lds") {
            data(line, "b");
        }
        match line.get("idxen") + line.get("offen") {
            0 => line.push("off".into()),
            words => line.push(registers("v", line.get("a"), words)),
        }
        line.push_code(4 * line.get("p"), 4)?;
        line.push_code(line.get("soffset"), 1)?;
        line.flags(&["idxen", "offen", "lds", "tfe"]);
        line.number("offset", line.get("offset"));
        if line.has("acc") && !line.architecture.is_cdna2_or_later() {
            line.modifier("tfe");
        }
    }
    cache_controls(line);
    Some(())
}
