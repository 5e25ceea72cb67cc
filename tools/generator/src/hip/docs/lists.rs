//! The parts of the documentation that list items: an enum's values, the topics, and the aliases.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::Result;

use super::topics::{Topic, TOPICS};
use super::{code_list, plain_names, reference, spellings, versions, Docs};
use crate::generate::render::{doc, FOR_READERS};
use crate::hip::merged;

impl Docs<'_> {
    /// An enum's table of values. A row is there in the sets that have its constant.
    pub(super) fn values(&self, owner: &str, sets: &Range<usize>) -> Vec<String> {
        let mut rows = BTreeMap::<_, BTreeSet<usize>>::new();
        for index in sets.clone() {
            let release = &self.releases[&self.sets[index]];
            for name in release.enums.get(owner).into_iter().flatten() {
                let value = release.value(name).unwrap_or_default();
                rows.entry((value, name)).or_default().insert(index);
            }
        }
        let rows = rows.into_iter().map(|((value, name), sets)| {
            let ranges = self.ranges(|index| sets.contains(&index));
            let ranges = if sets.len() == self.sets.len() {
                "all"
            } else {
                &ranges
            };
            (format!("| [`{name}`] | {value} | {ranges} |"), sets)
        });
        self.table(
            "\n| Constant | Value | Sets of bindings |\n|---|---|---|",
            rows,
        )
    }

    /// The text of `bindings/aliases.rs`, with which a search for a CUDA name finds HIP's. rustdoc
    /// drops the aliases of an item in a private module, but keeps those of its re-export.
    pub fn search_aliases(&self) -> String {
        let mut lines = String::new();
        let entries = self.reference.0.iter();
        let named = entries.map(|(name, entry)| (name, plain_names(&entry.cuda)));
        for (name, cuda) in named.filter(|(_, cuda)| !cuda.is_empty()) {
            let aliases = Vec::from_iter(cuda.iter().map(|name| format!("{name:?}"))).join(", ");
            let has = Vec::from_iter(
                self.releases
                    .values()
                    .map(|release| reference::declares(release, name)),
            );
            for cfg in merged::cfgs_where(&self.sets, &has) {
                lines.extend(cfg.map(|cfg| format!("#[cfg({cfg})] ")));
                lines += &format!("#[doc(alias({aliases}))] pub use items::{name};\n");
            }
        }
        lines
    }

    /// The text of `bindings/topics.rs`: an empty module for each topic, whose page lists its functions.
    pub fn topic_pages(&self) -> Result<String> {
        let mut rows = BTreeMap::<_, BTreeMap<_, BTreeSet<usize>>>::new();
        for (index, release) in self.releases.values().enumerate() {
            for function in release.functions.keys() {
                let name = spellings(function, release).last().unwrap_or(function);
                let entry = self.entry(function);
                let note = if entry.deprecated {
                    " (deprecated)"
                } else {
                    ""
                };
                let cuda = code_list(&self.cuda_names(function, release));
                let presence = versions::of_function(function, entry, self.releases);
                let ranges = versions::ranges(&presence).unwrap_or("none".to_owned());
                let row = format!("| [`{name}`]{note} | {cuda} | {ranges} |");
                let rows = rows.entry(self.topic(function)?.module).or_default();
                rows.entry((entry.deprecated, name, row))
                    .or_default()
                    .insert(index);
            }
        }
        let page = |topic: &Topic| {
            let rows = rows.remove(topic.module).unwrap_or_default().into_iter();
            let rows = rows.map(|((.., row), sets)| (row, sets));
            let heading = "\n| Function | In CUDA | In HIP |\n|---|---|---|";
            let table = self.table(heading, rows).join("\n");
            format!(
                "{}\n{table}\npub mod {} {{}}\n",
                doc(topic.introduction),
                topic.module
            )
        };
        Ok(TOPICS.iter().map(page).collect())
    }

    /// Attributes for a table whose rows each exist in some sets only.
    fn table(
        &self,
        heading: &str,
        rows: impl Iterator<Item = (String, BTreeSet<usize>)>,
    ) -> Vec<String> {
        let rows = rows.flat_map(|(row, sets)| {
            let has: Vec<_> = (0..self.sets.len())
                .map(|index| sets.contains(&index))
                .collect();
            let cfgs = merged::cfgs_where(&self.sets, &has);
            cfgs.into_iter().map(move |cfg| (cfg, row.clone()))
        });
        let rows: Vec<_> = [(None, heading.to_owned())]
            .into_iter()
            .chain(rows)
            .collect();
        let attribute = |rows: &[(Option<String>, String)]| {
            let text = Vec::from_iter(rows.iter().map(|(_, row)| row.as_str())).join("\n");
            match &rows[0].0 {
                Some(cfg) => format!("#[cfg_attr(all({FOR_READERS}, {cfg}), doc = {text:?})]"),
                None => doc(&text),
            }
        };
        rows.chunk_by(|a, b| a.0 == b.0).map(attribute).collect()
    }
}
