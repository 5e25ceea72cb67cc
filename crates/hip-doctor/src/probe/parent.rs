//! The parent's side: starts a child, and collects its answers until it ends or hangs.

use std::env;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use super::child::kill_group;
use super::confinement::confine;
use super::protocol::{Answer, Ending, Failure, Probe, Step, MARK};

const LONGEST_LINE: u64 = 16 << 20;
const POLL: Duration = Duration::from_millis(5);
/// How long a child gets to die, and its last words to arrive. A stuck GPU can delay both for ever.
const GRACE: Duration = Duration::from_secs(2);

/// Runs `probe` without the variables `unset`. Returns what it found, and how it ended.
pub fn ask(probe: &Probe, unset: &[&str], limit: Duration) -> (Vec<Answer>, Result<(), Failure>) {
    let failure = |step, ending, detail| {
        Err(Failure {
            step,
            ending,
            detail,
        })
    };
    let (sender, lines) = mpsc::sync_channel(64);
    let mut child = match start(probe, unset, sender) {
        Ok(child) => child,
        Err(error) => {
            return (
                Vec::new(),
                failure(Step::Load, Ending::NotStarted, error.to_string()),
            )
        }
    };
    let (mut answers, mut step, mut last_words) = (Vec::new(), Step::Load, Vec::new());
    let (mut deadline, mut status) = (Instant::now() + limit, None);
    let mut result = None;
    while result.is_none() && Instant::now() < deadline {
        match lines.recv_timeout(POLL) {
            Ok(line) => match line.strip_prefix(MARK).map(serde_json::from_str) {
                Some(Ok(Answer::Begins(next))) => step = next,
                // What the runtime does at exit no longer matters.
                Some(Ok(Answer::Ends(end))) => {
                    result = Some(end.or_else(|(ending, detail)| failure(step, ending, detail)))
                }
                Some(Ok(answer)) => answers.push(answer),
                _ => {
                    last_words.push(line.chars().take(300).collect::<String>());
                    last_words.drain(..last_words.len().saturating_sub(2));
                }
            },
            Err(RecvTimeoutError::Disconnected) if status.is_some() => break,
            Err(RecvTimeoutError::Disconnected) => thread::sleep(POLL),
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let (None, Ok(Some(ended))) = (status, child.try_wait()) {
            (status, deadline) = (Some(ended), Instant::now() + GRACE);
        }
    }
    stop(child);
    let unanswered = || match status {
        Some(status) => failure(step, Ending::Crash, describe_crash(status, &last_words)),
        None => failure(step, Ending::Hang, format!("no answer in {limit:?}")),
    };
    (answers, result.unwrap_or_else(unanswered))
}

fn describe_crash(status: ExitStatus, last_words: &[String]) -> String {
    let status = status.to_string().replace(": ", " ");
    match last_words {
        [] => status,
        _ => format!("{status}\nIt said: {}", last_words.join("\n")),
    }
}

fn start(probe: &Probe, unset: &[&str], lines: SyncSender<String>) -> io::Result<Child> {
    let mut command = this_program();
    for name in unset {
        command.env_remove(name);
    }
    match probe {
        Probe::TryLibrary { .. } => confine(&mut command),
        // With its cache, Debian's HIP 6.4 would load an earlier compressed file in this one's place.
        Probe::LoadModule { .. } => _ = command.env("AMD_COMGR_CACHE", "0"),
        _ => {}
    }
    command.arg("probe").arg(serde_json::to_string(probe)?);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.spawn()?;
    if let Some((stdout, stderr)) = child.stdout.take().zip(child.stderr.take()) {
        forward(stdout, lines.clone());
        forward(stderr, lines);
    }
    Ok(child)
}

fn forward(pipe: impl Read + Send + 'static, lines: SyncSender<String>) {
    thread::spawn(move || {
        let (mut pipe, mut bytes) = (BufReader::new(pipe), Vec::new());
        while let Ok(1..) = (&mut pipe).take(LONGEST_LINE).read_until(b'\n', &mut bytes) {
            let line = String::from_utf8_lossy(&bytes).trim().to_owned();
            // The library's own warnings repeat what the report says.
            let is_news = !line.is_empty() && !line.starts_with("rocm-hip-sys: ");
            if is_news && lines.send(line).is_err() {
                break;
            }
            bytes.clear();
        }
    });
}

/// After `ld.so --library-path DIR hip-doctor`, the current program is the loader, and its own
/// arguments are those that the kernel has and `args` lacks.
fn this_program() -> Command {
    let name = || env::args_os().next().unwrap_or_default().into();
    let mut command = Command::new(env::current_exe().unwrap_or_else(|_| name()));
    command.args(loader_arguments());
    command
}

#[cfg(unix)]
fn loader_arguments() -> Vec<OsString> {
    use std::os::unix::ffi::OsStringExt;
    let line = std::fs::read("/proc/self/cmdline").unwrap_or_default();
    let words: Vec<_> = line.split_inclusive(|&byte| byte == 0).collect();
    let count = words.len().saturating_sub(env::args_os().len());
    let argument = |word: &&[u8]| OsString::from_vec(word[..word.len() - 1].to_vec());
    words.iter().skip(1).take(count).map(argument).collect()
}

#[cfg(not(unix))]
fn loader_arguments() -> Vec<OsString> {
    Vec::new()
}

fn stop(mut child: Child) {
    kill_group(child.id());
    let _ = child.kill();
    let deadline = Instant::now() + GRACE;
    while matches!(child.try_wait(), Ok(None)) && Instant::now() < deadline {
        thread::sleep(POLL);
    }
}
