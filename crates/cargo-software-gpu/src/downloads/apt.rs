//! Debian's packages, fetched by an apt that has its own state folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{bail, ensure, Context, Result};
use indicatif::DecimalBytes;

use super::store::PARTIAL;
use super::tool::{self, Unavailable};
use super::{debs, mirror, progress};

const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

/// The suites that may hold another version tomorrow, or none.
const MOVING_SUITES: [&str; 3] = ["forky", "sid", "experimental"];

#[derive(Clone, Copy)]
pub enum Extent {
    /// The packages and all that they need, down to glibc.
    Needed,
    /// The packages alone.
    Named,
}

/// Unpacks `packages` of the first suite as `dir/prefix`.
pub fn unpack(
    downloads: &Path,
    dir: &Path,
    suites: &[&str],
    packages: &[&str],
    extent: Extent,
) -> Result<()> {
    let apt = Apt {
        state: dir.join(PARTIAL),
        // Downloads from the same suites share the lists of packages.
        lists: downloads.join("apt-lists").join(suites.join("+")),
        suite: suites[0],
    };
    apt.write_state(suites)?;
    let turn = progress::wait_for_turn(&apt.lists.with_extension("lock"))?;
    apt.read_index(packages)?;
    let archives = apt.download(packages, extent)?;
    drop(turn);
    debs::unpack(dir, &archives)?;
    Ok(fs::remove_dir_all(apt.state)?)
}

struct Apt<'a> {
    state: PathBuf,
    lists: PathBuf,
    suite: &'a str,
}

impl Apt<'_> {
    fn write_state(&self, suites: &[&str]) -> Result<()> {
        tool::run(Command::new("apt-get").arg("--version"))?;
        let mirror = mirror::address()?;
        ensure!(
            Path::new(KEYRING).exists(),
            Unavailable::Lacking("the package debian-archive-keyring is not installed".into())
        );
        for dir in [&self.lists, &self.archives(), &self.empty()] {
            fs::create_dir_all(dir.join("partial"))?;
        }
        fs::write(self.state.join("status"), "")?;
        let sources = suites
            .iter()
            .map(|suite| format!("deb [signed-by={KEYRING}] {mirror} {suite} main\n"));
        let sources: String = sources.collect();
        Ok(fs::write(self.state.join("sources.list"), sources)?)
    }

    /// Updates the lists, and checks that a moving suite still has `packages`.
    fn read_index(&self, packages: &[&str]) -> Result<()> {
        let suite = self.suite;
        let update = tool::capture(self.command("apt-get").args(["-q", "update"]))?;
        let (is_moving, log) = (MOVING_SUITES.contains(&suite), tool::text_of(&update));
        if is_moving && log.contains("does not have a Release file") {
            let reason = format!("Debian no longer has the suite {suite}");
            bail!(Unavailable::Gone(reason));
        }
        let was_reached = update.status.success() && !log.contains("Failed to fetch");
        ensure!(was_reached, "apt cannot read Debian's index:\n{log}");
        if is_moving {
            let offered = tool::capture(self.command("apt-cache").arg("show").args(packages))?;
            let offered = tool::text_of(&offered);
            let is_gone = |package: &&&str| {
                let name = package.split(['/', '=']).next().unwrap_or(package);
                !offered.contains(&format!("Package: {name}\n"))
            };
            if let Some(package) = packages.iter().find(is_gone) {
                let reason = format!("Debian {suite} no longer has {package}");
                bail!(Unavailable::Gone(reason));
            }
        }
        Ok(())
    }

    /// Returns the archives. apt goes on from what an interrupted run left, which may also hold
    /// archives of versions that Debian has replaced since.
    fn download(&self, packages: &[&str], extent: Extent) -> Result<Vec<PathBuf>> {
        let get_into = |dir: &Path| {
            let mut get = self.command("apt-get");
            get.arg(format!("-oDir::Cache::archives={}", dir.display()));
            match extent {
                Extent::Needed => {
                    get.args(["install", "--download-only", "--no-install-recommends"])
                }
                Extent::Named => get.arg("download").current_dir(dir),
            };
            get.args(["-qq", "-t", self.suite]).args(packages);
            get
        };
        let dir = self.archives();
        let (mut archives, mut total) = (Vec::new(), 0);
        // apt lists only the archives that the folder lacks.
        for line in tool::run(get_into(&self.empty()).arg("--print-uris"))?.lines() {
            if let [_address, name, size, ..] = Vec::from_iter(line.split(' '))[..] {
                archives.push(dir.join(name));
                total += (size.parse::<u64>()).with_context(|| format!("apt printed {line:?}"))?;
            }
        }
        eprintln!("Fetching {} from Debian", DecimalBytes(total));
        let arrived = || progress::bytes_in(&dir) + progress::bytes_in(&dir.join("partial"));
        let bar = progress::bar(total)?;
        progress::watch(bar, arrived, || tool::run(&mut get_into(&dir)))?;
        Ok(archives)
    }

    fn archives(&self) -> PathBuf {
        self.state.join("archives")
    }

    fn empty(&self) -> PathBuf {
        self.state.join("empty")
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        for (option, path) in [
            ("Dir::Etc::sourcelist", &self.state.join("sources.list")),
            ("Dir::State::Lists", &self.lists),
            ("Dir::State::status", &self.state.join("status")),
            ("Dir::Cache", &self.state),
        ] {
            command.arg(format!("-o{option}={}", path.display()));
        }
        // Under root, apt would otherwise switch to a user who cannot write to the state folder.
        command.args(["-oDir::Etc::sourceparts=-", "-oAPT::Sandbox::User=root"]);
        // Translations and the like would double the download.
        command.arg("-oAcquire::Languages=none");
        command
    }
}
