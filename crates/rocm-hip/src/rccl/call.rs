//! Starts the calls of one or several ranks.

use std::ffi::c_int;
use std::sync::Arc;

use rocm_libs_sys::rccl::*;

use super::communicator::{check, Communicator};
use super::operation::{Collective, Operation};
use crate::buffer::Region;
use crate::error::{Error, Result};
use crate::lock::lock;
use crate::order::in_order;
use crate::stream::may_run_now;

/// One rank's part in a collective, which has not been checked or started yet.
#[must_use = "nothing happens until `run` or `run_together`"]
pub struct Call<'a> {
    pub(super) communicator: &'a Communicator,
    pub(super) operation: Operation,
    pub(super) from: Region<'a>,
    pub(super) to: Region<'a>,
}

impl Call<'_> {
    /// Starts it. That may block until the other ranks have started theirs, so they need other threads
    /// or processes.
    pub fn run(self) -> Result<()> {
        run_together([self])
    }

    fn check(&self) -> Result<()> {
        let (stream, ranks) = (&self.communicator.stream, self.communicator.rank_count());
        stream.refuse_in_capture("run a collective")?;
        stream.check_gpu_of(self.from.resource, "the input")?;
        stream.check_gpu_of(self.to.resource, "the output")?;
        let Operation {
            collective, count, ..
        } = self.operation;
        let (input_shares, output_shares) = match collective {
            Collective::Reduce { root, .. } | Collective::Broadcast { root } if root >= ranks => {
                return Err(Error::invalid(format!(
                    "the root is {root}, but there are only {ranks} ranks, from 0"
                )));
            }
            Collective::AllGather => (1, ranks),
            Collective::ReduceScatter(_) => (ranks, 1),
            Collective::AllToAll => (ranks, ranks),
            _ => (1, 1),
        };
        let (from, to) = (self.from.len, self.to.len);
        if (
            count.checked_mul(input_shares),
            count.checked_mul(output_shares),
        ) != (Some(from), Some(to))
        {
            return Err(Error::invalid(format!(
                "{collective:?} over {ranks} ranks cannot take {from} elements into {to}; \
                 the input needs {input_shares} × n, and the output {output_shares} × n"
            )));
        }
        Ok(())
    }

    fn enqueue(&self) -> Result<()> {
        let (communicator, stream) = (
            self.communicator.as_raw(),
            self.communicator.stream.as_raw(),
        );
        let (from, to) = (self.from.address.get(), self.to.address.get());
        let Operation {
            count,
            data_type: data,
            ..
        } = self.operation;
        if count == 0 {
            return Ok(());
        }
        // SAFETY: `check` has compared both regions with the count, and they stay until the work ends.
        let status = unsafe {
            match self.operation.collective {
                Collective::AllReduce(how) => {
                    ncclAllReduce(from, to, count, data, how.raw(), communicator, stream)
                }
                Collective::Reduce { how, root } => ncclReduce(
                    from,
                    to,
                    count,
                    data,
                    how.raw(),
                    root as c_int,
                    communicator,
                    stream,
                ),
                Collective::Broadcast { root } => {
                    ncclBroadcast(from, to, count, data, root as c_int, communicator, stream)
                }
                Collective::AllGather => ncclAllGather(from, to, count, data, communicator, stream),
                Collective::ReduceScatter(how) => {
                    ncclReduceScatter(from, to, count, data, how.raw(), communicator, stream)
                }
                Collective::AllToAll => ncclAllToAll(from, to, count, data, communicator, stream),
            }
        };
        check(status, format_args!("start {}", self.operation))
    }
}

/// Starts several calls as one, as a thread that has several ranks must. If one is refused, none starts.
pub fn run_together<'a>(calls: impl IntoIterator<Item = Call<'a>>) -> Result<()> {
    let calls = Vec::from_iter(calls);
    let Some(first) = calls.first() else {
        return Ok(());
    };
    let mut accesses = Vec::new();
    for call in &calls {
        call.check()?;
        let stream = &call.communicator.stream;
        accesses.extend([
            stream.access(call.from.resource, false),
            stream.access(call.to.resource, true),
        ]);
    }
    may_run_now(&accesses)?;
    let _bound = first.communicator.stream.device().bind()?;
    in_order(&mut accesses, || {
        admit(&calls)?;
        // SAFETY: it takes nothing, and the group is always ended.
        check(unsafe { ncclGroupStart() }, "start a group of collectives")?;
        let outcome = calls.iter().try_for_each(Call::enqueue);
        // SAFETY: it takes nothing. Only now does the work reach the streams.
        outcome.and(check(unsafe { ncclGroupEnd() }, "start a collective"))
    })
}

/// Counts all of the calls, or none.
fn admit(calls: &[Call]) -> Result<()> {
    let mut agreements = Vec::from_iter(calls.iter().map(|call| &call.communicator.agreement));
    // Every thread locks in this order.
    agreements.sort_by_key(|agreement| Arc::as_ptr(agreement));
    agreements.dedup_by_key(|agreement| Arc::as_ptr(agreement));
    let mut drafts = Vec::new();
    for agreement in agreements {
        let guard = lock(agreement);
        let mut draft = guard.clone();
        for call in calls
            .iter()
            .filter(|call| Arc::ptr_eq(&call.communicator.agreement, agreement))
        {
            draft.admit(call.communicator.rank(), call.operation)?;
        }
        drafts.push((guard, draft));
    }
    for (mut guard, draft) in drafts {
        *guard = draft;
    }
    Ok(())
}
