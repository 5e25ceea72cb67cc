//! The ioctls that create and destroy queues.

use super::errno::{device, Errno, INVALID};
use super::{abi, file};
use crate::gpu::pages::Pages;
use crate::gpu::queue::{Ring, RunningQueue};
use crate::lock;
use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::{Arc, Mutex};

const MAX_QUEUES: u32 = 1024;
const DOORBELL_BYTES: u64 = 8;

static QUEUES: Mutex<Queues> = Mutex::new(Queues {
    running: BTreeMap::new(),
    doorbells: BTreeMap::new(),
});

struct Queues {
    running: BTreeMap<u32, RunningQueue>,
    /// Each device's doorbells by `gpu_id`, one for every queue ID.
    doorbells: BTreeMap<u32, Arc<Pages>>,
}

pub fn create(request: &mut abi::CreateQueue) -> Result<(), Errno> {
    if request.queue_type != abi::QUEUE_TYPE_COMPUTE_AQL {
        stop!(
            "queues of type {} are not modelled, only AQL compute queues",
            request.queue_type
        );
    }
    let device = device(request.gpu_id)?;
    let mut queues = lock(&QUEUES);
    let id = (0..MAX_QUEUES)
        .find(|id| !queues.running.contains_key(id))
        .ok_or(Errno(libc::ENOMEM))?;
    let offset = file::doorbells_offset(device);
    let doorbells = match queues.doorbells.entry(request.gpu_id) {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => entry.insert(Arc::new(file::map(
            offset,
            u64::from(MAX_QUEUES) * DOORBELL_BYTES,
        )?)),
    };
    let ring = Ring {
        address: request.ring_address,
        bytes: request.ring_bytes.into(),
        read_index_address: request.read_index_address,
        write_index_address: request.write_index_address,
        doorbells: Arc::clone(doorbells),
        doorbell_offset: u64::from(id) * DOORBELL_BYTES,
    };
    request.queue_id = id;
    request.doorbell_offset = offset + ring.doorbell_offset;
    queues
        .running
        .insert(id, RunningQueue::start(device, ring)?);
    Ok(())
}

pub fn destroy(id: u32) -> Result<(), Errno> {
    // The lock is held until the queue has stopped, so that no new queue gets its doorbell.
    let mut queues = lock(&QUEUES);
    queues.running.remove(&id).ok_or(INVALID)?.stop();
    Ok(())
}
