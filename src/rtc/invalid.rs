//! The error for input that hiprtc must not be given.

use crate::{Error, ErrorKind};

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidInput, message.into())
}
