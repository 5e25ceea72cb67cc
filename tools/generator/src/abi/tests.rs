use super::*;
use crate::types::api_of;

/// Compares `fn f(p: *mut T)` under two definitions of `T`.
fn difference(old: &str, new: &str) -> Difference {
    let [old, new] = [old, new].map(|source| {
        let source = format!("{source} extern \"C\" {{ fn f(p: *mut T); }}");
        Declarations::parse(&api_of(&source)).unwrap()
    });
    let comparison = Comparison::new(&old, &new);
    comparison
        .signatures(&old.functions["f"], &new.functions["f"])
        .unwrap()
}

#[test]
fn safe_changes_are_no_difference() {
    for (old, new) in [
        ("type T = c_int;", "type T = c_uint;"),
        ("struct T { a: u32 }", "struct T { renamed: u32 }"),
        ("struct T { a: u64 }", "struct T { _unused: [u8; 0] }"),
        ("struct T { next: *mut T }", "struct T { next: *const T }"),
        ("union T { a: u64 }", "union T { a: u64, b: f32 }"),
        (
            "struct T { a: u32, b: u8 }",
            "struct T { a: u32, b: u8, c: u8 } extern \"C\" { fn make(t: *mut *mut T); }",
        ),
        (
            "struct T { a: u64, reserved: [u8; 16] }",
            "struct T { a: u64, b: u64, reserved: [u8; 8] }",
        ),
        (
            "type T = c_uint; const a: T = 0; const aAttributeMax: T = 1;",
            "type T = c_uint; const a: T = 0; const b: T = 1; const aAttributeMax: T = 2;",
        ),
    ] {
        assert_eq!(difference(old, new), None, "{old} to {new}");
    }
}

#[test]
fn unsafe_changes_are_named() {
    for (old, new, expected) in [
        (
            "type T = u32;",
            "type T = f32;",
            "parameter 1 has another type",
        ),
        (
            "type T = *mut u64;",
            "type T = u64;",
            "parameter 1 has another type",
        ),
        (
            "struct T { a: u32 }",
            "struct T { a: u64 }",
            "T went from 4 to 8 bytes",
        ),
        (
            "struct T { a: u8, b: u8 }",
            "struct T { b: u8, a: u8 }",
            "T.a moved",
        ),
        (
            "struct T { a: u32, b: u8 }",
            "struct T { a: u32, b: u8, c: u8 }",
            "T.c was added",
        ),
        (
            "union T { a: u32 }",
            "union T { a: f32 }",
            "T.a has another type",
        ),
        (
            "struct T { e: *mut E } type E = c_uint; const a: E = 0;",
            "struct T { e: *mut E } type E = c_uint; const a: E = 1;",
            "a went from 0 to 1",
        ),
        (
            "type T = c_uint; const aMax: T = 0; const b: T = 5;",
            "type T = c_uint; const aMax: T = 1; const b: T = 5;",
            "aMax went from 0 to 1",
        ),
        (
            "type T = c_uint; const old: T = 0;",
            "type T = c_uint; const new: T = 1; use self::new as old;",
            "old went from 0 to 1",
        ),
        (
            "type T = Option<unsafe extern \"C\" fn(a: u8)>;",
            "type T = Option<unsafe extern \"C\" fn()>;",
            "in its callback, the number of parameters changed",
        ),
    ] {
        assert_eq!(difference(old, new).as_deref(), Some(expected));
    }
}
