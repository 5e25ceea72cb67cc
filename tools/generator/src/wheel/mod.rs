//! AMD's Python wheels, as a source for releases whose headers no registry has.
//!
//! A `.pxd` file gives the declarations. The module that AMD compiled against the real headers gives
//! what that format drops: the values of constants and the sizes of records.

mod declarator;
mod pxd;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{ensure, Result};
use tempfile::TempDir;
use testbed::process::Run;
use testbed::skip::{require_tool, Skip};

use crate::types::Declarations;

/// A wheel and those that it needs, in a temporary folder.
pub struct Wheel {
    python: PathBuf,
    dir: TempDir,
}

impl Wheel {
    /// Takes a requirement such as `rocm-bindings-hip==10.0.0.0.1.2`.
    pub fn install(requirement: &str) -> Result<Self> {
        let (python, dir) = (require_tool("python3")?, tempfile::tempdir()?);
        let this = Self { python, dir };
        let pip = this.python().args(["-m", "pip", "--version"]).capture()?;
        if !pip.status.success() {
            return Err(Skip::lacking("python3 has no pip"));
        }
        let options = ["--no-cache-dir", "--no-compile", "--only-binary=:all:"];
        let mut pip = this.python();
        pip.args(["-m", "pip", "install"]).args(options);
        pip.arg("--target").arg(this.dir.path()).arg(requirement);
        pip.succeeds()?;
        Ok(this)
    }

    /// What `module`, such as `hip`, declares, with the value of each integer constant.
    pub fn declarations(&self, module: &str) -> Result<Declarations> {
        let file = self
            .dir
            .path()
            .join(format!("rocm/bindings/cy{module}.pxd"));
        let mut declarations = pxd::parse(&fs::read_to_string(file)?)?;
        let constants = declarations.constants.iter();
        let integers = constants.filter(|(_, constant)| !constant.type_name.starts_with('*'));
        let expressions = integers.map(|(name, constant)| {
            let owner = &constant.type_name;
            let expression = if declarations.enums.contains_key(owner) {
                format!("{owner}['{name}']")
            } else {
                name.clone()
            };
            (name.clone(), expression)
        });
        for (name, value) in self.evaluate(module, expressions.collect())? {
            let constant = declarations.constants.entry(name);
            constant.and_modify(|constant| constant.integer = Some(value));
        }
        Ok(declarations)
    }

    /// The size of each of `records`, which `module` declares.
    pub fn sizes(&self, module: &str, records: &[&str]) -> Result<BTreeMap<String, i128>> {
        let size = |&name: &&str| (name.to_owned(), format!("{name}().c_sizeof()"));
        self.evaluate(module, records.iter().map(size).collect())
    }

    /// Replaces each expression on the names of `module` with its value.
    fn evaluate(
        &self,
        module: &str,
        expressions: BTreeMap<String, String>,
    ) -> Result<BTreeMap<String, i128>> {
        let lines = expressions.values();
        let lines = lines.map(|expression| format!("print(int({module}.{expression}))\n"));
        let program = self.dir.path().join("evaluate.py");
        let import = format!("from rocm.bindings import {module}\n");
        fs::write(&program, import + &lines.collect::<String>())?;
        let output = self.python().arg(program).succeeds()?;
        let values = output.stdout.lines().map(str::parse);
        let values: Vec<i128> = values.collect::<Result<_, _>>()?;
        ensure!(
            values.len() == expressions.len(),
            "values are missing from {output}"
        );
        Ok(expressions.into_keys().zip(values).collect())
    }

    fn python(&self) -> Command {
        Command::new(&self.python)
    }
}
