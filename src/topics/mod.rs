//! HIP's functions by topic.
