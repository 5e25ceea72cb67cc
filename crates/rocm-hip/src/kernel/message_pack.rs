//! The part of MessagePack that LLVM writes in a code object's metadata.

/// The metadata has five levels.
const MAX_DEPTH: usize = 16;

#[derive(Debug)]
pub(super) enum Value<'a> {
    /// Also a boolean, as 0 or 1.
    Number(usize),
    Text(&'a str),
    List(Vec<Value<'a>>),
    /// Keys and values in turn.
    Map(Vec<Value<'a>>),
    Other,
}

impl<'a> Value<'a> {
    pub fn parse(mut bytes: &'a [u8]) -> Option<Self> {
        value(&mut bytes, 0)
    }

    /// The value of `key` in a map, or else `Other`.
    pub fn get(&self, key: &str) -> &Self {
        let Self::Map(items) = self else {
            return &Self::Other;
        };
        let pair = items
            .chunks_exact(2)
            .find(|pair| pair[0].text() == Some(key));
        pair.map_or(&Self::Other, |pair| &pair[1])
    }

    pub fn number(&self) -> Option<usize> {
        match *self {
            Self::Number(number) => Some(number),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&'a str> {
        match *self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }
}

fn value<'a>(bytes: &mut &'a [u8], depth: usize) -> Option<Value<'a>> {
    if depth > MAX_DEPTH {
        return None;
    }
    let tag = number(bytes, 1)?;
    let items = |bytes: &mut &'a [u8], count: usize| {
        (0..count)
            .map(|_| value(bytes, depth + 1))
            .collect::<Option<_>>()
    };
    // The format of `printf` need not be UTF-8.
    let text = |bytes: &mut &'a [u8], size| {
        Some(std::str::from_utf8(take(bytes, size)?).map_or(Value::Other, Value::Text))
    };
    match tag {
        0x00..=0x7f => Some(Value::Number(tag)),
        0x80..=0x8f => items(bytes, 2 * (tag - 0x80)).map(Value::Map),
        0x90..=0x9f => items(bytes, tag - 0x90).map(Value::List),
        0xa0..=0xbf => text(bytes, tag - 0xa0),
        0xc0 | 0xe0..=0xff => Some(Value::Other),
        0xc2 | 0xc3 => Some(Value::Number(tag - 0xc2)),
        0xca | 0xcb => take(bytes, 4 << (tag - 0xca)).map(|_| Value::Other),
        0xcc..=0xcf => number(bytes, 1 << (tag - 0xcc)).map(Value::Number),
        0xd0..=0xd3 => take(bytes, 1 << (tag - 0xd0)).map(|_| Value::Other),
        0xd9..=0xdb => number(bytes, 1 << (tag - 0xd9)).and_then(|size| text(bytes, size)),
        0xdc | 0xdd => {
            number(bytes, 2 << (tag - 0xdc)).and_then(|count| items(bytes, count).map(Value::List))
        }
        0xde | 0xdf => {
            let count = number(bytes, 2 << (tag - 0xde))?.checked_mul(2)?;
            items(bytes, count).map(Value::Map)
        }
        _ => None,
    }
}

fn take<'a>(bytes: &mut &'a [u8], count: usize) -> Option<&'a [u8]> {
    let (taken, rest) = bytes.split_at_checked(count)?;
    *bytes = rest;
    Some(taken)
}

fn number(bytes: &mut &[u8], size: usize) -> Option<usize> {
    let mut big_endian = [0; 8];
    big_endian[8 - size..].copy_from_slice(take(bytes, size)?);
    u64::from_be_bytes(big_endian).try_into().ok()
}
