//! The matrix instructions of each architecture, and where their elements lie.
//!
//! The places follow AMD's Matrix Instruction Calculator, except for the order of K. That makes no
//! difference as long as A and B agree.

use crate::target::Target;

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Instinct,
    Rdna3,
    Rdna4,
}

pub struct Instruction {
    pub family: Family,
    /// The compiler's builtin without its prefix, and its arguments.
    pub name: String,
    pub arguments: &'static str,
    /// The rows and columns of a block's result, K, and the blocks.
    pub size: usize,
    pub depth: usize,
    pub blocks: usize,
    /// Of A, B and the result.
    pub formats: [&'static str; 3],
    /// Whether A has only two of every four elements along K.
    pub is_sparse: bool,
    pub lanes: usize,
}

const FLOAT8: [[&str; 2]; 4] = [
    ["fp8", "fp8"],
    ["fp8", "bf8"],
    ["bf8", "fp8"],
    ["bf8", "bf8"],
];

pub fn all(target: &Target) -> Vec<Instruction> {
    match target.major {
        9 if target.is("gfx908 gfx90a gfx94") => instinct(target),
        11 | 12 => radeon(target),
        _ => Vec::new(),
    }
}

fn instinct(target: &Target) -> Vec<Instruction> {
    let mut all = Vec::new();
    // `items` is how many elements of B a lane holds.
    let mut add = |shapes: &[(usize, usize)],
                   suffix: &str,
                   [a, b]: [&'static str; 2],
                   items: usize,
                   is_sparse| {
        let result = match a {
            "i8" => "i32",
            "f64" => "f64",
            _ => "f32",
        };
        let (kind, arguments) = if is_sparse {
            ("smfmac", "a, b, c, positions, 0, 0")
        } else {
            ("mfma", "a, b, c, 0, 0, 0")
        };
        for &(size, blocks) in shapes {
            let depth = items * 64 / (size * blocks);
            all.push(Instruction {
                family: Family::Instinct,
                name: format!("{kind}_{result}_{size}x{size}x{depth}{suffix}"),
                arguments,
                size,
                depth,
                blocks,
                formats: [a, b, result],
                is_sparse,
                lanes: 64,
            });
        }
    };
    let (single, several) = ([(32, 1), (16, 1)], [(32, 2), (16, 4), (4, 16)]);
    let both = [&single[..], &several].concat();
    add(&both, "f32", ["f32"; 2], 1, false);
    add(&both, "f16", ["f16"; 2], 4, false);
    add(&several, "i8", ["i8"; 2], 4, false);
    if !target.is("gfx908") {
        add(&both, "bf16_1k", ["bf16"; 2], 4, false);
        add(&[(16, 1), (4, 4)], "f64", ["f64"; 2], 1, false);
    }
    if target.is("gfx94") {
        add(&single, "_xf32", ["f32"; 2], 2, false);
        add(&single, "_i8", ["i8"; 2], 8, false);
        add(&single, "_i8", ["i8"; 2], 16, true);
        add(&single, "_f16", ["f16"; 2], 8, true);
        add(&single, "_bf16", ["bf16"; 2], 8, true);
        for [a, b] in FLOAT8 {
            add(&single, &format!("_{a}_{b}"), [a, b], 8, false);
            add(&single, &format!("_{a}_{b}"), [a, b], 16, true);
        }
    } else {
        add(&single, "i8", ["i8"; 2], 4, false);
        add(&both, "bf16", ["bf16"; 2], 2, false);
    }
    all
}

fn radeon(target: &Target) -> Vec<Instruction> {
    let (mut all, is_rdna3) = (Vec::new(), target.major == 11);
    let mut add = |suffix: &str, formats: [&'static str; 3], depth, is_sparse| {
        let (kind, generation) = match (is_sparse, is_rdna3) {
            (true, _) => ("swmmac", ""),
            (_, true) => ("wmma", ""),
            _ => ("wmma", "_gfx12"),
        };
        all.push(Instruction {
            family: if is_rdna3 {
                Family::Rdna3
            } else {
                Family::Rdna4
            },
            name: format!(
                "{kind}_{}_16x16x{depth}_{suffix}_w{}{generation}",
                formats[2], target.lanes
            ),
            arguments: match (formats[2], is_sparse) {
                ("i32", true) => "true, a, false, b, c, positions, false",
                ("i32", false) => "true, a, false, b, c, false",
                (_, true) => "a, b, c, positions",
                // The result goes into the high halves.
                ("f16" | "bf16", _) if is_rdna3 => "a, b, c, true",
                _ => "a, b, c",
            },
            size: 16,
            depth,
            blocks: 1,
            formats,
            is_sparse,
            lanes: target.lanes,
        });
    };
    for &(depth, is_sparse) in &[(16, false), (32, true)][..if is_rdna3 { 1 } else { 2 }] {
        for input in ["f16", "bf16"] {
            add(input, [input, input, "f32"], depth, is_sparse);
            add(input, [input; 3], depth, is_sparse);
        }
        add("iu8", ["i8", "u8", "i32"], depth, is_sparse);
        add("iu4", ["i4", "u4", "i32"], depth, is_sparse);
        if !is_rdna3 {
            add("iu4", ["i4", "u4", "i32"], 2 * depth, is_sparse);
            for [a, b] in FLOAT8 {
                add(&format!("{a}_{b}"), [a, b, "f32"], depth, is_sparse);
            }
        }
    }
    all
}

impl Instruction {
    /// The lanes that hold element `k` of a row of A or a column of B, and which of their items it
    /// is. `line` counts through all blocks.
    pub fn input_place(&self, operand: usize, line: usize, k: usize) -> (Vec<usize>, usize) {
        let lines = self.size * self.blocks;
        if self.family == Family::Rdna3 {
            return ((line..self.lanes).step_by(lines).collect(), k);
        }
        // Only half of a wide wave holds the smallest factors.
        let is_tiny = self.formats[0] == "i4" && self.depth >> usize::from(self.is_sparse) == 16;
        let items = self.depth * lines / if is_tiny { 32 } else { self.lanes };
        let (lane, item) = (line + lines * (k / items), k % items);
        if is_tiny && self.is_sparse && self.lanes == 64 && operand == 1 {
            // B is twice as large, and so takes the other half too.
            return (vec![lane + 32 * (item / 8)], item % 8);
        }
        (vec![lane], item)
    }

    /// The lane and the item of an element of the result.
    pub fn result_place(&self, block: usize, i: usize, j: usize) -> (usize, usize) {
        let size = self.size;
        match self.family {
            Family::Rdna3 => {
                let register = 16 * i / self.lanes;
                let is_short = self.formats[2].ends_with("16");
                (
                    16 * i % self.lanes + j,
                    if is_short { 2 * register + 1 } else { register },
                )
            }
            Family::Rdna4 if self.lanes == 32 => (16 * (i / 8) + j, i % 8),
            Family::Rdna4 => (32 * (i / 4 % 2) + 16 * (i / 8) + j, i % 4),
            Family::Instinct if self.formats[2] == "f64" => (16 * (i % 4) + 4 * block + j, i / 4),
            Family::Instinct => match size {
                4 => (4 * block + j, i),
                16 => (16 * (i / 4) + j, 4 * block + i % 4),
                _ => (32 * (i / 4 % 2) + j, 16 * block + 4 * (i / 8) + i % 4),
            },
        }
    }
}
