//! What a copy, a fill or a free does to memory, taken from the call's arguments.
//!
//! The runtime has several ways to carry out a copy, of which only some run a kernel.

use super::actor::{Actor, Content, Mark, Stamp};
use super::allocations::{allocations, Allocation, Entry};
use super::definedness::PAGE_BYTES;
use super::history::Kind;
use super::operation::Operation;
use super::report::{self, Access, Memory};
use super::selection::Checks;
use super::streams::streams;
use std::ops::Range;
use std::sync::Arc;

/// Rows of `width` bytes. Each side is its first address and the distance between its rows.
#[derive(Clone, Copy)]
pub struct Extent {
    pub to: [u64; 2],
    pub from: Source,
    pub width: u64,
    pub rows: u64,
}

#[derive(Clone, Copy)]
pub enum Source {
    Memory([u64; 2]),
    /// Four bytes that repeat.
    Pattern(u32),
}

pub struct Transfer {
    pub operation: Arc<Operation>,
    pub extent: Extent,
    pub checks: Checks,
}

impl Transfer {
    /// Unless it `is_in_order`, what it reads may not be written yet, and so counts as initialised.
    pub fn apply(&self, is_in_order: bool) {
        let Extent { to, width, .. } = self.extent;
        let (from, content) = match self.extent.from {
            Source::Memory(from) => (Some(from), Content::Copied(from[0].wrapping_sub(to[0]))),
            Source::Pattern(pattern) => (None, Content::Filled(pattern)),
        };
        let operation = Arc::clone(&self.operation);
        let actor = &Arc::new(Actor::Transfer { operation, content });
        let entry =
            |[start, _]: [u64; 2]| allocations().holding(start, self.operation.serial).cloned();
        let (target, source) = (entry(to), from.and_then(entry).zip(from));
        for row in 0..self.extent.rows {
            let row = |[start, pitch]: [u64; 2]| start + row * pitch..start + row * pitch + width;
            if let Some((source, from)) = &source {
                self.access(actor, Kind::Read, source, row(*from));
            }
            let Some(target) = &target else { continue };
            self.access(actor, Kind::Write, target, row(to));
            let source = source.as_ref().filter(|_| is_in_order);
            copy_definedness(
                target,
                row(to),
                source.map(|(entry, from)| (entry, row(*from).start)),
            );
        }
    }

    fn access(&self, actor: &Arc<Actor>, kind: Kind, entry: &Entry, addresses: Range<u64>) {
        let (allocation, operation) = (&entry.allocation, &self.operation);
        let access = |address| Access {
            actor,
            mark: Mark::default(),
            kind,
            address,
        };
        let memory = Memory::Global(allocation);
        if self.checks.bounds && addresses.end > allocation.addresses.end {
            report::out_of_bounds(access(addresses.start), self.extent.width, memory);
        }
        if let Some(free) = missed_free(allocation, operation).filter(|_| self.checks.freed) {
            report::freed(access(addresses.start), allocation, &free);
        }
        let Some(shadow) = entry.shadow.as_ref().filter(|_| self.checks.races) else {
            return;
        };
        shadow.cursor().visit(addresses, |page, bytes| {
            for layer in &page.history.layers {
                if !kind.conflicts_with(layer.kind) || operation.clock.knows(layer.newest) {
                    continue;
                }
                layer.visit(&bytes, |stamp, stretch| {
                    let is_repeat = kind == layer.kind && have_same_content(actor, &stamp.actor);
                    if !is_repeat && is_unordered(operation, stamp) {
                        let address = page.address + stretch.start as u64;
                        report::race(
                            access(address),
                            Access::of_stamp(stamp, layer.kind, address),
                            memory,
                        );
                    }
                });
            }
            (page.history).record((kind, operation.moment), bytes, actor, Mark::default());
        });
    }
}

fn have_same_content(a: &Actor, b: &Actor) -> bool {
    matches!((a, b), (Actor::Transfer { content: a, .. }, Actor::Transfer { content: b, .. }) if a == b)
}

fn is_unordered(operation: &Operation, stamp: &Stamp) -> bool {
    stamp.actor.operation().is_some_and(|other| {
        let is_ordered = operation.follows(other) || other.follows(operation);
        !is_ordered && !streams().may_know(&operation.clock, other.moment)
    })
}

/// The call that frees an allocation, unless `operation` comes before it.
#[inline]
pub fn missed_free(allocation: &Allocation, operation: &Operation) -> Option<Arc<Operation>> {
    allocation.freed_by().filter(|free| {
        let is_later = operation.serial > free.serial;
        !free.follows(operation) && (is_later || !streams().may_know(&free.clock, operation.moment))
    })
}

/// Reports an access so far that the free of an allocation does not wait for.
pub fn check_free(entry: &Entry, free: &Operation) {
    let Some(shadow) = &entry.shadow else { return };
    shadow.visit_touched(|page, bytes| {
        let layers = page.history.layers.iter();
        for layer in layers.filter(|layer| !free.clock.knows(layer.newest)) {
            layer.visit(&bytes, |stamp, stretch| {
                let operation = stamp.actor.operation();
                if operation.is_some_and(|own| missed_free(&entry.allocation, own).is_some()) {
                    let access =
                        Access::of_stamp(stamp, layer.kind, page.address + stretch.start as u64);
                    report::freed(access, &entry.allocation, free);
                }
            });
        }
    });
}

fn copy_definedness(target: &Entry, addresses: Range<u64>, source: Option<(&Entry, u64)>) {
    let source = source.filter(|_| target.allocation.can_be_undefined());
    let source = source.and_then(|(entry, start)| Some((entry.shadow.as_ref()?, start)));
    let Some(target) = &target.shadow else { return };
    let Some((source, from)) = source else {
        return (target.cursor()).visit(addresses, |page, bytes| page.bits.define(bytes));
    };
    // One page is locked at a time, since both sides can be the same memory.
    let mut masks = Vec::new();
    for start in addresses.clone().step_by(PAGE_BYTES) {
        let (from, length) = (
            from + (start - addresses.start),
            (addresses.end - start).min(PAGE_BYTES as u64),
        );
        masks.clear();
        source.cursor().visit(from..from + length, |page, bytes| {
            let offset = (page.address + bytes.start as u64 - from) as usize;
            if let Some(undefined) = page.bits.undefined(bytes) {
                masks.resize(length as usize, 0);
                masks[offset..][..undefined.len()].copy_from_slice(undefined);
            }
        });
        target.cursor().visit(start..start + length, |page, bytes| {
            let offset = (page.address + bytes.start as u64 - start) as usize;
            match masks.get(offset..offset + bytes.len()) {
                Some(masks) => page.bits.set(bytes.start, masks),
                None => page.bits.define(bytes),
            }
        });
    }
}
