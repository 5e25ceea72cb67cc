//! Facts about an API, and the text in which `api/` keeps them.
//!
//! A heading such as `@ 6.4 7.1` names the scopes in which the lines below it hold. A line is an
//! item and its details, divided by ` | `.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};

const DIVIDER: &str = " | ";

/// Something that a program may rely on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fact {
    /// A HIP version, a library, or a build's features. It has no spaces.
    pub scope: String,
    pub item: String,
    /// `None` stands for the item's mere existence.
    pub detail: Option<String>,
}

pub type Facts = BTreeSet<Fact>;

/// The facts of one line: each of `details`, or the item alone if there are none.
pub fn facts_of(scope: &str, item: &str, details: Vec<String>) -> impl Iterator<Item = Fact> {
    let alone = details.is_empty().then_some(None);
    let (scope, item) = (scope.to_owned(), item.to_owned());
    let details = details.into_iter().map(Some).chain(alone);
    details.map(move |detail| Fact {
        scope: scope.clone(),
        item: item.clone(),
        detail,
    })
}

pub fn parse(text: &str) -> Result<Facts> {
    let (mut facts, mut scopes) = (Facts::new(), None);
    for line in text.lines() {
        if let Some(heading) = line.strip_prefix("@ ") {
            scopes = Some(heading);
        } else if !line.is_empty() && !line.starts_with("# ") {
            let scopes = scopes.with_context(|| format!("{line:?} stands under no heading"))?;
            let mut parts = line.split(DIVIDER);
            let item = parts.next().unwrap_or(line);
            let details: Vec<_> = parts.map(str::to_owned).collect();
            for scope in scopes.split(' ') {
                facts.extend(facts_of(scope, item, details.clone()));
            }
        }
    }
    Ok(facts)
}

pub fn to_text(facts: &Facts) -> String {
    let mut scopes_of = BTreeMap::<_, Vec<&str>>::new();
    for fact in facts {
        let scopes = scopes_of.entry((&fact.item, &fact.detail));
        scopes.or_default().push(&fact.scope);
    }
    let mut sections = BTreeMap::<_, BTreeMap<_, String>>::new();
    for ((item, detail), scopes) in scopes_of {
        let section = sections.entry(scopes.join(" ")).or_default();
        let line = section.entry((item, detail.is_some()));
        let line = line.or_insert_with(|| item.clone());
        line.extend(detail.iter().flat_map(|detail| [DIVIDER, detail]));
    }
    let section = |(scopes, lines): (String, BTreeMap<_, String>)| {
        let lines: Vec<_> = lines.into_values().collect();
        format!("\n@ {scopes}\n{}\n", lines.join("\n"))
    };
    sections.into_iter().map(section).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(1002),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn facts_come_back_from_their_text(
            drawn in prop::collection::vec(("[5-7]\\.1", "(#\\[x\\] )?fn [ab]", prop::option::of("[xy]: u8")), 0..20)
        ) {
            let facts = drawn.into_iter().map(|(scope, item, detail)| Fact { scope, item, detail });
            let facts: Facts = facts.collect();
            prop_assert_eq!(parse(&to_text(&facts)).unwrap(), facts);
        }
    }

    #[test]
    fn a_line_needs_a_heading() {
        assert!(parse("fn f()\n").is_err());
    }
}
