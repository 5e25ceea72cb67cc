//! Checks a program's texts, and turns them into what hiprtc takes.

use std::ffi::CString;
use std::path::Path;

use super::invalid::invalid;
use super::offload_arch::Target;
use super::program::{Program, DEFAULT_FILE_NAME};
use crate::discover::Installation;
use crate::text::printable;
use crate::{os_bytes, Error};

/// hiprtc stores its own declarations under this name, beside the program's headers.
const BUILT_IN_HEADER: &str = "hiprtc_runtime.h";

#[derive(Clone)]
pub struct Input {
    pub target: Target,
    pub source: CString,
    /// The name of hiprtc's temporary copy of the source.
    pub temporary_name: CString,
    /// Each header's name and text.
    pub headers: Vec<(CString, CString)>,
    /// Each one's [`name_key`](super::program::name_key), and its form `&name`, which every release takes.
    pub name_expressions: Vec<(String, CString)>,
    pub options: Vec<CString>,
}

impl Input {
    pub fn new(program: &Program, arch: &str) -> Result<Self, Error> {
        let mut source = program.source.clone();
        if !program.name_expressions.is_empty() {
            // hiprtc appends a variable for each, on which `-Wall -Werror` would fail.
            source += "\n\n#pragma clang diagnostic ignored \"-Weverything\"\n";
        }
        let source = labelled("the source", &program.file_name, &source)?;
        let target = Target::parse(arch)?;
        let mut options = vec![c_string("the architecture", target.option())?];
        for option in &program.options {
            options.extend(checked_option(option)?);
        }
        let (mut headers, mut name_expressions) = (Vec::new(), Vec::new());
        for (name, text) in &program.headers {
            headers.push(header(name, text)?);
        }
        for (key, expression) in &program.name_expressions {
            name_expressions.push((key.clone(), address_of(expression)?));
        }
        // A source that includes a header of its own name would find itself.
        let temporary_name = if program
            .headers
            .iter()
            .any(|(name, _)| name == DEFAULT_FILE_NAME)
        {
            "rocm-hip-sys-source.hip"
        } else {
            DEFAULT_FILE_NAME
        };
        Ok(Self {
            target,
            source,
            temporary_name: c_string("the file name", temporary_name)?,
            headers,
            name_expressions,
            options,
        })
    }

    /// Adds the headers and options that this installation needs.
    pub fn adapt_to(&mut self, hip: &Installation) -> Result<(), Error> {
        let for_target = self.target.required_option(&self.options, hip.version())?;
        if let Some(option) = for_target {
            self.options.push(c_string("an option", option)?);
        }
        match hip.include_dir() {
            Some(dir) => self.options.push(include_option(dir)?),
            // hiprtc has what these declare built in, but not under their names.
            None => {
                for name in ["hip/hip_runtime.h", "hip/hip_fp16.h"] {
                    let text = format!(
                        "#pragma clang system_header\n\
                         #if __has_include_next(<{name}>)\n#include_next <{name}>\n#endif\n"
                    );
                    self.add_default_header(name, &text)?;
                }
            }
        }
        // The installed header of HIP 5.2 defines the built-in types a second time.
        if !hip.version().is_at_least(5, 3) {
            self.add_default_header("hip/hip_fp16.h", "")?;
        }
        Ok(())
    }

    /// Puts `text` before the source, whose lines keep their numbers.
    pub fn prepend(&mut self, text: &str) -> Result<(), Error> {
        let joined = [text.as_bytes(), self.source.as_bytes()].concat();
        self.source = c_string("the source", joined)?;
        Ok(())
    }

    /// Adds a header, unless the program has one of that name.
    pub fn add_default_header(&mut self, name: &str, text: &str) -> Result<(), Error> {
        let (name, text) = header(name, text)?;
        if self.headers.iter().all(|(given, _)| *given != name) {
            self.headers.push((name, text));
        }
        Ok(())
    }

    /// Whether a folder that the options name, other than the host's own, has the header `name`.
    pub fn has_own_file(&self, name: &str) -> bool {
        let mut is_value = false;
        for option in &self.options {
            let option = option.to_string_lossy();
            let mut dir = is_value.then_some(&*option);
            for start in ["-I", "-iquote", "-isystem", "-idirafter"] {
                dir = dir.or(option.strip_prefix(start));
            }
            is_value = dir == Some("");
            let dir = Path::new(dir.unwrap_or_default());
            if dir != Path::new("") && dir != Path::new("/usr/include") && dir.join(name).is_file()
            {
                return true;
            }
        }
        false
    }

    pub fn has_option(&self, option: &str) -> bool {
        let is_it = |given: &CString| given.as_bytes() == option.as_bytes();
        self.options.iter().any(is_it)
    }
}

/// hiprtc pastes the expression into one line of the source, also inside a string literal.
fn address_of(expression: &str) -> Result<CString, Error> {
    let name = expression.trim_start().trim_start_matches('&');
    let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
    if name.is_empty() || name.contains(['"', '\\']) || name.ends_with(')') {
        return Err(invalid(format!(
            "hiprtc cannot take the name expression \"{}\"; give the name of a kernel or a \
             variable, such as reduce<float, 256>, with no parameter list, cast or backslash",
            printable(expression)
        )));
    }
    c_string("a name expression", format!("&{name}"))
}

/// hiprtc writes each header to its temporary folder, and follows a name that leads out of it.
fn header(name: &str, text: &str) -> Result<(CString, CString), Error> {
    let mut parts = name.split(['/', '\\']);
    let shown = printable(name);
    if parts.any(|part| matches!(part, "" | "..")) || name.contains(':') {
        return Err(invalid(format!(
            "the header name \"{shown}\" is not a relative path without \"..\"; \
             give a name such as math/reduce.h, and include the header by that name"
        )));
    }
    if name == BUILT_IN_HEADER {
        return Err(invalid(format!(
            "hiprtc uses the name {BUILT_IN_HEADER} itself; give the header another name"
        )));
    }
    let text = labelled(&format!("the header {shown}"), name, text)?;
    Ok((c_string("a header's name", name)?, text))
}

/// `text` under a `#line`, so that the log shows `name` and not a temporary path. That also keeps
/// it from being empty, which hiprtc refuses.
fn labelled(what: &str, name: &str, text: &str) -> Result<CString, Error> {
    let text = c_string(what, text.strip_prefix('\u{feff}').unwrap_or(text))?;
    let mut directive = String::from("#line 1 \"");
    for character in name.trim().chars() {
        match character {
            // Two question marks may begin a trigraph.
            '"' | '\\' | '?' => directive.extend(['\\', character]),
            _ if character.is_control() => directive.push(' '),
            _ => directive.push(character),
        }
    }
    directive.push_str("\"\n");
    c_string(what, [directive.as_bytes(), text.as_bytes()].concat())
}

/// `None` for an empty option, as splitting a line at spaces leaves them.
fn checked_option(option: &str) -> Result<Option<CString>, Error> {
    const ARCHITECTURE: [&str; 3] = ["--offload-arch", "--gpu-architecture", "--cuda-gpu-arch"];
    let option = option.trim();
    if ARCHITECTURE.iter().any(|name| option.starts_with(name)) {
        return Err(invalid(format!(
            "give the architecture as `arch`, not as the option {option:?}"
        )));
    }
    (!option.is_empty())
        .then(|| c_string("an option", option))
        .transpose()
}

/// As a system folder, it comes after the caller's own, and its headers give no warnings.
fn include_option(dir: &Path) -> Result<CString, Error> {
    // Moving this folder ahead of the C++ library's would break that library's `#include_next`.
    let option = if dir == Path::new("/usr/include") {
        "-idirafter"
    } else {
        "-isystem"
    };
    let dir = os_bytes::from_os(dir.as_os_str());
    c_string("the headers' folder", [option.as_bytes(), &dir].concat())
}

fn c_string(what: &str, text: impl Into<Vec<u8>>) -> Result<CString, Error> {
    CString::new(text).map_err(|error| {
        invalid(format!(
            "{what} holds a NUL at byte {}; remove it, or save the text as UTF-8",
            error.nul_position()
        ))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn refusal(program: &Program) -> String {
        let error = Input::new(program, "gfx908").err().expect("a refusal");
        assert_eq!(error.kind(), crate::ErrorKind::InvalidInput);
        error.to_string()
    }

    #[test]
    fn a_header_cannot_leave_the_temporary_folder() {
        for name in [
            "",
            "/a.h",
            "../a.h",
            "a/../../b.h",
            r"..\a.h",
            "C:a.h",
            "a/",
        ] {
            assert!(refusal(Program::new("").header(name, "")).contains("relative path"));
        }
        assert!(refusal(Program::new("").header(BUILT_IN_HEADER, "")).contains("another name"));
    }

    #[test]
    fn a_nul_is_reported_at_its_place_in_the_callers_text() {
        assert!(refusal(&Program::new("ab\0")).starts_with("the source holds a NUL at byte 2"));
        let message = refusal(Program::new("").header("a.h", "\0"));
        assert!(message.starts_with("the header a.h holds a NUL at byte 0"));
    }

    #[test]
    fn expressions_that_hiprtc_would_garble_are_refused() {
        for expression in ["", " & ", "k(int*)", "k<'\\n'>", "k\"}; int x; //"] {
            assert!(refusal(Program::new("").name_expression(expression)).contains("such as"));
        }
    }

    #[test]
    fn spellings_of_one_expression_are_passed_once() {
        let mut program = Program::new("");
        for spelling in ["k<long,2>", "&k<long, 2>", " k<long,\n 2>\r\n"] {
            program.name_expression(spelling);
        }
        let input = Input::new(&program, "gfx908").unwrap();
        let passed = Vec::from_iter(input.name_expressions.iter().map(|(_, passed)| passed));
        assert_eq!(passed, [&CString::new("&k<long, 2>").unwrap()]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_file_name_stays_inside_its_string_literal(name in r#"[a"\\?/\n\r\x00é]{0,12}"#) {
            let text = labelled("the source", &name, "body").unwrap().into_string().unwrap();
            let literal = text.strip_prefix("#line 1 \"").unwrap().strip_suffix("\"\nbody").unwrap();
            let unescaped = literal.replace(r"\\", "").replace("\\\"", "").replace(r"\?", "");
            prop_assert!(!unescaped.contains(['"', '\\', '?', '\n', '\r']), "{text}");
        }
    }
}
