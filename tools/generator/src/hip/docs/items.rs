//! The documentation of one item.

use anyhow::Result;
use testbed::version::Version;

use super::{code_list, spellings, versions, Docs};
use crate::generate::api::Kind;
use crate::generate::render::doc;
use crate::hip::merged::Run;
use crate::types::{Declarations, Type};

const AMD: &str = "https://rocm.docs.amd.com/projects/HIP/en/latest";

/// The status types, and the function that makes a `Result` of each.
const CHECKS: [(&str, &str); 2] = [("hipError_t", "check"), ("hiprtcResult", "check_hiprtc")];

/// What the declarations do not show, and a caller must know.
const REMARKS: [(&str, &str); 3] = [
    ("hipFloatComplex", "It has C's layout, that of `[f32; 2]`. In a kernel's structs, C++ aligns it to 8 bytes."),
    ("hipDoubleComplex", "It has C's layout, that of `[f64; 2]`. In a kernel's structs, C++ aligns it to 16 bytes."),
    ("hipDataType", "Only ROCm's libraries take it, so every set has all values. A library may not know the newer ones."),
];

impl Docs<'_> {
    /// The documenting attributes of one form of an item.
    pub fn attributes(&self, run: &Run) -> Result<Vec<String>> {
        let (name, release) = (&*run.key.name, self.newest_of(&run.sets));
        if run.key.kind == Kind::Rename {
            // rustdoc adds the text of the item itself.
            let real = release.real_name(name);
            return Ok(vec![doc(&format!("Another name for `{real}`.\n\n"))]);
        }
        let cuda = self.cuda_names(name, release);
        let text = if run.key.kind == Kind::Function {
            self.function(run, &cuda)?
        } else {
            let remark = REMARKS.iter().find(|(subject, _)| *subject == name);
            let remark = remark.map(|(_, remark)| format!("\n\n{remark}"));
            let summary = [in_cuda(&cuda), Some(self.bindings(run))];
            sentences(summary) + &remark.unwrap_or_default()
        };
        let mut attributes = vec![doc(&text)];
        if release.enums.contains_key(name) {
            attributes.extend(self.values(name, &run.sets));
        }
        Ok(attributes)
    }

    fn function(&self, run: &Run, cuda: &[&str]) -> Result<String> {
        let (name, release) = (&*run.key.name, self.newest_of(&run.sets));
        let topic = self.topic(name)?;
        let per_thread = name.strip_suffix("_spt");
        let summary = sentences([
            Some(format!(
                "[{}](crate::topics::{}).",
                topic.title, topic.module
            )),
            per_thread.map(|plain| format!("`{plain}` with the per-thread default stream.")),
            in_cuda(cuda),
            self.entry(name)
                .deprecated
                .then(|| "**AMD deprecates it.**".to_owned()),
        ]);

        let result = &release.functions[name].result;
        let check = CHECKS
            .iter()
            .find(|(status, _)| *result == Type::Named(status.to_string()));
        let mut lines = Vec::from_iter(self.link(per_thread.unwrap_or(name), release));
        lines.extend(check.map(|(_, check)| {
            format!("[`{check}`](crate::{check}) turns its status into a `Result`.")
        }));
        let is_everywhere = run.sets.len() == self.sets.len();
        let bindings = (!is_everywhere).then(|| self.bindings(run));
        lines.push(sentences([Some(self.runtimes(name)), bindings]));
        lines.extend(self.refusals(name));
        Ok(format!("{summary}\n\n- {}", lines.join("\n- ")))
    }

    /// A link to AMD's reference, which covers the newest release only.
    fn link(&self, function: &str, release: &Declarations) -> Option<String> {
        let newest = self.newest_of(&(0..self.sets.len()));
        newest.functions.get(newest.real_name(function))?;
        let spelled = spellings(function, release).last()?;
        let address = match &self.entry(function).group {
            Some(group) => {
                // Doxygen writes a capital in a file name as `_` and the small letter.
                let escape = |c: char| {
                    let mark = c.is_ascii_uppercase().then_some('_');
                    mark.into_iter().chain([c.to_ascii_lowercase()])
                };
                let page: String = group.chars().flat_map(escape).collect();
                format!("doxygen/html/group__{page}.html#:~:text={spelled}()")
            }
            None => format!("search.html?q={spelled}"),
        };
        Some(format!("[AMD's reference]({AMD}/{address}) describes it."))
    }

    fn runtimes(&self, function: &str) -> String {
        let entry = self.entry(function);
        let presence = versions::of_function(function, entry, self.releases);
        let Some(ranges) = versions::ranges(&presence) else {
            return "AMD's headers declare it, but no runtime is known to export it.".to_owned();
        };
        let declared = versions::first(&versions::declaring(function, entry, self.releases));
        let declared = declared.filter(|&declared| Some(declared) < versions::first(&presence));
        match (declared, versions::last_known_without(&presence)) {
            (Some(declared), _) => format!(
                "It is in AMD's headers since HIP {declared}, and known to be exported in {ranges}."
            ),
            (None, Some(older)) => format!("It is in HIP {ranges}, and not in {older}."),
            (None, None) => format!("It is in HIP {ranges}."),
        }
    }

    fn refusals<'s>(&'s self, function: &'s str) -> impl Iterator<Item = String> + 's {
        let conflicts = self.conflicts.iter();
        let conflicts = conflicts.filter(move |conflict| conflict.function == function);
        conflicts.map(|conflict| {
            let [older, newer] = [&conflict.older, &conflict.newer].map(|sets| {
                // A release X.0 uses the oldest set of its major version.
                let firsts = self.sets.chunk_by(|a, b| a.0 == b.0).skip(1);
                let firsts = firsts.map(|major| (Version(major[0].0, 0), major[0]));
                let judged = self.sets.iter().map(|&set| (set, set)).chain(firsts);
                let presence = judged.map(|(version, set)| (version, sets.contains(&set)));
                versions::ranges(&presence.collect()).unwrap_or_default()
            });
            format!(
                "[Refused](crate#versions) on HIP {newer} if built for {older}, and the other way \
                 round, because {}.",
                conflict.change
            )
        })
    }

    /// Which sets have the item, and which of them have it in this form.
    fn bindings(&self, run: &Run) -> String {
        let first = run.has_name.iter().position(|&has| has).unwrap_or(0);
        let ranges = self.ranges(|index| run.has_name[index]);
        let mut text = if !run.has_name.contains(&false) {
            "Every set of bindings has it".to_owned()
        } else if run.has_name.ends_with(&[true]) && first > 0 {
            let Version(major, minor) = self.sets[first];
            format!("The bindings have it from {major}.{minor} (feature `hip-{major}-{minor}`)")
        } else {
            format!("The bindings of {ranges} have it")
        };
        let form = self.ranges(|index| run.sets.contains(&index));
        if form != ranges {
            text += &format!("; this is its form in {form}");
        }
        if run.key.kind == Kind::Function && self.reconstructed.contains(&self.sets[first]) {
            text += ". It was declared from AMD's Python wheel, and has not run on such a runtime";
        }
        text + "."
    }
}

fn in_cuda(names: &[&str]) -> Option<String> {
    (!names.is_empty()).then(|| format!("In CUDA: {}.", code_list(names)))
}

fn sentences(parts: impl IntoIterator<Item = Option<String>>) -> String {
    Vec::from_iter(parts.into_iter().flatten()).join(" ")
}
