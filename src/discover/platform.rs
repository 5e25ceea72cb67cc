//! The platform that HIP is sought for, which in a cross build is not the one that runs the search.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    Linux,
    Windows,
    /// One that ROCm does not exist for.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub triple: String,
    pub platform: Platform,
    /// The processor's number in the header of a library of this platform.
    pub machine: u16,
}

impl Target {
    pub fn from_triple(triple: &str) -> Self {
        let has = |word| triple.contains(word);
        let is_linux = has("-linux") && !has("-android") && !has("-gnux32");
        let (platform, machine) = match triple.split('-').next().unwrap_or_default() {
            "x86_64" if has("-windows") => (Platform::Windows, 0x8664),
            "aarch64" if has("-windows") => (Platform::Windows, 0xaa64),
            "x86_64" if is_linux => (Platform::Linux, 62),
            "aarch64" if is_linux => (Platform::Linux, 183),
            "powerpc64le" if is_linux => (Platform::Linux, 21),
            "riscv64gc" if is_linux => (Platform::Linux, 243),
            "loongarch64" if is_linux => (Platform::Linux, 258),
            _ => (Platform::Other, 0),
        };
        Self {
            triple: triple.to_owned(),
            platform,
            machine,
        }
    }

    pub fn is_windows(&self) -> bool {
        self.platform == Platform::Windows
    }

    /// The triple as the end of a variable's name that every shell accepts.
    pub fn as_suffix(&self) -> String {
        self.triple.replace(['-', '.'], "_")
    }

    /// Debian's name for the folder below `lib`.
    pub fn multiarch(&self) -> String {
        let processor = self.triple.split('-').next().unwrap_or_default();
        format!(
            "{}-linux-gnu",
            processor.strip_suffix("gc").unwrap_or(processor)
        )
    }
}
