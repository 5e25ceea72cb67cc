//! The macros that bindgen drops: casts (`((void*)0x01)`) and second names.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use bindgen::callbacks::{ParseCallbacks, Token};
use regex::Regex;

use super::api::{Api, Result};

/// Collects the name and body of each macro as the preprocessor meets it.
#[derive(Clone, Debug, Default)]
pub struct MacroRecorder(Rc<RefCell<BTreeMap<String, String>>>);

impl ParseCallbacks for MacroRecorder {
    fn modify_macro(&self, name: &str, tokens: &mut Vec<Token>) {
        let body = tokens.iter().skip(1);
        let body = body.map(|token| String::from_utf8_lossy(&token.raw));
        self.0.borrow_mut().insert(name.to_owned(), body.collect());
    }
}

impl MacroRecorder {
    /// Adds those whose names have one of `prefixes`.
    pub fn add_dropped_macros(&self, api: &mut Api, prefixes: &[&str]) -> Result<()> {
        let cast = Regex::new(r"^\(*\((\w+\*?)\)\(?(-?(?:0x[[:xdigit:]]+|\d+))\)*$")?;
        let static_cast = Regex::new(r"^static_cast<(\w+)>\((\d+)\)$")?;
        let macros = self.0.borrow();
        for (name, body) in macros.iter() {
            if api.has(name) || !prefixes.iter().any(|prefix| name.starts_with(prefix)) {
                continue;
            }
            let source = if let Some(parts) = cast.captures(body).or(static_cast.captures(body)) {
                let (_, [c_type, value]) = parts.extract();
                match c_type {
                    "int" => format!("pub const {name}: c_int = {value};"),
                    "void*" => format!("pub const {name}: *mut c_void = {value} as _;"),
                    _ if api.has(c_type) => format!("pub const {name}: {c_type} = {value} as _;"),
                    _ => continue,
                }
            } else {
                // A second name may lead through other macros.
                let chain = std::iter::successors(Some(body), |body| macros.get(*body));
                match chain.take(macros.len()).find(|target| api.has(target)) {
                    Some(target) => format!("pub use self::{target} as {name};"),
                    None => continue,
                }
            };
            api.add(syn::parse_str(&source)?)?;
        }
        Ok(())
    }
}
