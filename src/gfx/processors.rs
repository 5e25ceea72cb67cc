//! The table of processors. The facts are from LLVM's "User Guide for AMDGPU Backend" and AMDGPU.td.
//!
//! A processor that is not here still works. Only what these facts decide is then left undone.

use super::isa_version::name_of_override;
use super::releases::Release;

/// A processor such as `gfx90a`, or a generic target that stands for a family of them.
pub struct Processor {
    pub name: &'static str,
    /// Its `EF_AMDGPU_MACH` value. Newer processors need none: a code object's metadata names them.
    pub elf_machine: Option<u8>,
    /// What a target ID may turn on or off. It decides only for code object version 3, and for
    /// a processor with a `hiprtc_since`.
    pub features: &'static [&'static str],
    /// Whether it is known to be sold only as part of a CPU.
    pub is_integrated: bool,
    /// The generic target that covers it.
    pub family: Option<&'static str>,
    /// The `HSA_OVERRIDE_GFX_VERSION` that suits it: that of a more common processor, all of whose
    /// instructions and registers it has.
    pub override_value: Option<&'static str>,
    /// From this HIP on, every build of hiprtc knows it. Builds of one release differ on the newest.
    pub hiprtc_since: Option<Release>,
}

impl Processor {
    pub fn named(name: &str) -> Option<&'static Self> {
        PROCESSORS.iter().find(|processor| processor.name == name)
    }
}

/// Whether the processor `name` is known to be part of a CPU. HIP 5 reports no GPU as that.
pub fn is_integrated(name: &str) -> bool {
    Processor::named(name).is_some_and(|known| known.is_integrated)
}

/// The value of the override that suits the processor `name`, and the processor that it stands for.
pub fn override_for(name: &str) -> Option<(&'static str, String)> {
    let value = Processor::named(name)?.override_value?;
    Some((value, name_of_override(value)?))
}

const XNACK: &[&str] = &["xnack"];
const BOTH: &[&str] = &["sramecc", "xnack"];

#[rustfmt::skip]
pub static PROCESSORS: &[Processor] = &[
    //  name               ELF machine features integrated family                   override        hiprtc since
    row("gfx600",          Some(0x20), &[],     false,     None,                    None,           None),
    row("gfx601",          Some(0x21), &[],     false,     None,                    None,           None),
    row("gfx602",          Some(0x3a), &[],     false,     None,                    None,           None),
    row("gfx700",          Some(0x22), &[],     true,      None,                    None,           None),
    row("gfx701",          Some(0x23), &[],     false,     None,                    None,           None),
    row("gfx702",          Some(0x24), &[],     false,     None,                    None,           None),
    row("gfx703",          Some(0x25), &[],     true,      None,                    None,           None),
    row("gfx704",          Some(0x26), &[],     false,     None,                    None,           None),
    row("gfx705",          Some(0x3b), &[],     true,      None,                    None,           None),
    row("gfx801",          Some(0x28), XNACK,   true,      None,                    None,           None),
    row("gfx802",          Some(0x29), &[],     false,     None,                    None,           None),
    row("gfx803",          Some(0x2a), &[],     false,     None,                    None,           Some((5, 0))),
    row("gfx805",          Some(0x3c), &[],     false,     None,                    None,           None),
    row("gfx810",          Some(0x2b), XNACK,   true,      None,                    None,           None),
    row("gfx900",          Some(0x2c), XNACK,   false,     Some("gfx9-generic"),    None,           Some((5, 0))),
    row("gfx902",          Some(0x2d), XNACK,   true,      Some("gfx9-generic"),    Some("9.0.0"),  Some((5, 0))),
    row("gfx904",          Some(0x2e), XNACK,   false,     Some("gfx9-generic"),    None,           Some((5, 0))),
    row("gfx906",          Some(0x2f), BOTH,    false,     Some("gfx9-generic"),    None,           Some((5, 0))),
    row("gfx908",          Some(0x30), BOTH,    false,     None,                    None,           Some((5, 0))),
    row("gfx909",          Some(0x31), XNACK,   true,      Some("gfx9-generic"),    Some("9.0.0"),  Some((5, 0))),
    row("gfx90a",          Some(0x3f), BOTH,    false,     None,                    None,           Some((5, 0))),
    row("gfx90c",          Some(0x32), XNACK,   true,      Some("gfx9-generic"),    Some("9.0.0"),  Some((5, 0))),
    row("gfx940",          Some(0x40), BOTH,    false,     None,                    None,           None),
    row("gfx941",          Some(0x4b), BOTH,    false,     None,                    None,           None),
    row("gfx942",          Some(0x4c), BOTH,    false,     Some("gfx9-4-generic"),  None,           Some((5, 7))),
    row("gfx950",          Some(0x4f), BOTH,    false,     Some("gfx9-4-generic"),  None,           None),
    row("gfx1010",         Some(0x33), XNACK,   false,     Some("gfx10-1-generic"), None,           Some((5, 0))),
    row("gfx1011",         Some(0x34), XNACK,   false,     Some("gfx10-1-generic"), Some("10.1.0"), Some((5, 0))),
    row("gfx1012",         Some(0x35), XNACK,   false,     Some("gfx10-1-generic"), Some("10.1.0"), Some((5, 0))),
    row("gfx1013",         Some(0x42), XNACK,   true,      Some("gfx10-1-generic"), Some("10.1.0"), Some((5, 0))),
    row("gfx1030",         Some(0x36), &[],     false,     Some("gfx10-3-generic"), None,           Some((5, 0))),
    row("gfx1031",         Some(0x37), &[],     false,     Some("gfx10-3-generic"), Some("10.3.0"), Some((5, 0))),
    row("gfx1032",         Some(0x38), &[],     false,     Some("gfx10-3-generic"), Some("10.3.0"), Some((5, 0))),
    row("gfx1033",         Some(0x39), &[],     true,      Some("gfx10-3-generic"), Some("10.3.0"), Some((5, 0))),
    row("gfx1034",         Some(0x3e), &[],     false,     Some("gfx10-3-generic"), Some("10.3.0"), Some((5, 2))),
    row("gfx1035",         Some(0x3d), &[],     true,      Some("gfx10-3-generic"), Some("10.3.0"), Some((5, 2))),
    row("gfx1036",         Some(0x45), &[],     true,      Some("gfx10-3-generic"), Some("10.3.0"), Some((5, 2))),
    row("gfx1100",         Some(0x41), &[],     false,     Some("gfx11-generic"),   None,           Some((5, 7))),
    row("gfx1101",         Some(0x46), &[],     false,     Some("gfx11-generic"),   Some("11.0.0"), Some((5, 7))),
    row("gfx1102",         Some(0x47), &[],     false,     Some("gfx11-generic"),   None,           Some((5, 7))),
    row("gfx1103",         Some(0x44), &[],     true,      Some("gfx11-generic"),   Some("11.0.2"), Some((5, 7))),
    row("gfx1150",         Some(0x43), &[],     true,      Some("gfx11-generic"),   None,           Some((6, 1))),
    row("gfx1151",         Some(0x4a), &[],     true,      Some("gfx11-generic"),   None,           Some((6, 1))),
    row("gfx1152",         Some(0x55), &[],     true,      Some("gfx11-generic"),   None,           Some((6, 3))),
    row("gfx1153",         Some(0x58), &[],     true,      Some("gfx11-generic"),   None,           None),
    row("gfx1154",         None,       &[],     false,     Some("gfx11-generic"),   None,           None),
    row("gfx1170",         None,       &[],     false,     Some("gfx11-7-generic"), None,           None),
    row("gfx1171",         None,       &[],     false,     Some("gfx11-7-generic"), None,           None),
    row("gfx1172",         None,       &[],     false,     Some("gfx11-7-generic"), None,           None),
    row("gfx1200",         Some(0x48), &[],     false,     Some("gfx12-generic"),   None,           Some((6, 3))),
    row("gfx1201",         Some(0x4e), &[],     false,     Some("gfx12-generic"),   None,           Some((6, 3))),
    row("gfx1250",         Some(0x49), BOTH,    false,     Some("gfx12-5-generic"), None,           None),
    row("gfx1251",         Some(0x5a), BOTH,    false,     Some("gfx12-5-generic"), None,           None),
    row("gfx1310",         None,       &[],     false,     Some("gfx13-generic"),   None,           None),
    row("gfx9-generic",    Some(0x51), XNACK,   false,     None,                    None,           None),
    row("gfx10-1-generic", Some(0x52), XNACK,   false,     None,                    None,           None),
    row("gfx10-3-generic", Some(0x53), &[],     false,     None,                    None,           None),
    row("gfx11-generic",   Some(0x54), &[],     false,     None,                    None,           None),
    row("gfx12-generic",   Some(0x59), &[],     false,     None,                    None,           None),
    row("gfx9-4-generic",  Some(0x5f), BOTH,    false,     None,                    None,           None),
];

const fn row(
    name: &'static str,
    elf_machine: Option<u8>,
    features: &'static [&'static str],
    is_integrated: bool,
    family: Option<&'static str>,
    override_value: Option<&'static str>,
    hiprtc_since: Option<Release>,
) -> Processor {
    Processor {
        name,
        elf_machine,
        features,
        is_integrated,
        family,
        override_value,
        hiprtc_since,
    }
}
