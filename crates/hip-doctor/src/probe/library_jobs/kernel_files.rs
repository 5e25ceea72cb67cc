//! Whether the files that an index of matrix kernels lists are there.
//!
//! Each holds the kernels for one kind of product, such as transposed halves, and rocBLAS crashes at
//! the first product of a kind whose file is missing. One GEMM would not show that.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

const START: &[u8] = b"TensileLibrary_";

/// The kinds that lack their table, or their code for `arch`.
pub fn missing(index: &Path, arch: &str) -> Vec<String> {
    let entries = index.parent().and_then(|dir| fs::read_dir(dir).ok());
    // This follows links, so one that leads nowhere does not count.
    let has_content =
        |entry: &fs::DirEntry| fs::metadata(entry.path()).is_ok_and(|file| file.len() > 0);
    let files = entries.into_iter().flatten().flatten().filter(has_content);
    let files = files.filter_map(|entry| entry.file_name().into_string().ok());
    let kinds = listed_in(&fs::read(index).unwrap_or_default());
    lacking(kinds, &files.collect(), arch)
}

fn lacking(kinds: BTreeSet<String>, files: &BTreeSet<String>, arch: &str) -> Vec<String> {
    let has_file = |kind: &String, is_wanted: &dyn Fn(&str) -> bool| {
        let rests = files
            .range(kind.clone()..)
            .map_while(|file| file.strip_prefix(kind.as_str()));
        rests.into_iter().any(is_wanted)
    };
    let is_table = |rest: &str| rest.starts_with(".dat") || rest.starts_with(".yaml");
    // The code of a kind that serves every GPU has the GPU in its name.
    let is_code = |rest: &str| {
        (rest.contains(".co") || rest.contains(".hsaco"))
            && (!rest.starts_with('_') || rest.contains(arch))
    };
    // Another layout may keep the code elsewhere, or under a relative's name.
    let is_code_here = kinds.iter().any(|kind| has_file(kind, &is_code));
    let is_whole =
        |kind: &String| has_file(kind, &is_table) && (!is_code_here || has_file(kind, &is_code));
    kinds
        .iter()
        .filter(|kind| !is_whole(kind))
        .cloned()
        .collect()
}

/// The index is MessagePack, where a string of 32 to 255 bytes follows 0xd9 and its length.
fn listed_in(index: &[u8]) -> BTreeSet<String> {
    let name_at = |at: usize| match &index[at..] {
        [0xd9, length, rest @ ..] if rest.starts_with(START) => {
            String::from_utf8(rest.get(..usize::from(*length))?.to_vec()).ok()
        }
        _ => None,
    };
    (0..index.len()).filter_map(name_at).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const OWN: &str = "TensileLibrary_Type_SS_Contraction_gfx908";
    const SHARED: &str = "TensileLibrary_Type_HH_Contraction_fallback";

    #[test]
    fn an_index_that_is_cut_anywhere_lists_only_whole_names() {
        let string = |name: &str| [&[0xd9, name.len() as u8], name.as_bytes()].concat();
        let index = [
            b"\x82\xa5value".to_vec(),
            string(OWN),
            b"Z".to_vec(),
            string(SHARED),
        ]
        .concat();
        let all = BTreeSet::from([OWN, SHARED].map(String::from));
        assert_eq!(listed_in(&index), all);
        for cut in 0..index.len() {
            assert!(
                listed_in(&index[..cut]).is_subset(&all)
                    && listed_in(&index[cut..]).is_subset(&all)
            );
        }
    }

    #[test]
    fn a_kind_needs_its_table_and_the_code_for_this_gpu() {
        for (own, shared, expected) in [
            (".dat .co", ".dat _gfx908-xnack-.hsaco", &[][..]),
            (".dat.zlib -xnack+.hsaco", ".dat _gfx906.hsaco", &[SHARED]),
            (".co", ".dat _gfx908.hsaco", &[OWN]),
            (".dat", ".dat _gfx908.hsaco", &[OWN]),
            (".dat", ".dat", &[]),
        ] {
            let files = [(OWN, own), (SHARED, shared)]
                .into_iter()
                .flat_map(|(kind, ends)| ends.split(' ').map(move |end| format!("{kind}{end}")));
            let kinds = BTreeSet::from([OWN, SHARED].map(String::from));
            assert_eq!(
                lacking(kinds, &files.collect(), "gfx908"),
                expected,
                "{own}, {shared}"
            );
        }
    }
}
