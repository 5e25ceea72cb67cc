//! Calls that allocate and free.

use super::call::{device, hip, Call, Status, SUCCESS};
use crate::checks::allocations::{allocations, Kind, Origin};
use crate::checks::streams::streams;
use crate::checks::{pending, transfer};
use crate::preload::mappings::with_gaps;
use crate::settings::SETTINGS;

// How much of a pool's freed memory an allocation passes over.
const MOST_PASSED: usize = 16;
const MOST_PASSED_BYTES: usize = 256 << 20;

fn add(call: &Call, start: usize, bytes: usize, kind: Kind) {
    if start == 0 || bytes == 0 {
        return;
    }
    let (caller, born) = (call.caller(), streams().next_serial());
    let is_watched = SETTINGS.checks.uninitialised
        && matches!(kind, Kind::Device(_))
        && caller.library.is_none();
    let addresses = start as u64..(start + bytes) as u64;
    allocations().add(addresses, Origin::Call(caller, kind), born, !is_watched);
}

pub fn allocate(call: &Call, kind: Kind) -> Status {
    // SAFETY: the first argument receives the pointer.
    with_gaps(|| call.then(|| add(call, unsafe { call.result(0) }, call.words[1], kind)))
}

pub fn allocate_rows(call: &mut Call) -> Status {
    with_gaps(|| {
        call.then(|| {
            // SAFETY: the first two arguments receive the pointer and the pitch.
            let [start, pitch] = [0, 1].map(|argument| unsafe { call.result(argument) });
            add(
                call,
                start,
                pitch.wrapping_mul(call.words[3]),
                Kind::Device(device()),
            );
        })
    })
}

pub fn allocate_planes(call: &mut Call) -> Status {
    with_gaps(|| {
        call.then(|| {
            // SAFETY: the first argument receives a struct that starts with the pointer and the pitch.
            let [start, pitch] = unsafe { (call.words[0] as *const [usize; 2]).read() };
            // The extent is too large for registers.
            let rows = call.words[7].wrapping_mul(call.words[8]);
            add(
                call,
                start,
                pitch.wrapping_mul(rows),
                Kind::Device(device()),
            );
        })
    })
}

/// A pool would hand out what was just freed, and so make a stale pointer valid again.
pub fn allocate_on(call: &Call, stream: usize) -> Status {
    let (handle, stream, bytes) = (call.words[stream], call.stream(Some(stream)), call.words[1]);
    if streams().is_capturing(stream) {
        return allocate(call, Kind::OfGraph);
    }
    let status = with_gaps(|| call.forward());
    if status != SUCCESS {
        return status;
    }
    let freed_at = |start: usize| {
        Some(
            allocations()
                .holding(start as u64, u64::MAX)?
                .allocation
                .freed_by()?
                .serial,
        )
    };
    let most =
        MOST_PASSED.min(MOST_PASSED_BYTES / bytes.max(1)) * usize::from(SETTINGS.checks.freed);
    // SAFETY: the first argument receives the pointer.
    let result = || unsafe { call.result(0) };
    let mut taken = vec![result()];
    while taken.len() <= most
        && freed_at(result()).is_some()
        && with_gaps(|| call.forward()) == SUCCESS
    {
        taken.push(result());
    }
    taken.sort_by_key(|&start| freed_at(start));
    // SAFETY: the others were allocated on that stream, and nothing knows of them.
    unsafe {
        (call.words[0] as *mut usize).write_unaligned(taken[0]);
        for &start in &taken[1..] {
            hip!(hipFreeAsync(start, handle));
        }
    }
    add(call, taken[0], bytes, Kind::Device(device()));
    status
}

/// Where kernels find registered memory.
fn on_device(host: usize) -> usize {
    let mut start = 0usize;
    // SAFETY: the function writes a pointer.
    unsafe { hip!(hipHostGetDevicePointer(&raw mut start, host, 0)) };
    start
}

pub fn register(call: &mut Call) -> Status {
    with_gaps(|| call.then(|| add(call, on_device(call.words[0]), call.words[1], Kind::Host)))
}

pub fn unregister(call: &mut Call) -> Status {
    let (start, work) = (on_device(call.words[0]) as u64, streams().all_work(None));
    call.then(|| {
        streams().host_has_waited(&work);
        allocations().forget(start..start + 1);
    })
}

/// Without a stream, it waits for all work.
pub fn free(call: &Call, stream: Option<usize>) -> Status {
    let (start, stream) = (
        call.words[0] as u64,
        stream.map(|argument| call.stream(Some(argument))),
    );
    if start == 0 || stream.is_some_and(|stream| streams().is_capturing(stream)) {
        return call.forward();
    }
    let caller = call.caller();
    let free = match stream {
        Some(stream) => streams().submit(caller, stream, None),
        None => streams().submit_after_all(caller),
    };
    let entry = allocations()
        .holding(start, u64::MAX)
        .cloned()
        .filter(|entry| {
            let allocation = &entry.allocation;
            let can_be_freed = matches!(allocation.kind(), Some(Kind::Device(_) | Kind::Host));
            can_be_freed && allocation.addresses.start == start && allocation.freed_by().is_none()
        });
    // HIP may unmap it before it returns.
    entry
        .iter()
        .for_each(|entry| entry.allocation.set_freed_by(Some(free.clone())));
    let status = call.forward();
    if status == SUCCESS && stream.is_none() {
        streams().host_has_waited(&free.clock);
    }
    match entry {
        Some(entry) if status == SUCCESS => {
            if SETTINGS.checks.freed {
                transfer::check_free(&entry, &free);
            }
            allocations().drain(&entry.allocation);
            pending::advance();
        }
        Some(entry) => entry.allocation.set_freed_by(None),
        None => {}
    }
    status
}
