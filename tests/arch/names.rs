use rocm_hip_sys::arch::Arch;

use crate::arch;

#[test]
fn names_print_in_canonical_form() {
    for (text, canonical) in [
        ("gfx90a", "gfx90a"),
        (" GFX90A:XNACK-:sramecc+\r\n", "gfx90a:sramecc+:xnack-"),
        ("gfx11-generic", "gfx11-generic"),
        ("gfx9-4-generic:xnack+", "gfx9-4-generic:xnack+"),
        ("gfx1250-strict", "gfx1250-strict"),
        ("AmdGcnSpirv", "amdgcnspirv"),
        ("Polaris10", "gfx803"),
        ("gfx170b:novel+", "gfx170b:novel+"),
        ("gfx17-2-generic", "gfx17-2-generic"),
    ] {
        assert_eq!(arch(text).to_string(), canonical);
        assert_eq!(arch(text), arch(canonical));
    }
    assert_eq!(format!("{:8}|", arch("gfx90a")), "gfx90a  |");
}

#[test]
fn accessors_take_a_name_apart() {
    let device = arch("gfx908:xnack-:sramecc+");
    assert_eq!(device.processor(), "gfx908");
    assert_eq!(device.feature("xnack"), Some(false));
    assert_eq!(device.feature("sramecc"), Some(true));
    assert_eq!(arch("gfx908").feature("sramecc"), None);
    assert!(!device.is_generic());
    assert!(arch("gfx9-4-generic:xnack+").is_generic());
}

#[test]
fn a_malformed_name_is_quoted_with_its_fix() {
    let like = "write a name like gfx1100";
    for (word, fix) in [
        ("", like),
        ("gfx", like),
        ("gfx11", like),
        ("gfx110", like),
        ("gfx11000", like),
        ("gfx110X-all", like),
        ("gfx950-dcgpu", like),
        ("gfx1100-generic", like),
        ("gfx1100-gfx1101", like),
        ("gfx90a\ncargo:warning=x", like),
        ("gfx11é", like),
        ("native", like),
        ("-O3", like),
        ("@options", like),
        ("1100", "write gfx1100"),
        ("9.0.10", "write gfx90a"),
        ("--offload-arch=gfx942", "write gfx942"),
        ("gfx90a-xnack-", "write gfx90a:xnack-"),
        ("gfx000", "stands for the CPU"),
        ("sm_80", "NVIDIA"),
        ("gfx90a:", ":name+ or :name-"),
        ("gfx90a:xnack", ":name+ or :name-"),
        ("gfx90a:+xnack", ":name+ or :name-"),
        ("gfx90a:xnack+:xnack-", "each feature once"),
        ("gfx90a:gfx942", "separate names with ;"),
        ("amdgcnspirv:xnack+", "without features"),
    ] {
        let message = word.parse::<Arch>().unwrap_err().to_string();
        assert!(message.starts_with(&format!("{word:?} ")), "{message}");
        assert!(message.contains(fix), "{message}");
    }
}

#[test]
fn a_name_has_at_most_64_bytes() {
    let of_length = |len: usize| format!("gfx90a:{}+", "x".repeat(len - 8)).parse::<Arch>();
    assert!(of_length(64).is_ok());
    for len in [65, 1 << 20] {
        let message = of_length(len).unwrap_err().to_string();
        assert!(message.contains("at most 64 bytes") && message.len() < 200);
    }
}

#[test]
fn stated_features_must_match_the_device() {
    for (code, device, runs) in [
        ("gfx908", "gfx908:sramecc+:xnack-", true),
        ("gfx908:xnack-", "gfx908:sramecc+:xnack-", true),
        ("gfx908:sramecc+:xnack-", "gfx908:sramecc+:xnack-", true),
        ("gfx908:xnack+", "gfx908:sramecc+:xnack-", false),
        ("gfx908:sramecc-:xnack-", "gfx908:sramecc+:xnack-", false),
        ("gfx908:xnack-", "gfx908", false),
        ("gfx9-generic:xnack-", "gfx906:sramecc+:xnack-", true),
        ("gfx9-generic:xnack+", "gfx906:sramecc+:xnack-", false),
    ] {
        assert_eq!(arch(code).runs_on(&arch(device)), runs, "{code} {device}");
    }
}

#[test]
fn code_runs_on_its_own_processor_or_family_only() {
    let devices = "gfx900 gfx908 gfx90a gfx90c gfx942 gfx950 gfx1010 gfx1013 gfx1030 gfx1031 \
                   gfx1036 gfx1100 gfx1151 gfx1170 gfx1201 gfx1250 gfx1310 gfx1700";
    for (code, expected) in [
        ("gfx1030", "gfx1030"),
        ("gfx1700", "gfx1700"),
        ("gfx9-generic", "gfx900 gfx90c"),
        ("gfx9-4-generic", "gfx942 gfx950"),
        ("gfx10-1-generic", "gfx1010 gfx1013"),
        ("gfx10-3-generic", "gfx1030 gfx1031 gfx1036"),
        ("gfx11-generic", "gfx1100 gfx1151"),
        ("gfx11-7-generic", "gfx1170"),
        ("gfx12-generic", "gfx1201"),
        ("gfx12-5-generic", "gfx1250"),
        ("gfx13-generic", "gfx1310"),
        ("gfx17-generic", ""),
        ("amdgcnspirv", devices),
    ] {
        let runs = |device: &&str| arch(code).runs_on(&arch(device));
        let found: Vec<_> = devices.split(' ').filter(runs).collect();
        assert_eq!(found.join(" "), expected, "{code}");
    }
}
