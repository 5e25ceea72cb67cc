//! D = A × B + C, a whole row at a time.
//!
//! In every layout, a row of the result lies in neighbouring lanes of one register, and so do the
//! columns of B. A and B agree on which lanes and items hold which part of K.

use super::input::{Input, Sparsity};
use crate::isa::action::Action;
use crate::isa::lanes::{join, Lanes, Width, HALF};
use crate::isa::operand::Operand;
use crate::isa::vector::format::Format::{self, BF16, F16, F64, I32};
use crate::isa::vector::small_floats::{nearest_bf16, nearest_f16, widen_bf16, widen_f16};
use crate::isa::wave::{Wave, UNIFORM};

/// How many registers the unpacked A, B and result can each take.
const ROOM: usize = 32;

/// A row of the result.
pub struct Row {
    /// Which of a lane's results it is, and the lane of its first column.
    pub item: usize,
    pub lane: usize,
    /// The first lanes that hold its row of A, and the first column of its B.
    pub a: usize,
    pub b: usize,
}

/// Where the matrices lie in a wave of one width.
pub struct Layout {
    pub rows: Vec<Row>,
    pub columns: usize,
    /// How many results a lane holds, and how many items of B.
    pub results: usize,
    pub items: usize,
    /// How far from the first lanes each part of K lies.
    pub parts: Vec<usize>,
    /// Whether the second half of a lane's items of B lies 32 lanes further on.
    pub is_folded: bool,
}

/// Where a 16-bit result lies.
#[derive(Clone, Copy)]
pub enum Halves {
    /// Each in a register of its own, at this shift.
    Alone(u32),
    Packed,
}

pub struct Product {
    pub inputs: [Input; 2],
    pub sparsity: Option<Sparsity>,
    /// Its `abs` and `neg` apply.
    pub addend: Operand,
    pub destination: usize,
    pub result: Format,
    pub halves: Halves,
    pub saturates: bool,
    /// For wave32 and for wave64.
    pub layouts: [Layout; 2],
}

impl Product {
    pub fn action(mut self) -> Option<Action> {
        self.addend = self.result.constant(self.addend);
        Action::dense(
            #[inline(always)]
            move |wave, _, spare| {
                let layout = &self.layouts[usize::from(wave.width == Width::Wave64)];
                let words = if self.result == F64 { 2 } else { 1 };
                let (a, rest) = spare.split_at_mut(ROOM);
                let (b, sums) = rest.split_at_mut(ROOM);
                let (a, b) = (
                    &mut a[..words * layout.items],
                    &mut b[..words * layout.items],
                );
                let sums = &mut sums[..words * layout.results];

                let stored = a.len() >> usize::from(self.sparsity.is_some());
                self.inputs[0].unpack(wave, &mut a[..stored]);
                let (near, far) = b.split_at_mut(b.len() >> usize::from(layout.is_folded));
                self.inputs[1].unpack(wave, near);
                for (near, far) in near.iter().zip(far) {
                    far[..HALF].copy_from_slice(&near[HALF..]);
                }
                if let Some(sparsity) = self.sparsity {
                    sparsity.expand(wave, a);
                }
                self.read_addend(wave, sums);
                match self.result {
                    F64 => doubles(layout, a, b, sums),
                    I32 if self.saturates => by_columns(
                        layout,
                        a,
                        b,
                        sums,
                        |sum| i64::from(sum as i32),
                        |sum, a, b| sum + i64::from(a as i32 * b as i32),
                        |sum| I32.saturate(sum) as u32,
                    ),
                    I32 => by_columns(
                        layout,
                        a,
                        b,
                        sums,
                        |sum| sum,
                        |sum, a, b| sum.wrapping_add(a.wrapping_mul(b)),
                        |sum| sum,
                    ),
                    _ => by_columns(
                        layout,
                        a,
                        b,
                        sums,
                        f32::from_bits,
                        |sum, a, b| f32::from_bits(a).mul_add(f32::from_bits(b), sum),
                        f32::to_bits,
                    ),
                }
                self.write(wave, sums);
            },
        )
    }

    /// The register and the shift of one of a lane's words of C or D.
    #[inline(always)]
    fn place(&self, index: usize) -> (usize, u32) {
        match (self.result.width(), self.halves) {
            (16, Halves::Alone(shift)) => (index, shift),
            (16, Halves::Packed) => (index / 2, 16 * (index as u32 % 2)),
            _ => (index, 0),
        }
    }

    #[inline(always)]
    fn read_addend(&self, wave: &Wave, sums: &mut [Lanes]) {
        let (width, is_wide) = (wave.width, self.result == F64);
        for (index, sum) in sums.iter_mut().enumerate() {
            let (register, mut shift) = self.place(index);
            if let Some(first) = self.addend.vector() {
                sum.copy(width, &wave.vectors[first + register]);
            } else {
                let word = if is_wide { index % 2 } else { 0 };
                sum.broadcast(
                    width,
                    (wave.read64(&self.addend, UNIFORM) >> (32 * word)) as u32,
                );
                shift = 0;
            }
            match self.result {
                F16 => sum.update(width, |_, bits| widen_f16(bits >> shift).to_bits()),
                BF16 => sum.update(width, |_, bits| widen_bf16(bits >> shift).to_bits()),
                _ => {}
            }
            let Operand {
                absolute, negated, ..
            } = self.addend;
            if (absolute || negated) && (!is_wide || index % 2 == 1) {
                let (clear, flip) = (u32::from(absolute) << 31, u32::from(negated) << 31);
                sum.update(width, |_, bits| (bits & !clear) ^ flip);
            }
        }
    }

    #[inline(always)]
    fn write(&self, wave: &mut Wave, sums: &[Lanes]) {
        let width = wave.width;
        for (index, sum) in sums.iter().enumerate() {
            let (register, shift) = self.place(index);
            let register = &mut wave.vectors[self.destination + register];
            let merged = |old: u32, half: u32| (old & !(0xffff << shift)) | (half << shift);
            match self.result {
                F16 => register.update(width, |lane, old| {
                    merged(old, nearest_f16(f32::from_bits(sum[lane])))
                }),
                BF16 => register.update(width, |lane, old| {
                    merged(old, nearest_bf16(f32::from_bits(sum[lane])))
                }),
                _ => register.copy(width, sum),
            }
        }
    }
}

/// Adds the products to `sums`, in a type `T` that `start` and `end` convert from and to.
#[inline(always)]
fn by_columns<T: Copy>(
    layout: &Layout,
    a: &[Lanes],
    b: &[Lanes],
    sums: &mut [Lanes],
    start: impl Fn(u32) -> T,
    add: impl Fn(T, u32, u32) -> T,
    end: impl Fn(T) -> u32,
) {
    match layout.columns {
        4 => rows::<4, T>(layout, a, b, sums, start, add, end),
        16 => rows::<16, T>(layout, a, b, sums, start, add, end),
        _ => rows::<32, T>(layout, a, b, sums, start, add, end),
    }
}

#[inline(always)]
fn rows<const COLUMNS: usize, T: Copy>(
    layout: &Layout,
    a: &[Lanes],
    b: &[Lanes],
    sums: &mut [Lanes],
    start: impl Fn(u32) -> T,
    add: impl Fn(T, u32, u32) -> T,
    end: impl Fn(T) -> u32,
) {
    for row in &layout.rows {
        let results = &mut sums[row.item][row.lane..][..COLUMNS];
        let mut totals = [start(0); COLUMNS];
        for column in 0..COLUMNS {
            totals[column] = start(results[column]);
        }
        for part in &layout.parts {
            for (a, b) in a.iter().zip(b) {
                let (factor, columns) = (a[part + row.a], &b[part + row.b..][..COLUMNS]);
                for column in 0..COLUMNS {
                    totals[column] = add(totals[column], factor, columns[column]);
                }
            }
        }
        for column in 0..COLUMNS {
            results[column] = end(totals[column]);
        }
    }
}

/// A lane has one item of A and of B, and each value takes two registers.
#[inline(always)]
fn doubles(layout: &Layout, a: &[Lanes], b: &[Lanes], sums: &mut [Lanes]) {
    let value = |words: &[Lanes], lane: usize| f64::from_bits(join(words[1][lane], words[0][lane]));
    for row in &layout.rows {
        let words = &mut sums[2 * row.item..][..2];
        for column in 0..layout.columns {
            let lane = row.lane + column;
            let mut sum = value(words, lane);
            for part in &layout.parts {
                sum = value(a, part + row.a).mul_add(value(b, part + row.b + column), sum);
            }
            (words[0][lane], words[1][lane]) = (sum.to_bits() as u32, (sum.to_bits() >> 32) as u32);
        }
    }
}
