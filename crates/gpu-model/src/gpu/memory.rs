//! The GPU's address space. A device reaches only what the runtime has mapped to it.

use super::pages::{aligned, Pages, PAGE_BYTES};
use crate::device::Device;
use crate::lock;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

/// How many allocations a view tries before it searches.
const RECENT: usize = 6;

pub static ADDRESS_SPACE: AddressSpace = AddressSpace::new();

/// A type without padding for which any bytes are a valid value.
///
/// # Safety
/// Only such types may implement it.
pub unsafe trait Plain: Copy {}
// SAFETY: an integer.
unsafe impl Plain for u32 {}
// SAFETY: an integer.
unsafe impl Plain for u64 {}

/// Pages at an address.
pub struct Allocation {
    pub address: u64,
    bytes: u64,
    pages: Arc<Pages>,
    /// Where it starts in the pages.
    offset: u64,
    /// A bit for each device that can reach it.
    mapped: AtomicU32,
}

impl Allocation {
    pub fn new(address: u64, pages: Arc<Pages>) -> Self {
        Self {
            address,
            bytes: pages.bytes(),
            pages,
            offset: 0,
            mapped: AtomicU32::new(0),
        }
    }

    pub fn of_part(address: u64, pages: Arc<Pages>, offset: u64, bytes: u64) -> Option<Self> {
        pages.pointer(offset, bytes as usize)?;
        Some(Self {
            offset,
            bytes,
            ..Self::new(address, pages)
        })
    }

    pub fn is_same(&self, other: &Self) -> bool {
        let extent = |allocation: &Self| (allocation.address, allocation.bytes, allocation.offset);
        Arc::ptr_eq(&self.pages, &other.pages) && extent(self) == extent(other)
    }

    pub fn is_mapped_anywhere(&self) -> bool {
        self.mapped.load(SeqCst) != 0
    }

    pub fn set_mapped(&self, device: Device, mapped: bool) {
        if mapped {
            self.mapped.fetch_or(1 << device.index, SeqCst);
        } else {
            self.mapped.fetch_and(!(1 << device.index), SeqCst);
        }
    }

    #[inline(always)]
    fn holds(&self, device: Device, address: u64, bytes: u32) -> bool {
        let offset = address.wrapping_sub(self.address);
        let fits = offset < self.bytes && u64::from(bytes) <= self.bytes - offset;
        fits && self.mapped.load(SeqCst) & (1 << device.index) != 0
    }

    /// For an address that it holds.
    #[inline(always)]
    fn pointer(&self, address: u64) -> Option<*mut u8> {
        self.pages
            .pointer(self.offset + (address - self.address), 0)
    }
}

/// Addresses that lie in one piece of the host's memory.
pub struct Region {
    pub address: u64,
    pub bytes: u32,
    pub start: *mut u8,
}

/// The allocations of all devices, by address.
pub struct AddressSpace(Mutex<BTreeMap<u64, Arc<Allocation>>>);

impl AddressSpace {
    const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// Gives `None` if the allocation overlaps another.
    pub fn insert(&self, new: Allocation) -> Option<()> {
        let mut allocations = lock(&self.0);
        let end = new.address.checked_add(new.bytes)?;
        let before_end = allocations.range(..end).next_back();
        if before_end.is_some_and(|(address, old)| address + old.bytes > new.address) {
            return None;
        }
        allocations.insert(new.address, Arc::new(new));
        Some(())
    }

    pub fn remove(&self, address: u64) -> Option<()> {
        // A running kernel may still hold the allocation. Its next access has to fault.
        lock(&self.0).remove(&address)?.mapped.store(0, SeqCst);
        Some(())
    }

    /// The allocation that holds `address`.
    pub fn find(&self, address: u64) -> Option<Arc<Allocation>> {
        let allocations = lock(&self.0);
        let (start, allocation) = allocations.range(..=address).next_back()?;
        (address - start < allocation.bytes).then(|| Arc::clone(allocation))
    }

    /// The virtual memory API puts allocations side by side, which the host has apart. This is the
    /// last page of one and the first of the next, for an access that lies in both.
    fn bridge(&self, device: Device, address: u64) -> Option<Arc<Allocation>> {
        let start = address - address % PAGE_BYTES;
        let [first, second] = [start, start.checked_add(PAGE_BYTES)?].map(|page| {
            let is_fit = |found: &Arc<Allocation>| {
                found.pages.is_of_file() && found.holds(device, page, PAGE_BYTES as u32)
            };
            self.find(page)
                .filter(is_fit)
                .and_then(|found| Some((found.pointer(page)?, found)))
        });
        let (first, second) = (first?, second?);
        // SAFETY: the allocations keep those pages of files mapped.
        let pages = unsafe { Pages::side_by_side([first.0, second.0]) }?;
        let bridge = Allocation::new(start, Arc::new(pages));
        bridge.set_mapped(device, true);
        Some(Arc::new(bridge))
    }
}

/// One device's access to the address space. An access that would fault stops the process.
pub struct View<'a> {
    space: &'a AddressSpace,
    device: Device,
    /// Keeps the pages mapped while the view lives, and spares most accesses the lock.
    used: Vec<Arc<Allocation>>,
}

impl<'a> View<'a> {
    pub fn new(space: &'a AddressSpace, device: Device) -> Self {
        Self {
            space,
            device,
            used: Vec::new(),
        }
    }

    pub fn device(&self) -> Device {
        self.device
    }

    /// The allocation in which the device reaches all of `bytes` bytes at `address`.
    #[inline(always)]
    fn allocation(&mut self, address: u64, bytes: u32) -> Option<&Allocation> {
        let mut recent = self.used.iter().take(RECENT);
        let position = recent.position(|used| used.holds(self.device, address, bytes));
        let position = match position {
            Some(position) => position,
            None => self.search(address, bytes)?,
        };
        Some(&self.used[position])
    }

    /// Looks through all allocations, and makes the one that it finds the first of those in use.
    #[inline(never)]
    fn search(&mut self, address: u64, bytes: u32) -> Option<usize> {
        let holds = |allocation: &Arc<Allocation>| allocation.holds(self.device, address, bytes);
        let allocation = match self.used.iter().position(holds) {
            Some(position) => self.used.remove(position),
            None => (self.space.find(address).filter(holds))
                .or_else(|| self.space.bridge(self.device, address).filter(holds))?,
        };
        self.used.insert(0, allocation);
        Some(0)
    }

    /// What surrounds an access in its allocation, up to 2 GiB each way. It lives as long as the view.
    #[inline(always)]
    pub fn region(&mut self, address: u64, bytes: u32) -> Option<Region> {
        let allocation = self.allocation(address, bytes)?;
        let skipped = (address - allocation.address).saturating_sub(1 << 31);
        Some(Region {
            address: allocation.address + skipped,
            bytes: (allocation.bytes - skipped).min(u32::MAX.into()) as u32,
            start: allocation.pointer(allocation.address + skipped)?,
        })
    }

    /// The pointer is valid as long as the view.
    #[inline]
    pub fn translate(&mut self, address: u64, bytes: u32) -> Option<*mut u8> {
        self.allocation(address, bytes)?.pointer(address)
    }

    fn pointer(&mut self, address: u64, bytes: usize) -> *mut u8 {
        let pointer = self.translate(address, bytes as u32);
        pointer.unwrap_or_else(|| stop!("{}", self.page_fault(address, bytes as u32)))
    }

    /// The message for an access that cannot be translated.
    #[cold]
    pub fn page_fault(&self, address: u64, bytes: u32) -> String {
        let Device {
            index,
            architecture,
        } = self.device;
        format!("GPU page fault: {bytes} bytes at {address:#x} are not mapped to device {index} ({architecture})")
    }

    pub fn read<T: Plain>(&mut self, address: u64) -> T {
        // SAFETY: the pointer is valid for a `T`, and any bytes are one.
        unsafe {
            self.pointer(address, size_of::<T>())
                .cast::<T>()
                .read_unaligned()
        }
    }

    /// Up to four words, of which those that are not mapped read as zero.
    pub fn read_words(&mut self, address: u64, words: usize) -> u128 {
        let mut bits = 0;
        for index in 0..words {
            let address = address.wrapping_add(4 * index as u64);
            if self.translate(address, 4).is_some() {
                bits |= u128::from(self.read::<u32>(address)) << (32 * index);
            }
        }
        bits
    }

    pub fn write_bytes(&mut self, address: u64, from: &[u8]) {
        // SAFETY: the pointer is valid for that length, and no slice ever covers the pages.
        unsafe {
            self.pointer(address, from.len())
                .copy_from_nonoverlapping(from.as_ptr(), from.len())
        }
    }

    pub fn atomic_u32(&mut self, address: u64) -> &AtomicU32 {
        // SAFETY: the pointer is aligned, and `used` keeps it valid as long as `self` is.
        unsafe { AtomicU32::from_ptr(aligned(self.pointer(address, size_of::<u32>()))) }
    }

    pub fn atomic_u64(&mut self, address: u64) -> &AtomicU64 {
        // SAFETY: as in `atomic_u32`.
        unsafe { AtomicU64::from_ptr(aligned(self.pointer(address, size_of::<u64>()))) }
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn device(index: usize) -> Device {
        crate::device::parse_list("gfx908,gfx908").unwrap()[index]
    }

    fn page_at(address: u64) -> Allocation {
        let page = Box::into_raw(Box::new([0u64; 512]));
        // SAFETY: the page is never freed.
        let pages = unsafe { Pages::of_host(page.cast(), 0x1000) };
        Allocation::new(address, Arc::new(pages))
    }

    /// An address space in which device 0 reaches `0x1000..0x2000`.
    pub fn one_page() -> AddressSpace {
        let space = AddressSpace::new();
        let page = page_at(0x1000);
        page.set_mapped(device(0), true);
        space.insert(page).unwrap();
        space
    }

    #[test]
    fn an_access_must_lie_within_an_allocation() {
        let space = one_page();
        let mut view = View::new(&space, device(0));
        for (address, reached) in [
            (0x1000, true),
            (0x1ffc, true),
            (0xfff, false),
            (0x1ffd, false),
            (u64::MAX, false),
        ] {
            assert_eq!(
                view.translate(address, 4).is_some(),
                reached,
                "{address:#x}"
            );
        }
    }

    #[test]
    fn a_device_reaches_only_what_is_mapped_to_it_now() {
        let space = one_page();
        let mut views = [0, 1].map(|index| View::new(&space, device(index)));
        let mut reached = || {
            views
                .each_mut()
                .map(|view| view.translate(0x1000, 1).is_some())
        };
        assert_eq!(reached(), [true, false]);
        let page = space.find(0x1000).unwrap();
        page.set_mapped(device(1), true);
        page.set_mapped(device(0), false);
        assert_eq!(reached(), [false, true]);
        space.remove(0x1000).unwrap();
        assert_eq!(reached(), [false, false]);
    }

    #[test]
    fn allocations_do_not_overlap() {
        let space = one_page();
        assert_eq!(space.insert(page_at(0x1fff)), None);
        assert_eq!(space.insert(page_at(0x1)), None);
        assert_eq!(space.insert(page_at(0x2000)), Some(()));
    }
}
