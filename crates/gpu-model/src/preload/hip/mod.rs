//! The functions of HIP whose calls the checks have to know of. Each is passed on unchanged.

mod call;
mod exports;
mod graphs;
mod launches;
mod memory;
mod order;
mod transfers;

pub use launches::hsa_queue_add_write_index_screlease;
