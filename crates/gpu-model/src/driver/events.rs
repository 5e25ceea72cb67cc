//! The ioctls that create events and wait for them.

use super::errno::{Errno, INVALID};
use super::{abi, file};
use crate::gpu::events::EVENTS;
use std::time::Duration;

pub fn create(event: &mut abi::CreateEvent) -> Result<(), Errno> {
    let id = EVENTS
        .create(event.auto_reset != 0)
        .ok_or(Errno(libc::ENOMEM))?;
    (event.event_id, event.slot, event.trigger_data) = (id, id, id);
    event.page_offset = file::EVENT_PAGE_OFFSET;
    Ok(())
}

/// # Safety
/// `request.events` points to `request.count` entries.
pub unsafe fn wait(request: &mut abi::WaitEvents) -> Result<(), Errno> {
    // SAFETY: the caller's promise.
    let events = unsafe { std::slice::from_raw_parts_mut(request.events, request.count as usize) };
    let mut awaited: Vec<_> = events
        .iter()
        .map(|event| (event.event_id, event.age))
        .collect();
    let timeout = match request.timeout_ms {
        abi::WAIT_FOREVER => Duration::MAX,
        milliseconds => Duration::from_millis(milliseconds.into()),
    };
    let happened = EVENTS
        .wait(&mut awaited, request.wait_for_all != 0, timeout)
        .ok_or(INVALID)?;
    for (event, (_, age)) in events.iter_mut().zip(awaited) {
        event.age = age;
    }
    request.result = if happened {
        abi::WAIT_COMPLETE
    } else {
        abi::WAIT_TIMEOUT
    };
    Ok(())
}
