//! A queue: a thread that takes packets from a ring in order and carries them out.

use super::dispatch::Dispatch;
use super::memory::{View, ADDRESS_SPACE};
use super::packet::{self, Packet};
use super::pages::Pages;
use super::{clock, signal::Signal};
use crate::device::Device;
use crate::isa::Decoder;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// A doorbell is plain memory here, so an idle queue polls, ever more slowly.
const SHORTEST_PAUSE: Duration = Duration::from_micros(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(2);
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
    /// The thread ends when this is dropped.
    keep_running: Sender<()>,
    thread: JoinHandle<()>,
}

impl RunningQueue {
    pub fn start(device: Device, ring: Ring) -> std::io::Result<Self> {
        // One before the first packet.
        ring.doorbell().store(u64::MAX, SeqCst);
        let (keep_running, running) = mpsc::channel();
        let thread = thread::Builder::new()
            .name("gpu-model queue".into())
            .spawn(move || {
                let decoder = Decoder::new(device.architecture);
                let mut queue = Queue {
                    device,
                    ring,
                    decoder,
                    unannounced_since: None,
                };
                if catch_unwind(AssertUnwindSafe(|| queue.run(&running))).is_err() {
                    // Otherwise the program would wait for this queue forever.
                    stop!("a queue's thread panicked");
                }
            })?;
        Ok(Self {
            keep_running,
            thread,
        })
    }

    /// Returns once the queue no longer touches its memory.
    pub fn stop(self) {
        drop(self.keep_running);
        // The thread catches its own panics.
        let _ = self.thread.join();
    }
}

struct Queue {
    device: Device,
    ring: Ring,
    decoder: Decoder,
    unannounced_since: Option<Instant>,
}

impl Queue {
    fn run(&mut self, running: &Receiver<()>) {
        let mut pause = SHORTEST_PAUSE;
        while running.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            pause = if self.process_next() {
                Duration::ZERO
            } else {
                (pause * 2).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
            };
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
        match Packet::read(memory, address, header) {
            Packet::KernelDispatch(packet) => {
                let dispatch = Dispatch {
                    device: self.device,
                    packet,
                    packet_address: address,
                    packet_index: index,
                    queue_address: self.ring.read_index_address - READ_INDEX_OFFSET,
                };
                dispatch.run(&mut self.decoder);
            }
            Packet::Barrier(barrier) if !barrier.is_open(memory) => return false,
            // The model has no caches.
            Packet::Barrier(_) | Packet::CacheFlush => {}
        }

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
