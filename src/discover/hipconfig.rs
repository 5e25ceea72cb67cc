//! Asks `hipconfig` for its prefix, trusting it neither to end nor to be brief.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{path_list, Environment, Rejection, RejectionKind};
use crate::os_bytes;

/// For all runs of one search together. Stopping the program fits in the rest of two seconds.
pub const TIME_LIMIT: Duration = Duration::from_millis(1800);

/// How many lines of its output are taken for paths.
const ANSWER_LIMIT: usize = 4;

/// Returns the paths that `program` prints. It may print warnings among them.
pub fn ask(
    program: &Path,
    environment: &Environment,
    deadline: Instant,
) -> Result<Vec<PathBuf>, Rejection> {
    let failure = |problem: &str| {
        let reason = format!("lives in no installation, and {problem}");
        Rejection::new(RejectionKind::HipconfigFailed, reason)
    };
    let output =
        system::run(program, environment, deadline).map_err(|problem| failure(&problem))?;
    let mut paths = Vec::new();
    for line in os_bytes::split(&output, b'\n') {
        let path = os_bytes::to_path(path_list::trim(line));
        if path.is_absolute() && paths.len() < ANSWER_LIMIT {
            paths.push(path);
        }
    }
    if paths.is_empty() {
        return Err(failure("printed no path"));
    }
    Ok(paths)
}

pub use system::is_executable;

#[cfg(unix)]
mod system {
    use std::io::{self, Read};
    use std::os::fd::OwnedFd;
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::net::UnixStream;
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command, Stdio};

    use super::*;

    const OUTPUT_LIMIT: usize = 64 << 10;
    const SIGKILL: i32 = 9;

    extern "C" {
        fn kill(process: i32, signal: i32) -> i32;
    }

    pub fn is_executable(path: &Path) -> bool {
        path.metadata()
            .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    }

    pub fn run(
        program: &Path,
        environment: &Environment,
        deadline: Instant,
    ) -> Result<Vec<u8>, String> {
        let mut child = Command::new(program)
            .env_clear()
            .envs(environment.variables().iter().cloned())
            .arg("--path")
            // It would repeat these unchecked, and they were tried already.
            .env_remove("HIP_PATH")
            .env_remove("ROCM_PATH")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .map_err(|error| format!("cannot be started: {error}"))?;
        let outcome = collect(&mut child, deadline);
        // SAFETY: `kill` takes no pointer. The number is that of the group made above, which keeps
        // it from other processes for as long as it has a member.
        unsafe { kill(-(child.id() as i32), SIGKILL) };
        // It may have left its group. Both calls fail only if it has ended and was waited for.
        let _ = child.kill();
        let _ = child.wait();
        outcome
    }

    fn collect(child: &mut Child, deadline: Instant) -> Result<Vec<u8>, String> {
        let unreadable = |error: io::Error| format!("cannot be read from: {error}");
        let pipe = child.stdout.take().ok_or("has no output")?;
        // The standard library offers this switch for sockets only, but it suits any descriptor.
        let pipe = UnixStream::from(OwnedFd::from(pipe));
        pipe.set_nonblocking(true).map_err(unreadable)?;
        let mut pipe = std::fs::File::from(OwnedFd::from(pipe)).take(OUTPUT_LIMIT as u64);
        let mut output = Vec::new();
        loop {
            // A program that ignores SIGCHLD never learns its children's status; the output must do.
            let succeeded = child
                .try_wait()
                .map_or(Some(true), |status| status.map(|status| status.success()));
            match pipe.read_to_end(&mut output) {
                Err(error) if error.kind() != io::ErrorKind::WouldBlock => {
                    return Err(unreadable(error))
                }
                _ if output.len() >= OUTPUT_LIMIT => return Err("printed more than 64 KiB".into()),
                _ => {}
            }
            match succeeded {
                Some(true) => return Ok(output),
                Some(false) => return Err("failed".into()),
                None if Instant::now() >= deadline => {
                    return Err("did not answer within 2 s".into())
                }
                None => std::thread::sleep(Duration::from_millis(2)),
            }
        }
    }
}

/// On Windows hipconfig may be a batch file that needs Perl, and the SDK is found without it.
#[cfg(not(unix))]
mod system {
    use super::*;

    pub fn is_executable(_: &Path) -> bool {
        false
    }

    pub fn run(_: &Path, _: &Environment, _: Instant) -> Result<Vec<u8>, String> {
        Err("cannot be run on this system".into())
    }
}
