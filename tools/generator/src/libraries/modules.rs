//! Decides where each item is defined: in rocm-hip-sys, once for several libraries, or in one module.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{ensure, Context, Result};

use super::catalog::Library;
use crate::generate::api::{Api, Kind};
use crate::hip::{self, sources};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    pub own: Api,
    /// The items that it re-exports from the shared module.
    pub shared: BTreeSet<String>,
    /// The items that it re-exports from rocm-hip-sys.
    pub from_hip: BTreeSet<String>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Modules {
    pub shared: Module,
    pub libraries: BTreeMap<&'static str, Module>,
}

impl Modules {
    pub fn split(apis: &[(&Library, Api)]) -> Result<Self> {
        // What the oldest set has, every machine has.
        let oldest = sources::read()?
            .into_keys()
            .next()
            .context("bindings/sources.json lists no release")?;
        let hip = hip::committed_view(oldest)?;

        let mut this = Self::default();
        for (library, api) in apis {
            let mut module = Module::default();
            for (key, sources) in &api.entries {
                if hip.has(&key.name) {
                    continue;
                }
                let others = apis
                    .iter()
                    .filter(|(other, _)| other.name() != library.name());
                let mut others = others
                    .filter_map(|(other, api)| Some((other, api.entries.get(key)?)))
                    .peekable();
                if key.kind == Kind::Function || others.peek().is_none() {
                    module.own.entries.insert(key.clone(), sources.clone());
                    continue;
                }
                for (other, theirs) in others {
                    ensure!(
                        theirs == sources,
                        "{library} and {other} define {} differently",
                        key.name
                    );
                }
                module.shared.insert(key.name.clone());
                this.shared.own.entries.insert(key.clone(), sources.clone());
            }
            this.libraries.insert(library.name(), module);
        }
        for module in this.libraries.values_mut().chain([&mut this.shared]) {
            let words = module
                .own
                .entries
                .values()
                .flatten()
                .flat_map(|source| source.split(|c: char| !c.is_alphanumeric() && c != '_'));
            module.from_hip = BTreeSet::from_iter(words)
                .into_iter()
                .filter(|word| hip.has(word))
                .map(str::to_owned)
                .collect();
        }
        Ok(this)
    }

    /// Every item that a user finds in the library's module.
    pub fn public_api(&self, library: &Library) -> Api {
        let module = &self.libraries[library.name()];
        let shared = self
            .shared
            .own
            .entries
            .iter()
            .filter(|(key, _)| module.shared.contains(&key.name));
        let entries = shared.chain(&module.own.entries);
        Api {
            entries: entries
                .map(|(key, sources)| (key.clone(), sources.clone()))
                .collect(),
        }
    }
}
