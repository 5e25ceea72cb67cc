//! Lines for the user's shell, in which any value stays text.

use std::ffi::OsStr;

#[derive(Clone, Copy)]
pub enum Shell {
    Sh,
    PowerShell,
}

impl Shell {
    pub fn of(is_windows: bool) -> Self {
        if is_windows {
            Self::PowerShell
        } else {
            Self::Sh
        }
    }

    pub fn set(self, name: &str, value: impl AsRef<OsStr>) -> String {
        match self {
            Self::Sh => format!("export {name}={}", self.quote(value)),
            Self::PowerShell => format!("$env:{name} = {}", self.quote(value)),
        }
    }

    pub fn unset(self, name: &str) -> String {
        match self {
            Self::Sh => format!("unset {name}"),
            Self::PowerShell => format!("$env:{name} = $null"),
        }
    }

    pub fn put_first_on_path(self, dir: impl AsRef<OsStr>) -> String {
        let rest = match self {
            Self::Sh => ":\"$PATH\"",
            Self::PowerShell => " + ';' + $env:PATH",
        };
        self.set("PATH", dir) + rest
    }

    pub fn quote(self, value: impl AsRef<OsStr>) -> String {
        match self {
            Self::Sh => quote_for_sh(value.as_ref().as_encoded_bytes()),
            Self::PowerShell => quote_for_powershell(&value.as_ref().to_string_lossy()),
        }
    }
}

/// The line is also shown on a terminal and put into JSON. So `printf` makes the bytes that are not
/// printable text, which no quotes of sh can spell.
fn quote_for_sh(value: &[u8]) -> String {
    let quoted = |text: &str| shlex::try_quote(text).expect("NUL is spelled").into_owned();
    let spelled = |byte: &u8| format!(r#""$(printf '\{byte:03o}')""#);
    // A substitution would drop a line break.
    let is_unprintable = |letter: char| letter.is_ascii_control() && letter != '\n';
    let mut word = String::new();
    for chunk in value.utf8_chunks() {
        for run in chunk.valid().split_inclusive(is_unprintable) {
            let (text, rest) = run.split_at(run.trim_end_matches(is_unprintable).len());
            word += &quoted(text);
            word.extend(rest.as_bytes().iter().map(spelled));
        }
        word.extend(chunk.invalid().iter().map(spelled));
    }
    if word.is_empty() {
        quoted("")
    } else {
        word
    }
}

/// In ASCII only: PowerShell reads a pipe in the console's code page, and takes curly quotes for quotes.
fn quote_for_powershell(value: &str) -> String {
    let piece = |unit: u16| match u8::try_from(unit) {
        Ok(b'\'') => "''".to_owned(),
        Ok(byte @ b' '..=b'~') => char::from(byte).to_string(),
        _ => format!("' + [char]{unit:#x} + '"),
    };
    format!("'{}'", value.encode_utf16().map(piece).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powershell_gets_ascii_in_single_quotes() {
        assert_eq!(
            Shell::PowerShell.set("HIP_PATH", r"C:\It's $x\’é"),
            r"$env:HIP_PATH = 'C:\It''s $x\' + [char]0x2019 + '' + [char]0xe9 + ''"
        );
    }

    #[cfg(unix)]
    #[test]
    fn sh_reads_back_every_byte() {
        use std::os::unix::ffi::OsStrExt;
        let every_byte: Vec<u8> = (1..=255).collect();
        for value in [
            &every_byte[..],
            b"",
            b"~",
            b"/a b/$(exit)`exit`'\\\n",
            "/é".as_bytes(),
        ] {
            let script = Shell::Sh.set("X", OsStr::from_bytes(value)) + "; printf %s \"$X\"";
            let output = std::process::Command::new("sh")
                .args(["-c", &script])
                .output();
            assert_eq!(output.unwrap().stdout, value);
        }
    }
}
