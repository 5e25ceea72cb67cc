//! The state of a capture.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rocm_hip_sys::{hipStream_t, ihipStream_t};

use super::resource::{exclusively, Access, Resource};
use super::timeline::Timeline;
use crate::device::Handle;
use crate::error::Result;
use crate::lock::lock;

/// A resource, and whether it is written.
pub(crate) type Held = (Arc<Resource>, bool);

/// Takes the place of a stream while a graph is captured.
///
/// The work goes to a stream of its own, since one whose capture has failed is lost for good, and
/// since other streams and threads may need the real one meanwhile.
pub(crate) struct Recording {
    /// That of the real stream.
    pub timeline: Arc<Timeline>,
    stream: Handle<ihipStream_t>,
    /// By address. It is `None` once the capture has ended.
    held: Mutex<Option<BTreeMap<usize, Held>>>,
}

impl Recording {
    pub fn new(timeline: Arc<Timeline>, stream: hipStream_t) -> Arc<Self> {
        Arc::new(Self {
            timeline,
            stream: Handle::new(stream),
            held: Mutex::new(Some(BTreeMap::new())),
        })
    }

    pub fn is_active(&self) -> bool {
        lock(&self.held).is_some()
    }

    /// Calls `enqueue` with the capturing stream, unless the capture has ended.
    pub fn record<T>(
        &self,
        accesses: &mut [Access],
        enqueue: impl FnOnce(hipStream_t) -> Result<T>,
    ) -> Option<Result<T>> {
        let mut held = lock(&self.held);
        let held = held.as_mut()?;
        for access in &*accesses {
            let entry = held.entry(Arc::as_ptr(access.resource) as usize);
            entry.or_insert_with(|| (access.resource.clone(), false)).1 |= access.writes;
        }
        Some(exclusively(accesses, || enqueue(self.stream.get())))
    }

    /// Whether the result of these accesses would depend on work that has only been recorded.
    pub fn conflicts_with(&self, accesses: &[Access]) -> bool {
        let held = lock(&self.held);
        let conflicts = |access: &Access| {
            let entry = held
                .as_ref()?
                .get(&(Arc::as_ptr(access.resource) as usize))?;
            Some(entry.1 || access.writes)
        };
        accesses
            .iter()
            .any(|access| conflicts(access) == Some(true))
    }

    /// Ends the recording, and gives what its work uses.
    pub fn finish(&self) -> Vec<Held> {
        let held = lock(&self.held).take();
        held.unwrap_or_default().into_values().collect()
    }
}
