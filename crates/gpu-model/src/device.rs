//! The modelled GPUs and the numbers by which the driver knows them.

use std::fmt;

pub const MEMORY_BYTES: u64 = 4 << 30;
const MAX_DEVICES: usize = 8;
const FIRST_GPU_ID: u32 = 1000;
const FIRST_RENDER_MINOR: u32 = 128;

/// The architectures that are sold only as part of a CPU.
const INTEGRATED: &[&str] = &[
    "gfx801", "gfx902", "gfx909", "gfx90c", "gfx1013", "gfx1033", "gfx1035", "gfx1036", "gfx1103",
    "gfx1150", "gfx1151", "gfx1152", "gfx1153",
];

/// A name such as `gfx90c`: a decimal major, then one hexadecimal digit each for the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Architecture {
    pub major: u32,
    minor: u32,
    stepping: u32,
}

impl Architecture {
    pub fn parse(name: &str) -> Option<Self> {
        let mut digits = name.strip_prefix("gfx")?.chars();
        let stepping = digits.next_back()?.to_digit(16)?;
        let minor = digits.next_back()?.to_digit(16)?;
        // The runtime keeps the major in six bits.
        let major = (1..64).find(|major: &u32| major.to_string() == digits.as_str())?;
        Some(Self {
            major,
            minor,
            stepping,
        })
    }

    /// The topology's `gfx_target_version`.
    pub fn target_version(self) -> u32 {
        self.major * 10_000 + self.minor * 100 + self.stepping
    }

    pub fn is_integrated(self) -> bool {
        INTEGRATED.contains(&self.to_string().as_str())
    }

    /// Whether it is gfx90a, or one of the Instinct GPUs after it.
    pub fn is_cdna2_or_later(self) -> bool {
        (self.major, self.minor, self.stepping) == (9, 0, 0xa) || self.is_cdna3()
    }

    pub fn is_cdna3(self) -> bool {
        (self.major, self.minor) == (9, 4)
    }

    /// The lanes of a wave, unless a kernel asks for 64.
    pub fn wave_size(self) -> u32 {
        if self.major < 10 {
            64
        } else {
            32
        }
    }

    /// Whether the registers have error correction, as in every product of these architectures.
    pub fn has_sram_ecc(self) -> bool {
        matches!(
            (self.major, self.minor, self.stepping),
            (9, 0, 8 | 0xa) | (9, 4.., _)
        )
    }

    /// Whether a kernel finds all three coordinates of a work-item in `v0`.
    pub fn packs_work_item_ids(self) -> bool {
        self.is_cdna2_or_later() || self.major >= 11
    }

    /// Whether an atomic `f32` addition in global memory knows denormals.
    pub fn adds_denormals_atomically(self) -> bool {
        self.is_cdna3() || self.major >= 11
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "gfx{}{:x}{:x}", self.major, self.minor, self.stepping)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Device {
    /// The position in `GPU_MODEL_DEVICES`.
    pub index: u32,
    pub architecture: Architecture,
}

impl Device {
    /// The device's name in ioctls.
    pub fn gpu_id(self) -> u32 {
        FIRST_GPU_ID + self.index
    }

    /// The device's topology node. Node 0 is the CPU.
    pub fn node(self) -> u32 {
        self.index + 1
    }

    pub fn render_minor(self) -> u32 {
        FIRST_RENDER_MINOR + self.index
    }

    /// The name of the device's file in `/dev/dri`.
    pub fn render_node(self) -> String {
        format!("renderD{}", self.render_minor())
    }
}

pub fn parse_list(list: &str) -> Result<Vec<Device>, String> {
    let names = list
        .split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty());
    if !(1..=MAX_DEVICES).contains(&names.clone().count()) {
        return Err(format!("list 1 to {MAX_DEVICES} devices"));
    }
    let device = |(index, name)| match Architecture::parse(name) {
        Some(architecture) => Ok(Device {
            index,
            architecture,
        }),
        None => Err(format!(
            "`{name}` is not an architecture: write a list like `gfx90c,gfx908`"
        )),
    };
    (0..).zip(names).map(device).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_the_drivers_target_version() {
        for (name, version) in [
            ("gfx803", 80003),
            ("gfx908", 90008),
            ("gfx90c", 90012),
            ("gfx1031", 100301),
            ("gfx1399", 130909),
        ] {
            let architecture = Architecture::parse(name).unwrap();
            assert_eq!(architecture.target_version(), version);
            assert_eq!(architecture.to_string(), name);
        }
    }

    #[test]
    fn malformed_names_are_refused() {
        for name in [
            "908",
            "gfx",
            "gfx90",
            "gfx0908",
            "gfx+908",
            "gfx90g",
            "gfx9é8",
            "gfx6400",
            "gfx908:xnack-",
        ] {
            assert_eq!(Architecture::parse(name), None, "{name}");
        }
    }

    #[test]
    fn a_list_keeps_its_order() {
        let describe =
            |device: &Device| (device.render_node(), device.architecture.is_integrated());
        let devices: Vec<_> = parse_list("gfx90c , gfx908,")
            .unwrap()
            .iter()
            .map(describe)
            .collect();
        assert_eq!(
            devices,
            [("renderD128".into(), true), ("renderD129".into(), false)]
        );
    }

    #[test]
    fn a_list_has_one_to_eight_devices() {
        assert_eq!(parse_list(&"gfx908,".repeat(8)).unwrap().len(), 8);
        for list in [",", &"gfx908,".repeat(9)] {
            assert_eq!(parse_list(list), Err("list 1 to 8 devices".into()));
        }
    }
}
