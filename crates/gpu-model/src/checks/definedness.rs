//! Which bits of a page nobody has set.

use std::ops::Range;

pub const PAGE_BYTES: usize = 16 << 10;
static ALL_UNDEFINED: [u8; PAGE_BYTES] = [u8::MAX; PAGE_BYTES];

pub struct Definedness {
    bytes: usize,
    /// How many bytes have an undefined bit.
    undefined: usize,
    /// A set bit for each undefined one. It is empty while all bits are alike.
    masks: Vec<u8>,
}

impl Definedness {
    pub fn new(bytes: usize, is_defined: bool) -> Self {
        Self {
            bytes,
            undefined: if is_defined { 0 } else { bytes },
            masks: Vec::new(),
        }
    }

    /// The undefined bits of these bytes, if there are any.
    #[inline]
    pub fn undefined(&self, bytes: Range<usize>) -> Option<&[u8]> {
        if self.undefined == 0 {
            return None;
        }
        let masks = self.masks.get(bytes.clone());
        let masks = masks.unwrap_or(&ALL_UNDEFINED[bytes]);
        (masks.iter().fold(0, |any, mask| any | mask) != 0).then_some(masks)
    }

    #[inline]
    pub fn define(&mut self, bytes: Range<usize>) {
        if bytes.len() == self.bytes {
            *self = Self::new(self.bytes, true);
        } else if self.undefined > 0 {
            self.change(bytes, |masks| masks.fill(0));
        }
    }

    pub fn set(&mut self, start: usize, new: &[u8]) {
        if new == ALL_UNDEFINED.get(..self.bytes).unwrap_or_default() {
            *self = Self::new(self.bytes, false);
        } else {
            self.change(start..start + new.len(), |masks| masks.copy_from_slice(new));
        }
    }

    #[inline]
    fn change(&mut self, bytes: Range<usize>, change: impl FnOnce(&mut [u8])) {
        if self.masks.is_empty() {
            self.masks = vec![if self.undefined == 0 { 0 } else { u8::MAX }; self.bytes];
        }
        let count = |masks: &[u8]| masks.iter().filter(|&&mask| mask != 0).count();
        let masks = &mut self.masks[bytes];
        self.undefined -= count(masks);
        change(masks);
        self.undefined += count(masks);
        if self.undefined == 0 {
            self.masks = Vec::new();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_plain_array() {
        let mut random = fastrand::Rng::with_seed(26);
        for is_defined in [false, true] {
            let mut page = Definedness::new(12, is_defined);
            let mut plain = [if is_defined { 0 } else { u8::MAX }; 12];
            for _ in 0..5000 {
                let [changed, read] = [(); 2].map(|()| {
                    let start = random.usize(..12);
                    start..random.usize(start + 1..=12)
                });
                let mask = [0, 0, 0x0f, u8::MAX][random.usize(..4)];
                plain[changed.clone()].fill(mask);
                match mask {
                    0 => page.define(changed),
                    _ => page.set(changed.start, &plain[changed]),
                }
                let expected =
                    Some(&plain[read.clone()]).filter(|masks| masks.iter().max() > Some(&0));
                assert_eq!(page.undefined(read), expected);
            }
        }
    }
}
