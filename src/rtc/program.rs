//! What the caller asks to have compiled.

pub const DEFAULT_FILE_NAME: &str = "kernel.hip";

/// A HIP source, with all that is needed to compile it. The [module](super) has an example.
///
/// The setters only record their arguments; [`compile`](Self::compile) checks them. One `Program`
/// can be compiled many times, for different GPUs and from different threads.
#[derive(Clone, Debug)]
pub struct Program {
    pub(super) source: String,
    pub(super) file_name: String,
    pub(super) headers: Vec<(String, String)>,
    /// The latest spelling of each, by its [`name_key`].
    pub(super) name_expressions: Vec<(String, String)>,
    pub(super) options: Vec<String>,
}

impl Program {
    /// Starts a program from HIP source, which must hold device code only.
    ///
    /// The source may include the headers of the loaded installation, such as `hip/hip_fp16.h`.
    /// Including `hip/hip_runtime.h` is optional, and works even where no headers are installed.
    /// On every release it has `uint32_t` and its relatives, `<cstdint>`, `<cmath>` and the `_sync`
    /// shuffles, unless it declares them itself.
    pub fn new(source: &str) -> Self {
        Self {
            source: source.to_owned(),
            file_name: DEFAULT_FILE_NAME.to_owned(),
            headers: Vec::new(),
            name_expressions: Vec::new(),
            options: Vec::new(),
        }
    }

    /// Adds `text` to the end of the source, on a line of its own.
    pub fn append(&mut self, text: &str) -> &mut Self {
        // The second line break ends a last line that has a backslash.
        self.source.extend(["\n\n", text]);
        self
    }

    /// Sets the name that the log and `__FILE__` give the source. The default is `kernel.hip`.
    ///
    /// It is only a label: no file is read, and its folder is not searched for headers.
    pub fn file_name(&mut self, name: &str) -> &mut Self {
        self.file_name = name.to_owned();
        self
    }

    /// Adds a header that the source and other headers can `#include` as `name`.
    ///
    /// `name` is a relative path without `..`, such as `math/reduce.h`. The header comes before a
    /// file of the same name, and replaces an earlier header of that name.
    pub fn header(&mut self, name: &str, text: &str) -> &mut Self {
        set(&mut self.headers, name.trim().to_owned(), text);
        self
    }

    /// Asks for the symbol of a kernel, or of a `__device__` or `__constant__` variable.
    ///
    /// `expression` is its name in C++, such as `reduce<float, 256>` or `tables::weights`. Naming a
    /// template instantiates it. [`Compiled::symbol`](super::Compiled::symbol) then gives the symbol.
    pub fn name_expression(&mut self, expression: &str) -> &mut Self {
        set(&mut self.name_expressions, name_key(expression), expression);
        self
    }

    /// Adds one word of clang's command line, such as `-DTILE=16` or `-I/opt/kernels`.
    ///
    /// An option with a separate value is two words: `-mllvm`, and then the switch.
    pub fn option(&mut self, option: &str) -> &mut Self {
        self.options.push(option.to_owned());
        self
    }

    /// Adds several [options](Self::option).
    pub fn options(&mut self, options: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        let owned = options.into_iter().map(|option| option.as_ref().to_owned());
        self.options.extend(owned);
        self
    }
}

/// What all spellings of one name expression have in common.
pub fn name_key(expression: &str) -> String {
    let name = expression.trim_start().trim_start_matches('&');
    name.split_whitespace().collect()
}

fn set(pairs: &mut Vec<(String, String)>, key: String, value: &str) {
    match pairs.iter().position(|(other, _)| *other == key) {
        Some(index) => pairs[index].1 = value.to_owned(),
        None => pairs.push((key, value.to_owned())),
    }
}
