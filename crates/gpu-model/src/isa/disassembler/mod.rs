//! Turns machine code into lines of assembly, in nearly the syntax of LLVM.
//!
//! The model has its own, because the disassembler that a runtime brings changes from release to
//! release, may be older than the GPU, and refuses encodings that hardware runs.

mod formats;
mod line;
mod memory;
mod opcodes;
mod vector;

pub use opcodes::runs_on;

use crate::device::Architecture;
use formats::{Format, OPCODES_IN_A_SEGMENT};
use line::{field, Line, LITERAL};

/// The longest instruction.
pub const MAX_WORDS: usize = 3;

/// The text of the instruction that starts in the low bits, and how many words it has.
pub fn disassemble(architecture: Architecture, bits: u128) -> Option<(String, usize)> {
    let format = Format::of(architecture.major, bits as u32)?;
    let number = field(format, bits, "op") + OPCODES_IN_A_SEGMENT * field(format, bits, "segment");
    let (table, number) = match format.name {
        "VOP3" => formats::origin_of_vop3(architecture.major, number),
        name => (name, number),
    };
    let mut line = Line::new(
        architecture,
        format,
        opcodes::find(architecture, table, number)?,
        bits,
    );
    match format.name {
        "VOPD" => return Some((vector::dual_issue(&mut line)?, line.words)),
        "VOP1" | "VOP2" | "VOPC" | "VOP3" => vector::plain(&mut line, table == "VOPC"),
        "VOP3P" => vector::packed(&mut line),
        "SMEM" => memory::scalar(&mut line),
        "DS" => memory::local(&mut line),
        "FLAT" => memory::flat(&mut line),
        "BUFFER" => memory::buffer(&mut line),
        _ => scalar(&mut line),
    }?;
    Some((line.finish(), line.words))
}

fn scalar(line: &mut Line) -> Option<()> {
    for slot in line.opcode.slots() {
        match slot.letter {
            's' => line.push_code(line.get("d"), slot.words)?,
            'a' => line.push_code(line.get("a"), slot.words)?,
            'b' => line.push_code(line.get("b"), slot.words)?,
            'k' => line.push_code(LITERAL, 1)?,
            // A format with no field for it has it in its last source.
            _ => {
                let name = ["i", "b", "a"]
                    .into_iter()
                    .find(|name| line.format.field(name).is_some())?;
                line.push(format!("{:#x}", line.get(name)));
            }
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::instruction::translate;

    /// The encodings are from LLVM's assembler.
    #[test]
    fn each_format_is_read() {
        for (architecture, words, text) in [
// LLVM 21 cannot read this one back, and rocBLAS has it.
("gfx908", &[0xd0da_0020, 0x0000_4104][..], "v_cmpx_eq_u32 s[32:33], v4, s32"),
("gfx908", &[0xc006_0103, 0x0000_0010], "s_load_dwordx2 s[4:5], s[6:7], 0 offset:16"),
("gfx908", &[0x6802_06f9, 0x860a_1502], "v_add_u32 v1, sext(v2), s3 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_2 src1_sel:DWORD"),
("gfx90a", &[0xda6e_0201, 0x0200_0001], "ds_read2_b32 a[2:3], v1 offset0:1 offset1:2"),
("gfx942", &[0xd3c9_0100, 0x0bca_2902], "v_mfma_f32_16x16x4_4b_f16 v[0:15], a[2:3], v[20:21], 1.0 cbsz:1"),
("gfx1030", &[0xe030_7008, 0x8001_0102], "buffer_load_dword v1, v[2:3], s[4:7], 0 idxen offen offset:8 glc"),
("gfx1100", &[0xd613_8101, 0x200d_ff02, 0x0000_1234], "v_fma_f32 v1, neg(|v2|), 0x1234, s3 clamp"),
("gfx1100", &[0x7f02_38e9, 0x0539_7702], "v_mov_b16 v1.h, v2 dpp8:[7,6,5,4,3,2,1,0]"),
("gfx1100", &[0xc850_0702, 0x0104_0005, 0x0000_1234], "v_dual_fmaak_f32 v1, v2, v3, 0x1234 :: v_dual_mov_b32 v4, s5"),
("gfx1201", &[0xee0d_4004, 0x0190_0001, 0xffff_fc02], "global_atomic_add_u32 v1, v2, v3, s[4:5] offset:-4 th:1"),
        ] {
            let bits = (0..).zip(words).map(|(index, &word): (u32, &u32)| u128::from(word) << (32 * index)).sum();
            let found = disassemble(Architecture::parse(architecture).unwrap(), bits);
            assert_eq!(found, Some((text.to_owned(), words.len())));
        }
    }

    #[test]
    fn any_bits_are_decoded_or_refused_without_a_panic() {
        let mut rng = fastrand::Rng::with_seed(13);
        for name in ["gfx908", "gfx942", "gfx1030", "gfx1100", "gfx1201"] {
            let (architecture, mut modelled) = (Architecture::parse(name).unwrap(), 0);
            for _ in 0..5000 {
                let bits = (rng.u128(..) & rng.u128(..)) | u128::from(rng.u32(..) << 16);
                if let Some((text, words)) = disassemble(architecture, bits) {
                    assert!(words <= MAX_WORDS, "{text}");
                    modelled += usize::from(translate(&text, architecture, None).is_some());
                }
            }
            assert!(modelled > 1000, "{name}: {modelled}");
        }
    }
}
