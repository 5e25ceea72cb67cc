//! The replacement has what cubecl-hip-sys has, and none of rocm-hip-sys's safe helpers.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{ensure, Context, Result};
use regex::Regex;
use syn::{ForeignItem, Item, UseTree, Visibility};

use super::project::Project;
use super::OVERRIDE;
use crate::harness::{tests, Test};
use generator::generate::api::text;
use generator::hip::cubecl_hip_sys;
use testbed::paths;
use testbed::process::Run;
use testbed::snapshot::repository_url;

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
    let source = cubecl_hip_sys::source_dir()?;
    let bindings = |patch: &str| interface(&source.join(format!("bindings/bindings_{patch}.rs")));
    let (of_hip, internal) = (Regex::new(HIP_NAMES)?, Regex::new(INTERNAL_NAMES)?);
    let (new_in_6_3, moving) = (Regex::new(NEW_IN_6_3)?, Regex::new(MOVING_VALUES)?);
    let project = Project::without_cubecl("")?;
    // The last patch number of each minor version.
    for patch in [
        "41134", "42134", "43484", "51831", "52802", "53211", "60850",
    ] {
        let mut names = bindings(patch)?;
        names.retain(|name, _| match patch {
            _ if !of_hip.is_match(name) || internal.is_match(name) => false,
            "42134" => !new_in_6_3.is_match(name),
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

/// Whatever rocm-hip-sys has at its root besides the C names, with every optional module.
fn safe_helpers_stay_out() -> Result<()> {
    let source = paths::repository().join("src");
    let mut names = Vec::from_iter(interface(&source.join("lib.rs"))?.into_keys());
    names.extend(exported_macros(&source)?);
    for expected in ["Error", "rtc", "build", "if_hip"] {
        ensure!(names.contains(&expected.into()), "found only {names:?}");
    }
    names.retain(|name| !["get_hip_include_path", "is_available"].contains(&name.as_str()));

    let url = repository_url()?;
    let project = Project::without_cubecl(&format!(
        "rocm-hip-sys = {{ git = {url:?}, features = [\"build\"] }}"
    ))?;
    let imports = names
        .iter()
        .map(|name| format!("pub use cubecl_hip_sys::{name};\n"));
    project.write("src/lib.rs", &String::from_iter(imports))?;
    let mut check = project.cargo("check");
    let output = check.env("ROCM_HIP_SYS_VERSION", "6.4").fails()?;
    for name in names {
        output.says(&format!("no `{name}` in the root"))?;
    }
    Ok(())
}

/// These are at the crate's root wherever they are defined.
fn exported_macros(path: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    if path.is_dir() {
        for entry in fs::read_dir(path)? {
            names.extend(exported_macros(&entry?.path())?);
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        let source = fs::read_to_string(path)?;
        let definitions = source.split("#[macro_export]").skip(1);
        let name_in = |text: &str| {
            let (_, rest) = text.split_once("macro_rules! ")?;
            rest.split(' ').next().map(str::to_owned)
        };
        names.extend(definitions.filter_map(name_in));
    }
    Ok(names)
}

/// The public items at the top of a file.
fn interface(path: &Path) -> Result<Interface> {
    let source = fs::read_to_string(path).with_context(|| format!("cannot read {path:?}"))?;
    let mut interface = Interface::new();
    for item in syn::parse_file(&source)?.items {
        let mut value = None;
        let (visibility, names) = match item {
            Item::Const(item) => {
                value = text(&item.expr).replace(' ', "").parse().ok();
                (item.vis, vec![item.ident])
            }
            Item::Enum(item) => (item.vis, vec![item.ident]),
            Item::Fn(item) => (item.vis, vec![item.sig.ident]),
            Item::Mod(item) => (item.vis, vec![item.ident]),
            Item::Struct(item) => (item.vis, vec![item.ident]),
            Item::Type(item) => (item.vis, vec![item.ident]),
            Item::Union(item) => (item.vis, vec![item.ident]),
            Item::Use(item) => (item.vis, imported_names(item.tree)),
            Item::ForeignMod(block) => {
                let names = block.items.into_iter().filter_map(|item| match item {
                    ForeignItem::Fn(item) => Some(item.sig.ident),
                    ForeignItem::Static(item) => Some(item.ident),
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
        UseTree::Path(item) => imported_names(*item.tree),
        UseTree::Name(item) => vec![item.ident],
        UseTree::Rename(item) => vec![item.rename],
        UseTree::Group(item) => item.items.into_iter().flat_map(imported_names).collect(),
        UseTree::Glob(_) => Vec::new(),
    }
}
