//! What the host code of `Build::load_at_run_time` calls.
