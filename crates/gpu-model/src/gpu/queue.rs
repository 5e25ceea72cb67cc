//! A queue: a thread that takes packets from a ring in order and carries them out.

use super::dispatch::Dispatch;
use super::memory::{View, ADDRESS_SPACE};
use super::packet::{self, Packet};
use super::pages::Pages;
use super::scheduler::{self, Core};
use super::{clock, signal::Signal, wakeup};
use crate::checks::pending::Work;
use crate::device::Device;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// How long a packet waits for its doorbell. Two host threads can ring out of order, and polling
/// then misses the higher index.
const DOORBELL_PATIENCE: Duration = Duration::from_millis(50);
/// Where `amd_queue_t` keeps its read index.
const READ_INDEX_OFFSET: u64 = 128;

/// The memory that a queue shares with the runtime.
pub struct Ring {
    pub address: u64,
    pub bytes: u64,
    pub read_index_address: u64,
    pub write_index_address: u64,
    pub doorbells: Arc<Pages>,
    pub doorbell_offset: u64,
}

impl Ring {
    /// Holds the index of the last packet that the runtime announced.
    fn doorbell(&self) -> &AtomicU64 {
        self.doorbells.atomic_u64(self.doorbell_offset)
    }
}

pub struct RunningQueue {
    is_stopped: Arc<AtomicBool>,
    thread: JoinHandle<()>,
}

impl RunningQueue {
    pub fn start(device: Device, ring: Ring) -> std::io::Result<Self> {
        // One before the first packet.
        ring.doorbell().store(u64::MAX, SeqCst);
        let is_stopped = Arc::new(AtomicBool::new(false));
        let mut queue = Queue {
            device,
            ring,
            cores: Vec::new(),
            unannounced_since: None,
            is_stopped: Arc::clone(&is_stopped),
        };
        let thread = thread::Builder::new()
            .name("gpu-model queue".into())
            .spawn(move || crate::stop_on_panic(|| queue.run()))?;
        Ok(Self { is_stopped, thread })
    }

    /// Returns once the queue no longer touches its memory.
    pub fn stop(self) {
        self.is_stopped.store(true, SeqCst);
        wakeup::QUEUES.wake();
        // The thread catches its own panics.
        let _ = self.thread.join();
    }
}

struct Queue {
    device: Device,
    ring: Ring,
    cores: Vec<Option<Core>>,
    unannounced_since: Option<Instant>,
    is_stopped: Arc<AtomicBool>,
}

impl Queue {
    fn run(&mut self) {
        while !self.is_stopped.load(SeqCst) {
            wakeup::QUEUES
                .wait_for(|| (self.is_stopped.load(SeqCst) || self.process_next()).then_some(()));
        }
    }

    /// The runtime may write a packet's header first, so only the doorbell says that it is complete.
    fn is_announced(&mut self, index: u64) -> bool {
        if index < self.ring.doorbell().load(SeqCst).wrapping_add(1) {
            return true;
        }
        let since = self.unannounced_since.get_or_insert_with(Instant::now);
        since.elapsed() > DOORBELL_PATIENCE
    }

    /// Carries out the next packet if it is ready, and tells whether it was.
    fn process_next(&mut self) -> bool {
        let memory = &mut View::new(&ADDRESS_SPACE, self.device);
        let index = memory.atomic_u64(self.ring.read_index_address).load(SeqCst);
        if index
            >= memory
                .atomic_u64(self.ring.write_index_address)
                .load(SeqCst)
        {
            return false;
        }
        let address = self.ring.address + index * packet::BYTES % self.ring.bytes;
        let header = |memory: &mut View| memory.atomic_u32(address).load(SeqCst);
        if header(memory) as u8 == packet::INVALID || !self.is_announced(index) {
            return false;
        }

        let start_time = clock::gpu();
        let header = header(memory);
        let queue_address = self.ring.read_index_address - READ_INDEX_OFFSET;
        match Packet::read(memory, address, header) {
            Packet::KernelDispatch(packet) => {
                let dispatch = Dispatch {
                    device: self.device,
                    packet,
                    packet_address: address,
                    packet_index: index,
                    queue_address,
                };
                scheduler::run(&dispatch.launch(), &mut self.cores);
            }
            Packet::Barrier(barrier) if !barrier.is_open(memory) => return false,
            Packet::BarrierOnValue(barrier) if !barrier.is_open(memory) => return false,
            // The model has no caches.
            Packet::Barrier(_) | Packet::BarrierOnValue(_) | Packet::CacheFlush => {}
        }

        Work::packet_has_ended(queue_address, index);
        let signal: Signal = memory.read(address + packet::COMPLETION_SIGNAL_OFFSET);
        memory
            .atomic_u32(address)
            .store(packet::INVALID.into(), SeqCst);
        memory
            .atomic_u64(self.ring.read_index_address)
            .store(index + 1, SeqCst);
        signal.complete(memory, start_time);
        self.unannounced_since = None;
        true
    }
}
