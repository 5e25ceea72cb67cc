//! Holds the crates to the API that they released.
