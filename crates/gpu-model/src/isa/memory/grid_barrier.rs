//! The global wave sync (GWS): counters on which the groups of a cooperative launch meet, up to GFX10.

use crate::checks::handover::LOCAL_END;
use crate::isa::action::{Action, Flow, Memory, Spare};
use crate::isa::registers::M0;
use crate::isa::syntax::Statement;
use crate::isa::wave::Wave;
use crate::lock;
use std::collections::BTreeMap;
use std::sync::Mutex;

const RESOURCES: u32 = 64;
const INSTRUCTION_BYTES: u64 = 8;

/// By the device's index and the resource's number.
static BARRIERS: Mutex<BTreeMap<(u32, u32), Barrier>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
struct Barrier {
    /// How many more waves have to wait before the one that lets them all go.
    counter: u32,
    round: u64,
}

pub fn action(name: &str, statement: &Statement) -> Option<Action> {
    let initialises = match name {
        "gws_init" => true,
        "gws_barrier" => false,
        _ => return None,
    };
    let ([count], offset) = (statement.exactly()?, statement.number("offset")? as u32);
    statement.flag("gds");
    Action::new(move |wave: &mut Wave, memory: &mut Memory, _: &mut Spare| {
        let count = wave.read32(&count, wave.active_lanes().next().unwrap_or(0));
        let resource = ((wave.scalars[M0] >> 16) + offset) % RESOURCES;
        // To the checks it is a flag, at an address that no memory has.
        let flag = LOCAL_END + u64::from(resource)..LOCAL_END + u64::from(resource) + 1;
        let mut watch = memory.watch.as_mut().filter(|_| !initialises);
        if let (Some(watch), None) = (&mut watch, wave.awaited_round) {
            watch.arrives(wave, flag.clone());
        }
        let mut barriers = lock(&BARRIERS);
        let barrier = barriers
            .entry((memory.global.device().index, resource))
            .or_default();
        match wave.awaited_round {
            _ if initialises => barrier.counter = count,
            Some(round) if round != barrier.round => wave.awaited_round = None,
            Some(_) => {}
            None if barrier.counter == 0 => {
                (barrier.counter, barrier.round) = (count, barrier.round + 1)
            }
            None => {
                barrier.counter -= 1;
                wave.awaited_round = Some(barrier.round);
            }
        }
        if wave.awaited_round.is_none() {
            if let Some(watch) = watch {
                watch.passes(wave, flag);
            }
            return Flow::Next;
        }
        // It comes here again after its sleep.
        wave.pc -= INSTRUCTION_BYTES;
        Flow::Asleep
    })
}
