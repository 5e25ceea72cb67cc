//! The enumerators of the bindings that another release lacks or numbers differently, and the ways
//! by which they reach a function.

use std::collections::BTreeSet;

use super::catalog::Library;
use crate::end_markers::is_end_marker;
use crate::types::{Declarations, Signature, Type};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Changed {
    /// The name of the enum.
    pub of: String,
    pub ours: u32,
    pub name: String,
    /// `None` if the release lacks it.
    pub theirs: Option<u32>,
}

/// Every enumerator of `base`, as one that a release lacks.
pub fn all(base: &Declarations) -> impl Iterator<Item = Changed> + '_ {
    base.enums.iter().flat_map(move |(of, names)| {
        let names = names.iter().filter(|name| !is_end_marker(name));
        names.filter_map(move |name| {
            Some(Changed {
                of: of.clone(),
                ours: base.value(name)? as u32,
                name: name.clone(),
                theirs: None,
            })
        })
    })
}

/// An enum that `other` does not declare at all is left out: no function there takes it, or the
/// source leaves out its header.
pub fn changed(library: &Library, base: &Declarations, other: &Declarations) -> BTreeSet<Changed> {
    let value_in_other = |name: &str| {
        let mut renames = library.renamed.iter();
        let rename = renames.find(|(ours, _)| *ours == name);
        let value = other.value(name).or_else(|| other.value(rename?.1));
        value.map(|value| value as u32)
    };
    let compare = |enumerator: Changed| {
        let siblings = &base.enums[&enumerator.of];
        siblings.iter().find_map(|name| value_in_other(name))?;
        // Dropping one of two names for a number leaves its meaning as it was.
        let has_the_number =
            |name: &&String| base.value(name).map(|value| value as u32) == Some(enumerator.ours);
        let mut synonyms = siblings.iter().filter(has_the_number);
        let theirs = value_in_other(&enumerator.name)
            .or_else(|| synonyms.find_map(|name| value_in_other(name)));
        (theirs != Some(enumerator.ours)).then_some(Changed {
            theirs,
            ..enumerator
        })
    };
    all(base).filter_map(compare).collect()
}

impl Changed {
    /// Whether a number that `other` gives back could be misread because of this change.
    pub fn is_renumbered(&self, base: &Declarations, other: &Declarations) -> bool {
        let siblings = base.enums[&self.of].iter();
        let their_enum = siblings.filter_map(|name| other.constants.get(name));
        let mut theirs = their_enum.flat_map(|constant| other.enums.get(&constant.type_name));
        let has_our_number =
            |name: &String| !is_end_marker(name) && other.value(name) == Some(self.ours.into());
        self.theirs.is_some() || theirs.any(|names| names.iter().any(has_our_number))
    }

    pub fn describe(&self) -> String {
        let Self { name, ours, .. } = self;
        match self.theirs {
            Some(theirs) => format!("{name} is {theirs} there, not {ours}"),
            None => format!("{name} ({ours}) is not declared there"),
        }
    }
}

/// The enums of one function, by how they travel.
#[derive(Default)]
pub struct Carried {
    /// The index and enum of each parameter that is translated as it is passed.
    pub by_value: Vec<(usize, String)>,
    /// Those that the function reads from a struct or through a pointer to `const`.
    pub nested_inputs: BTreeSet<String>,
    /// Those that it returns, or that it may write.
    pub outputs: BTreeSet<String>,
}

impl Carried {
    pub fn by(signature: &Signature, library: &Library, declarations: &Declarations) -> Self {
        let mut this = Self::default();
        for (index, parameter) in signature.parameters.iter().enumerate() {
            match declarations.resolve(parameter) {
                // A function that takes a status only describes one that the library gave.
                Type::Named(name) if is_status(&name, library, declarations) => {
                    this.outputs.insert(name);
                }
                Type::Named(name) if declarations.enums.contains_key(&name) => {
                    this.by_value.push((index, name));
                }
                Type::Pointer { to, to_const } if !to_const => {
                    this.outputs.extend(enums_in(&to, declarations));
                }
                other => this.nested_inputs.extend(enums_in(&other, declarations)),
            }
        }
        let returned = enums_in(&signature.result, declarations);
        this.outputs.extend(returned);
        this
    }
}

pub fn status_enum(library: &Library, declarations: &Declarations) -> Option<String> {
    let declared = Type::Named(library.description.status_type?.to_owned());
    match declarations.resolve(&declared) {
        Type::Named(name) => Some(name),
        _ => None,
    }
}

fn is_status(name: &str, library: &Library, declarations: &Declarations) -> bool {
    status_enum(library, declarations).is_some_and(|status| status == name)
}

fn enums_in(outermost: &Type, declarations: &Declarations) -> BTreeSet<String> {
    let (mut names, mut pending) = (BTreeSet::new(), vec![outermost.clone()]);
    while let Some(next) = pending.pop() {
        match declarations.resolve(&next) {
            Type::Pointer { to: inner, .. } | Type::Array(inner, _) => pending.push(*inner),
            Type::Callback(callback) => {
                pending.extend(callback.parameters);
                pending.push(callback.result);
            }
            Type::Named(name) => {
                let record = declarations.records.get(&name);
                if let (true, Some(record)) = (names.insert(name), record) {
                    pending.extend(record.fields.iter().map(|(_, field)| field.clone()));
                }
            }
        }
    }
    names.retain(|name| declarations.enums.contains_key(name));
    names
}
