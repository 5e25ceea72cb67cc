//! A mock machine. In the texts given to it, `@` stands for its root.

use std::fs;
use std::os::unix::fs::{symlink, PermissionsExt};
use std::path::{Path, PathBuf};

use rocm_hip_sys::discover::{Environment, Installation, RejectionKind, Verdict};
use tempfile::TempDir;

use crate::library_image::{elf, X86_64};

pub struct Machine {
    _dir: TempDir,
    root: PathBuf,
    pub environment: Environment,
}

impl Machine {
    pub fn new() -> Self {
        Self::for_target("x86_64-unknown-linux-gnu")
    }

    pub fn for_target(triple: &str) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap();
        let environment = Environment::for_target(triple).with_root(&root);
        Self {
            _dir: dir,
            root,
            environment,
        }
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path.as_ref().strip_prefix("/").unwrap())
    }

    pub fn expand(&self, text: &str) -> String {
        text.replace('@', self.root.to_str().unwrap())
    }

    pub fn set(&mut self, name: &str, value: &str) -> &mut Self {
        self.environment = self
            .environment
            .clone()
            .with_variable(name, self.expand(value));
        self
    }

    /// Like `path`, and creates the folder that holds it.
    pub fn place_for(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn file(&mut self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &mut Self {
        fs::write(self.place_for(path), content).unwrap();
        self
    }

    pub fn link(&mut self, path: &str, target: &str) -> &mut Self {
        symlink(self.expand(target), self.place_for(path)).unwrap();
        self
    }

    pub fn script(&mut self, path: &str, body: &str) -> &mut Self {
        // Written by another process: a file that this one holds open for writing while a parallel
        // test forks could not be run ("text file busy").
        let mut writer = std::process::Command::new("/bin/sh");
        let text = self.expand(&format!("#!/bin/sh\n{body}\n"));
        writer
            .args(["-c", r#"printf %s "$0" > "$1""#, &text])
            .arg(self.place_for(path));
        assert!(writer.status().unwrap().success());
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// `dir/STEM.so.VERSION` and the link from its soname.
    pub fn library(&mut self, dir: &str, stem: &str, version: &str) -> &mut Self {
        let soname = format!("{stem}.so.{}", version.split('.').next().unwrap());
        let name = format!("{stem}.so.{version}");
        self.file(format!("{dir}/{name}"), elf(&soname, X86_64));
        if name != soname {
            self.link(&format!("{dir}/{soname}"), &name);
        }
        self
    }

    /// The runtime and hiprtc, as a package without development files has them.
    pub fn libraries(&mut self, dir: &str, version: &str) -> &mut Self {
        self.library(dir, "libamdhip64", version)
            .library(dir, "libhiprtc", version)
    }

    pub fn headers(&mut self, prefix: &str, version: &str) -> &mut Self {
        let numbers = ["MAJOR", "MINOR", "PATCH"].iter().zip(version.split('.'));
        let lines: Vec<_> = numbers
            .map(|(part, number)| format!("#define HIP_VERSION_{part} {number}\n"))
            .collect();
        self.file(
            format!("{prefix}/include/hip/hip_version.h"),
            lines.concat(),
        )
        .file(format!("{prefix}/include/hip/hip_runtime_api.h"), "")
    }

    /// A complete installation, with its libraries in `prefix/lib`.
    pub fn install(&mut self, prefix: &str, version: &str) -> &mut Self {
        self.install_in(prefix, "lib", version)
    }

    pub fn install_in(&mut self, prefix: &str, lib: &str, version: &str) -> &mut Self {
        let dir = format!("{prefix}/{lib}");
        self.libraries(&dir, version)
            .link(
                &format!("{dir}/libamdhip64.so"),
                &format!("libamdhip64.so.{version}"),
            )
            .headers(prefix, version)
    }

    #[track_caller]
    pub fn found(&self) -> Installation {
        self.environment.search().installation().unwrap().clone()
    }

    /// Asserts that the runtime, hiprtc and headers all come from `prefix`.
    #[track_caller]
    pub fn finds(&self, prefix: &str, version: &str) {
        let found = self.found();
        assert_eq!(found.prefix(), self.path(prefix));
        assert_eq!(found.version().to_string(), version);
        assert_eq!(
            found.include_dir(),
            Some(&*self.path(prefix).join("include"))
        );
        assert_eq!(
            found.hiprtc_library().and_then(Path::parent),
            Some(found.library_dir())
        );
        assert!(found.runtime_library().starts_with(self.path(prefix)));
    }

    /// The "not found" error, with `@` for the root.
    #[track_caller]
    pub fn error(&self) -> String {
        let error = self.environment.search().installation().unwrap_err();
        error.to_string().replace(self.root.to_str().unwrap(), "@")
    }

    #[track_caller]
    pub fn fails_with(&self, expected: &str) {
        let error = self.error();
        assert!(
            error.contains(expected),
            "expected {expected:?} in:\n{error}"
        );
    }

    /// Why each variable that is set but unusable was passed over.
    pub fn passed_over(&self) -> Vec<RejectionKind> {
        let trace = self.environment.search();
        let kinds = trace
            .unusable_variables()
            .filter_map(|candidate| match candidate.verdict() {
                Verdict::Rejected(rejection) => Some(rejection.kind()),
                _ => None,
            });
        kinds.collect()
    }
}
