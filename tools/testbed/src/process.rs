//! Running other programs, with a time limit and with their output in any error.

use std::fmt;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{bail, ensure, Context, Result};
use wait_timeout::ChildExt;

/// Far above the slowest build; it only turns a hang into a failure.
const TIME_LIMIT: Duration = Duration::from_secs(30 * 60);

pub struct Output {
    command: String,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}\n{}", self.command, self.status)?;
        write!(f, "-- stdout\n{}-- stderr\n{}", self.stdout, self.stderr)
    }
}

impl Output {
    /// Fails unless stdout or stderr holds `text`.
    pub fn says(&self, text: &str) -> Result<&Self> {
        ensure!(self.mentions(text), "expected {text:?} from {self}");
        Ok(self)
    }

    /// Fails if stdout or stderr holds `text`.
    pub fn never_says(&self, text: &str) -> Result<&Self> {
        ensure!(!self.mentions(text), "did not expect {text:?} from {self}");
        Ok(self)
    }

    pub fn exits_with(&self, code: i32) -> Result<&Self> {
        let is_right = self.status.code() == Some(code);
        ensure!(is_right, "expected exit status {code} from {self}");
        Ok(self)
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }
}

pub trait Run {
    /// Runs to the end, whatever the exit status.
    fn capture(&mut self) -> Result<Output>;

    /// Runs on this terminal, and fails if the program does.
    fn show(&mut self) -> Result<()>;

    fn succeeds(&mut self) -> Result<Output> {
        let output = self.capture()?;
        ensure!(output.status.success(), "failed: {output}");
        Ok(output)
    }

    fn fails(&mut self) -> Result<Output> {
        let output = self.capture()?;
        ensure!(!output.status.success(), "should have failed: {output}");
        Ok(output)
    }
}

impl Run for Command {
    fn capture(&mut self) -> Result<Output> {
        // Files, because a daemon that inherits a pipe (wineserver) would keep it open.
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        self.stdin(Stdio::null())
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?);
        let mut child = spawn(self).with_context(|| format!("cannot start {self:?}"))?;
        let Some(status) = child.wait_timeout(TIME_LIMIT)? else {
            child.kill()?;
            child.wait()?;
            bail!("{self:?} hangs:\n{}", read_back(stderr)?);
        };
        Ok(Output {
            command: format!("{self:?}"),
            status,
            stdout: read_back(stdout)?,
            stderr: read_back(stderr)?,
        })
    }

    fn show(&mut self) -> Result<()> {
        let status = self
            .status()
            .with_context(|| format!("cannot start {self:?}"))?;
        ensure!(
            status.success(),
            "{:?} failed: {status}",
            self.get_program()
        );
        Ok(())
    }
}

/// A program that was just written counts as busy while another thread's new child, which inherited
/// the open file, has yet to start its own program.
fn spawn(command: &mut Command) -> io::Result<Child> {
    for _ in 0..100 {
        match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                std::thread::sleep(Duration::from_millis(50));
            }
            outcome => return outcome,
        }
    }
    command.spawn()
}

fn read_back(mut file: std::fs::File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
