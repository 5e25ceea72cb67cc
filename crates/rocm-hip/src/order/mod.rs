//! Keeps work in order across streams, and keeps alive what it uses.
//!
//! Each stream numbers its work on a [`Timeline`]. Each [`Resource`], such as an allocation or a
//! module, notes the last number on each timeline that read it and that wrote it. New work first
//! waits for those numbers on other timelines, and a resource is freed only after all of them.
//! So one stream alone needs no event.

mod recording;
mod resource;
mod timeline;

pub(crate) use recording::{Held, Recording};
pub(crate) use resource::{in_order, Access, Resource};
pub(crate) use timeline::{Marker, Timeline};
