//! Why a runtime refused a code object, and how to build one that it takes.

use rocm_hip_sys::arch::Arch;
use rocm_hip_sys::code_object::{CodeObject, Versions};
use rocm_hip_sys::gfx::releases::{self, Release};

use super::file::File;
use crate::screen::Screen;
use crate::wording::distinct;

#[derive(Clone, PartialEq)]
pub enum Refusal {
    Damaged(String),
    NoCode,
    /// With what this release of HIP can load.
    Compressed(&'static str),
    Generic(&'static str),
    CodeObjectVersion(u32),
    Spirv,
    Unknown,
    NotTried,
    LoadsNothing,
}

impl Refusal {
    /// The causes of a refusal that hold for this release in general.
    pub(super) fn certain(file: &File, device: &Arch, release: Release) -> Vec<Self> {
        let fitting = file.code_for(device);
        if fitting.is_empty() {
            return vec![Self::NoCode];
        }
        let is_generic = fitting.iter().all(|built| built.is_generic());
        let known = file.versions.as_ref();
        let compression = known.and_then(Versions::compression_version);
        let versions = fitting
            .iter()
            .filter_map(|built| known?.code_object_version(built));
        let too_new = versions
            .min()
            .filter(|&version| version >= 6 && release < releases::CODE_OBJECT_VERSION_6);
        let unpacks = release >= releases::COMPRESSED_BUNDLE;
        let unpacks_only_version_2 = unpacks && release < releases::COMPRESSED_BUNDLE_VERSION_3;
        let causes = [
            (file.is_compressed() && !unpacks)
                .then_some(Self::Compressed("HIP 5 cannot load those")),
            (compression >= Some(3) && unpacks_only_version_2).then_some(Self::Compressed(
                "its format is version 3, and most builds of HIP 6 read only version 2",
            )),
            (is_generic && release < releases::GENERIC_TARGETS)
                .then_some(Self::Generic("those need HIP 6.4 or later")),
            too_new.filter(|_| !is_generic).map(Self::CodeObjectVersion),
        ];
        causes.into_iter().flatten().collect()
    }

    /// What builds of one release differ on. The list is never empty.
    pub(super) fn likely(file: &File, device: &Arch) -> Vec<Self> {
        let fitting = file.code_for(device);
        let is_generic = fitting.iter().all(|built| built.is_generic());
        let is_spirv = fitting
            .iter()
            .all(|built| built.processor() == "amdgcnspirv");
        let causes = [
            file.is_compressed()
                .then_some(Self::Compressed("some builds of HIP cannot load those")),
            is_generic.then_some(Self::Generic("some builds of HIP cannot load those")),
            is_spirv.then_some(Self::Spirv),
        ];
        let mut causes: Vec<_> = causes.into_iter().flatten().collect();
        causes.extend(causes.is_empty().then_some(Self::Unknown));
        causes
    }

    /// The problem and its fix. `gpus` names the architectures that it was seen on.
    fn words(&self, gpus: &str) -> (String, &'static str) {
        const FOR_THE_GPU: &str = "Build it again, for the GPU's own architecture:";
        match self {
            Self::Damaged(error) => {
                let fault = error.trim_start_matches("the input ").split(';').next();
                (format!("The file {}.", fault.unwrap_or(error)), "Copy or build it again.")
            }
            Self::NoCode => (format!("The file has no code for {gpus}, or none with its features."), FOR_THE_GPU),
            Self::Compressed(limit) => (
                format!("The file is a compressed bundle: {limit}."),
                "Build it again with --no-offload-compress, or with Build::compress(false).",
            ),
            Self::Generic(limit) => (format!("The code for {gpus} is for a generic target: {limit}."), FOR_THE_GPU),
            Self::CodeObjectVersion(version) => (
                format!("The code has code object version {version}, which is too new for this HIP."),
                "Build it again with -mcode-object-version=5, or install a newer ROCm.",
            ),
            Self::Spirv => (format!("The code for {gpus} is SPIR-V, which this HIP did not compile."), FOR_THE_GPU),
            Self::Unknown => (
                format!("The file has code for {gpus}, but HIP does not load it."),
                "Run hip-doctor to check the installation. If that is ready, the file is damaged or \
                 uses a symbol that it lacks: load it with AMD_LOG_LEVEL=1 to see HIP's reason.",
            ),
            Self::LoadsNothing => (
                format!("HIP loads no code at all on the {gpus}, so it cannot judge this file."),
                "Run hip-doctor to see why.",
            ),
            Self::NotTried => (
                format!("HIP did not get as far as an answer for {gpus}."),
                "Run hip-doctor to check the installation. If the machine is merely slow, raise --timeout.",
            ),
        }
    }

    fn needs_other_arch(&self) -> bool {
        matches!(self, Self::NoCode | Self::Generic(_) | Self::Spirv)
    }
}

/// Prints each refusal once, for all the GPUs that it was seen on.
pub fn explain(screen: &mut Screen, code: &CodeObject, refusals: &[(Refusal, String)]) {
    for (index, (refusal, _)) in refusals.iter().enumerate() {
        if refusals[..index]
            .iter()
            .any(|(earlier, _)| earlier == refusal)
        {
            continue;
        }
        let same = refusals.iter().filter(|(other, _)| other == refusal);
        let gpus: Vec<_> = same.map(|(_, arch)| arch.clone()).collect();
        let (problem, fix) = refusal.words(&joined(gpus.iter().cloned(), ", "));
        screen.0.push('\n');
        screen.row("Problem", &problem);
        screen.row("  Fix", fix);
        if refusal.needs_other_arch() {
            // clang refuses a processor both with and without features, and a HIP that refused a
            // generic target may have a compiler that lacks it.
            let is_kept = |built: &&Arch| {
                let is_refused = built.is_generic() && matches!(refusal, Refusal::Generic(_));
                !is_refused && gpus.iter().all(|name| name != built.processor())
            };
            let kept = code.archs().iter().filter(is_kept).map(Arch::to_string);
            let archs = joined(kept.chain(gpus.iter().cloned()), ",");
            screen.command(&format!(
                "hip-doctor compile SOURCE --arch '{archs}' -o OUT"
            ));
        }
    }
}

/// Each name once, in order.
pub fn joined(names: impl Iterator<Item = String>, separator: &str) -> String {
    distinct(names).join(separator)
}
