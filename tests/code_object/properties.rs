use std::sync::LazyLock;

use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use rocm_hip_sys::code_object::{verify, CodeObject};

use crate::archs;
use crate::inputs::{bundle, compressed, samples};

static SAMPLES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(samples);

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Whatever the bytes, the result is a list of valid names or a short one-line error.
fn check_result(bytes: &[u8]) -> Result<(), TestCaseError> {
    prop_assert!(verify(bytes).is_err() || CodeObject::parse(bytes).is_ok());
    match CodeObject::parse(bytes) {
        Ok(code) => {
            prop_assert!(!code.archs().is_empty());
            for arch in code.archs() {
                prop_assert_eq!(&arch.to_string().parse(), &Ok(arch.clone()));
            }
        }
        Err(error) => {
            let message = error.to_string();
            prop_assert!(!message.contains(char::is_control) && message.len() < 2000);
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_bundle_gives_back_what_went_in(
        names in btree_set("gfx(9|1[0-9])([0-9][0-9a-f]|-generic)(:xnack[+-])?", 1..20),
        prefix in "hip(v4)?-amdgcn-amd-amdhsa-(-|unknown-)?",
        packing in proptest::option::of((1..=3u16, 0..=1u16)),
    ) {
        let ids: Vec<_> = names.iter().map(|name| format!("{prefix}{name}")).collect();
        let mut file = bundle(&Vec::from_iter(ids.iter().map(String::as_str)), b"code");
        if let Some((version, method)) = packing {
            file = compressed(version, method, &file);
        }
        prop_assert_eq!(archs(&file), Vec::from_iter(names).join(" "));
    }
}

proptest! {
    #![proptest_config(seeded(5000))]

    #[test]
    fn changed_bytes_are_handled(
        sample in any::<Index>(),
        reach in prop_oneof![Just(64), Just(1024), Just(usize::MAX)],
        changes in vec((any::<Index>(), prop_oneof![Just(0), Just(0xff), any::<u8>()]), 1..8),
    ) {
        let mut bytes = sample.get(&SAMPLES).clone();
        let reach = reach.min(bytes.len());
        for (position, byte) in changes {
            bytes[position.index(reach)] = byte;
        }
        check_result(&bytes)?;
    }

    #[test]
    fn noise_after_a_valid_start_is_handled(
        sample in any::<Index>(),
        kept in 0..64usize,
        noise in vec(any::<u8>(), 0..200),
    ) {
        check_result(&[&sample.get(&SAMPLES)[..kept], &noise].concat())?;
    }
}
