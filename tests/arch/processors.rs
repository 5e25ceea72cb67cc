use rocm_hip_sys::gfx::{name_of_driver_version, name_of_override, Processor, PROCESSORS};

use crate::arch;

#[test]
fn the_table_has_canonical_names_and_no_repeats() {
    for (index, processor) in PROCESSORS.iter().enumerate() {
        let name = processor.name;
        assert_eq!(arch(name).processor(), name);
        assert!(processor.family.iter().all(|name| arch(name).is_generic()));
        for earlier in &PROCESSORS[..index] {
            assert_ne!(earlier.name, name);
            assert!(
                processor.elf_machine.is_none() || processor.elf_machine != earlier.elf_machine
            );
        }
    }
}

#[test]
fn an_override_stays_within_the_family_and_needs_no_other() {
    for processor in PROCESSORS {
        let Some(value) = processor.override_value else {
            continue;
        };
        let other = Processor::named(&name_of_override(value).unwrap()).unwrap();
        assert_eq!(
            (other.family, other.override_value),
            (processor.family, None)
        );
    }
}

#[test]
fn a_drivers_version_leads_to_the_override_that_suits_it() {
    for (version, name, value) in [
        (90012, "gfx90c", Some("9.0.0")),
        (90010, "gfx90a", None),
        (100301, "gfx1031", Some("10.3.0")),
        (110003, "gfx1103", Some("11.0.2")),
    ] {
        assert_eq!(name_of_driver_version(version).unwrap(), name);
        assert_eq!(Processor::named(name).unwrap().override_value, value);
    }
}

#[test]
fn an_override_that_would_name_another_processor_names_none() {
    assert_eq!(name_of_override(" 9.0.10").unwrap(), "gfx90a");
    for value in [
        "", "10.3", "10.3.0.0", "10.3.0 ", "1.10.0", "9.0.16", "gfx1030",
    ] {
        assert_eq!(name_of_override(value), None, "{value:?}");
    }
}
