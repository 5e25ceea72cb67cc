//! The address of Debian's archive.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::Result;

use super::tool::Unavailable;

/// `DEBIAN_MIRROR`, or the mirror in this machine's own apt sources.
pub fn address() -> Result<String> {
    if let Some(mirror) = env::var("DEBIAN_MIRROR")
        .ok()
        .filter(|text| !text.is_empty())
    {
        return Ok(mirror);
    }
    let mut files = vec![PathBuf::from("/etc/apt/sources.list")];
    let parts = fs::read_dir("/etc/apt/sources.list.d")
        .into_iter()
        .flatten();
    files.extend(parts.flatten().map(|entry| entry.path()));
    // Debian's own file comes before those of vendors, whose addresses may end in /debian too.
    files[1..].sort_by_key(|path| !path.ends_with("debian.sources"));
    files
        .iter()
        .filter_map(|path| fs::read_to_string(path).ok())
        .find_map(|text| debian_archive_in(&text).map(str::to_owned))
        .ok_or_else(|| {
            let reason =
                "apt's sources name no Debian mirror; set DEBIAN_MIRROR to the address of one";
            Unavailable::Lacking(reason.into()).into()
        })
}

/// The first address of Debian's main archive in a list of sources, in either of apt's formats.
fn debian_archive_in(sources: &str) -> Option<&str> {
    let lines = sources.lines().filter_map(|line| line.split('#').next());
    let words = lines.flat_map(str::split_whitespace);
    words.map(|word| word.trim_end_matches('/')).find(|word| {
        let is_address = ["http:/", "https:/", "mirror+file:/"]
            .iter()
            .any(|scheme| word.starts_with(scheme));
        is_address && (word.ends_with("/debian") || word.ends_with("/debian.list"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_main_archive_is_told_from_comments_and_security_updates() {
        let sources = "# deb http://old.invalid/debian stable main\n\
                       URIs: http://mirror.invalid/debian-security\n\
                       deb [arch=amd64] http://mirror.invalid/debian/ stable main\n";
        assert_eq!(
            debian_archive_in(sources),
            Some("http://mirror.invalid/debian")
        );
        assert_eq!(
            debian_archive_in("deb http://mirror.invalid/ubuntu noble"),
            None
        );
    }
}
