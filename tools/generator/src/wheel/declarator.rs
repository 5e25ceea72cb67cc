//! One C declaration as Cython writes it, such as `const char *const * names`.

use std::sync::LazyLock;

use anyhow::{ensure, Context, Result};
use regex::Regex;

use crate::types::{Signature, Type};

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\w+|\.\.\.|\S").expect("the pattern is valid"));

const INTEGER_WORDS: [&str; 6] = ["signed", "unsigned", "char", "short", "int", "long"];

/// The name that `source` declares, and its type. A function has the type of a pointer to it.
pub fn declaration(source: &str) -> Result<(String, Type)> {
    let tokens: Vec<&str> = TOKEN
        .find_iter(source)
        .map(|token| token.as_str())
        .collect();
    let mut parser = Parser { rest: &tokens };
    let (name, declared) = parser.declaration()?;
    ensure!(parser.rest.is_empty(), "{:?} is left over", parser.rest);
    Ok((name.context("a name is missing")?.to_owned(), declared.ty))
}

struct Qualified {
    ty: Type,
    is_const: bool,
    /// A function itself, which the first `*` leaves as it is.
    is_function: bool,
}

struct Parser<'a> {
    rest: &'a [&'a str],
}

impl<'a> Parser<'a> {
    fn take_if(&mut self, fits: impl Fn(&str) -> bool) -> Option<&'a str> {
        let (first, rest) = self.rest.split_first().filter(|(first, _)| fits(first))?;
        self.rest = rest;
        Some(first)
    }

    fn take(&mut self, expected: &str) -> bool {
        self.take_if(|token| token == expected).is_some()
    }

    fn word(&mut self) -> Option<&'a str> {
        self.take_if(|token| token.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
    }

    fn declaration(&mut self) -> Result<(Option<&'a str>, Qualified)> {
        let is_const = self.take("const");
        let integer = std::iter::from_fn(|| self.take_if(|token| INTEGER_WORDS.contains(&token)));
        let integer: Vec<_> = integer.collect();
        let name = if integer.is_empty() {
            scalar_name(self.word().context("a type is missing")?)
        } else {
            integer_name(&integer)
        };
        self.declarator(Qualified {
            ty: Type::Named(name),
            is_const,
            is_function: false,
        })
    }

    fn declarator(&mut self, mut base: Qualified) -> Result<(Option<&'a str>, Qualified)> {
        while self.take("*") {
            if !base.is_function {
                base.ty = pointer(base.ty, base.is_const);
            }
            (base.is_const, base.is_function) = (self.take("const"), false);
        }
        // Unlike C, Cython takes an array's brackets before the name too.
        base = self.arrays(base)?;
        if !self.take("(") {
            let name = self.word();
            return Ok((name, self.suffixes(base)?));
        }
        // In `(*name)[3]`, what follows the parentheses applies first.
        let close = self.rest.iter().position(|&token| token == ")");
        let close = close.context("a `)` is missing")?;
        let rest = &self.rest[..close];
        self.rest = &self.rest[close + 1..];
        Parser { rest }.declarator(self.suffixes(base)?)
    }

    fn suffixes(&mut self, base: Qualified) -> Result<Qualified> {
        if !self.take("(") {
            return self.arrays(base);
        }
        let mut parameters = Vec::new();
        while !self.take(")") {
            let (_, parameter) = self.declaration()?;
            parameters.push(match parameter.ty {
                Type::Array(element, _) => pointer(*element, parameter.is_const),
                ty => ty,
            });
            self.take(",");
        }
        let result = base.ty;
        Ok(Qualified {
            ty: Type::Callback(Box::new(Signature { parameters, result })),
            is_const: false,
            is_function: true,
        })
    }

    fn arrays(&mut self, base: Qualified) -> Result<Qualified> {
        if !self.take("[") {
            return Ok(base);
        }
        let length = self.word().map_or(Ok(0), str::parse)?;
        ensure!(self.take("]"), "a `]` is missing");
        let element = self.arrays(base)?;
        Ok(Qualified {
            ty: Type::Array(Box::new(element.ty), length),
            ..element
        })
    }
}

fn pointer(to: Type, to_const: bool) -> Type {
    let to = Box::new(to);
    Type::Pointer { to, to_const }
}

fn integer_name(words: &[&str]) -> String {
    let is_size = |word: &&str| ["char", "short", "long"].contains(word);
    let size: String = words.iter().copied().filter(is_size).collect();
    let sign = match words[0] {
        "unsigned" => "u",
        "signed" if size == "char" => "s",
        _ => "",
    };
    format!("c_{sign}{}", if size.is_empty() { "int" } else { &size })
}

fn scalar_name(name: &str) -> String {
    let bits = |start| {
        let bits = name.strip_prefix(start)?.strip_suffix("_t")?;
        bits.parse::<u8>().ok()
    };
    match (name, bits("int"), bits("uint")) {
        (_, Some(bits), _) => format!("i{bits}"),
        (_, _, Some(bits)) => format!("u{bits}"),
        ("void", ..) => "c_void".to_owned(),
        ("float", ..) => "f32".to_owned(),
        ("double", ..) => "f64".to_owned(),
        ("size_t", ..) => "usize".to_owned(),
        ("_Bool" | "bint", ..) => "bool".to_owned(),
        _ => name.to_owned(),
    }
}
