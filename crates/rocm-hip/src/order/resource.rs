//! Things that work on a GPU uses, and the order of their uses.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard};

use super::timeline::Timeline;
use crate::device::DeviceId;
use crate::error::Result;
use crate::lock::lock;

/// An allocation, a module, a graph or a library's handle. Dropping it waits for its work.
pub(crate) struct Resource {
    pub device: DeviceId,
    uses: Mutex<Vec<LastUse>>,
    release: Option<Box<dyn FnOnce() + Send + Sync>>,
}

/// The numbers of the last work on one timeline. 0 stands for none.
struct LastUse {
    timeline: Arc<Timeline>,
    any: u64,
    write: u64,
}

impl Resource {
    /// `release` runs with the device bound, once no work uses the resource.
    pub fn new(device: DeviceId, release: impl FnOnce() + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self {
            device,
            // With room for its first stream, so that no launch on one stream allocates.
            uses: Mutex::new(Vec::with_capacity(1)),
            release: Some(Box::new(release)),
        })
    }
}

impl Drop for Resource {
    fn drop(&mut self) {
        let has_ended = |last: &LastUse| {
            let timeline = &last.timeline;
            timeline.has_completed(last.any)
                || timeline.synchronize().is_ok() && timeline.has_completed(last.any)
        };
        let is_idle = lock(&self.uses).iter().all(has_ended);
        match (self.release.take(), self.device.bind()) {
            (Some(release), Ok(_bound)) if is_idle => release(),
            // The GPU has failed or HIP has shut down. Work may still use the resource, so it stays.
            (release, _) => mem::forget(release),
        }
    }
}

/// One use of a resource, by work that is about to go to `timeline`.
pub(crate) struct Access<'a> {
    pub resource: &'a Arc<Resource>,
    pub writes: bool,
    timeline: &'a Arc<Timeline>,
    /// Held by the first access to each resource.
    guard: Option<MutexGuard<'a, Vec<LastUse>>>,
}

impl<'a> Access<'a> {
    #[inline]
    pub fn new(timeline: &'a Arc<Timeline>, resource: &'a Arc<Resource>, writes: bool) -> Self {
        Self {
            resource,
            writes,
            timeline,
            guard: None,
        }
    }
}

/// Runs `enqueue` once each stream waits for the earlier work that conflicts with its accesses.
///
/// The resources stay locked meanwhile, so that two threads agree on whose work came first.
#[inline]
pub(crate) fn in_order<T>(
    accesses: &mut [Access],
    enqueue: impl FnOnce() -> Result<T>,
) -> Result<T> {
    lock_and_follow(accesses)?;
    // Work that fails or panics may have been enqueued in part, so it is noted in any case.
    let _note = NoteOnDrop(accesses);
    enqueue()
}

/// Runs `call` while the resources are locked, for work that is recorded and does not run now.
pub(super) fn exclusively<T>(accesses: &mut [Access], call: impl FnOnce() -> T) -> T {
    accesses.sort_unstable_by_key(|access| Arc::as_ptr(access.resource));
    let resources = accesses.chunk_by(is_same_resource);
    let _guards = Vec::from_iter(resources.map(|same| lock(&same[0].resource.uses)));
    call()
}

fn lock_and_follow(accesses: &mut [Access]) -> Result<()> {
    // Every thread locks in this order, so none can deadlock.
    accesses.sort_unstable_by_key(|access| Arc::as_ptr(access.resource));
    for same in accesses.chunk_by_mut(is_same_resource) {
        let uses = lock(&same[0].resource.uses);
        for access in &*same {
            for last in uses.iter() {
                if !Arc::ptr_eq(&last.timeline, access.timeline) {
                    let number = if access.writes { last.any } else { last.write };
                    access.timeline.follow(&last.timeline, number)?;
                }
            }
        }
        same[0].guard = Some(uses);
    }
    Ok(())
}

fn is_same_resource(first: &Access, second: &Access) -> bool {
    Arc::ptr_eq(first.resource, second.resource)
}

struct NoteOnDrop<'a, 'b>(&'a mut [Access<'b>]);

impl Drop for NoteOnDrop<'_, '_> {
    fn drop(&mut self) {
        let mut numbered: Option<(&Arc<Timeline>, u64)> = None;
        for same in self.0.chunk_by_mut(is_same_resource) {
            let Some(mut uses) = same[0].guard.take() else {
                continue;
            };
            for access in &*same {
                let number = match numbered {
                    Some((timeline, number)) if Arc::ptr_eq(timeline, access.timeline) => number,
                    _ => access.timeline.advance(),
                };
                numbered = Some((access.timeline, number));
                note(&mut uses, access, number);
            }
        }
    }
}

fn note(uses: &mut Vec<LastUse>, access: &Access, number: u64) {
    let write = if access.writes { number } else { 0 };
    let is_own = |last: &&mut LastUse| Arc::ptr_eq(&last.timeline, access.timeline);
    if let Some(last) = uses.iter_mut().find(is_own) {
        (last.any, last.write) = (number, write.max(last.write));
    } else {
        uses.retain(|last| !last.timeline.has_completed(last.any));
        uses.push(LastUse {
            timeline: access.timeline.clone(),
            any: number,
            write,
        });
    }
}
