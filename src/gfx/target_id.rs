//! The form of an LLVM target ID, such as `gfx90a:sramecc+:xnack-`.

const SPIRV: &str = "amdgcnspirv";

/// A well-formed target ID. Whether such a GPU exists is not checked.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct TargetId(String);

impl TargetId {
    /// Ignores letter case and surrounding space. The error is the fix.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let this = Self(text.trim().to_ascii_lowercase());
        if !this.is_spirv() && !is_processor(this.processor()) {
            return Err(
                "write a name like gfx1100, gfx90a:xnack+ or gfx11-generic; \
                        rocminfo shows the names of this machine's GPUs",
            );
        }
        let mut settings = this.settings();
        while let Some(setting) = settings.next() {
            if this.is_spirv() {
                return Err("write amdgcnspirv without features");
            }
            if setting.starts_with("gfx") {
                return Err("separate names with ; instead of :");
            }
            let name = feature_of(setting);
            if name.is_none() {
                return Err("write each feature as :name+ or :name-, as in gfx90a:sramecc+:xnack-");
            }
            for later in settings.clone() {
                if feature_of(later) == name {
                    return Err(
                        "give each feature once; for both settings, list the processor twice",
                    );
                }
            }
        }
        Ok(this)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn processor(&self) -> &str {
        self.0.split(':').next().unwrap_or_default()
    }

    /// Each is a feature's name and `+` or `-`.
    pub fn settings(&self) -> std::str::Split<'_, char> {
        let mut parts = self.0.split(':');
        parts.next();
        parts
    }

    pub fn is_generic(&self) -> bool {
        self.processor().ends_with("-generic")
    }

    pub fn is_spirv(&self) -> bool {
        self.processor() == SPIRV
    }
}

/// The `xnack` of `xnack+` or `xnack-`.
pub fn feature_of(setting: &str) -> Option<&str> {
    match setting.as_bytes() {
        [name @ .., b'+' | b'-'] if is_letters(name) => Some(&setting[..name.len()]),
        _ => None,
    }
}

fn is_processor(name: &str) -> bool {
    let Some(rest) = name.strip_prefix("gfx") else {
        return false;
    };
    if let Some(family) = rest.strip_suffix("-generic") {
        return match family.as_bytes() {
            [major @ .., b'-', b'0'..=b'9'] | major => is_major(major),
        };
    }
    match rest.split_once('-') {
        Some((version, variant)) => is_version(version) && is_variant(variant),
        None => is_version(rest),
    }
}

/// The major version, then one decimal digit of minor version and one hex digit of stepping.
fn is_version(digits: &str) -> bool {
    matches!(
        digits.as_bytes(),
        [major @ .., b'0'..=b'9', b'0'..=b'9' | b'a'..=b'f'] if is_major(major)
    )
}

fn is_major(digits: &[u8]) -> bool {
    matches!(digits, [b'6'..=b'9'] | [b'1'..=b'9', b'0'..=b'9'])
}

/// A suffix as in `gfx1250-strict`, but not a misplaced feature or the name of a ROCm download.
fn is_variant(suffix: &str) -> bool {
    is_letters(suffix.as_bytes())
        && !matches!(
            suffix,
            "xnack" | "sramecc" | "all" | "dcgpu" | "dgpu" | "igpu"
        )
}

fn is_letters(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(u8::is_ascii_lowercase)
}
