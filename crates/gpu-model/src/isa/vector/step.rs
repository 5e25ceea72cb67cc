//! An operation joined with its operands. Nearly all vector arithmetic runs through here, so this
//! is where values travel from registers to registers.

use super::destination::Destination;
use super::dpp::Dpp;
use super::operation::{Inputs, Operation, Outputs};
use super::source::Source;
use crate::isa::action::{Action, Spare};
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

    /// The bits of the mode with which the step has no modifiers, if there are such.
    fn plain_in(&self) -> Option<u32> {
        let sources = self.sources.iter().map(Source::plain_in);
        let all = sources.chain(self.destination.iter().map(Destination::plain_in));
        all.reduce(|a, b| Some(a? | b?))?
            .filter(|_| self.dpp.is_none())
    }

    /// Runs steps that all read before any writes. Most have no modifiers, and take a shorter way.
    pub fn action<const N: usize>(steps: [Self; N]) -> Option<Action> {
        let Some(mode) = steps
            .iter()
            .try_fold(0, |bits, step| Some(bits | step.plain_in()?))
        else {
            return Action::dense(
                #[inline(always)]
                move |wave, _, spare| Self::run::<N, false>(&steps, wave, spare),
            );
        };
        Action::dense(
            #[inline(always)]
            move |wave, _, spare| {
                if wave.mode.has(mode) {
                    Self::run::<N, true>(&steps, wave, spare)
                } else {
                    Self::run_flushing(&steps, wave, spare)
                }
            },
        )
    }

    #[inline(never)]
    fn run_flushing<const N: usize>(steps: &[Self; N], wave: &mut Wave, spare: &mut Spare) {
        Self::run::<N, false>(steps, wave, spare)
    }

    #[inline(always)]
    fn run<const N: usize, const IS_PLAIN: bool>(
        steps: &[Self; N],
        wave: &mut Wave,
        spare: &mut Spare,
    ) {
        let ((buffers, outputs), mut active) = (divide(spare), [0; N]);
        for index in 0..N {
            active[index] = steps[index].compute::<IS_PLAIN>(wave, buffers, &mut outputs[index]);
        }
        for index in 0..N {
            steps[index].commit::<IS_PLAIN>(wave, active[index], &mut outputs[index]);
        }
    }

    /// Gives the lanes that are to be written.
    #[inline(always)]
    fn compute<const IS_PLAIN: bool>(
        &self,
        wave: &Wave,
        buffers: &mut Buffers,
        outputs: &mut Outputs,
    ) -> u64 {
        let [buffers @ .., moved] = buffers;
        let mut inputs = Inputs {
            // Absent sources are zero.
            words: [[&Lanes::ZERO; 2]; 3],
            bits: self.mask_input.map_or(0, |first| wave.mask(first)),
        };
        for (index, buffer) in buffers.iter_mut().enumerate() {
            if let Some(source) = self.sources.get(index) {
                inputs.words[index] = source.read::<IS_PLAIN>(wave, buffer);
            }
        }
        let mut active = wave.exec();
        if let (Some(dpp), false) = (&self.dpp, IS_PLAIN) {
            let words = self.operation.sources[0].width().div_ceil(32) as usize;
            active = dpp.permute(wave, &inputs.words[0][..words], moved);
            inputs.words[0] = moved.each_ref();
        }
        self.operation.apply(wave.width, active, &inputs, outputs);
        active
    }

    #[inline(always)]
    fn commit<const IS_PLAIN: bool>(&self, wave: &mut Wave, active: u64, outputs: &mut Outputs) {
        if let Some(destination) = &self.destination {
            destination.write::<IS_PLAIN>(wave, active, outputs);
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
