//! Each item's rustdoc, made of facts alone.

use std::collections::BTreeSet;

use testbed::version::Version;

use super::catalog::Library;
use super::comparison::{Change, Comparison};
use super::refused_result::Refusal;
use crate::generate::api::{Key, Kind};
use crate::hip::cuda_names::CudaNames;

pub struct Docs<'a> {
    pub cuda_names: &'a CudaNames,
    /// `None` for the shared module, which has no functions.
    pub library: Option<&'a Library>,
    pub comparisons: &'a [Comparison],
    pub deprecated: &'a BTreeSet<String>,
}

impl Docs<'_> {
    /// The attributes of an item, each followed by a space.
    pub fn attributes(&self, key: &Key, source: &str) -> String {
        let name = &key.name;
        let cuda_names = self.cuda_names.get(name).map_or(&[][..], Vec::as_slice);
        let (mut sentences, mut attributes) = (Vec::new(), String::new());
        if self.deprecated.contains(name) {
            sentences.push("**AMD deprecates it.**".to_owned());
        }
        if !cuda_names.is_empty() {
            sentences.push(format!("In CUDA: `{}`.", cuda_names.join("`, `")));
        }
        if let (Kind::Function, Some(library)) = (key.kind, self.library) {
            sentences.extend(self.on_each_release(|other| function_on(other, name)));
            let refusal = Refusal::of(source, self.library);
            sentences.push(refusal.sentence().to_owned());
            sentences.push(format!(
                "See [AMD's manual](https://rocm.docs.amd.com/projects/{}/en/latest/search.html?q={name}).",
                library.manual
            ));
            if refusal == Refusal::Status {
                attributes += "#[must_use] ";
            }
        }
        if key.kind == Kind::Constant {
            sentences.extend(self.on_each_release(|other| enumerator_on(other, name)));
        }
        if !sentences.is_empty() {
            attributes += &format!("#[doc = {:?}] ", sentences.join(" "));
        }
        // rustdoc takes no alias on a re-export.
        if !cuda_names.is_empty() && key.kind != Kind::Rename {
            let aliases: Vec<_> = cuda_names.iter().map(|name| format!("{name:?}")).collect();
            attributes += &format!("#[doc(alias({}))] ", aliases.join(", "));
        }
        attributes
    }

    /// A sentence for each thing that `describe` says of some releases.
    fn on_each_release(&self, describe: impl Fn(&Comparison) -> Option<String>) -> Vec<String> {
        let described = self.comparisons.iter();
        let described = Vec::from_iter(described.map(|other| (other.release, describe(other))));
        let sentence = |run: &[(Version, Option<String>)]| {
            let releases = Vec::from_iter(run.iter().map(|(release, _)| release.to_string()));
            Some(format!(
                "With HIP {} {}.",
                releases.join(", "),
                run[0].1.as_ref()?
            ))
        };
        let runs = described.chunk_by(|a, b| a.1 == b.1);
        runs.filter_map(sentence).collect()
    }
}

fn function_on(other: &Comparison, function: &str) -> Option<String> {
    Some(match other.changes.get(function)? {
        Change::Absent => "it is missing".to_owned(),
        Change::Routed(symbol) => format!("it calls `{symbol}`"),
        Change::Refused(reason) => format!("it is refused: `{reason}`"),
    })
}

fn enumerator_on(other: &Comparison, name: &str) -> Option<String> {
    let changed = other.enumerators.iter().find(|one| one.name == name)?;
    Some(match changed.theirs {
        Some(number) => format!("it is translated to {number}"),
        None => "it is missing, and a call with it is refused".to_owned(),
    })
}
