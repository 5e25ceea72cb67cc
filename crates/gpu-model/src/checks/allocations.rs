//! The allocations as the program asked for them, which the driver sees only rounded up.

use super::clock::Moment;
use super::operation::{Caller, Operation};
use super::shadow::Shadow;
use crate::gpu::pages;
use crate::lock;
use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::ops::{Deref, DerefMut, Range};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard};

/// The addresses on both sides of an allocation that no other one gets.
pub const GAP_BYTES: u64 = 64 << 20;
/// How many freed allocations are remembered, with their addresses kept from further use.
const REMEMBERED: usize = 4096;

/// The process that has allocated.
static OWNER: AtomicU32 = AtomicU32::new(0);

thread_local!(static IS_HELD: Cell<bool> = const { Cell::new(false) });

pub fn allocations() -> Held {
    static ALLOCATIONS: Mutex<Allocations> = Mutex::new(Allocations {
        entries: BTreeMap::new(),
        draining: VecDeque::new(),
        remembered: VecDeque::new(),
    });
    IS_HELD.set(true);
    Held(lock(&ALLOCATIONS))
}

/// Any thread unmaps at any time: one that has the lock, through an allocator that the program
/// brings, or the only one of a forked child, which may have inherited it.
pub fn can_be_asked() -> bool {
    let owner = OWNER.load(SeqCst);
    owner != 0 && !IS_HELD.get() && owner == std::process::id()
}

pub struct Held(MutexGuard<'static, Allocations>);

impl Deref for Held {
    type Target = Allocations;

    fn deref(&self) -> &Allocations {
        &self.0
    }
}

impl DerefMut for Held {
    fn deref_mut(&mut self) -> &mut Allocations {
        &mut self.0
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        IS_HELD.set(false);
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// With the number of the device.
    Device(i32),
    /// Pinned or managed memory, which the host writes unseen.
    Host,
    /// A graph allocates and frees it unseen, each time that it runs.
    OfGraph,
}

pub enum Origin {
    Call(Caller, Kind),
    Variable(String),
}

pub struct Allocation {
    pub addresses: Range<u64>,
    pub origin: Origin,
    /// The serial number of the call. A pool hands out an address again while kernels still use it.
    born: u64,
    is_freed: AtomicBool,
    freed_by: Mutex<Option<Arc<Operation>>>,
}

impl Allocation {
    fn key(&self) -> Key {
        (self.addresses.start, self.born)
    }

    pub fn kind(&self) -> Option<Kind> {
        match self.origin {
            Origin::Call(_, kind) => Some(kind),
            Origin::Variable(_) => None,
        }
    }

    /// Whether all that writes it is seen. The host writes its own memory at will.
    pub fn can_be_undefined(&self) -> bool {
        matches!(self.kind(), Some(Kind::Device(_)))
    }

    pub fn is_a_librarys(&self) -> bool {
        matches!(self.origin, Origin::Call(caller, _) if caller.library.is_some())
    }

    #[inline]
    pub fn freed_by(&self) -> Option<Arc<Operation>> {
        let is_freed = self.is_freed.load(SeqCst);
        is_freed.then(|| lock(&self.freed_by).clone())?
    }

    pub fn set_freed_by(&self, free: Option<Arc<Operation>>) {
        self.is_freed.store(free.is_some(), SeqCst);
        *lock(&self.freed_by) = free;
    }
}

type Key = (u64, u64);

#[derive(Clone)]
pub struct Entry {
    pub allocation: Arc<Allocation>,
    /// It goes once all work before the allocation's free has ended.
    pub shadow: Option<Arc<Shadow>>,
    /// The addresses that are kept reserved in place of its mapping.
    reserved: Option<Range<u64>>,
}

pub struct Allocations {
    entries: BTreeMap<Key, Entry>,
    /// Freed, and perhaps still used by earlier work.
    draining: VecDeque<Key>,
    remembered: VecDeque<Key>,
}

impl Allocations {
    pub fn add(&mut self, addresses: Range<u64>, origin: Origin, born: u64, is_defined: bool) {
        OWNER.store(std::process::id(), SeqCst);
        let allocation = Arc::new(Allocation {
            addresses: addresses.clone(),
            origin,
            born,
            is_freed: AtomicBool::new(false),
            freed_by: Mutex::new(None),
        });
        let entry = Entry {
            allocation: Arc::clone(&allocation),
            shadow: Some(Arc::new(Shadow::new(addresses, is_defined))),
            reserved: None,
        };
        self.entries.insert(allocation.key(), entry);
    }

    /// The last allocation that starts at or before `address`, as the call of that serial meant it.
    fn at_or_before(&self, address: u64, serial: u64) -> Option<&Entry> {
        let (&(start, _), _) = self.entries.range(..=(address, u64::MAX)).next_back()?;
        let known = self.entries.range((start, 0)..=(start, serial)).next_back();
        let (_, entry) = known.or_else(|| self.entries.range((start, 0)..).next())?;
        Some(entry)
    }

    fn after(&self, address: u64, serial: u64) -> Option<&Entry> {
        let (&(start, _), _) = self.entries.range((address, u64::MAX)..).next()?;
        self.at_or_before(start, serial)
    }

    pub fn holding(&self, address: u64, serial: u64) -> Option<&Entry> {
        let entry = self.at_or_before(address, serial);
        entry.filter(|entry| entry.allocation.addresses.contains(&address))
    }

    /// The allocation that an access to `address` probably meant.
    pub fn nearest(&self, address: u64, serial: u64) -> Option<&Entry> {
        let distance = |entry: &&Entry| {
            let Range { start, end } = entry.allocation.addresses;
            address.abs_diff(address.clamp(start, end - 1))
        };
        let sides = [
            self.at_or_before(address, serial),
            self.after(address, serial),
        ];
        let nearest = sides.into_iter().flatten().min_by_key(distance);
        nearest.filter(|entry| distance(entry) < GAP_BYTES)
    }

    /// What lies at `address` in one `mapping` of the driver, and for which addresses that holds.
    /// A mapping belongs to the allocation in it, with all that its size was rounded up by.
    pub fn place(
        &self,
        address: u64,
        mapping: Range<u64>,
        serial: u64,
    ) -> (Range<u64>, Option<Entry>) {
        if let Some(entry) = self.holding(address, serial) {
            return (entry.allocation.addresses.clone(), Some(entry.clone()));
        }
        let sides = [
            self.at_or_before(address, serial),
            self.after(address, serial),
        ];
        let edges = sides.map(|side| side.map(|entry| &entry.allocation.addresses));
        let start = edges[0].map_or(0, |before| before.end).max(mapping.start);
        let end = edges[1]
            .map_or(u64::MAX, |after| after.start)
            .min(mapping.end);
        let owner = sides
            .into_iter()
            .flatten()
            .find(|Entry { allocation, .. }| {
                let Range { start, end } = allocation.addresses;
                allocation.kind().is_some() && start < mapping.end && mapping.start < end
            });
        (start..end, owner.cloned())
    }

    /// Notes that HIP has accepted the call that frees it.
    pub fn drain(&mut self, allocation: &Allocation) {
        self.draining.push_back(allocation.key());
    }

    /// Lets go of what only finished work could have used. `unfinished` is each stream's next work.
    pub fn retire(&mut self, unfinished: &[Moment]) {
        while let Some(&key) = self.draining.front() {
            if let Some(entry) = self.entries.get_mut(&key) {
                let free = entry.allocation.freed_by();
                if free.is_some_and(|free| unfinished.iter().any(|&next| free.clock.knows(next))) {
                    break;
                }
                entry.shadow = None;
                self.remembered.push_back(key);
            }
            self.draining.pop_front();
        }
        let excess = self.remembered.len().saturating_sub(REMEMBERED);
        for key in self.remembered.drain(..excess) {
            if let Some(reserved) = self.entries.remove(&key).and_then(|entry| entry.reserved) {
                let bytes = (reserved.end - reserved.start) as usize;
                // SAFETY: the mapping was made only to reserve these addresses.
                unsafe { pages::unmap(reserved.start as *mut _, bytes) };
            }
        }
    }

    pub fn forget(&mut self, addresses: Range<u64>) {
        let keys = (addresses.start, 0)..(addresses.end, 0);
        while let Some((&key, _)) = self.entries.range(keys.clone()).next() {
            self.entries.remove(&key);
        }
    }

    /// The process is about to unmap `addresses`. Tells whether to keep them reserved instead, so
    /// that no later allocation makes a stale pointer valid again.
    pub fn unmaps(&mut self, addresses: Range<u64>) -> bool {
        let keys = (addresses.start, 0)..(addresses.end, 0);
        match self.entries.range_mut(keys).next_back() {
            Some((_, entry)) if entry.allocation.freed_by().is_some() => {
                entry.reserved = Some(addresses);
                true
            }
            _ => {
                self.forget(addresses);
                false
            }
        }
    }
}
