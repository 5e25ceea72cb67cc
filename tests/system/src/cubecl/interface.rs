//! The stand-in has what cubecl-hip-sys has, and none of rocm-hip-sys's safe helpers.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{ensure, Context, Result};
use regex::Regex;
use syn::{ForeignItem, Item, UseTree, Visibility};

use super::project::Project;
use super::OVERRIDE;
use crate::harness::{tests, Test};
use common::paths;
use common::process::Run;
use generator::generate::api::text;
use testbed::package::Package;
use testbed::snapshot::repository_url;

const ORIGINAL: &str = "7.14.6085002";

/// What the original has besides is the C library's, the compiler's switches and the vector types.
const HIP_NAMES: &str = "hip|HIP|^(dim3|GL(uint|enum)|(surface|texture)Reference|USE_PEER_.*)$";
const INTERNAL_NAMES: &str = "^__HIP_|DEPRECATED_MSG";

/// HIP 6.3 gets the bindings of 6.2, which lack these.
const NEW_IN_6_3: &str =
    "^hip(DrvGraph(AddMemFreeNode|ExecMem(cpy|set)NodeSetParams|MemcpyNode[GS]etParams)\
     |Graph(ExecGetFlags|(Exec)?NodeSetParams)|HostAlloc(Default|Mapped|Portable|WriteCombined))$";

/// The version and end markers, which differ where a release gets the bindings of another.
const MOVING_VALUES: &str =
    "^HIP_VERSION|_(hip(Launch|Func)AttributeMax|HIP_FUNC_ATTRIBUTE_MAX|hipErrorTbd)$";
const MOVED_AFTER_7_0: &str = "hipDeviceAttribute_t_hipDeviceAttributePciChipId";

/// Names, each with its value if that is an integer.
type Interface = BTreeMap<String, Option<i128>>;

pub fn tests() -> Vec<Test> {
    tests![names_and_values_match_the_original, safe_helpers_stay_out]
}

fn names_and_values_match_the_original() -> Result<()> {
    let source = source_of_original()?;
    let bindings = |patch: &str| interface(&source.join(format!("bindings/bindings_{patch}.rs")));
    let (of_hip, internal) = (Regex::new(HIP_NAMES)?, Regex::new(INTERNAL_NAMES)?);
    let (new_in_6_3, moving) = (Regex::new(NEW_IN_6_3)?, Regex::new(MOVING_VALUES)?);
    let newest_shipped = bindings("53211")?;
    let project = Project::without_cubecl("")?;
    // The last patch number of each minor version.
    for patch in [
        "41134", "42134", "43484", "51831", "52802", "53211", "60850",
    ] {
        let mut names = bindings(patch)?;
        names.retain(|name, _| match patch {
            _ if !of_hip.is_match(name) || internal.is_match(name) => false,
            "42134" => !new_in_6_3.is_match(name),
            "60850" => newest_shipped.contains_key(name),
            _ => true,
        });
        ensure!(names.len() > 1000, "{patch} has only {names:?}");
        names.extend(interface(&source.join("hipconfig.rs"))?);

        let mut program = String::new();
        for (name, value) in names {
            program += &format!("pub use cubecl_hip_sys::{name};\n");
            let differs = moving.is_match(&name) || (patch, &*name) == ("51831", MOVED_AFTER_7_0);
            if let Some(value) = value.filter(|_| !differs) {
                program += &format!("const _: () = assert!({name} as i128 == {value});\n");
            }
        }
        project.write("src/lib.rs", &program)?;
        project.cargo("check").env(OVERRIDE, patch).succeeds()?;
    }
    Ok(())
}

/// The `src` folder of the real crate, which Cargo downloads.
fn source_of_original() -> Result<PathBuf> {
    let manifest = format!("[dependencies]\ncubecl-hip-sys = \"={ORIGINAL}\"\n");
    let package = Package::with_manifest(&manifest)?;
    package.write("src/lib.rs", "")?;
    let mut metadata = package.cargo("metadata");
    let metadata = metadata.arg("--format-version=1").succeeds()?.stdout;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let original = packages.find(|it| it["name"] == "cubecl-hip-sys");
    let manifest = original.and_then(|it| it["manifest_path"].as_str());
    Ok(Path::new(manifest.context("Cargo lists the crate")?).with_file_name("src"))
}

/// With every name of rocm-hip-sys's root in a second glob, any that the stand-in has is ambiguous.
fn safe_helpers_stay_out() -> Result<()> {
    let mut names = interface(&paths::repository().join("src/lib.rs"))?;
    ensure!(names.contains_key("Error"), "found only {names:?}");
    names.retain(|name, _| !["get_hip_include_path", "is_available"].contains(&name.as_str()));
    // A unit struct is both a type and a value.
    let others = names.keys().map(|name| format!("pub struct {name};\n"));
    let uses = names
        .keys()
        .map(|name| format!("let _: {name} = {name};\n"));
    let (others, uses): (String, String) = (others.collect(), uses.collect());

    let url = repository_url()?;
    let project = Project::without_cubecl(&format!(
        "rocm-hip-sys = {{ git = {url:?}, features = [\"build\"] }}"
    ))?;
    let program = format!(
        "#![allow(non_camel_case_types)]\n#![deny(ambiguous_glob_imports)]\n\
         mod other {{ {others} }}\nuse {{cubecl_hip_sys::*, other::*}};\n\
         pub fn uses() {{ {uses} }}\n\
         pub fn same_type(it: dim3) -> rocm_hip_sys::dim3 {{ it }}\n"
    );
    project.write("src/lib.rs", &program)?;
    let mut check = project.cargo("check");
    check
        .env("ROCM_HIP_SYS_VERSION", "6.4")
        .succeeds()
        .map(drop)
}

/// The public items at the top of a file.
fn interface(path: &Path) -> Result<Interface> {
    let source = fs::read_to_string(path).with_context(|| format!("cannot read {path:?}"))?;
    let mut interface = Interface::new();
    for item in syn::parse_file(&source)?.items {
        let mut value = None;
        let (visibility, names) = match item {
            Item::Const(it) => {
                value = text(&it.expr).replace(' ', "").parse().ok();
                (it.vis, vec![it.ident])
            }
            Item::Enum(it) => (it.vis, vec![it.ident]),
            Item::Fn(it) => (it.vis, vec![it.sig.ident]),
            Item::Mod(it) => (it.vis, vec![it.ident]),
            Item::Struct(it) => (it.vis, vec![it.ident]),
            Item::Type(it) => (it.vis, vec![it.ident]),
            Item::Union(it) => (it.vis, vec![it.ident]),
            Item::Use(it) => (it.vis, imported_names(it.tree)),
            Item::ForeignMod(block) => {
                let names = block.items.into_iter().filter_map(|it| match it {
                    ForeignItem::Fn(it) => Some(it.sig.ident),
                    ForeignItem::Static(it) => Some(it.ident),
                    _ => None,
                });
                (syn::parse_quote!(pub), names.collect())
            }
            _ => continue,
        };
        if matches!(visibility, Visibility::Public(_)) {
            interface.extend(names.iter().map(|name| (name.to_string(), value)));
        }
    }
    Ok(interface)
}

fn imported_names(tree: UseTree) -> Vec<syn::Ident> {
    match tree {
        UseTree::Path(it) => imported_names(*it.tree),
        UseTree::Name(it) => vec![it.ident],
        UseTree::Rename(it) => vec![it.rename],
        UseTree::Group(it) => it.items.into_iter().flat_map(imported_names).collect(),
        UseTree::Glob(_) => Vec::new(),
    }
}
