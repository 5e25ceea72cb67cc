//! Calls that run kernels, and how their packets are known when they reach a queue.

use super::call::{Call, Status};
use crate::checks::branches::Branches;
use crate::checks::operation::Stream;
use crate::checks::pending::{Launched, Work};
use crate::checks::streams::streams;
use crate::preload::loaded::hsa;
use std::cell::RefCell;
use std::sync::Arc;

/// Where both kinds of launch configuration have their stream.
const STREAM_OFFSET: usize = 32;

thread_local!(static WORK: RefCell<Option<Work>> = const { RefCell::new(None) });

/// HIP reserves a packet's place with this, on the thread that made the call.
///
/// # Safety
/// As for the runtime's function.
#[cfg_attr(not(test), no_mangle)]
pub unsafe extern "C" fn hsa_queue_add_write_index_screlease(queue: u64, count: u64) -> u64 {
    // SAFETY: that is the function's type, and the arguments are the caller's.
    let first = unsafe {
        hsa!(hsa_queue_add_write_index_screlease: unsafe extern "C" fn(u64, u64) -> u64)(
            queue, count,
        )
    };
    WORK.with_borrow(|work| {
        work.iter()
            .for_each(|work| work.owns_packets(queue, first..first + count))
    });
    first
}

pub fn forward_as(work: Work, call: &Call) -> Status {
    WORK.set(Some(work));
    let status = call.forward();
    WORK.set(None);
    status
}

pub fn launch_on(call: &Call, stream: Stream, branches: Option<Arc<Branches>>) -> Status {
    if streams().is_capturing(stream) {
        return call.forward();
    }
    let caller = call.caller();
    let launched = Launched::new(|| streams().submit(caller, stream, branches));
    forward_as(Work::Launch(launched), call)
}

pub fn launch(call: &Call, stream: usize) -> Status {
    launch_on(call, call.stream(Some(stream)), None)
}

/// For a call after which the host may know that the stream has come this far.
pub fn launch_and_wait(call: &Call, stream: Option<usize>) -> Status {
    let stream = call.stream(stream);
    let status = launch_on(call, stream, None);
    streams().host_has_waited_for(stream);
    status
}

/// `events` is the argument with the event before the kernel. The next has the one after it.
pub fn launch_between_events(call: &Call, stream: usize, events: usize) -> Status {
    let stream = call.stream(Some(stream));
    let record = |event: usize| {
        if event != 0 {
            streams().record_event(event, stream);
        }
    };
    record(call.words[events]);
    let status = launch_on(call, stream, None);
    record(call.words[events + 1]);
    status
}

pub fn launch_configured(call: &mut Call) -> Status {
    let configuration = call.words[0];
    if configuration == 0 {
        return call.forward();
    }
    // SAFETY: the caller passes a configuration.
    let handle = unsafe { ((configuration + STREAM_OFFSET) as *const usize).read() };
    launch_on(call, call.stream_of(handle), None)
}
