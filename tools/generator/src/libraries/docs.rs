//! Each item's rustdoc, made of facts alone.

use std::collections::BTreeSet;

use super::catalog::Library;
use super::comparison::{Change, Comparison};
use super::refusal::Refusal;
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
            sentences.extend(
                self.comparisons
                    .iter()
                    .filter_map(|other| on_release(other, name)),
            );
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
}

fn on_release(other: &Comparison, function: &str) -> Option<String> {
    let release = other.release;
    Some(match other.changes.get(function)? {
        Change::Absent => format!("With HIP {release} it is missing."),
        Change::Routed(symbol) => format!("With HIP {release} it calls `{symbol}`."),
        Change::Refused(reason) => format!("With HIP {release} it is refused: `{reason}`."),
    })
}
