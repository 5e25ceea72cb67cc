//! The hardware: memory, queues, and the events by which it wakes the host.

pub mod clock;
mod dispatch;
pub mod events;
pub mod memory;
mod packet;
pub mod pages;
pub mod queue;
mod scheduler;
pub mod signal;
pub mod wakeup;
