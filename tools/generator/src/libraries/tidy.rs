//! Makes bindgen's output for a library say what its C API means.

use anyhow::Result;
use regex::Regex;

use super::catalog::Library;
use crate::generate::api::{Api, Key, Kind};
use crate::types::Declarations;

/// Include guards, and switches that say how the library was built.
const INTERNAL_NAMES: &str = r".*_H_?|.*_NO_DEPRECATED|.*_DEFINE_.*";

pub fn tidy(mut api: Api, library: &Library) -> Result<Api> {
    let patterns: Vec<_> = std::iter::once(INTERNAL_NAMES)
        .chain(library.internal_names)
        .collect();
    let internal = Regex::new(&format!("^({})$", patterns.join("|")))?;
    // A refused call has to return, so functions that never do, such as `rocblas_abort`, stay out.
    api.entries
        .retain(|_, sources| !sources[0].ends_with(" -> !;"));
    // A struct with no fields is what a handle points to, though C++ gives it one byte.
    for source in api.entries.values_mut().flatten() {
        *source = source.replace("pub _address: u8", "_unused: [u8; 0]");
    }
    let declarations = Declarations::parse(&api)?;
    let is_enumerator = |name: &String| {
        declarations
            .enums
            .values()
            .flatten()
            .any(|other| other == name)
    };
    api.entries
        .retain(|key, _| !internal.is_match(&key.name) || is_enumerator(&key.name));

    // A zeroed struct would tell the library that its size is 0.
    for (key, sources) in &mut api.entries {
        if library.self_sized.iter().any(|(name, _)| *name == key.name) {
            sources.retain(|source| !source.starts_with("zeroed_default!"));
            sources[0] = sources[0].replace("Default, ", "");
        }
    }
    for (typedef, tag) in &declarations.renames {
        let is_same_name = typedef.starts_with(tag.as_str()) || tag.starts_with(typedef.as_str());
        if is_same_name && declarations.enums.contains_key(tag) {
            name_after_typedef(&mut api, tag, typedef)?;
        }
    }
    Ok(api)
}

/// For `typedef enum fill_ {..} fill`, makes `fill` the name that errors and the docs show.
fn name_after_typedef(api: &mut Api, tag: &str, typedef: &str) -> Result<()> {
    let key = |kind, name: &str| Key {
        kind,
        name: name.to_owned(),
    };
    api.entries.remove(&key(Kind::Rename, typedef));
    if let Some(definition) = api.entries.remove(&key(Kind::Type, tag)) {
        api.entries.insert(key(Kind::Type, typedef), definition);
    }
    let word = Regex::new(&format!(r"\b{tag}\b"))?;
    for source in api
        .entries
        .values_mut()
        .flatten()
        .filter(|source| source.contains(tag))
    {
        *source = word.replace_all(source, typedef).into_owned();
    }
    api.entries.insert(
        key(Kind::Rename, tag),
        vec![format!("pub use self::{typedef} as {tag};")],
    );
    Ok(())
}
