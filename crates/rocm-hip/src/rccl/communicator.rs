//! One rank's place among the others.

use std::ffi::{c_char, c_int};
use std::{fmt, ptr};

use rocm_libs_sys::rccl::{self, *};

use super::agreement::{self, Shared};
use crate::error::{failure, Error, Result};
use crate::lock::lock;
use crate::stream::Stream;

pub(super) fn check(status: ncclResult_t, action: impl fmt::Display) -> Result<()> {
    rccl::check(status).map_err(|cause| failure(cause, &action))
}

/// What ranks in several processes find each other by. It holds a network address of the process that
/// made it, which must go on until all have joined. `NCCL_SOCKET_IFNAME` chooses the interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Id([u8; 128]);

impl Id {
    /// A new one, for one set of ranks.
    pub fn new() -> Result<Self> {
        let mut id = ncclUniqueId::default();
        // SAFETY: it writes only the ID.
        check(unsafe { ncclGetUniqueId(&mut id) }, "make an ID for RCCL")?;
        Ok(Self(id.internal.map(|character| character as u8)))
    }

    /// The bytes to send to the other ranks.
    pub fn to_bytes(self) -> [u8; 128] {
        self.0
    }

    /// The ID whose bytes another rank has sent.
    pub fn from_bytes(bytes: [u8; 128]) -> Self {
        Self(bytes)
    }
}

/// One rank, whose calls go to one stream. Dropping it waits for that stream.
pub struct Communicator {
    raw: ncclComm_t,
    pub(super) stream: Stream,
    pub(super) agreement: Shared,
    rank: usize,
    rank_count: usize,
}

// SAFETY: RCCL lets any one thread at a time use a communicator, and this type is not `Sync`.
unsafe impl Send for Communicator {}

impl Communicator {
    /// Joins GPUs of this process, one for each stream. A stream's place in the list is its rank.
    pub fn for_streams<'a>(streams: impl IntoIterator<Item = &'a Stream>) -> Result<Vec<Self>> {
        let streams = Vec::from_iter(streams);
        let devices = Vec::from_iter(streams.iter().map(|stream| stream.device().index));
        let is_repeated = |index: usize| devices[..index].contains(&devices[index]);
        if devices.is_empty() || (0..devices.len()).any(is_repeated) {
            return Err(Error::invalid(format!(
                "the streams are on the GPUs {devices:?}; give at least one stream, and each on a GPU of its own"
            )));
        }
        let _bound = streams[0].device().bind()?;
        let mut raw = vec![ptr::null_mut(); devices.len()];
        // SAFETY: both lists have that many places.
        let status =
            unsafe { ncclCommInitAll(raw.as_mut_ptr(), devices.len() as c_int, devices.as_ptr()) };
        check(status, format_args!("join the GPUs {devices:?}"))?;
        let agreement = Shared::default();
        let communicator = |(rank, stream): (usize, &Stream)| {
            lock(&agreement).add_rank(rank);
            Self {
                raw: raw[rank],
                stream: stream.clone(),
                agreement: agreement.clone(),
                rank,
                rank_count: devices.len(),
            }
        };
        Ok(streams.into_iter().enumerate().map(communicator).collect())
    }

    /// Joins as `rank` of `rank_count`. It blocks until all have joined, so each needs a thread or a process.
    pub fn join(stream: &Stream, id: Id, rank: usize, rank_count: usize) -> Result<Self> {
        let Some(count) = c_int::try_from(rank_count)
            .ok()
            .filter(|_| rank < rank_count)
        else {
            return Err(Error::invalid(format!(
                "there is no rank {rank} of {rank_count}; ranks count from 0"
            )));
        };
        let agreement = agreement::for_id(id.0);
        lock(&agreement).add_rank(rank);
        let _bound = stream.device().bind()?;
        let internal = id.0.map(|byte| byte as c_char);
        let mut raw = ptr::null_mut();
        // SAFETY: it writes only the handle.
        let status =
            unsafe { ncclCommInitRank(&mut raw, count, ncclUniqueId { internal }, rank as c_int) };
        check(status, format_args!("join as rank {rank} of {rank_count}"))?;
        Ok(Self {
            raw,
            stream: stream.clone(),
            agreement,
            rank,
            rank_count,
        })
    }

    /// Its number, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many ranks there are, in all processes.
    pub fn rank_count(&self) -> usize {
        self.rank_count
    }

    /// RCCL's handle, as for `ncclSend`. Use it in the closure of its stream's [`with_raw`](Stream::with_raw).
    pub fn as_raw(&self) -> ncclComm_t {
        self.raw
    }
}

impl Drop for Communicator {
    fn drop(&mut self) {
        if let (Ok(()), Ok(_bound)) = (
            self.stream.timeline().synchronize(),
            self.stream.device().bind(),
        ) {
            // SAFETY: the communicator exists, and no work uses it.
            let _ = unsafe { ncclCommDestroy(self.raw) };
        }
    }
}

impl fmt::Debug for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "rank {} of {} on {:?}",
            self.rank, self.rank_count, self.stream
        )
    }
}
