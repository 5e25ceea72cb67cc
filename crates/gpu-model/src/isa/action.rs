//! What a decoded instruction does, and what it can reach beyond its wave.

use super::checked::watch::Watch;
use super::lanes::{for_wide_vectors, has_wide_vectors, Lanes};
use super::wave::Wave;
use crate::gpu::memory::View;

/// Enough for the unpacked operands of the largest matrix instruction.
const SPARE_REGISTERS: usize = 112;

/// How a wave goes on after an instruction, from the most active state to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flow {
    Next,
    /// It can go on at once, but it is another wave's turn.
    Ready,
    /// It probably waits for a wave of another group, or for the host.
    Asleep,
    /// It waits until all waves of its group have arrived as often as it has.
    Barrier,
    End,
}

/// The memory that a wave shares with others.
pub struct Memory<'space> {
    pub global: View<'space>,
    /// The group's local data share, which HIP calls shared memory.
    pub local: Vec<u8>,
    /// The checks on the group, if there are any.
    pub watch: Option<Box<Watch>>,
}

/// Room for an instruction's intermediate values, which would have to be cleared on the stack.
pub type Spare = [Lanes; SPARE_REGISTERS];

pub fn spare() -> Box<Spare> {
    Box::new([Lanes::ZERO; SPARE_REGISTERS])
}

pub trait Perform: Fn(&mut Wave, &mut Memory, &mut Spare) -> Flow + Send + Sync + 'static {}
impl<F: Fn(&mut Wave, &mut Memory, &mut Spare) -> Flow + Send + Sync + 'static> Perform for F {}

/// The constructors give an `Option`, as the tables that call them do.
pub struct Action(Box<dyn Perform>);

impl Action {
    pub fn new(action: impl Perform) -> Option<Self> {
        Some(Self(Box::new(action)))
    }

    pub fn compute(action: impl Fn(&mut Wave) + Send + Sync + 'static) -> Option<Self> {
        Self::access(move |wave, _| action(wave))
    }

    pub fn access(action: impl Fn(&mut Wave, &mut Memory) + Send + Sync + 'static) -> Option<Self> {
        Self::new(move |wave: &mut Wave, memory: &mut Memory, _: &mut Spare| {
            action(wave, memory);
            Flow::Next
        })
    }

    /// An instruction that only ends its wave's turn, or does nothing.
    pub fn flow(flow: Flow) -> Option<Self> {
        Self::new(move |_: &mut Wave, _: &mut Memory, _: &mut Spare| flow)
    }

    /// An action with loops over the lanes. Mark the closure `#[inline(always)]`: it is compiled a
    /// second time, for processors with wide vectors.
    pub fn dense(
        action: impl Fn(&mut Wave, &mut Memory, &mut Spare) + Send + Sync + 'static,
    ) -> Option<Self> {
        for_wide_vectors! {
            fn widened(
                action: impl Fn(&mut Wave, &mut Memory, &mut Spare) + Send + Sync + 'static,
            ) -> Option<Action> {
                Action::new(move |wave: &mut Wave, memory: &mut Memory, spare: &mut Spare| {
                    action(wave, memory, spare);
                    Flow::Next
                })
            }
        }
        if has_wide_vectors() {
            // SAFETY: the processor has the instructions.
            return unsafe { widened(action) };
        }
        Self::new(
            move |wave: &mut Wave, memory: &mut Memory, spare: &mut Spare| {
                action(wave, memory, spare);
                Flow::Next
            },
        )
    }

    #[inline(always)]
    pub fn perform(&self, wave: &mut Wave, memory: &mut Memory, spare: &mut Spare) -> Flow {
        (self.0)(wave, memory, spare)
    }
}
