//! Finds the memory that an access lies in, and checks its bounds and that it is not freed.

use super::spans::{Span, Spans};
use crate::checks::actor::{Actor, Mark};
use crate::checks::allocations::{allocations, Entry};
use crate::checks::history::Kind;
use crate::checks::report::{self, Access, Memory};
use crate::checks::run::Run;
use crate::checks::shadow::{Cursor, Page, Shadow};
use crate::checks::transfer::missed_free;
use crate::isa::window::{Space, Window};
use std::ops::Range;
use std::sync::Arc;

/// An instruction's access, as a whole.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub actor: &'a Arc<Actor>,
    pub run: &'a Run,
    pub kind: Kind,
    /// With the thread in lane 0.
    pub mark: Mark,
    pub window: &'a Window<'a>,
}

impl<'a> Site<'a> {
    #[inline(always)]
    pub fn mark_of(&self, span: &Span) -> Mark {
        let thread = self.mark.thread + span.first_lane as u16;
        match span.lanes {
            1 => Mark {
                thread,
                ..self.mark
            },
            _ => Mark {
                thread,
                start: span.address as u16,
                stride: span.stride as u8,
                ..self.mark
            },
        }
    }

    pub fn access(&self, span: &Span, address: u64) -> Access<'a> {
        Access {
            actor: self.actor,
            mark: self.mark_of(span),
            kind: self.kind,
            address,
        }
    }

    #[cold]
    fn out_of_bounds(&self, span: &Span, address: u64, memory: Memory) -> ! {
        let lanes_before = (address - span.address) / u64::from(span.stride);
        let start = span.address + lanes_before * u64::from(span.stride);
        report::out_of_bounds(self.access(span, start), span.stride.into(), memory)
    }
}

/// What a part of a span lies in.
pub enum Ground<'a> {
    Page(&'a mut Page, Range<usize>, Memory<'a>),
    /// Past the bounds, which one of ROCm's kernels may read as long as it makes no use of that.
    Outside(Range<u64>),
    Unwatched(Range<u64>),
}

pub struct Grounds {
    local: Shadow,
    /// The size that was asked for, which hardware rounds up.
    local_bytes: u64,
    /// What the block has met so far, by the addresses for which it holds.
    global: Vec<(Range<u64>, Option<Entry>)>,
}

impl Grounds {
    pub fn new(run: &Run, [asked, given]: [usize; 2]) -> Self {
        Self {
            local: Shadow::new(0..given as u64, !run.local.uninitialised),
            local_bytes: asked as u64,
            global: Vec::new(),
        }
    }

    pub fn local(&self) -> Memory<'static> {
        Memory::Shared {
            bytes: self.local_bytes,
        }
    }

    #[inline(always)]
    pub fn walk(&mut self, site: &Site, mut spans: Spans, mut visit: impl FnMut(&Span, Ground)) {
        if site.window.space == Space::Local {
            return self.walk_local(site, spans, visit);
        }
        while let Some(first) = spans.peek() {
            let (holds_for, entry) = self.find(site, first.address);
            let mut cursor = entry
                .as_ref()
                .and_then(|entry| Some(entry.shadow.as_ref()?.cursor()));
            if let Some(entry) = entry {
                check_not_freed(site, &first, entry);
            }
            let mut next = spans.next();
            while let Some(span) = next {
                match entry {
                    Some(entry) => walk_span(site, &span, entry, &mut cursor, &mut visit),
                    None => visit(&span, Ground::Unwatched(span.addresses())),
                }
                next = spans
                    .peek()
                    .filter(|span| holds_for.contains(&span.address));
                next = next.and_then(|_| spans.next());
            }
        }
    }

    #[inline(always)]
    fn walk_local(&self, site: &Site, spans: Spans, mut visit: impl FnMut(&Span, Ground)) {
        let (mut cursor, memory) = (self.local.cursor(), self.local());
        for span in spans {
            if site.run.local.bounds && span.addresses().end > self.local_bytes {
                site.out_of_bounds(&span, span.address.max(self.local_bytes), memory);
            }
            cursor.visit(span.addresses(), |page, bytes| {
                visit(&span, Ground::Page(page, bytes, memory))
            });
        }
        let beyond = Spans::apart(site.window, site.window.beyond).peek();
        if let Some(span) = beyond.filter(|_| site.run.local.bounds) {
            site.out_of_bounds(&span, span.address, memory);
        }
    }

    #[inline]
    fn find(&mut self, site: &Site, address: u64) -> &(Range<u64>, Option<Entry>) {
        let known = (self.global.iter()).position(|(holds_for, _)| holds_for.contains(&address));
        let position = known.unwrap_or_else(|| {
            let serial = site
                .run
                .operation
                .as_ref()
                .map_or(u64::MAX, |call| call.serial);
            (self.global).push(allocations().place(address, site.window.mapping(), serial));
            self.global.len() - 1
        });
        &self.global[position]
    }
}

#[inline]
fn check_not_freed(site: &Site, span: &Span, Entry { allocation, .. }: &Entry) {
    let operation = site
        .run
        .operation
        .as_ref()
        .filter(|_| site.run.global.freed);
    if let Some(free) = operation.and_then(|call| missed_free(allocation, call)) {
        report::freed(site.access(span, span.address), allocation, &free);
    }
}

#[inline(always)]
fn walk_span(
    site: &Site,
    span: &Span,
    Entry { allocation, .. }: &Entry,
    cursor: &mut Option<Cursor>,
    visit: &mut impl FnMut(&Span, Ground),
) {
    let (all, bounds) = (span.addresses(), &allocation.addresses);
    let inside = |address: u64| {
        address
            .clamp(bounds.start, bounds.end)
            .clamp(all.start, all.end)
    };
    let (start, end, memory) = (
        inside(all.start),
        inside(all.end),
        Memory::Global(allocation),
    );
    if (start, end) != (all.start, all.end) {
        // Variables lie side by side, and a compiler may widen a load of a small one.
        let is_array = bounds.end - bounds.start > span.stride.into() && span.lanes > 1;
        let is_fault = site.run.global.bounds && (allocation.kind().is_some() || is_array);
        for part in [all.start..start, end..all.end]
            .into_iter()
            .filter(|part| !part.is_empty())
        {
            match (is_fault, site.run.is_rocms && site.kind == Kind::Read) {
                (true, false) => site.out_of_bounds(span, part.start, memory),
                (true, true) => visit(span, Ground::Outside(part)),
                (false, _) => visit(span, Ground::Unwatched(part)),
            }
        }
    }
    match cursor {
        Some(cursor) => cursor.visit(start..end, |page, bytes| {
            visit(span, Ground::Page(page, bytes, memory))
        }),
        None => visit(span, Ground::Unwatched(start..end)),
    }
}
