//! The messages with which a fault ends the process.

use super::actor::{Actor, Mark, Stamp};
use super::allocations::{allocations, Allocation, Origin};
use super::history::Kind;
use super::operation::Operation;
use super::run::Run;
use std::fmt::{self, Write};
use std::ops::Range;
use std::sync::Mutex;

/// One side of a fault.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub actor: &'a Actor,
    pub mark: Mark,
    pub kind: Kind,
    pub address: u64,
}

impl<'a> Access<'a> {
    pub fn of_stamp(stamp: &'a Stamp, kind: Kind, address: u64) -> Self {
        Self {
            actor: &stamp.actor,
            mark: stamp.mark,
            kind,
            address,
        }
    }

    fn noun(&self) -> &'static str {
        match self.kind {
            Kind::Read => "read",
            Kind::Write => "write",
            Kind::Atomic => "atomic update",
        }
    }

    fn name(&self) -> String {
        match self.actor {
            Actor::Block(block) => kernel_name(&block.run),
            Actor::Transfer { operation, .. } => operation.caller.function.to_owned(),
        }
    }

    fn section(&self, title: &str) -> String {
        let block = match self.actor {
            Actor::Block(block) => block,
            Actor::Transfer { operation, .. } => return format!("\n  {title}: {operation}"),
        };
        let (item, [width, height, _]) = (self.mark.thread_at(self.address), block.size);
        let thread = [item % width, item / width % height, item / width / height];
        format!(
            "\n  {title}: {}, in thread {thread:?} of block {:?}{}{}",
            self.name(),
            block.id,
            lines(&block.run, self.mark.code),
            launch(&block.run)
        )
    }
}

#[derive(Clone, Copy)]
pub enum Memory<'a> {
    Shared { bytes: u64 },
    Global(&'a Allocation),
}

impl Memory<'_> {
    fn addresses(self) -> Range<u64> {
        match self {
            Self::Shared { bytes } => 0..bytes,
            Self::Global(allocation) => allocation.addresses.clone(),
        }
    }

    fn section(self, address: u64) -> String {
        let Range { start, end } = self.addresses();
        let (offset, bytes) = (address.wrapping_sub(start) as i64, end - start);
        let Self::Global(allocation) = self else {
            let offset = offset as i32;
            return format!(
                "\n  memory: offset {offset} of the block's {bytes} bytes of shared memory"
            );
        };
        let origin = match &allocation.origin {
            Origin::Call(caller, _) => format!("from {}", caller.function),
            Origin::Variable(name) => format!("of the variable `{name}`"),
        };
        let free = allocation.freed_by();
        let free = free.map_or(String::new(), |free| format!("\n    freed by {free}"));
        format!("\n  memory: offset {offset} of the {bytes} bytes {origin} at {start:#x}{free}")
    }
}

fn kernel_name(run: &Run) -> String {
    match &run.kernel {
        Some(kernel) => format!("kernel `{}`", kernel.signature()),
        None => "a kernel of the runtime".to_owned(),
    }
}

fn lines(run: &Run, code: u64) -> String {
    let lines = run.kernel.as_ref().map(|kernel| kernel.lines(code));
    match lines.filter(|lines| !lines.is_empty()) {
        Some(lines) => format!("\n    at {}", lines.join("\n    called at ")),
        None if run.is_rocms => String::new(),
        None => "\n    at an unknown line: compile the kernel with -g".to_owned(),
    }
}

fn launch(run: &Run) -> String {
    let operation = run.operation.as_ref();
    operation.map_or(String::new(), |call| format!("\n    launched by {call}"))
}

/// Ends the process. Of several threads that do so at once, only one speaks.
fn end(message: fmt::Arguments) -> ! {
    static SPEAKER: Mutex<()> = Mutex::new(());
    let _speaker = crate::lock(&SPEAKER);
    crate::log(message);
    std::process::abort()
}

fn fail(headline: fmt::Arguments, sections: &[String], culprit: &Access) -> ! {
    let kernel = (culprit.actor.block()).and_then(|block| block.run.kernel.as_ref());
    let exemption = kernel.map_or(String::new(), |kernel| {
        format!(
            "GPU_MODEL_EXEMPT={} exempts this kernel, and ",
            kernel.path()
        )
    });
    let sections = sections.concat();
    end(format_args!(
        "{headline}{sections}\n  If this is meant: {exemption}GPU_MODEL_CHECKS chooses the checks."
    ))
}

/// Ends the process with a message, to which it adds the kernel that this thread runs.
pub fn stop(message: fmt::Arguments, code: Option<u64>) -> ! {
    let mut kernel = String::new();
    if let Some(run) = Run::current() {
        let lines = code.map_or(String::new(), |code| lines(&run, code));
        let _ = write!(
            kernel,
            "\n  in {}{lines}{}",
            kernel_name(&run),
            launch(&run)
        );
    }
    end(format_args!("{message}{kernel}"))
}

/// Like [`stop`], with the allocation that the address is in or near.
pub fn page_fault(message: fmt::Arguments, address: u64, code: u64) -> ! {
    let operation = Run::current().and_then(|run| run.operation.clone());
    let serial = operation.map_or(u64::MAX, |call| call.serial);
    let nearest = allocations().nearest(address, serial).cloned();
    let Some(allocation) = nearest.map(|entry| entry.allocation) else {
        stop(message, Some(code))
    };
    let kind = match allocation.freed_by() {
        _ if !allocation.addresses.contains(&address) => "out of bounds: ",
        Some(_) => "freed memory: ",
        None => "",
    };
    let memory = Memory::Global(&allocation).section(address);
    stop(format_args!("{kind}{message}{memory}"), Some(code))
}

pub fn out_of_bounds(access: Access, bytes: u64, memory: Memory) -> ! {
    let is_before = match memory {
        Memory::Shared { .. } => (access.address as i32) < 0,
        Memory::Global(allocation) => access.address < allocation.addresses.start,
    };
    let side = if is_before {
        "before the start"
    } else {
        "past the end"
    };
    let (noun, name) = (access.noun(), access.name());
    fail(
        format_args!("out of bounds: the {noun} of {bytes} bytes by {name} reaches {side}"),
        &[memory.section(access.address), access.section(noun)],
        &access,
    )
}

pub fn freed(access: Access, allocation: &Allocation, free: &Operation) -> ! {
    let follows = (access.actor.operation()).is_some_and(|own| own.serial > free.serial);
    let order = if follows {
        "comes after"
    } else {
        "is not ordered before"
    };
    let (noun, name, function) = (access.noun(), access.name(), free.caller.function);
    let memory = Memory::Global(allocation).section(access.address);
    fail(
        format_args!("freed memory: the {noun} by {name} {order} {function}"),
        &[memory, access.section(noun)],
        &access,
    )
}

/// `read` is where the value came from, and `used` the instruction that is at fault.
pub fn uninitialised(read: Access, memory: Memory, used: Access, outcome: &str) -> ! {
    let kind = if memory.addresses().contains(&read.address) {
        "uninitialised memory"
    } else {
        "out of bounds"
    };
    let mut sections = vec![memory.section(read.address), used.section("use")];
    if let Some(block) = read.actor.block() {
        let [read, used] = [read, used].map(|access| lines(&block.run, access.mark.code));
        sections.extend((read != used).then(|| format!("\n  read:{read}")));
    }
    let name = used.name();
    fail(
        format_args!("{kind}: {name} {outcome} a value that nothing has set"),
        &sections,
        &used,
    )
}

pub fn race(later: Access, earlier: Access, memory: Memory) -> ! {
    let (a, b) = (later.actor, earlier.actor);
    let operations = a.operation().zip(b.operation());
    let (sides, remedy) = if std::ptr::eq(a, b) {
        ("waves", "a barrier")
    } else if a.common_run(b).is_some() {
        ("blocks", "an atomic with a fence on each side")
    } else if operations.is_some_and(|(a, b)| a.serial == b.serial) {
        ("nodes of a graph", "a dependency")
    } else {
        ("streams", "an event or a synchronisation")
    };
    let ([first, second], name) = ([earlier.noun(), later.noun()], later.name());
    let accesses = match a.common_run(b) {
        Some(_) => format!("the {first} and the {second} by {name}"),
        None => format!(
            "the {first} by {} and the {second} by {name}",
            earlier.name()
        ),
    };
    fail(
        format_args!("race between {sides}: {accesses} need {remedy} between them"),
        &[
            memory.section(later.address),
            earlier.section(first),
            later.section(second),
        ],
        &later,
    )
}
