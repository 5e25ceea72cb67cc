//! The proof of rocm-libs-sys, a set for each library.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use testbed::package::Package;

use super::catalog::{Library, BASE};
use super::headers::Headers;
use super::modules::Modules;
use super::{committed_dir, names_the_build};
use crate::proof::compilers::{self, Compiler, Language};
use crate::proof::facts::{Claim, Fact, Facts};
use crate::proof::record::Record;
use crate::proof::spelling::Tags;
use crate::proof::{differences, rust, Measurements, Platform};
use crate::types::{Declarations, Type};

const COMPLEX_TYPES: [&str; 2] = ["hipFloatComplex", "hipDoubleComplex"];

pub(crate) fn record_path() -> PathBuf {
    committed_dir().join("measured.txt")
}

/// Some libraries, each with the facts that its bindings claim.
#[derive(Clone)]
pub struct Claims(Vec<(&'static Library, Vec<Fact>)>);

impl Claims {
    pub fn new(modules: &Modules, libraries: &[&'static Library]) -> Result<Self> {
        let hip = crate::hip::committed_view(BASE)?;
        let claims = |&library: &&'static Library| {
            let own = modules.public_api(library);
            // HIP's items have their own proof, but the library's are made of them.
            let mut api = own.clone();
            let from_hip = &modules.libraries[library.name()].from_hip;
            let is_needed = |name: &str| from_hip.contains(name) || COMPLEX_TYPES.contains(&name);
            let needed = hip.entries.iter().filter(|(key, _)| is_needed(&key.name));
            api.entries
                .extend(needed.map(|(key, sources)| (key.clone(), sources.clone())));
            let declarations = Declarations::parse(&api)?;
            let mut facts = Facts::collect(&declarations, &Tags::new(), |_| false)?;
            facts.retain(|fact| own.has(fact.subject()));
            // C++ aligns HIP's complex types to their size and C does not; the bindings follow C.
            let is_complex =
                |fact: &Fact| holds_complex(&Type::Named(fact.subject().to_owned()), &declarations);
            facts.retain(|fact| !(fact.label.starts_with("alignment") && is_complex(fact)));
            facts.extend(initialisers(library, &declarations));
            Ok((library, facts))
        };
        libraries
            .iter()
            .map(claims)
            .collect::<Result<_>>()
            .map(Self)
    }

    /// Builds the crate in `crate_dir`, and returns the facts on which each library differs from the record.
    pub fn false_facts(
        self,
        crate_dir: &Path,
        platform: Platform,
    ) -> Result<BTreeMap<&'static str, Vec<String>>> {
        let names: Vec<_> = self.0.iter().map(|(library, _)| library.name()).collect();
        let package = Package::with_manifest(&format!(
            "[dependencies]\nrocm-libs-sys = {{ path = {crate_dir:?}, features = {names:?} }}\n"
        ))?;
        let record = Record::read(&record_path())?;
        let set = |(library, facts): (&Library, _)| {
            let source = format!("use rocm_libs_sys::{library}::*;");
            Ok(rust::Set {
                source,
                facts,
                recorded: record.of(library.name())?,
            })
        };
        let sets = self.0.into_iter().map(set).collect::<Result<Vec<_>>>()?;
        Ok(names
            .into_iter()
            .zip(rust::false_facts(&package, &sets, platform)?)
            .collect())
    }

    /// Measures `headers`, and returns the facts on which they differ from the record.
    pub fn stale_facts(mut self, headers: &Headers, platform: Platform) -> Result<Vec<String>> {
        let mut record = Record::read(&record_path())?;
        let mut stale = Vec::new();
        for (library, facts) in &mut self.0 {
            let recorded = record.0.entry(library.name().to_owned()).or_default();
            recorded.retain(|label, _| !names_the_build(label));
            facts.retain(|fact| !names_the_build(&fact.label));
            stale.extend(differences(
                &measure(library, facts, headers, &[platform])?,
                recorded,
            ));
        }
        Ok(stale)
    }

    /// What the compilers of all platforms measure in `headers`.
    pub(crate) fn record(&self, headers: &Headers) -> Result<Record> {
        let measured = self.0.iter().map(|(library, facts)| {
            let measured = measure(
                library,
                facts,
                headers,
                &[Platform::Linux, Platform::Windows],
            )?;
            Ok((library.name().to_owned(), measured))
        });
        measured.collect::<Result<_>>().map(Record)
    }
}

fn measure(
    library: &Library,
    facts: &[Fact],
    headers: &Headers,
    platforms: &[Platform],
) -> Result<Measurements> {
    let scratch = tempfile::tempdir()?;
    let compilers = Compiler::all_for(platforms, Language::Cpp, scratch.path())?;
    let measure = |compiler: &Compiler| {
        let input = match compiler.platform {
            Platform::Linux => headers.real(library)?,
            Platform::Windows => headers.self_contained(library)?,
        };
        compiler.measure(&input.include_options(), &input.wrapper, facts)
    };
    compilers::unanimous(&compilers, measure)
        .with_context(|| format!("cannot measure {}", library.title))
}

fn holds_complex(ty: &Type, declarations: &Declarations) -> bool {
    let Type::Named(name) = declarations.resolve(ty) else {
        return false;
    };
    let mut fields = declarations
        .records
        .get(&name)
        .into_iter()
        .flat_map(|record| &record.fields);
    COMPLEX_TYPES.contains(&name.as_str()) || fields.any(|(_, ty)| holds_complex(ty, declarations))
}

/// The fields of the hand-written constants that stand for the header's initialiser macros.
fn initialisers(library: &Library, declarations: &Declarations) -> Vec<Fact> {
    let mut facts = Vec::new();
    for (record, initialiser) in library.self_sized {
        facts.extend(
            declarations.records[*record]
                .fields
                .iter()
                .map(|(field, _)| Fact {
                    label: format!("value of {initialiser}.{field}"),
                    in_c: format!("({{ {record} value = {initialiser}; value.{field}; }})"),
                    claim: Claim::Call(format!("{initialiser}.{field}")),
                }),
        );
    }
    facts
}
