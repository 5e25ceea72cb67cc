//! Raw bindings to ROCm's libraries.
