//! The Rust API of a crate: its features, and all that rustdoc sees except the C names.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use common::clean_env::cargo_in;
use common::process::Run;
use generator::generate::api::ANONYMOUS_MEMBER;
use public_api::tokens::Token;
use public_api::PublicItem;
use testbed::build_dir;

use crate::record::{facts_of, Facts};
use crate::{toolchain, Bindings, Package};

/// Auto traits and marker traits that no stable program can name.
const UNSTABLE_TRAITS: [&str; 3] = ["::Freeze ", "::UnsafeUnpin ", "::StructuralPartialEq "];

pub fn facts(package: &Package, dir: &Path, bindings: &Bindings) -> Result<Facts> {
    let keys = bindings.values().flat_map(|api| api.entries.keys());
    let c_names = keys.map(|key| key.name.as_str());
    let c_names: BTreeSet<_> = c_names
        .filter(|name| !package.samples.contains(name))
        .collect();
    let is_generated = |item: &PublicItem| {
        let name = subject(item).unwrap_or_default();
        c_names.contains(name.split(ANONYMOUS_MEMBER).next().unwrap_or(name))
    };

    let mut facts = features(package, dir)?;
    for build in package.builds {
        let items = public_items(package, dir, build)?;
        for item in items.iter().filter(|item| !is_generated(item)) {
            let line = item.to_string();
            if UNSTABLE_TRAITS.iter().any(|name| line.contains(name)) {
                continue;
            }
            // A function may become `const`, but not stop being so.
            facts.extend(facts_of(
                build,
                &line.replace("pub const fn", "pub fn"),
                vec![],
            ));
            facts.extend(facts_of(build, &line, member_count(item, &items)));
        }
    }
    Ok(facts)
}

fn public_items(package: &Package, dir: &Path, build: &str) -> Result<Vec<PublicItem>> {
    let library = package.name.replace('-', "_");
    let mut cargo = toolchain::cargo(dir)?;
    cargo.args(["rustdoc", "--lib", "--package", package.name]);
    match build {
        "default" => &mut cargo,
        "all" => cargo.arg("--all-features"),
        feature => cargo.args(["--features", feature]),
    };
    cargo
        .args(["--", "-Zunstable-options", "--output-format=json"])
        // The first keeps an installed ROCm out. The second lets a stable rustdoc write JSON.
        .envs([("DOCS_RS", "1"), ("RUSTC_BOOTSTRAP", &library)]);
    // All feature sets write this file, and Cargo would count another set's copy as up to date.
    let json = build_dir::current().join(format!("doc/{library}.json"));
    std::fs::remove_file(&json).ok();
    cargo.succeeds()?;

    let api = public_api::Builder::from_rustdoc_json(json)
        .omit_blanket_impls(true)
        .include_function_parameter_names(false)
        .build()?;
    Ok(api.into_items().collect())
}

/// The name below the crate's modules that `item` declares or belongs to.
fn subject(item: &PublicItem) -> Option<&str> {
    let tokens: Vec<&Token> = item.tokens().collect();
    let after_for = tokens.iter().position(|token| token.text() == "for");
    let is_impl = tokens.first()?.text() == "impl";
    let tokens = &tokens[after_for.filter(|_| is_impl).unwrap_or(0)..];
    let path = tokens
        .iter()
        .skip_while(|token| !token.text().starts_with("rocm_"));
    let path = path.take_while(|token| !matches!(token, Token::Whitespace));
    let words = path.take_while(|token| !["(", "<", ":"].contains(&token.text()));
    let owner = words.clone().find(|token| matches!(token, Token::Type(_)));
    owner.or_else(|| words.last()).map(|token| token.text())
}

/// A program may list all variants of an enum, or all fields of a struct, so adding one breaks it.
fn member_count(item: &PublicItem, items: &[PublicItem]) -> Vec<String> {
    let line = item.to_string();
    let is_exhaustive = !line.contains("#[non_exhaustive]")
        && (line.contains("pub enum ") || line.contains("pub struct "));
    if !is_exhaustive {
        return Vec::new();
    }
    let is_member = |other: &&PublicItem| {
        other.parent_id() == Some(item.id()) && !other.to_string().starts_with("impl")
    };
    // An item that is re-exported twice has its members listed twice.
    let members: BTreeSet<_> = items
        .iter()
        .filter(is_member)
        .map(|member| member.id().0)
        .collect();
    match members.len() {
        0 => Vec::new(),
        count => vec![format!("{count} members")],
    }
}

/// Each public feature, and the other features that it turns on.
fn features(package: &Package, dir: &Path) -> Result<Facts> {
    let mut cargo = cargo_in(dir);
    cargo.args(["metadata", "--no-deps", "--format-version=1"]);
    let metadata: serde_json::Value = serde_json::from_str(&cargo.succeeds()?.stdout)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let ours = packages.find(|found| found["name"] == package.name);
    let features = ours.and_then(|ours| ours["features"].as_object());
    let features = features.with_context(|| format!("{dir:?} does not hold {}", package.name))?;

    let is_public = |name: &str| features.contains_key(name) && !name.starts_with("__");
    let mut facts = Facts::new();
    for (name, implied) in features.iter().filter(|(name, _)| is_public(name)) {
        let item = format!("feature {name}");
        facts.extend(facts_of("manifest", &item, vec![]));
        let implied = implied.as_array().into_iter().flatten();
        let implied = implied.filter_map(|other| other.as_str().filter(|other| is_public(other)));
        let details = implied.map(|other| format!("turns on {other}"));
        facts.extend(facts_of("manifest", &item, details.collect()));
    }
    Ok(facts)
}
