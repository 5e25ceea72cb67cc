//! A strict comparison of a set of bindings with another source's declarations of that release.

use std::collections::BTreeSet;

use generator::generate::api::ANONYMOUS_MEMBER;
use generator::types::{Declarations, Record, Signature, Type};

pub struct Comparison<'a> {
    pub ours: &'a Declarations,
    pub theirs: &'a Declarations,
    /// Whether their records lack bit fields and anonymous unions, as those of a `.pxd` file do.
    pub is_lossy: bool,
}

impl Comparison<'_> {
    /// Each of their functions, types and constants that we lack or declare otherwise.
    pub fn differences(&self) -> BTreeSet<String> {
        let (ours, theirs) = (self.ours, self.theirs);
        let functions = theirs.functions.iter().filter(|(name, signature)| {
            let our_signature = ours.functions.get(ours.real_name(name));
            !our_signature.is_some_and(|ours| self.same_signature(ours, signature))
        });
        let constants = theirs.constants.iter().filter(|(name, constant)| {
            let exists = ours.constants.contains_key(ours.real_name(name));
            // We keep a pointer's value as text, and a negative enumerator as its bits.
            let values = ours.value(name).zip(constant.integer);
            !exists || values.is_some_and(|(ours, theirs)| ours as u32 != theirs as u32)
        });
        let aliases = theirs.aliases.keys().filter(|&name| {
            let named = Type::Named(name.clone());
            !self.same_type(&named, &named)
        });
        let enums = theirs.enums.iter().filter(|(name, enumerators)| {
            let our_enumerators = ours.enums.get(&self.our_name(name));
            our_enumerators.map(BTreeSet::from_iter) != Some(BTreeSet::from_iter(*enumerators))
        });
        let records = self.named_records().filter(|name| {
            let record = ours.records.get(&self.our_name(name));
            !record.is_some_and(|record| self.same_record(record, &theirs.records[*name]))
        });

        let names = functions.map(|(name, _)| name).chain(aliases);
        let names = names.chain(constants.map(|(name, _)| name));
        let names = names.chain(enums.map(|(name, _)| name));
        names
            .map(String::as_str)
            .chain(records)
            .map(str::to_owned)
            .collect()
    }

    /// Their records, but for those that have no name in C.
    pub fn named_records(&self) -> impl Iterator<Item = &str> {
        let is_unnamed = |name: &str| {
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
            [ANONYMOUS_MEMBER, "_struct_", "_union_"]
                .iter()
                .any(|end| stem.ends_with(end))
        };
        let names = self.theirs.records.keys().map(String::as_str);
        names.filter(move |name| !is_unnamed(name))
    }

    /// Both sources call a struct that is declared within another `Outer_inner`.
    pub fn our_name(&self, theirs: &str) -> String {
        let inner = theirs.strip_prefix("hipStreamBatchMemOpParams_union_");
        let named = Type::Named(inner.unwrap_or(theirs).to_owned());
        match self.ours.resolve(&named) {
            Type::Named(name) => name,
            _ => theirs.to_owned(),
        }
    }

    fn same_signature(&self, ours: &Signature, theirs: &Signature) -> bool {
        let mut parameters = ours.parameters.iter().zip(&theirs.parameters);
        ours.parameters.len() == theirs.parameters.len()
            && parameters.all(|(ours, theirs)| self.same_type(ours, theirs))
            && self.same_type(&ours.result, &theirs.result)
    }

    fn same_type(&self, ours: &Type, theirs: &Type) -> bool {
        match (self.ours.resolve(ours), self.theirs.resolve(theirs)) {
            (
                Type::Pointer { to: ours, to_const },
                Type::Pointer {
                    to: theirs,
                    to_const: their_const,
                },
            ) => to_const == their_const && self.same_type(&ours, &theirs),
            (Type::Array(ours, length), Type::Array(theirs, their_length)) => {
                length == their_length && self.same_type(&ours, &theirs)
            }
            (Type::Callback(ours), Type::Callback(theirs)) => self.same_signature(&ours, &theirs),
            (Type::Named(ours), Type::Named(theirs)) if ours.contains(ANONYMOUS_MEMBER) => {
                let theirs = self.theirs.records.get(&theirs);
                theirs.is_some_and(|theirs| self.same_record(&self.ours.records[&ours], theirs))
            }
            (Type::Named(ours), Type::Named(theirs)) => ours == self.our_name(&theirs),
            _ => false,
        }
    }

    fn same_record(&self, ours: &Record, theirs: &Record) -> bool {
        let our_fields = self.comparable_fields(ours);
        let their_fields = self.comparable_fields(theirs);
        let mut fields = our_fields.iter().zip(&their_fields);
        let layout = |all: &Declarations, record: &Record| {
            all.lay_out(record).ok().map(|laid_out| laid_out.0)
        };
        ours.is_union == theirs.is_union
            && (self.is_lossy || layout(self.ours, ours) == layout(self.theirs, theirs))
            && our_fields.len() == their_fields.len()
            && fields.all(|(ours, theirs)| ours.0 == theirs.0 && self.same_type(&ours.1, &theirs.1))
    }

    fn comparable_fields(&self, record: &Record) -> Vec<(String, Type)> {
        if self.is_lossy && !record.bit_fields.is_empty() {
            let unsigned = |name: &String| (name.clone(), Type::Named("c_uint".to_owned()));
            return record.bit_fields.iter().map(unsigned).collect();
        }
        // Versions of bindgen differ in the empty arrays that they add for alignment.
        let is_kept = |name: &str| {
            !(name == "_unused"
                || name.starts_with("_bitfield_align")
                || name.starts_with("_bindgen_align")
                || self.is_lossy && name.starts_with("__bindgen_anon"))
        };
        let fields = record.fields.iter().filter(|(name, _)| is_kept(name));
        let fields = fields.map(|(name, ty)| (name.trim_end_matches('_').to_owned(), ty.clone()));
        fields.collect()
    }
}
