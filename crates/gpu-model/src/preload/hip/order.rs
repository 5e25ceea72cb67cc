//! Calls that order work: streams, events, waits and callbacks.
//!
//! A wait counts for what was submitted when it began, since other threads may go on submitting.

use super::call::{device, invoke, outside_hip, Call, Status, SUCCESS};
use crate::checks::clock::Clock;
use crate::checks::operation::Stream;
use crate::checks::streams::{streams, Kind};
use std::ops::Range;

const NON_BLOCKING: usize = 1;

pub fn create_stream(call: &Call, flags: usize) -> Status {
    let kind = match flags & NON_BLOCKING {
        0 => Kind::Blocking,
        _ => Kind::NonBlocking,
    };
    call.then(|| {
        // SAFETY: the first argument receives the stream.
        let (handle, device) = (unsafe { call.result(0) }, device());
        streams().create(Stream::Created { handle }, device, kind);
    })
}

pub fn destroy_stream(call: &mut Call) -> Status {
    // Afterwards another thread's new stream could have the handle.
    streams().destroy(Stream::Created {
        handle: call.words[0],
    });
    call.forward()
}

fn host_waits(call: &Call, work: Clock) -> Status {
    call.then(|| streams().host_has_waited(&work))
}

pub fn await_stream(call: &mut Call) -> Status {
    let stream = call.stream(Some(0));
    let work = streams().before(stream);
    host_waits(call, work)
}

pub fn await_device(call: &mut Call) -> Status {
    let device = device();
    let work = streams().all_work(Some(device));
    host_waits(call, work)
}

pub fn await_events(call: &Call, arguments: Range<usize>) -> Status {
    let mut work = Clock::new();
    for &event in &call.words[arguments] {
        work.join(&streams().before_event(event));
    }
    host_waits(call, work)
}

pub fn record_event(call: &mut Call) -> Status {
    let stream = call.stream(Some(1));
    streams().record_event(call.words[0], stream);
    call.forward()
}

pub fn wait_for_event(call: &mut Call) -> Status {
    let stream = call.stream(Some(0));
    call.then(|| streams().wait_for_event(stream, call.words[1]))
}

pub fn destroy_event(call: &mut Call) -> Status {
    streams().forget_event(call.words[0]);
    call.forward()
}

pub fn begin_capture(call: &mut Call) -> Status {
    let stream = call.stream(Some(0));
    call.then(|| streams().begin_capture(stream))
}

/// A capture that has failed ends too.
pub fn end_capture(call: &mut Call) -> Status {
    const WRONG_THREAD: Status = 908;
    const NOT_ITS_ORIGIN: Status = 903;
    let stream = call.stream(Some(0));
    let status = call.forward();
    if !matches!(status, WRONG_THREAD | NOT_ITS_ORIGIN) {
        streams().end_capture(stream);
    }
    status
}

pub fn give_up(call: &mut Call) -> Status {
    streams().give_up();
    call.forward()
}

/// The program's function, through which the host learns that the work before it has ended.
struct Callback {
    function: usize,
    data: usize,
    work: Clock,
}

pub type Relay = unsafe extern "C" fn(usize, usize, usize);
pub const HOST_FUNCTION: Relay = relay::<0>;
pub const STREAM_CALLBACK: Relay = relay::<2>;

/// # Safety
/// The argument `DATA` is a boxed [`Callback`] whose function takes the same arguments.
unsafe extern "C" fn relay<const DATA: usize>(first: usize, second: usize, third: usize) {
    let mut words = [first, second, third];
    // SAFETY: the caller's promise.
    let callback = unsafe { Box::from_raw(words[DATA] as *mut Callback) };
    streams().host_has_waited(&callback.work);
    words[DATA] = callback.data;
    outside_hip(|| {
        // SAFETY: the caller's promise.
        unsafe { invoke(callback.function as *mut _, &words) };
    });
}

pub fn call_back(call: &mut Call, relay: Relay) -> Status {
    let (stream, [_, function, data, ..]) = (call.stream(Some(0)), call.words);
    if function == 0 || streams().is_capturing(stream) {
        return call.forward();
    }
    let work = streams().wait(stream, &Clock::new());
    let callback = Box::into_raw(Box::new(Callback {
        function,
        data,
        work,
    }));
    (call.words[1], call.words[2]) = (relay as usize, callback as usize);
    let status = call.forward();
    if status != SUCCESS {
        // SAFETY: HIP has not taken it.
        drop(unsafe { Box::from_raw(callback) });
    }
    status
}
