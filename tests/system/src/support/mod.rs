//! What several suites share.

pub mod documented;
pub mod mock;
pub mod namespace;
pub mod probe;
pub mod rearranged;
