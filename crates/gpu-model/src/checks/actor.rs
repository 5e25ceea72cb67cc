//! Who accesses memory, and the stamp that an access leaves behind.

use super::handover::{Progress, Releases};
use super::operation::Operation;
use super::run::Run;
use std::sync::{Arc, Mutex};

pub enum Actor {
    Block(Block),
    /// A copy or a fill. Two with the same `content` write the same values.
    Transfer {
        operation: Arc<Operation>,
        content: Content,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// The bytes that lie this far from their destination.
    Copied(u64),
    Filled(u32),
}

pub struct Block {
    pub run: Arc<Run>,
    pub id: [u32; 3],
    pub size: [u32; 3],
    pub releases: Mutex<Releases>,
}

/// What an atomic does with the value that it finds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Updating {
    Replaces,
    Compares,
    Computes,
}

/// All about an access but its actor. That of a transfer is the default.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mark {
    pub progress: Progress,
    /// An address within the instruction.
    pub code: u64,
    /// The number, within the block, of the first thread.
    pub thread: u16,
    /// If the next threads went on from there: the low bits of its address, and the bytes of each.
    pub start: u16,
    pub stride: u8,
    /// A plain store that may be an atomic one, which most GPUs encode alike.
    pub may_be_atomic: bool,
    pub updating: Option<Updating>,
    /// A store of the value that an unordered one had stored.
    pub is_repeat: bool,
    /// Its wave had sighted another's release.
    pub relays: bool,
}

impl Mark {
    pub fn thread_at(&self, address: u64) -> u32 {
        let distance = (address as u16).wrapping_sub(self.start);
        u32::from(self.thread + distance.checked_div(self.stride.into()).unwrap_or(0))
    }
}

pub struct Stamp {
    pub actor: Arc<Actor>,
    pub mark: Mark,
}

impl Actor {
    pub fn block(&self) -> Option<&Block> {
        match self {
            Self::Block(block) => Some(block),
            Self::Transfer { .. } => None,
        }
    }

    pub fn operation(&self) -> Option<&Arc<Operation>> {
        match self {
            Self::Block(block) => block.run.operation.as_ref(),
            Self::Transfer { operation, .. } => Some(operation),
        }
    }

    /// The dispatch that both are blocks of.
    #[inline]
    pub fn common_run(&self, other: &Self) -> Option<&Run> {
        let (own, other) = self.block().zip(other.block())?;
        Arc::ptr_eq(&own.run, &other.run).then_some(&own.run)
    }

    /// Whether the program's order, a barrier or the streams keep its access apart from `other`.
    #[inline]
    pub fn is_ordered(&self, own: Progress, other: &Stamp) -> bool {
        let earlier = other.mark.progress;
        if let Some(run) = self.common_run(&other.actor) {
            let is_in_order = earlier.wave == own.wave || earlier.barriers < own.barriers;
            return run.is_rocms || (std::ptr::eq(self, &*other.actor) && is_in_order);
        }
        match self.operation().zip(other.actor.operation()) {
            Some((a, b)) if Arc::ptr_eq(a, b) => {
                let blocks = self.block().zip(other.actor.block());
                !blocks.is_some_and(|(a, b)| a.run.is_beside(&b.run))
            }
            Some((a, b)) => a.follows(b) || b.follows(a),
            None => true,
        }
    }

    /// Whether all that is unordered with its access is unordered with `other` too.
    #[inline]
    pub fn is_represented_by(&self, own: Progress, other: &Stamp) -> bool {
        if std::ptr::eq(self, &*other.actor) && own == other.mark.progress {
            return true;
        }
        (self.common_run(&other.actor)).is_some_and(|run| run.is_rocms)
    }
}
