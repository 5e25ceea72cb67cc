//! `public-api.txt`: the hand-written public API as rustdoc sees it, so that a change shows in review.
//! The C names are left out, since `bindings/` is their record.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{ensure, Result};
use regex::Regex;

use common::clean_env::cargo_in;
use common::paths;
use common::process::Run;
use generator::generate::api::ANONYMOUS_MEMBER;
use generator::hip::{self, sources};

const FILE: &str = "public-api.txt";

pub fn check() -> Result<()> {
    let (recorded, current) = (
        fs::read_to_string(paths::repository().join(FILE))?,
        describe()?,
    );
    let [recorded, current] = [&recorded, &current].map(|text| BTreeSet::from_iter(text.lines()));
    let gone = recorded
        .difference(&current)
        .map(|line| format!("- {line}\n"));
    let changes: String = gone
        .chain(
            current
                .difference(&recorded)
                .map(|line| format!("+ {line}\n")),
        )
        .collect();
    ensure!(
        changes.is_empty(),
        "the public API changed. A line that is gone breaks users; if none does, run `cargo xtask api`.\n{changes}"
    );
    Ok(())
}

fn describe() -> Result<String> {
    cargo_in(paths::repository())
        .envs([("DOCS_RS", "1"), ("RUSTDOCFLAGS", "-D warnings")])
        .args(["doc", "--no-deps", "--lib", "--all-features"])
        .succeeds()?;
    let docs = paths::target().join("doc/rocm_hip_sys");
    let c_names = hip::committed_view(sources::newest()?)?;
    let link = Regex::new(r#"<li><a href="([\w/.]+\.html)">([\w:]+)</a>"#)?;
    let mut lines = features()?;
    for found in link.captures_iter(&fs::read_to_string(docs.join("all.html"))?) {
        let (_, [page, path]) = found.extract();
        if !c_names.has(path) && !path.contains(ANONYMOUS_MEMBER) {
            let declarations = declarations(&fs::read_to_string(docs.join(page))?)?;
            ensure!(
                !declarations.is_empty(),
                "rustdoc's page for {path} has a new form"
            );
            lines.extend(declarations.iter().map(|it| format!("{path}: {it}\n")));
        }
    }
    Ok(format!(
        "# Written by `cargo xtask api`.\n{}",
        String::from_iter(lines)
    ))
}

fn features() -> Result<BTreeSet<String>> {
    let mut cargo = cargo_in(paths::repository());
    let metadata = cargo.args(["metadata", "--no-deps"]).succeeds()?.stdout;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let packages = metadata["packages"].as_array().into_iter().flatten();
    let ours = packages.filter(|it| it["name"] == "rocm-hip-sys");
    let features = ours.filter_map(|it| it["features"].as_object()).flatten();
    Ok(features
        .map(|(name, _)| format!("feature {name}\n"))
        .collect())
}

/// An item's own declaration, its methods, the traits that it implements, and whether it may cross threads.
fn declarations(page: &str) -> Result<Vec<String>> {
    let declaration = Regex::new(
        r#"(?s)<(?:pre class="rust item-decl"|h[34] class="code-header")>(.*?)</(?:pre|h3|h4)>"#,
    )?;
    let markup = Regex::new(r"(?s)<summary.*?</summary>|<[^>]*>")?;
    let (page, _) = page
        .split_once(r#"id="blanket-implementations""#)
        .unwrap_or((page, ""));
    let (written, automatic) = page
        .split_once(r#"id="synthetic-implementations""#)
        .unwrap_or((page, ""));
    let texts = |html| -> Vec<String> {
        let plain = |html: &str| {
            let text = markup
                .replace_all(&html.replace("<div", " <div").replace("</div>", " "), "")
                .into_owned();
            let text = text
                .replace("&lt;", "<")
                .replace("&gt;", ">")
                .replace("&amp;", "&");
            text.split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
                .replace("( ", "(")
                .replace(", )", ")")
        };
        declaration
            .captures_iter(html)
            .map(|it| plain(&it[1]))
            .collect()
    };
    let mut found = texts(written);
    // A trait's own methods, and the marker that comes with `PartialEq`, say nothing more.
    found.retain(|it| it.contains("pub ") || it.contains(" for ") && !it.contains("Structural"));
    found.extend(
        texts(automatic)
            .into_iter()
            .filter(|it| it.contains("Send for") || it.contains("Sync for")),
    );
    Ok(found)
}
