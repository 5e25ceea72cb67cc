//! An operation joined with its operands. Nearly all vector arithmetic runs through here, so this
//! is where values travel from registers to registers.

use super::destination::Destination;
use super::dpp::Dpp;
use super::operation::{Inputs, Operation, Outputs};
use super::source::Source;
use crate::isa::action::Action;
use crate::isa::lanes::Lanes;
use crate::isa::registers::EXEC;
use crate::isa::wave::Wave;

/// The two words of each of three sources, and of the first one after DPP has moved it.
type Buffers = [[Lanes; 2]; 4];

pub struct Step {
    pub operation: Operation,
    pub sources: Vec<Source>,
    pub destination: Option<Destination>,
    /// The scalar registers at which the masks start.
    pub mask_input: Option<usize>,
    pub mask_output: Option<usize>,
    pub dpp: Option<Box<Dpp>>,
}

impl Step {
    /// A step with no masks and no DPP.
    pub fn plain(operation: Operation, sources: Vec<Source>, destination: Destination) -> Self {
        Self {
            operation,
            sources,
            destination: Some(destination),
            mask_input: None,
            mask_output: None,
            dpp: None,
        }
    }

    pub fn action(self) -> Option<Action> {
        Action::dense(
            #[inline(always)]
            move |wave, _, spare| {
                let (buffers, [outputs, _]) = divide(spare);
                let active = self.compute(wave, buffers, outputs);
                self.commit(wave, active, outputs);
            },
        )
    }

    /// Two steps that both read before either writes.
    pub fn pair(steps: [Self; 2]) -> Option<Action> {
        Action::dense(
            #[inline(always)]
            move |wave, _, spare| {
                let ((buffers, outputs), mut active) = (divide(spare), [0; 2]);
                for index in 0..2 {
                    active[index] = steps[index].compute(wave, buffers, &mut outputs[index]);
                }
                for index in 0..2 {
                    steps[index].commit(wave, active[index], &mut outputs[index]);
                }
            },
        )
    }

    /// Gives the lanes that are to be written.
    #[inline(always)]
    fn compute(&self, wave: &Wave, buffers: &mut Buffers, outputs: &mut Outputs) -> u64 {
        let [buffers @ .., moved] = buffers;
        let mut inputs = Inputs {
            // Absent sources are zero.
            words: [[&Lanes::ZERO; 2]; 3],
            bits: self.mask_input.map_or(0, |first| wave.mask(first)),
        };
        for ((words, buffer), source) in inputs.words.iter_mut().zip(buffers).zip(&self.sources) {
            *words = source.read(wave, buffer);
        }
        let mut active = wave.exec();
        if let Some(dpp) = &self.dpp {
            let words = self.operation.sources[0].width().div_ceil(32) as usize;
            active = dpp.permute(wave, &inputs.words[0][..words], moved);
            inputs.words[0] = moved.each_ref();
        }
        self.operation.apply(wave.width, active, &inputs, outputs);
        active
    }

    #[inline(always)]
    fn commit(&self, wave: &mut Wave, active: u64, outputs: &mut Outputs) {
        if let Some(destination) = &self.destination {
            destination.write(wave, active, outputs);
        }
        if self.operation.writes_mask {
            let mask = outputs[2].mask(wave.width) & active;
            if let Some(first) = self.mask_output {
                wave.set_mask(first, mask);
            }
            if self.operation.writes_exec {
                wave.set_mask(EXEC, mask);
            }
        }
    }
}

#[inline(always)]
fn divide(spare: &mut [Lanes]) -> (&mut Buffers, &mut [Outputs; 2]) {
    let (buffers, outputs) = spare.split_at_mut(8);
    let buffers = buffers.as_chunks_mut().0.first_chunk_mut();
    let outputs = outputs.as_chunks_mut().0.first_chunk_mut();
    buffers
        .zip(outputs)
        .expect("there are enough spare registers")
}
