use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rocm_hip_sys::arch::{parse_list, Arch, Request};

use crate::arch;

#[test]
fn untidy_lists_read_like_a_clean_one() {
    for text in [
        "gfx1100;gfx90a:xnack+",
        "gfx1100, gfx90a:xnack+,",
        "\"GFX1100 Gfx90A:XNACK+\"\r",
        "'gfx1100' 'gfx90a:xnack+'",
        "“gfx1100”\u{a0}‘gfx90a:xnack+’",
        "gfx1100\\;gfx90a:xnack+",
        "\u{feff}gfx1100\r\n\tgfx90a:xnack+\r\ngfx1100\r\n",
    ] {
        let expected = vec![arch("gfx1100"), arch("gfx90a:xnack+")];
        assert_eq!(parse_list(text), Ok(expected), "{text:?}");
    }
}

#[test]
fn text_without_names_is_an_empty_list() {
    for text in ["", "\"\"", " ;,\r\n"] {
        assert_eq!(parse_list(text), Ok(vec![]));
    }
}

#[test]
fn native_is_a_word_of_a_request_like_any_other() {
    for (lists, named) in [
        (&["\"Native\"\r"][..], ""),
        (&["gfx90a;native", "NATIVE gfx90a,gfx942"], "gfx90a gfx942"),
    ] {
        let lists = Vec::from_iter(lists.iter().map(|list| list.to_string()));
        let request = Request::parse(&lists).unwrap();
        assert!(request.has_native);
        assert_eq!(Ok(request.named), parse_list(named));
    }
    assert!(!Request::parse(&["gfx90a".into()]).unwrap().has_native);
}

#[test]
fn the_error_names_the_bad_word() {
    let message = parse_list("gfx90a -Xclang gfx942").unwrap_err().to_string();
    assert!(message.starts_with("\"-Xclang\" is not"), "{message}");
}

#[test]
fn a_list_has_at_most_4096_bytes() {
    let longest = "gfx1100;".repeat(512);
    assert_eq!(parse_list(&longest), Ok(vec![arch("gfx1100")]));
    let message = parse_list(&(longest + " ")).unwrap_err().to_string();
    assert!(message.contains("4097 bytes long, and the limit is 4096"));
}

const CANONICAL: &str = "gfx([6-9]|1[0-9])([0-9][0-9a-f]|(-[0-9])?-generic)\
                         (:sramecc[+-])?(:xnack[+-])?";
const NEARLY_A_LIST: &str = "(gfx90a|gfx11|-generic|:xnack\\+|[-:+;=@$`/\n ]|(?s:.)){0,6}";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn case_separators_and_repeats_change_nothing(
        words in vec((CANONICAL, any::<bool>(), "[;, \t\r\n\"']{1,3}"), 0..12),
    ) {
        let mut text = String::new();
        let mut expected: Vec<String> = Vec::new();
        for (name, upper, separator) in words {
            text += &if upper { name.to_uppercase() } else { name.clone() };
            text += &separator;
            if !expected.contains(&name) {
                expected.push(name);
            }
        }
        let archs = parse_list(&text.repeat(2))?;
        prop_assert_eq!(archs.iter().map(Arch::to_string).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn any_text_gives_inert_names_or_a_one_line_error(text in NEARLY_A_LIST) {
        match parse_list(&text) {
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
            Ok(archs) => for parsed in archs {
                let name = parsed.to_string();
                prop_assert!(name.starts_with("gfx"));
                prop_assert!(name.chars().all(|c| c.is_ascii_alphanumeric() || ":+-".contains(c)));
                prop_assert_eq!(arch(&name), parsed);
            },
        }
    }
}
