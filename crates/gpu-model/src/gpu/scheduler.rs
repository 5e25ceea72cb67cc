//! Spreads the groups of a dispatch over the host's cores. On each, it takes turns among waves and
//! groups, so that those which wait for each other all make progress.

use super::dispatch::Launch;
use super::memory::{View, ADDRESS_SPACE};
use crate::isa::{Flow, Interpreter, Memory, Watch, Wave};
use crate::topology::RESIDENT_WAVES;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

/// How long a thread rests when all its waves sleep: they wait for another thread.
const REST: Duration = Duration::from_micros(100);
/// How many turns each wave of a group gets before the next group runs.
const ROUNDS_IN_A_TURN: usize = 2000;
/// A dispatch that ends sooner is not worth starting threads for.
const TIME_ALONE: Duration = Duration::from_millis(1);

static HOST_CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// A work-group that has started.
#[derive(Default)]
struct Group {
    /// Each wave, and why it last stopped.
    waves: Vec<(Wave, Flow)>,
    local: Vec<u8>,
    watch: Option<Box<Watch>>,
}

impl Group {
    /// Becomes the group of that number, in the memory that it has.
    fn start(&mut self, launch: &Launch, number: u64) {
        let mut count = 0;
        for position in launch.positions(number) {
            if count == self.waves.len() {
                self.waves.push((launch.new_wave(), Flow::Ready));
            }
            let (wave, flow) = &mut self.waves[count];
            launch.prepare(wave, position);
            (*flow, count) = (Flow::Ready, count + 1);
        }
        self.waves.truncate(count);
        self.local.clear();
        self.local.resize(launch.local_bytes, 0);
        self.watch = (self.waves.first()).and_then(|(wave, _)| launch.watch(wave.position, count));
    }

    /// Gives each wave a turn, and tells how the most active of them stopped.
    fn advance(&mut self, interpreter: &mut Interpreter, memory: &mut Memory) -> Flow {
        let running = self.waves.iter().filter(|(_, flow)| *flow != Flow::End);
        let completed = running.map(|(wave, _)| wave.arrivals).min().unwrap_or(0);
        let mut most_active = Flow::End;
        for (wave, flow) in &mut self.waves {
            let waits = *flow == Flow::Barrier && wave.arrivals > completed;
            if !waits && *flow != Flow::End {
                *flow = interpreter.run(wave, memory);
            }
            most_active = most_active.min(*flow);
        }
        most_active
    }

    /// Runs the group until it ends, sleeps, or has run so long that it may be waiting for another.
    fn run(&mut self, interpreter: &mut Interpreter, memory: &mut Memory) -> Flow {
        std::mem::swap(&mut self.local, &mut memory.local);
        memory.watch = self.watch.take();
        let rounds = std::iter::repeat_with(|| self.advance(interpreter, memory));
        let flow =
            (rounds.take(ROUNDS_IN_A_TURN)).find(|flow| matches!(flow, Flow::Asleep | Flow::End));
        std::mem::swap(&mut self.local, &mut memory.local);
        self.watch = memory.watch.take().filter(|_| flow != Some(Flow::End));
        flow.unwrap_or(Flow::Ready)
    }
}

/// What a thread of the host keeps from one dispatch to the next.
pub struct Core {
    interpreter: Interpreter,
    ended: Vec<Group>,
}

impl Core {
    fn new(launch: &Launch) -> Self {
        Self {
            interpreter: Interpreter::new(launch.device.architecture),
            ended: Vec::new(),
        }
    }

    /// Takes groups in order, and runs them to their ends. One more starts in every round while there
    /// is room, so short groups run one at a time, and one that waits for a later one does not block it.
    /// `after_round` hears whether a group has outlasted its turn.
    fn run(&mut self, launch: &Launch, next: &AtomicU64, mut after_round: impl FnMut(bool)) {
        let mut memory = Memory {
            global: View::new(&ADDRESS_SPACE, launch.device),
            local: Vec::new(),
            watch: None,
        };
        self.interpreter.invalidate();
        let mut resident: Vec<Group> = Vec::new();
        loop {
            let waves: usize = resident.iter().map(|group| group.waves.len()).sum();
            let number = (waves < RESIDENT_WAVES).then(|| next.fetch_add(1, Relaxed));
            let number = number.filter(|&number| number < launch.groups);
            if let Some(number) = number {
                let mut group = self.ended.pop().unwrap_or_default();
                group.start(launch, number);
                resident.push(group);
            }
            if resident.is_empty() {
                self.ended.truncate(1);
                return;
            }
            let mut is_idle = number.is_none();
            self.ended.extend(resident.extract_if(.., |group| {
                let flow = group.run(&mut self.interpreter, &mut memory);
                is_idle &= flow == Flow::Asleep;
                flow == Flow::End
            }));
            after_round(!resident.is_empty());
            if is_idle {
                thread::sleep(REST);
            }
        }
    }
}

/// Runs all groups of a launch. `cores` is the queue's, and grows as needed.
pub fn run(launch: &Launch, cores: &mut Vec<Option<Core>>) {
    cores.resize_with(*HOST_CORES, || None);
    let (next, start) = (&AtomicU64::new(0), Instant::now());
    let work = move |core: &mut Option<Core>, after_round: &mut dyn FnMut(bool)| {
        let core = core.get_or_insert_with(|| Core::new(launch));
        let run = || crate::stop_on_panic(|| core.run(launch, next, after_round));
        launch.run.as_current(run);
    };
    let mut cores = cores.iter_mut();
    let Some(own) = cores.next() else { return };
    thread::scope(|scope| {
        work(own, &mut |has_long_group| {
            if cores.len() == 0 || !(has_long_group || start.elapsed() > TIME_ALONE) {
                return;
            }
            let waiting = launch.groups.saturating_sub(next.load(Relaxed));
            for (core, _) in cores.by_ref().zip(0..waiting) {
                // If the host refuses a thread, the others do its share.
                let thread = thread::Builder::new().name("gpu-model core".into());
                let _ = thread.spawn_scoped(scope, move || work(core, &mut |_| {}));
            }
        });
    });
}
