//! What a compilation gives.

use std::ffi::{CStr, CString};
use std::fmt;

use super::program::name_key;

/// What [`Program::compile`](super::Program::compile) made.
#[derive(Clone)]
pub struct Compiled {
    pub(super) code: Vec<u8>,
    /// Each expression's [`name_key`], and its symbol.
    pub(super) symbols: Vec<(String, CString)>,
    pub(super) log: String,
}

impl Compiled {
    /// The code object, for `hipModuleLoadData`. It is never empty.
    pub fn code(&self) -> &[u8] {
        &self.code
    }

    /// The code object, without a copy.
    pub fn into_code(self) -> Vec<u8> {
        self.code
    }

    /// The symbol of `expression`, as the C string that `hipModuleGetFunction` and
    /// `hipModuleGetGlobal` take.
    ///
    /// It is `None` only if `expression` was not given to [`Program::name_expression`](super::Program::name_expression). Spaces and
    /// a leading `&` make no difference.
    pub fn symbol(&self, expression: &str) -> Option<&CStr> {
        let wanted = name_key(expression);
        let (_, symbol) = self.symbols.iter().find(|(key, _)| *key == wanted)?;
        Some(symbol)
    }

    /// The [`symbol`](Self::symbol) as text, for example to store beside the code in a cache.
    pub fn lowered_name(&self, expression: &str) -> Option<&str> {
        self.symbol(expression)?.to_str().ok()
    }

    /// The compiler's warnings and remarks. It is empty if there were none.
    pub fn log(&self) -> &str {
        &self.log
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Compiled")
            .field("code", &format_args!("{} bytes", self.code.len()))
            .field("symbols", &self.symbols)
            .field("log", &self.log)
            .finish()
    }
}
