//! The operands and modifiers of the vector formats.

use super::line::{registers, Line, FIRST_VECTOR, LITERAL, VCC};
use super::opcodes::{self, Slot};

// In the place of the first source, these say that a word of controls follows, which names it.
const DPP8: u32 = 233;
const DPP8_FETCHING_INACTIVE: u32 = 234;
const SDWA: u32 = 249;
const DPP16: u32 = 250;

/// The codes of an instruction's operands, and a bit for each source that has a modifier.
#[derive(Default)]
struct Operands {
    result: u32,
    mask: u32,
    sources: [u32; 3],
    negated: u32,
    absolute: u32,
    sign_extended: u32,
    /// Which sources are accumulation registers. The fourth bit is for the result.
    accumulators: u32,
    /// Whether the top bit of a 16-bit operand's register chooses the half.
    has_halves: bool,
}

impl Operands {
    fn of_long(line: &Line) -> Self {
        Self {
            result: line.get("d"),
            sources: ["a", "b", "c"].map(|name| line.get(name)),
            ..Self::default()
        }
    }

    fn of_short(line: &Line, [d, a, b]: [u32; 3]) -> Self {
        Self {
            result: d,
            mask: VCC,
            sources: [a, FIRST_VECTOR + b, VCC],
            has_halves: line.architecture.major >= 11,
            ..Self::default()
        }
    }

    fn write(&self, line: &mut Line) -> Option<()> {
        let mask_words = line.architecture.wave_size() / 32;
        for slot in line.opcode.slots() {
            match slot.letter.to_ascii_lowercase() {
                's' => line.push_code(self.result, slot.words)?,
                'm' => line.push_code(self.mask, mask_words)?,
                'n' => line.push_code(self.sources[2], mask_words)?,
                'k' => line.push_code(LITERAL, 1)?,
                letter => {
                    let index = "abcd".find(letter)?;
                    let code = *self
                        .sources
                        .get(index)
                        .unwrap_or(&(FIRST_VECTOR + self.result));
                    let operand = self.text(line, slot, code, index)?;
                    line.push(operand);
                }
            }
        }
        Some(())
    }

    fn text(&self, line: &mut Line, slot: Slot, code: u32, index: usize) -> Option<String> {
        let has = |bits: u32| (bits >> index) & 1 != 0;
        let mut text = match code.checked_sub(FIRST_VECTOR) {
            Some(number) if has(self.accumulators) || slot.letter.is_uppercase() => {
                registers("a", number, slot.words)
            }
            Some(number @ 128..) if slot.is_half && self.has_halves => {
                format!("v{}.h", number - 128)
            }
            _ => line.operand(code, slot.words)?,
        };
        for (bits, open, close) in [
            (self.absolute, "|", "|"),
            (self.negated, "neg(", ")"),
            (self.sign_extended, "sext(", ")"),
        ] {
            if has(bits) {
                text = format!("{open}{text}{close}");
            }
        }
        Some(text)
    }
}

pub fn plain(line: &mut Line, is_comparison: bool) -> Option<()> {
    let mut operands = match line.format.name {
        "VOP3" => long(line, is_comparison),
        _ => Operands::of_short(line, ["d", "a", "b"].map(|name| line.get(name))),
    };
    if operands.sources[0] == SDWA && line.format.words == 1 && line.architecture.major <= 10 {
        sdwa(line, &mut operands, is_comparison)?;
    } else {
        dpp(line, &mut operands)?;
    }
    operands.write(line)
}

fn long(line: &mut Line, is_comparison: bool) -> Operands {
    let mut operands = Operands::of_long(line);
    operands.negated = line.get("neg");
    if !is_comparison && line.opcode.slot('m').is_some() {
        operands.mask = line.get("m");
    } else {
        (operands.mask, operands.absolute) = (operands.result, line.get("abs"));
        // Unlike LLVM's, the list always has three sources and then the result.
        if line.has("op_sel") {
            line.list("op_sel", line.get("op_sel"), 4, 1);
        }
    }
    line.flags(&["clamp"]);
    output_factor(line, line.get("omod"));
    operands
}

fn output_factor(line: &mut Line, code: u32) {
    if let Some(index) = code.checked_sub(1) {
        line.modifier(["mul:2", "mul:4", "div:2"][index as usize]);
    }
}

fn sdwa(line: &mut Line, operands: &mut Operands, is_comparison: bool) -> Option<()> {
    const FIELDS: [&str; 7] = [
        "BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD",
    ];
    let word = line.extension();
    let bits = |first: u32, count: u32| (word >> first) & ((1 << count) - 1);
    if !is_comparison {
        let unused = ["PAD", "SEXT", "PRESERVE"].get(bits(11, 2) as usize)?;
        let field = FIELDS.get(bits(8, 3) as usize)?;
        line.modifier(format!("dst_sel:{field} dst_unused:UNUSED_{unused}"));
        if bits(13, 1) != 0 {
            line.modifier("clamp");
        }
        output_factor(line, bits(14, 2));
    } else if bits(15, 1) != 0 {
        operands.mask = bits(8, 7);
    }
    operands.sources[0] = FIRST_VECTOR + bits(0, 8);
    for index in 0..1 + u32::from(line.opcode.slot('b').is_some()) {
        let start = 16 + 8 * index;
        line.modifier(format!(
            "src{index}_sel:{}",
            FIELDS.get(bits(start, 3) as usize)?
        ));
        operands.sign_extended |= bits(start + 3, 1) << index;
        operands.negated |= bits(start + 4, 1) << index;
        operands.absolute |= bits(start + 5, 1) << index;
        operands.sources[index as usize] -= FIRST_VECTOR * bits(start + 7, 1);
    }
    Some(())
}

/// Does nothing to an instruction that has no DPP.
fn dpp(line: &mut Line, operands: &mut Operands) -> Option<()> {
    let kind = operands.sources[0];
    if !matches!(kind, DPP8 | DPP8_FETCHING_INACTIVE | DPP16) {
        return Some(());
    }
    let word = line.extension();
    let bits = |first: u32, count: u32| (word >> first) & ((1 << count) - 1);
    operands.sources[0] = FIRST_VECTOR + bits(0, 8);
    if kind != DPP16 {
        line.list("dpp8", word >> 8, 8, 3);
        line.number("fi", kind - DPP8);
        return Some(());
    }
    let (control, number) = (bits(8, 9), bits(8, 4));
    match control {
        ..=0xff => line.list("quad_perm", control, 4, 2),
        0x101..=0x10f => line.number("row_shl", number),
        0x111..=0x11f => line.number("row_shr", number),
        0x121..=0x12f => line.number("row_ror", number),
        0x130 => line.number("wave_shl", 1),
        0x134 => line.number("wave_rol", 1),
        0x138 => line.number("wave_shr", 1),
        0x13c => line.number("wave_ror", 1),
        0x140 => line.modifier("row_mirror"),
        0x141 => line.modifier("row_half_mirror"),
        0x142 => line.number("row_bcast", 15),
        0x143 => line.number("row_bcast", 31),
        0x150..=0x15f if line.architecture.major == 9 => {
            line.modifier(format!("row_newbcast:{number}"))
        }
        0x150..=0x15f => line.modifier(format!("row_share:{number}")),
        0x160..=0x16f => line.modifier(format!("row_xmask:{number}")),
        _ => return None,
    }
    line.modifier(format!(
        "row_mask:{:#x} bank_mask:{:#x}",
        bits(28, 4),
        bits(24, 4)
    ));
    line.number("bound_ctrl", bits(19, 1));
    line.number("fi", bits(18, 1));
    if line.format.words == 1 {
        operands.negated = bits(20, 1) | (bits(22, 1) << 1);
        operands.absolute = bits(21, 1) | (bits(23, 1) << 1);
    }
    Some(())
}

pub fn packed(line: &mut Line) -> Option<()> {
    let (mut operands, name) = (Operands::of_long(line), line.opcode.name);
    if name.contains("mfma") {
        let result = line.get("acc_d") | u32::from(!line.architecture.is_cdna2_or_later());
        // The third source of a sparse product is no matrix.
        let addend = result & u32::from(!name.contains("smfmac"));
        operands.accumulators =
            line.get("acc_a") | (line.get("acc_b") << 1) | (addend << 2) | (result << 3);
        for name in ["cbsz", "abid", "blgp"] {
            line.number(name, line.get(name));
        }
    } else if !name.contains("accvgpr") {
        let count = 2 + u32::from(line.opcode.slot('c').is_some());
        let all = (1 << count) - 1;
        let high = (line.get("op_sel_hi") | (line.get("op_sel_hi_c") << 2)) & all;
        let usual = if name.contains("_mix") { 0 } else { all };
        if high != usual && !name.contains("wmma") {
            line.list("op_sel_hi", high, count, 1);
        }
        for name in ["op_sel", "neg_lo", "neg_hi"] {
            if line.has(name) {
                line.list(name, line.get(name), count, 1);
            }
        }
        line.flags(&["clamp"]);
        dpp(line, &mut operands)?;
    }
    operands.write(line)
}

pub fn dual_issue(line: &mut Line) -> Option<String> {
    let first = ["x_d", "x_a", "x_b"].map(|name| line.get(name));
    // One result is in an even register, and the other in an odd one.
    let second = [
        (line.get("d") << 1) | (!first[0] & 1),
        line.get("a"),
        line.get("b"),
    ];
    let halves = [
        (
            opcodes::find(line.architecture, "VOPD", line.get("x_op"))?,
            first,
        ),
        (line.opcode, second),
    ];
    let [first, second] = halves.map(|(opcode, fields)| {
        line.opcode = opcode;
        Operands::of_short(line, fields).write(line)?;
        Some(line.finish())
    });
    Some(format!("{} :: {}", first?, second?))
}
