//! One dispatch as the checks see it: its kernel, the call behind it, and the rules that it follows.

use super::code::Kernel;
use super::operation::Operation;
use super::selection::{Checks, Exemptions};
use crate::device::Device;
use std::cell::RefCell;
use std::sync::atomic::AtomicU64;
use std::sync::Arc;

/// The name under which a graph's branches list the runtime's copies and fills.
pub const RUNTIME_KERNELS: &str = "";

thread_local!(static CURRENT: RefCell<Option<Arc<Run>>> = const { RefCell::new(None) });

pub struct Run {
    pub device: Device,
    pub kernel: Option<Arc<Kernel>>,
    /// `None` if the call that launched it was not seen.
    pub operation: Option<Arc<Operation>>,
    /// The checks on global memory. Even with none, what it writes counts as initialised.
    pub global: Checks,
    pub local: Checks,
    /// ROCm's own kernels read ahead, and rely on the hardware's timing. They answer only for what
    /// the caller can get wrong: the buffers, and the order of streams.
    pub is_rocms: bool,
    /// Its kernel's number in the operation's branches.
    pub branch: Option<usize>,
    /// When one of its waves last passed on what it had learned from another: see `handover`.
    pub relayed: AtomicU64,
}

impl Run {
    pub fn new(
        device: Device,
        kernel: Option<Arc<Kernel>>,
        operation: Option<Arc<Operation>>,
        checks: Checks,
        exemptions: &Exemptions,
    ) -> Self {
        let is_checked =
            |kernel: &Kernel| exemptions.is_empty() || !exemptions.cover(&kernel.path());
        let checked = kernel.as_deref().filter(|kernel| is_checked(kernel));
        let is_the_runtimes = kernel.as_deref().is_some_and(Kernel::is_the_runtimes);
        let library = operation.as_ref().and_then(|call| call.caller.library);
        let is_rocms = is_the_runtimes || library.is_some();
        let name = checked.map(|kernel| {
            if is_the_runtimes {
                RUNTIME_KERNELS
            } else {
                &kernel.symbol
            }
        });
        let branches = operation.as_ref().and_then(|call| call.branches.as_ref());
        let only_if = |applies: bool| if applies { checks } else { Checks::default() };
        Self {
            device,
            global: only_if(checked.is_some() && operation.is_some()),
            local: only_if(checked.is_some() && !is_rocms),
            is_rocms,
            branch: (branches.zip(name)).and_then(|(branches, name)| branches.number_of(name)),
            relayed: AtomicU64::new(0),
            kernel,
            operation,
        }
    }

    /// Whether the two are dispatches of one graph, with no dependency between them.
    pub fn is_beside(&self, other: &Self) -> bool {
        let branches = self
            .operation
            .as_ref()
            .and_then(|call| call.branches.as_ref());
        let both = branches.zip(self.branch.zip(other.branch));
        both.is_some_and(|(branches, (own, other))| branches.are_unordered(own, other))
    }

    /// Runs `work` with this as the dispatch that the thread's messages name.
    pub fn as_current(self: &Arc<Self>, work: impl FnOnce()) {
        CURRENT.set(Some(Arc::clone(self)));
        work();
        CURRENT.set(None);
    }

    pub fn current() -> Option<Arc<Self>> {
        CURRENT.with_borrow(Clone::clone)
    }
}
