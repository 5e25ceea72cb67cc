//! What the checks keep about a piece of memory. A page costs nothing until it is touched.

use super::definedness::{Definedness, PAGE_BYTES};
use super::history::History;
use crate::lock;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

pub struct Page {
    pub address: u64,
    pub bits: Definedness,
    pub history: History,
}

pub struct Shadow {
    addresses: Range<u64>,
    starts_defined: bool,
    pages: Box<[Mutex<Option<Box<Page>>>]>,
}

impl Shadow {
    pub fn new(addresses: Range<u64>, starts_defined: bool) -> Self {
        let pages = (addresses.end - addresses.start).div_ceil(PAGE_BYTES as u64);
        Self {
            addresses,
            starts_defined,
            pages: (0..pages).map(|_| Mutex::new(None)).collect(),
        }
    }

    pub fn cursor(&self) -> Cursor<'_> {
        Cursor {
            shadow: self,
            held: None,
        }
    }

    pub fn visit_touched(&self, mut visit: impl FnMut(&Page, Range<usize>)) {
        for page in &self.pages {
            if let Some(page) = &*lock(page) {
                visit(page, 0..self.bytes_from(page.address));
            }
        }
    }

    fn bytes_from(&self, page: u64) -> usize {
        PAGE_BYTES.min((self.addresses.end - page) as usize)
    }

    #[cold]
    fn new_page(&self, number: usize) -> Box<Page> {
        let address = self.addresses.start + (number * PAGE_BYTES) as u64;
        let bytes = self.bytes_from(address);
        Box::new(Page {
            address,
            bits: Definedness::new(bytes, self.starts_defined),
            history: History::new(bytes),
        })
    }
}

/// Keeps the last page locked, since the next access mostly lies in it too.
pub struct Cursor<'a> {
    shadow: &'a Shadow,
    held: Option<(usize, MutexGuard<'a, Option<Box<Page>>>)>,
}

impl Cursor<'_> {
    /// Visits the part of `addresses` in each page. What lies outside the memory is left out.
    #[inline(always)]
    pub fn visit(&mut self, addresses: Range<u64>, mut visit: impl FnMut(&mut Page, Range<usize>)) {
        let Range { start, end } = self.shadow.addresses;
        let offset = |address: u64| (address.clamp(start, end) - start) as usize;
        let (mut at, end) = (offset(addresses.start), offset(addresses.end));
        while at < end {
            let (number, first) = (at / PAGE_BYTES, at % PAGE_BYTES);
            let bytes = (end - at).min(PAGE_BYTES - first);
            self.held.take_if(|(held, _)| *held != number);
            let (_, page) =
                (self.held).get_or_insert_with(|| (number, lock(&self.shadow.pages[number])));
            let page = page.get_or_insert_with(|| self.shadow.new_page(number));
            visit(page, first..first + bytes);
            at += bytes;
        }
    }
}
