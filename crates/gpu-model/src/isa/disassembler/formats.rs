//! The formats of the machine code, and where their fields lie. The generator of the opcode tables
//! compiles this file too.
//!
//! The operands' fields are `d` for the result, `m` for a mask that is written, `a`, `b` and `c` for
//! the sources, `i` for an immediate and `p` for a scalar address.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

/// The name, the generations, the leading bits of the first word, the words, and each field with
/// its first and last bit. A format comes before those whose leading bits it shares.
type Definition = (
    &'static str,
    RangeInclusive<u32>,
    &'static str,
    usize,
    &'static str,
);

#[rustfmt::skip]
const DEFINITIONS: &[Definition] = &[
    ("SOPP", 9..=12, "101111111", 1, "op:16-22 i:0-15"),
    ("SOPC", 9..=12, "101111110", 1, "op:16-22 a:0-7 b:8-15"),
    ("SOP1", 9..=12, "101111101", 1, "op:8-15 d:16-22 a:0-7"),
    ("SOPK", 9..=12, "1011", 1, "op:23-27 d:16-22 i:0-15"),
    ("SOP2", 9..=12, "10", 1, "op:23-29 d:16-22 a:0-7 b:8-15"),
    ("VOP1", 9..=12, "0111111", 1, "op:9-16 d:17-24 a:0-8"),
    ("VOPC", 9..=12, "0111110", 1, "op:17-24 a:0-8 b:9-16"),
    ("VOP2", 9..=12, "0", 1, "op:25-30 d:17-24 a:0-8 b:9-16"),
    ("VOP3P", 9..=9, "110100111", 2, VOP3P),
    ("VOP3P", 10..=12, "11001100", 2, VOP3P),
    ("VOP3", 9..=9, "110100", 2, VOP3),
    ("VOP3", 10..=12, "110101", 2, VOP3),
    // The opcode and the operands without a prefix are those of the second half.
    ("VOPD", 11..=12, "110010", 2, "op:17-21 d:49-55 a:32-40 b:41-48 x_op:22-25 x_d:56-63 x_a:0-8 x_b:9-16"),
    ("SMEM", 9..=9, "110000", 2, "op:18-25 d:6-12 p:0-5 offset:32-52 soffset:57-63 has_soffset:14 has_offset:17 glc:16"),
    ("SMEM", 10..=10, "111101", 2, "op:18-25 d:6-12 p:0-5 offset:32-52 soffset:57-63 dlc:14 glc:16"),
    ("SMEM", 11..=11, "111101", 2, "op:18-25 d:6-12 p:0-5 offset:32-52 soffset:57-63 dlc:13 glc:14"),
    ("SMEM", 12..=12, "111101", 2, "op:13-18 d:6-12 p:0-5 offset:32-55 soffset:57-63 scope:21-22 th:23-24"),
    ("DS", 9..=9, "110110", 2, "op:17-24 d:56-63 a:32-39 b:40-47 c:48-55 offset:0-15 gds:16 acc:25"),
    ("DS", 10..=12, "110110", 2, "op:18-25 d:56-63 a:32-39 b:40-47 c:48-55 offset:0-15 gds:17"),
    ("FLAT", 9..=9, "110111", 2, "op:18-24 segment:14-15 d:56-63 a:32-39 b:40-47 p:48-54 offset:0-12 lds:13 glc:16 slc:17 scc:25 acc:55"),
    ("FLAT", 10..=10, "110111", 2, "op:18-24 segment:14-15 d:56-63 a:32-39 b:40-47 p:48-54 offset:0-11 dlc:12 lds:13 glc:16 slc:17"),
    ("FLAT", 11..=11, "110111", 2, "op:18-24 segment:16-17 d:56-63 a:32-39 b:40-47 p:48-54 offset:0-12 dlc:13 glc:14 slc:15 has_a:55"),
    ("FLAT", 12..=12, "111011", 3, "op:14-21 segment:24-25 d:32-39 a:64-71 b:55-62 p:0-6 offset:72-95 has_a:49 scope:50-51 th:52-54"),
    ("BUFFER", 9..=9, "111000", 2, "op:18-24 b:40-47 a:32-39 p:48-52 soffset:56-63 offset:0-11 offen:12 idxen:13 glc:14 scc:15 lds:16 slc:17 acc:55"),
    ("BUFFER", 10..=10, "111000", 2, "op:18-25 b:40-47 a:32-39 p:48-52 soffset:56-63 offset:0-11 offen:12 idxen:13 glc:14 dlc:15 lds:16 slc:54 tfe:55"),
    ("BUFFER", 11..=11, "111000", 2, "op:18-25 b:40-47 a:32-39 p:48-52 soffset:56-63 offset:0-11 slc:12 dlc:13 glc:14 tfe:53 offen:54 idxen:55"),
    ("BUFFER", 12..=12, "110001", 3, "op:14-21 b:32-39 a:64-71 p:43-47 soffset:0-6 offset:72-95 tfe:22 scope:50-51 th:52-54 offen:62 idxen:63"),
];

const VOP3: &str = "op:16-25 d:0-7 m:8-14 a:32-40 b:41-49 c:50-58 \
    abs:8-10 op_sel:11-14 clamp:15 omod:59-60 neg:61-63";
/// The matrix instructions of GFX9 give the modifiers' bits the meanings in the last line.
const VOP3P: &str = "op:16-22 d:0-7 a:32-40 b:41-49 c:50-58 \
    neg_hi:8-10 op_sel:11-13 op_sel_hi_c:14 clamp:15 op_sel_hi:59-60 neg_lo:61-63 \
    cbsz:8-10 abid:11-14 acc_d:15 acc_a:59 acc_b:60 blgp:61-63";

pub static FORMATS: LazyLock<Vec<Format>> =
    LazyLock::new(|| DEFINITIONS.iter().map(Format::new).collect());

pub struct Format {
    pub name: &'static str,
    pub majors: RangeInclusive<u32>,
    /// The leading bits, and which bits of the first word those are.
    pub prefix: (u32, u32),
    pub words: usize,
    fields: Vec<(&'static str, Bits)>,
}

#[derive(Clone, Copy)]
pub struct Bits {
    pub first: u32,
    pub count: u32,
}

impl Format {
    fn new(&(name, ref majors, prefix, words, fields): &Definition) -> Self {
        let number =
            |text: &str, radix| u32::from_str_radix(text, radix).expect("the table has numbers");
        let field = |text: &'static str| {
            let (name, range) = text.split_once(':')?;
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let first = number(first, 10);
            Some((
                name,
                Bits {
                    first,
                    count: number(last, 10) + 1 - first,
                },
            ))
        };
        let unused = 32 - prefix.len();
        Self {
            name,
            majors: majors.clone(),
            prefix: (number(prefix, 2) << unused, u32::MAX << unused),
            words,
            fields: fields.split_whitespace().filter_map(field).collect(),
        }
    }

    pub fn of(major: u32, word: u32) -> Option<&'static Self> {
        let fits = |format: &&Self| {
            format.majors.contains(&major) && word & format.prefix.1 == format.prefix.0
        };
        FORMATS.iter().find(fits)
    }

    pub fn field(&self, name: &str) -> Option<Bits> {
        let (_, bits) = self.fields.iter().find(|(found, _)| *found == name)?;
        Some(*bits)
    }
}

/// The tables count the opcodes of FLAT through its segments: flat, scratch and global.
pub const OPCODES_IN_A_SEGMENT: u32 = 256;

/// VOP3 also encodes the instructions of the three short vector formats. Gives the format whose
/// table has one of its opcodes, and the number there.
pub fn origin_of_vop3(major: u32, number: u32) -> (&'static str, u32) {
    let vop1 = if major == 9 { 0x140 } else { 0x180 };
    match number {
        ..0x100 => ("VOPC", number),
        0x100..0x140 => ("VOP2", number - 0x100),
        _ if (vop1..vop1 + 0x80).contains(&number) => ("VOP1", number - vop1),
        _ => ("VOP3", number),
    }
}
