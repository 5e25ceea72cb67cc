//! The content of a file in the cache: a checksum, and then fields that each follow their length.

use super::witness::{hash, Witness};

/// What a compilation gave.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Code {
    pub elf: Vec<u8>,
    /// One for each name, in their order.
    pub symbols: Vec<String>,
    pub log: String,
}

#[derive(Debug, PartialEq)]
pub(super) struct Entry {
    pub key: String,
    pub witnesses: Vec<Witness>,
    pub code: Code,
}

impl Entry {
    /// `None` if a header's path is not UTF-8.
    pub fn encode(&self) -> Option<Vec<u8>> {
        let mut witnesses = String::new();
        for Witness {
            path,
            is_by_stamp,
            state,
        } in &self.witnesses
        {
            witnesses += &format!("{is_by_stamp} {state} {}\0", path.to_str()?);
        }
        let symbols =
            String::from_iter(self.code.symbols.iter().map(|symbol| format!("{symbol}\0")));
        let mut body = Vec::new();
        for field in [
            self.key.as_bytes(),
            witnesses.as_bytes(),
            symbols.as_bytes(),
            self.code.log.as_bytes(),
            &self.code.elf,
        ] {
            body.extend_from_slice(&(field.len() as u64).to_le_bytes());
            body.extend_from_slice(field);
        }
        Some([&hash(&body).to_le_bytes()[..], &body].concat())
    }

    /// `None` if it is damaged.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (checksum, mut rest) = bytes.split_first_chunk()?;
        if u64::from_le_bytes(*checksum) != hash(rest) {
            return None;
        }
        let mut field = || {
            let (len, after) = rest.split_first_chunk()?;
            let (field, after) =
                after.split_at_checked(u64::from_le_bytes(*len).try_into().ok()?)?;
            rest = after;
            Some(field.to_vec())
        };
        let mut text = || String::from_utf8(field()?).ok();
        let (key, witnesses, symbols, log) = (text()?, text()?, text()?, text()?);
        Some(Self {
            key,
            witnesses: witnesses
                .split_terminator('\0')
                .map(witness)
                .collect::<Option<_>>()?,
            code: Code {
                elf: field()?,
                symbols: symbols.split_terminator('\0').map(str::to_owned).collect(),
                log,
            },
        })
    }
}

fn witness(text: &str) -> Option<Witness> {
    let mut parts = text.splitn(3, ' ');
    Some(Witness {
        is_by_stamp: parts.next()?.parse().ok()?,
        state: parts.next()?.parse().ok()?,
        path: parts.next()?.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_comes_back_whole_or_not_at_all() {
        let entry = Entry {
            key: "the key".into(),
            witnesses: vec![
                Witness::of("no such/fi le.h".into(), false),
                Witness::of("Cargo.toml".into(), true),
            ],
            code: Code {
                elf: (0..=255).collect(),
                symbols: vec!["first".into(), String::new()],
                log: "größe\n".into(),
            },
        };
        let bytes = entry.encode().unwrap();
        assert_eq!(Entry::decode(&bytes), Some(entry));
        for index in 0..bytes.len() {
            let mut damaged = bytes.clone();
            damaged[index] ^= 1 << (index % 8);
            assert_eq!(Entry::decode(&damaged), None);
            assert_eq!(Entry::decode(&bytes[..index]), None);
        }
    }
}
