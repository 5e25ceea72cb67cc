//! Two facts that AMD's headers give about a function: its Doxygen group, and whether it is deprecated.

use std::collections::BTreeMap;

use anyhow::Result;
use regex::Regex;

/// The groups that say nothing of what a function is for.
const GENERAL_GROUPS: [&str; 2] = ["API", "GlobalDefs"];

#[derive(Debug, PartialEq)]
pub struct Declared {
    pub group: Option<String>,
    pub is_deprecated: bool,
}

/// Each function that `header` declares. The C++ overloads come last there, and are passed over.
pub fn functions(header: &str) -> Result<BTreeMap<String, Declared>> {
    let token = Regex::new(
        r#"(?m)(?<comment>/\*(?s:.*?)\*/|//.*)|(?<deprecated>^\w*DEPRECATED\()|^ *\w[\w*" ]*?[* ](?<function>_*hip\w+) ?\("#,
    )?;
    let command = Regex::new(r"[@\\](?:(defgroup|addtogroup|ingroup)\s+(\w+)|([{}]))")?;

    let mut functions = BTreeMap::new();
    let mut open: Vec<Option<&str>> = Vec::new();
    // What the latest comment and attribute say of the next function.
    let (mut named, mut is_deprecated) = (None, false);
    for found in token.captures_iter(header) {
        if let Some(comment) = found.name("comment") {
            let mut defined = None;
            for command in command.captures_iter(comment.as_str()) {
                let part = |index| command.get(index).map(|part| part.as_str());
                match part(1).or(part(3)) {
                    Some("{") => open.push(defined.or(named.take())),
                    Some("}") => drop(open.pop()),
                    // In a group's own comment, it names the parent.
                    Some("ingroup") if defined.is_some() => {}
                    Some("ingroup") => named = part(2),
                    _ => (defined, named) = (part(2), None),
                }
            }
        } else if let Some(name) = found.name("function") {
            let group = named.take().or(open.iter().rev().find_map(|group| *group));
            let declared = Declared {
                group: group
                    .filter(|group| !GENERAL_GROUPS.contains(group))
                    .map(str::to_owned),
                is_deprecated: std::mem::take(&mut is_deprecated),
            };
            functions
                .entry(name.as_str().to_owned())
                .or_insert(declared);
        } else {
            is_deprecated = true;
        }
    }
    Ok(functions)
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "
/** @defgroup API All
 *  @{ */
/** @defgroup Outer Title
 *  @{
 *  @ingroup API */
int hipFirst(void);
/** @defgroup Inner Title
 *  @ingroup Outer
 *  @{ */
HIP_DEPRECATED(\"use hipFirst\")
int hipOld(void);
/** @} */
/** A comment that names
int hipNone(void);
 *  @ingroup Elsewhere */
const char* hipMoved(int a);
int hipLast(int a);
/** @} */
int hipLoose(void);
/** @ingroup Overloads */
static inline int hipFirst(int a) { return hipLast(a); }
";

    #[test]
    fn a_function_is_in_the_innermost_open_group_or_the_one_it_names() {
        let functions = functions(HEADER).unwrap();
        let found = functions.iter().map(|(name, declared)| {
            (
                name.as_str(),
                declared.group.as_deref(),
                declared.is_deprecated,
            )
        });
        let expected = [
            ("hipFirst", Some("Outer"), false),
            ("hipLast", Some("Outer"), false),
            ("hipLoose", None, false),
            ("hipMoved", Some("Elsewhere"), false),
            ("hipOld", Some("Inner"), true),
        ];
        assert_eq!(Vec::from_iter(found), expected);
    }

    #[test]
    fn groups_that_close_too_often_are_no_error() {
        let header = format!("/** @}} @}} */{HEADER}");
        assert_eq!(functions(&header).unwrap(), functions(HEADER).unwrap());
    }
}
