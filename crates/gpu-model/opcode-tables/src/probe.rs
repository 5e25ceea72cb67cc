//! Finds an opcode's name and operands. A probe gives each field a register of its own, so the
//! disassembler's text shows which fields the instruction uses, in what order and at what size.

use crate::formats::{Format, OPCODES_IN_A_SEGMENT};
use crate::llvm::Disassembler;

const REGISTERS: [(&str, u32); 6] = [
    ("d", 16),
    ("a", 32),
    ("b", 48),
    ("c", 64),
    ("m", 80),
    ("p", 8),
];
const LITERAL: u32 = 0x1234;
const IMMEDIATE: u32 = 5;

/// LLVM refuses most encodings in which an unused field is set, so there are several probes. Each
/// lists the fields that it sets. A capital is a vector register in a field that could be scalar.
fn probes(format: &str) -> &'static [&'static str] {
    match format {
        "SOPP" => &["i", ""],
        "SOPK" => &["d i", "i"],
        "SOPC" => &["a b", "a b=5"],
        "SOP1" => &["d a", "d", "a", ""],
        "SOP2" => &["d a b", "a b"],
        "VOP1" => &["d A", "d a", ""],
        "VOPC" => &["A b"],
        "VOP2" => &["d A b"],
        "VOP3" => &[
            "d m A B C",
            "d A B C",
            "d A B c",
            "d A b c",
            "d m A B",
            "d A B",
            "d A b",
            "d a b",
            "d A",
            "d a",
        ],
        "VOP3P" => &[
            "d A B C",
            "d A B C op_sel_hi=3 op_sel_hi_c=1",
            "d A B op_sel_hi=3 op_sel_hi_c=1",
            "d A op_sel_hi=3 op_sel_hi_c=1",
        ],
        // The first half is a move.
        "VOPD" => &["d=8 A b x_op=8 x_d=1 x_a=257", "d=8 A x_op=8 x_d=1 x_a=257"],
        "SMEM" => &["d p=4", "p=4", "d", ""],
        "DS" => &[
            "d a b c", "d a b", "a b c", "a b", "d a", "d", "a", "b", "", "a gds=1", "gds=1",
        ],
        // Each generation has its own way to say that there is no scalar address.
        "FLAT" => &[
            "d a b p glc=1 th=1",
            "d a b glc=1 th=1",
            "d a b p=124 glc=1 th=1",
            "d a b p=125 glc=1",
            "d a b p",
            "p=124",
        ],
        _ => &["b p=2 glc=1 th=1", "b p=2", ""],
    }
}

/// The name and the operands, as a line of the tables has them.
pub fn opcode(llvm: &Disassembler, major: u32, format: &Format, number: u32) -> Option<String> {
    let answer = |probe: &&str| {
        let bits = encode(format, number, probe);
        Format::of(major, bits as u32).filter(|found| found.name == format.name)?;
        // A comment says that an operand is of a kind that the instruction cannot have.
        let text = llvm.text(bits).filter(|text| !text.contains("/*"))?;
        let mut words = text
            .rsplit(":: ")
            .next()?
            .split([' ', ','])
            .filter(|word| !word.is_empty());
        let name = words.next()?;
        let name = name
            .trim_end_matches("_e32")
            .trim_end_matches("_e64")
            .to_owned();
        Some((name, operands(format.name, words)))
    };
    let answers = probes(format.name).iter().rev().filter_map(answer);
    let (name, operands) = answers.max_by_key(|(_, operands)| operands.len())?;
    let operands = if operands.is_empty() {
        "-".to_owned()
    } else {
        operands.join(",")
    };
    Some(format!("{name} {operands}"))
}

fn encode(format: &Format, number: u32, probe: &str) -> u128 {
    let mut bits = u128::from(format.prefix.0) | (u128::from(LITERAL) << (32 * format.words));
    let mut set = |name: &str, value: u32| {
        if let Some(field) = format.field(name) {
            bits |= u128::from(value & ((1 << field.count) - 1)) << field.first;
        }
    };
    set("op", number);
    set("segment", number / OPCODES_IN_A_SEGMENT);
    for field in probe.split_whitespace() {
        let name = field.to_lowercase();
        let register = REGISTERS.iter().find(|(letter, _)| *letter == name);
        match (field.split_once('='), register) {
            (Some((name, value)), _) => set(name, value.parse().expect("a probe has numbers")),
            (_, Some((_, register))) => set(&name, register + 256 * u32::from(name != field)),
            _ => set(field, IMMEDIATE),
        }
    }
    bits
}

fn operands<'a>(format: &str, words: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut operands: Vec<String> = Vec::new();
    for word in words {
        let has_source = operands.iter().any(|operand| operand.starts_with('a'));
        let is_scalar = format.starts_with("SOP");
        operands.extend(match word {
            "0x1234" if format != "SMEM" => Some("k".to_owned()),
            "vcc" | "vcc_lo" => Some(if has_source { "n" } else { "m" }.to_owned()),
            // All that is no register is the one immediate, however LLVM spells it.
            _ => register(word).or_else(|| {
                let is_new = !operands.contains(&"i".to_owned())
                    && !word.starts_with("s0")
                    && !word.starts_with("s[0");
                (is_scalar && is_new).then(|| "i".to_owned())
            }),
        });
    }
    // The disassembler works out the operands of an address by itself.
    if matches!(format, "FLAT" | "BUFFER") {
        operands.retain(|operand| operand.starts_with(['d', 'b']));
    }
    operands
}

/// A register of a probe as its letter and its size, like `a2` for `v[32:33]`.
fn register(word: &str) -> Option<String> {
    let (file @ ("s" | "v" | "a"), range) = word.split_at_checked(1)? else {
        return None;
    };
    let range = range.trim_matches(['[', ']']);
    let (range, is_half) = range
        .split_once('.')
        .map_or((range, false), |(range, _)| (range, true));
    let (first, last) = range.split_once(':').unwrap_or((range, range));
    let (first, last): (u32, u32) = (first.parse().ok()?, last.parse().ok()?);
    let (letter, _) = REGISTERS.iter().find(|&&(_, register)| register == first)?;
    let letter = match (file, *letter) {
        (_, "m") => return Some("m".to_owned()),
        ("s", "d") => "s".to_owned(),
        ("a", letter) => letter.to_uppercase(),
        (_, letter) => letter.to_owned(),
    };
    Some(match last - first {
        0 if is_half => format!("{letter}h"),
        0 => letter,
        more => format!("{letter}{}", more + 1),
    })
}
