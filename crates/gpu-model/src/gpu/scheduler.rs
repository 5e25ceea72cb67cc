//! Takes turns among the waves and groups of a dispatch, so that those which wait for each other
//! all make progress.

use super::memory::View;
use crate::isa::{Decoder, Flow, Memory, Wave};
use crate::topology::RESIDENT_WAVES;
use std::time::Duration;

/// How long the queue's thread rests when every wave sleeps: they wait for another queue or the host.
const REST: Duration = Duration::from_micros(100);

/// How many turns each wave of a group gets before the next group runs.
const ROUNDS_IN_A_TURN: usize = 500;

/// A work-group that has started.
pub struct Group {
    /// Each wave that has not ended, and why it last stopped.
    waves: Vec<(Wave, Flow)>,
    local: Vec<u8>,
}

impl Group {
    pub fn new(waves: Vec<Wave>, local_bytes: usize) -> Self {
        Self {
            waves: waves.into_iter().map(|wave| (wave, Flow::Ready)).collect(),
            local: vec![0; local_bytes],
        }
    }

    /// Gives each wave a turn, and tells how the most active of them stopped.
    fn advance(&mut self, decoder: &mut Decoder, global: &mut View) -> Flow {
        let mut memory = Memory {
            global,
            local: &mut self.local,
        };
        let is_at_barrier = self.waves.iter().all(|&(_, flow)| flow == Flow::Barrier);
        self.waves.retain_mut(|(wave, flow)| {
            if is_at_barrier || *flow != Flow::Barrier {
                *flow = decoder.run(wave, &mut memory);
            }
            *flow != Flow::End
        });
        self.waves
            .iter()
            .map(|&(_, flow)| flow)
            .min()
            .unwrap_or(Flow::End)
    }

    /// Runs the group until it ends, sleeps, or has run so long that it may be waiting for another.
    fn run(&mut self, decoder: &mut Decoder, global: &mut View) -> Flow {
        let mut rounds =
            std::iter::repeat_with(|| self.advance(decoder, global)).take(ROUNDS_IN_A_TURN);
        rounds
            .find(|flow| matches!(flow, Flow::Asleep | Flow::End))
            .unwrap_or(Flow::Ready)
    }
}

/// Runs all groups to their ends. They start in order, and one more starts in every round while the
/// device has room, so short groups run one at a time, and a group that waits for a later one
/// does not block it.
pub fn run(mut waiting: impl Iterator<Item = Group>, decoder: &mut Decoder, global: &mut View) {
    let mut resident: Vec<Group> = Vec::new();
    loop {
        let waves: usize = resident.iter().map(|group| group.waves.len()).sum();
        let started = if waves < RESIDENT_WAVES {
            waiting.next()
        } else {
            None
        };
        let mut is_idle = started.is_none();
        resident.extend(started);
        if resident.is_empty() {
            return;
        }
        resident.retain_mut(|group| {
            let flow = group.run(decoder, global);
            is_idle &= flow == Flow::Asleep;
            flow != Flow::End
        });
        if is_idle {
            std::thread::sleep(REST);
        }
    }
}
