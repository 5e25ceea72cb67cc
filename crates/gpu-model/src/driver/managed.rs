//! Managed memory: the program's own pages, which the ioctl for shared virtual memory (SVM) opens to
//! devices. The model's devices reach the host's memory as fast as their own, so nothing migrates.

use super::abi::{self, SvmAttribute};
use super::errno::{device, Errno, INVALID};
use super::file;
use crate::gpu::memory::{Allocation, ADDRESS_SPACE};
use crate::gpu::pages::{Pages, PAGE_BYTES};
use crate::lock;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

/// The attributes of each page, by the address of its allocation.
static RANGES: Mutex<BTreeMap<u64, Vec<Page>>> = Mutex::new(BTreeMap::new());
/// All managed memory has ever lain between these.
static LOWEST: AtomicU64 = AtomicU64::new(u64::MAX);
static HIGHEST: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static IS_BUSY: Cell<bool> = const { Cell::new(false) };
}

/// What a program can ask back.
#[derive(Clone, Copy)]
struct Page {
    preferred_location: u32,
    prefetch_location: u32,
    flags: u32,
    /// A bit for each device that may access it, and for each that does so in place.
    accessible: u8,
    in_place: u8,
}

const FRESH: Page = Page {
    preferred_location: abi::SVM_LOCATION_UNDEFINED,
    prefetch_location: abi::SVM_LOCATION_UNDEFINED,
    flags: abi::SVM_DEFAULT_FLAGS,
    accessible: 0,
    in_place: 0,
};

/// # Safety
/// `request.count` attributes follow the request, and its addresses are the program's memory.
pub unsafe fn attributes(request: *mut abi::Svm) -> Result<(), Errno> {
    // SAFETY: the caller's promise.
    let (attributes, request) = unsafe {
        let list = std::slice::from_raw_parts_mut(request.add(1).cast(), (*request).count as usize);
        (list, &*request)
    };
    let end = request.address.checked_add(request.bytes).ok_or(INVALID)?;
    with_ranges(|ranges| {
        if request.operation != abi::SVM_SET {
            let pages: Vec<Page> = within(ranges, request.address..end)
                .flat_map(|(_, pages)| &*pages)
                .copied()
                .collect();
            let pages = if pages.is_empty() {
                &[FRESH]
            } else {
                &pages[..]
            };
            return attributes
                .iter_mut()
                .try_for_each(|attribute| get(pages, attribute));
        }
        // SAFETY: the caller's promise.
        unsafe { cover(ranges, request.address..end) }?;
        for (start, pages) in within(ranges, request.address..end) {
            for attribute in attributes.iter() {
                set(start, pages, attribute)?;
            }
        }
        Ok(())
    })
}

/// The pages among `addresses`, each run with the start of its allocation.
fn within(
    ranges: &mut BTreeMap<u64, Vec<Page>>,
    addresses: Range<u64>,
) -> impl Iterator<Item = (u64, &mut [Page])> {
    ranges
        .range_mut(..addresses.end)
        .rev()
        .map_while(move |(&start, pages)| {
            let first = (addresses.start.saturating_sub(start) / PAGE_BYTES) as usize;
            let end = pages
                .len()
                .min((addresses.end - start).div_ceil(PAGE_BYTES) as usize);
            (first < end).then(|| (start, &mut pages[first..end]))
        })
}

/// Makes allocations of the parts of `addresses` that have none.
///
/// # Safety
/// They are the program's memory, until it unmaps them.
unsafe fn cover(ranges: &mut BTreeMap<u64, Vec<Page>>, addresses: Range<u64>) -> Result<(), Errno> {
    LOWEST.fetch_min(addresses.start, SeqCst);
    HIGHEST.fetch_max(addresses.end, SeqCst);
    let end_of = |start: u64, pages: &Vec<Page>| start + pages.len() as u64 * PAGE_BYTES;
    let mut next = addresses.start;
    while next < addresses.end {
        let before = ranges
            .range(..=next)
            .next_back()
            .map(|(&start, pages)| end_of(start, pages));
        if let Some(end) = before.filter(|&end| end > next) {
            next = end;
            continue;
        }
        let end = ranges
            .range(next..addresses.end)
            .next()
            .map_or(addresses.end, |(&start, _)| start);
        // SAFETY: the caller's promise, and `forget` hears of the unmapping.
        let pages = unsafe { Pages::of_host(next as *mut u8, end - next) };
        ADDRESS_SPACE
            .insert(Allocation::new(next, Arc::new(pages)))
            .ok_or(Errno(libc::EADDRINUSE))?;
        ranges.insert(
            next,
            vec![FRESH; (end - next).div_ceil(PAGE_BYTES) as usize],
        );
        next = end;
    }
    Ok(())
}

fn set(
    start: u64,
    pages: &mut [Page],
    &SvmAttribute { kind, value }: &SvmAttribute,
) -> Result<(), Errno> {
    let bit = device(value).map_or(0, |device| 1 << device.index);
    for page in pages {
        match kind {
            abi::SVM_PREFERRED_LOCATION => page.preferred_location = value,
            abi::SVM_PREFETCH_LOCATION => page.prefetch_location = value,
            abi::SVM_ACCESS => {
                (page.accessible, page.in_place) = (page.accessible | bit, page.in_place & !bit)
            }
            abi::SVM_ACCESS_IN_PLACE => {
                (page.accessible, page.in_place) = (page.accessible & !bit, page.in_place | bit)
            }
            abi::SVM_NO_ACCESS => {
                (page.accessible, page.in_place) = (page.accessible & !bit, page.in_place & !bit)
            }
            abi::SVM_SET_FLAGS => page.flags |= value,
            abi::SVM_CLEAR_FLAGS => page.flags &= !value,
            _ => stop!("the attribute {kind} of managed memory is not modelled"),
        }
    }
    if matches!(kind, abi::SVM_ACCESS | abi::SVM_ACCESS_IN_PLACE) {
        ADDRESS_SPACE
            .find(start)
            .ok_or(INVALID)?
            .set_mapped(device(value)?, true);
    }
    Ok(())
}

/// Gives what all the pages agree on.
fn get(pages: &[Page], SvmAttribute { kind, value }: &mut SvmAttribute) -> Result<(), Errno> {
    let common = |location: fn(&Page) -> u32| match location(&pages[0]) {
        first if pages.iter().all(|page| location(page) == first) => first,
        _ => abi::SVM_LOCATION_UNDEFINED,
    };
    let in_all = |bits: fn(&Page) -> u32| pages.iter().fold(u32::MAX, |all, page| all & bits(page));
    match *kind {
        abi::SVM_PREFERRED_LOCATION => *value = common(|page| page.preferred_location),
        abi::SVM_PREFETCH_LOCATION => *value = common(|page| page.prefetch_location),
        abi::SVM_SET_FLAGS => *value = in_all(|page| page.flags),
        abi::SVM_CLEAR_FLAGS => *value = in_all(|page| !page.flags),
        abi::SVM_ACCESS | abi::SVM_ACCESS_IN_PLACE | abi::SVM_NO_ACCESS => {
            let bit = 1 << device(*value)?.index;
            *kind = if in_all(|page| page.accessible.into()) & bit != 0 {
                abi::SVM_ACCESS
            } else if in_all(|page| page.in_place.into()) & bit != 0 {
                abi::SVM_ACCESS_IN_PLACE
            } else {
                abi::SVM_NO_ACCESS
            };
        }
        kind => stop!("the attribute {kind} of managed memory is not modelled"),
    }
    Ok(())
}

/// The program unmaps these addresses, so the devices lose every allocation among them.
pub fn forget(addresses: Range<u64>) {
    // Any thread gets here at any time: one that has the lock, through an allocator that the
    // program brings, or the only one of a forked child. Neither unmaps managed memory.
    let [first, last] = [&LOWEST, &HIGHEST].map(|bound| bound.load(SeqCst));
    if addresses.end <= first || addresses.start >= last || IS_BUSY.get() || file::is_forked() {
        return;
    }
    with_ranges(|ranges| {
        let starts: Vec<u64> = within(ranges, addresses).map(|(start, _)| start).collect();
        for start in starts {
            ranges.remove(&start);
            ADDRESS_SPACE.remove(start);
        }
    })
}

fn with_ranges<T>(work: impl FnOnce(&mut BTreeMap<u64, Vec<Page>>) -> T) -> T {
    IS_BUSY.set(true);
    let result = work(&mut lock(&RANGES));
    IS_BUSY.set(false);
    result
}
