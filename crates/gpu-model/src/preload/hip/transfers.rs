//! Copies and fills.

use super::call::{Call, Status, SUCCESS};
use super::launches::forward_as;
use crate::checks::actor::{Actor, Content, Mark};
use crate::checks::allocations::{allocations, Kind};
use crate::checks::history;
use crate::checks::operation::Stream;
use crate::checks::pending::{self, Work};
use crate::checks::report::{self, Access};
use crate::checks::streams::streams;
use crate::checks::transfer::{Extent, Source, Transfer};
use crate::settings::SETTINGS;

#[derive(Clone, Copy)]
pub enum Timing {
    /// On the default stream. The host waits, unless only the current device's memory takes part.
    Plain,
    /// On the stream in this argument. The host waits only for a copy into its pageable memory.
    On(usize),
    Waits(Option<usize>),
}

/// The arguments with the destination, the source and the width.
pub struct Rows {
    arguments: [usize; 3],
    /// Whether each is followed by the distance between rows, or by their number.
    are_many: bool,
}

impl Rows {
    pub fn one(to: usize, from: usize, width: usize) -> Self {
        Self {
            arguments: [to, from, width],
            are_many: false,
        }
    }

    pub fn many(to: usize, from: usize, width: usize) -> Self {
        Self {
            are_many: true,
            ..Self::one(to, from, width)
        }
    }

    fn extent(&self, call: &Call) -> Extent {
        let pair = |at: usize| {
            [
                call.words[at],
                if self.are_many { call.words[at + 1] } else { 1 },
            ]
        };
        let [to, from, [width, rows]] = self.arguments.map(|at| pair(at).map(|word| word as u64));
        Extent {
            to,
            from: Source::Memory(from),
            width,
            rows,
        }
    }
}

pub fn copy(call: &Call, rows: Rows, timing: Timing) -> Status {
    transfer(call, rows.extent(call), timing)
}

/// The value has `unit` bytes, and the width counts values.
pub fn fill(call: &Call, rows: Rows, unit: u32, timing: Timing) -> Status {
    let (extent, mask) = (rows.extent(call), u32::MAX >> (32 - 8 * unit));
    let value = call.words[rows.arguments[1]] as u32 & mask;
    let extent = Extent {
        from: Source::Pattern(value * (u32::MAX / mask)),
        width: extent.width.saturating_mul(unit.into()),
        ..extent
    };
    transfer(call, extent, timing)
}

fn transfer(call: &Call, extent: Extent, timing: Timing) -> Status {
    let stream = call.stream(match timing {
        Timing::Plain => None,
        Timing::On(argument) => Some(argument),
        Timing::Waits(argument) => argument,
    });
    if extent.width == 0 || extent.rows == 0 || streams().is_capturing(stream) {
        return call.forward();
    }
    let side = |address, kind| kind_at(call, stream, address, kind);
    let to = side(extent.to[0], history::Kind::Write);
    let from = match extent.from {
        Source::Memory([from, _]) => side(from, history::Kind::Read),
        Source::Pattern(_) => to,
    };
    let mut stays_on_device = false;
    if let Stream::Null { device } = stream {
        stays_on_device = [to, from] == [Some(Kind::Device(device)); 2];
        // HIP moves another device's memory through that one's null stream.
        for side in [to, from] {
            if let Some(Kind::Device(device)) = side {
                let mut streams = streams();
                let work = streams.before(Stream::Null { device });
                streams.wait(stream, &work);
            }
        }
    }
    let status = forward_as(Work::Transfer, call);
    if status != SUCCESS {
        return status;
    }
    let (caller, checks) = (call.caller(), SETTINGS.checks);
    pending::add(|| Transfer {
        operation: streams().submit(caller, stream, None),
        extent,
        checks,
    });
    let has_waited = match timing {
        Timing::Plain => !stays_on_device,
        Timing::On(_) => to.is_none(),
        Timing::Waits(_) => true,
    };
    if has_waited {
        streams().host_has_waited_for(stream);
    }
    status
}

/// Reports freed memory at once, since HIP would take its address for the host's, and crash.
fn kind_at(call: &Call, stream: Stream, address: u64, kind: history::Kind) -> Option<Kind> {
    let allocation = allocations().holding(address, u64::MAX)?.allocation.clone();
    if let Some(free) = allocation.freed_by().filter(|_| SETTINGS.checks.freed) {
        let caller = call.caller();
        let actor = &Actor::Transfer {
            operation: streams().submit(caller, stream, None),
            content: Content::Filled(0),
        };
        let mark = Mark::default();
        report::freed(
            Access {
                actor,
                mark,
                kind,
                address,
            },
            &allocation,
            &free,
        );
    }
    // A variable counts as the host's, so that a plain copy of it orders what follows.
    Some(allocation.kind().unwrap_or(Kind::Host))
}
