//! What was released keeps working.

mod public_api;

use crate::harness::Test;

pub fn tests() -> Vec<Test> {
    vec![Test::new(
        "the_public_api_is_the_recorded_one",
        public_api::check,
    )]
}
