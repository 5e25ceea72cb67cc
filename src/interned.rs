//! C strings that are never freed, with one copy of each text.

use std::ffi::{c_char, CString};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

struct Entry {
    text: CString,
    next: AtomicPtr<Entry>,
}

/// The head of a list that only grows, at its end. It has no lock, which a fork could leave held.
static FIRST: AtomicPtr<Entry> = AtomicPtr::new(ptr::null_mut());

pub fn intern(text: &str) -> *const c_char {
    let own = Box::into_raw(Box::new(Entry {
        text: CString::new(text.replace('\0', "")).unwrap_or_default(),
        next: AtomicPtr::default(),
    }));
    let mut link = &FIRST;
    // SAFETY: an entry in the list is never freed or moved, and `own` is freed only if it is not in it.
    unsafe {
        while let Err(other) =
            link.compare_exchange(ptr::null_mut(), own, Ordering::AcqRel, Ordering::Acquire)
        {
            if (*other).text == (*own).text {
                drop(Box::from_raw(own));
                return (*other).text.as_ptr();
            }
            link = &(*other).next;
        }
        (*own).text.as_ptr()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::ffi::CStr;
    use std::thread;

    use super::*;

    #[test]
    fn threads_share_one_copy_of_each_text() {
        let ask = || Vec::from_iter((0..20_000).map(|n| intern(&format!("{}", n % 3)) as usize));
        let threads = Vec::from_iter((0..8).map(|_| thread::spawn(ask)));
        let copies = BTreeSet::from_iter(threads.into_iter().flat_map(|one| one.join().unwrap()));
        assert_eq!(copies.len(), 3);
        // SAFETY: the text is a C string that is never freed.
        assert_eq!(unsafe { CStr::from_ptr(intern("a\0b")) }.to_bytes(), b"ab");
    }
}
