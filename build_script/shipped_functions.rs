//! Code that compiles with the shipped bindings must go on compiling when some other package turns
//! the feature `bindgen` on.

use regex::{Captures, Regex};

use super::generate::api::{only_adds_const, Api, Key, Kind};
use crate::discover::shipped::{self, Set};
use crate::discover::Version;

/// A line of bindings/functions.rs: the first set that has the function, the first that no longer
/// has it, its declaration and its name.
const LINE: &str = r"(?m)(?:#\[cfg\((?:all\()?(?:hip_(\d+)_(\d+))?(?:, )?(?:not\(hip_(\d+)_(\d+))?\)+\] )?(?:#\[must_use\] )?(fn (\w+)\(.*;)$";

/// Gives `api`, which comes from the headers of `version`, two things that the shipped sets have:
///
/// - `*const` wherever a later release takes it.
/// - The functions of its own set that the headers hide, for example behind an inline function.
///   Within a major version, the library goes on exporting them.
pub fn keep(api: &mut Api, version: Version) -> Result<(), regex::Error> {
    let set = shipped::select(version);
    let has_the_set = set.0 == version.major() && Some(set.1) <= version.minor();
    let type_name = Regex::new(r"(\w*(?:hip|HIP)\w*)[,);]")?;
    for line in Regex::new(LINE)?.captures_iter(include_str!("../bindings/functions.rs")) {
        let (declaration, name) = (&line[5], &line[6]);
        let key = Key {
            kind: Kind::Function,
            name: name.to_owned(),
        };
        if let Some([source]) = api.entries.get_mut(&key).map(Vec::as_mut_slice) {
            if only_adds_const(declaration, source) {
                *source = declaration.to_owned();
            }
        } else if has_the_set && is_in(set, &line) && !api.has(name) {
            let mut types = type_name.captures_iter(declaration);
            if types.all(|found| api.has(&found[1])) {
                api.entries.insert(key, vec![declaration.to_owned()]);
            }
        }
    }
    Ok(())
}

fn is_in(set: Set, line: &Captures) -> bool {
    let number = |group| line.get(group)?.as_str().parse::<u32>().ok();
    let (from, until) = (number(1).zip(number(2)), number(3).zip(number(4)));
    from <= Some(set) && until.map_or(true, |until| set < until)
}
