//! The order among streams, by the rules of HIP's API.
//!
//! The queues cannot tell it: HIP puts several streams into one, and leaves out a wait for work
//! that happens to have ended. The program's threads order each other in ways that are hidden from
//! here, so what one of them has waited for counts for all.

use super::branches::Branches;
use super::clock::{Clock, Moment};
use super::operation::{Caller, Operation, Stream};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

pub fn streams() -> MutexGuard<'static, Streams> {
    static STREAMS: Mutex<Streams> = Mutex::new(Streams::new());
    crate::lock(&STREAMS)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Null,
    /// It and its device's null stream wait for each other.
    Blocking,
    NonBlocking,
}

struct Timeline {
    /// `None` while no stream uses it.
    owner: Option<(i32, Kind)>,
    clock: Clock,
    /// The timeline on which the capture began, during a capture.
    capture: Option<usize>,
    /// From which step on it follows which further work, because a kernel has waited for that.
    learned: Option<(u64, Clock)>,
}

enum Event {
    Recorded(Clock),
    Captured(usize),
}

pub struct Streams {
    numbers: BTreeMap<Stream, usize>,
    timelines: Vec<Timeline>,
    events: BTreeMap<usize, Event>,
    /// The work that the program has waited for.
    host: Clock,
    serial: u64,
    has_hidden_waits: bool,
}

impl Streams {
    const fn new() -> Self {
        Self {
            numbers: BTreeMap::new(),
            timelines: Vec::new(),
            events: BTreeMap::new(),
            host: Clock::new(),
            serial: 0,
            has_hidden_waits: false,
        }
    }

    /// A timeline is used again, so that clocks grow only with the streams that live at once.
    pub fn create(&mut self, stream: Stream, device: i32, kind: Kind) -> usize {
        let unused = self.timelines.iter().position(|line| line.owner.is_none());
        let number = unused.unwrap_or_else(|| {
            self.timelines.push(Timeline {
                owner: None,
                clock: Clock::new(),
                capture: None,
                learned: None,
            });
            self.timelines.len() - 1
        });
        self.timelines[number].owner = Some((device, kind));
        self.numbers.insert(stream, number);
        number
    }

    /// HIP waits for the stream's work first.
    pub fn destroy(&mut self, stream: Stream) {
        if let Some(number) = self.numbers.remove(&stream) {
            let timeline = &mut self.timelines[number];
            (timeline.owner, timeline.capture) = (None, None);
            self.host.join(&timeline.clock);
        }
    }

    fn number(&mut self, stream: Stream) -> usize {
        match (self.numbers.get(&stream), stream) {
            (Some(&number), _) => number,
            (_, Stream::Null { device }) => self.create(stream, device, Kind::Null),
            (_, Stream::PerThread { device, .. }) => self.create(stream, device, Kind::Blocking),
            (_, Stream::Created { .. }) => {
                // The program calls HIP past this library, so its waits are unseen too.
                self.has_hidden_waits = true;
                self.create(stream, 0, Kind::NonBlocking)
            }
        }
    }

    /// All that the stream's next piece of work will follow.
    pub fn before(&mut self, stream: Stream) -> Clock {
        let number = self.number(stream);
        let mut clock = self.host.clone();
        clock.join(&self.timelines[number].clock);
        let awaited = match self.timelines[number].owner {
            Some((device, Kind::Null)) => (device, Kind::Blocking),
            Some((device, Kind::Blocking)) => (device, Kind::Null),
            _ => return clock,
        };
        for timeline in &self.timelines {
            if timeline.owner == Some(awaited) {
                clock.join(&timeline.clock);
            }
        }
        clock
    }

    /// The work so far on one device, or on all.
    pub fn all_work(&self, device: Option<i32>) -> Clock {
        let mut clock = self.host.clone();
        for timeline in &self.timelines {
            if device.is_none() || timeline.owner.map(|(home, _)| home) == device {
                clock.join(&timeline.clock);
            }
        }
        clock
    }

    /// Makes the stream's later work follow `clock`, and gives all that it then follows.
    pub fn wait(&mut self, stream: Stream, clock: &Clock) -> Clock {
        let (number, mut before) = (self.number(stream), self.before(stream));
        before.join(clock);
        self.timelines[number].clock.clone_from(&before);
        before
    }

    pub fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    pub fn submit(
        &mut self,
        caller: Caller,
        stream: Stream,
        branches: Option<Arc<Branches>>,
    ) -> Arc<Operation> {
        let (number, mut clock) = (self.number(stream), self.before(stream));
        let moment = clock.advance(number);
        self.timelines[number].clock.clone_from(&clock);
        Arc::new(Operation {
            caller,
            stream: Some(stream),
            moment,
            clock,
            serial: self.next_serial(),
            branches,
        })
    }

    pub fn submit_after_all(&mut self, caller: Caller) -> Arc<Operation> {
        Arc::new(Operation {
            caller,
            stream: None,
            moment: Moment::default(),
            clock: self.all_work(None),
            serial: self.next_serial(),
            branches: None,
        })
    }

    pub fn host(&self) -> &Clock {
        &self.host
    }

    pub fn host_has_waited(&mut self, clock: &Clock) {
        self.host.join(clock);
    }

    pub fn host_has_waited_for(&mut self, stream: Stream) {
        if !self.is_capturing(stream) {
            self.host = self.before(stream);
        }
    }

    pub fn record_event(&mut self, event: usize, stream: Stream) {
        let number = self.number(stream);
        let state = match self.timelines[number].capture {
            Some(origin) => Event::Captured(origin),
            None => Event::Recorded(self.wait(stream, &Clock::new())),
        };
        self.events.insert(event, state);
    }

    pub fn wait_for_event(&mut self, stream: Stream, event: usize) {
        let number = self.number(stream);
        match self.events.get(&event) {
            Some(&Event::Captured(origin)) => self.timelines[number].capture = Some(origin),
            _ => drop(self.wait(stream, &self.before_event(event))),
        }
    }

    pub fn before_event(&self, event: usize) -> Clock {
        match self.events.get(&event) {
            Some(Event::Recorded(clock)) => clock.clone(),
            _ => Clock::new(),
        }
    }

    pub fn forget_event(&mut self, event: usize) {
        self.events.remove(&event);
    }

    pub fn begin_capture(&mut self, stream: Stream) {
        let number = self.number(stream);
        self.timelines[number].capture = Some(number);
    }

    pub fn end_capture(&mut self, stream: Stream) {
        let origin = self.number(stream);
        for timeline in &mut self.timelines {
            timeline.capture.take_if(|own| *own == origin);
        }
        self.events
            .retain(|_, event| !matches!(*event, Event::Captured(own) if own == origin));
    }

    pub fn is_capturing(&mut self, stream: Stream) -> bool {
        let number = self.number(stream);
        self.timelines[number].capture.is_some()
    }

    /// Streams wait for each other in a way that is not followed, so none can be called unordered.
    pub fn give_up(&mut self) {
        self.has_hidden_waits = true;
    }

    /// The kernel at `moment` has waited, through memory, for the work in `clock`.
    pub fn learn(&mut self, moment: Moment, clock: &Clock) {
        let learned = &mut self.timelines[moment.timeline].learned;
        let (_, known) = learned.get_or_insert((moment.step, Clock::new()));
        known.join(clock);
    }

    /// Whether what follows `clock` may follow `moment` through waits that no clock records.
    pub fn may_know(&self, clock: &Clock, moment: Moment) -> bool {
        let mut known = clock.clone();
        loop {
            let before = known.clone();
            for (timeline, Timeline { learned, .. }) in self.timelines.iter().enumerate() {
                match learned {
                    &Some((step, ref more)) if known.knows(Moment { timeline, step }) => {
                        known.join(more);
                    }
                    _ => {}
                }
            }
            if known == before {
                return self.has_hidden_waits || known.knows(moment);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::host_thread::HostThread;

    const NULL: Stream = Stream::Null { device: 0 };

    fn with(kinds: [Kind; 2]) -> (Streams, [Stream; 2]) {
        let mut streams = Streams::new();
        let created = [8, 16].map(|handle| Stream::Created { handle });
        for (stream, kind) in created.into_iter().zip(kinds) {
            streams.create(stream, 0, kind);
        }
        (streams, created)
    }

    fn submit(streams: &mut Streams, stream: Stream) -> Arc<Operation> {
        let caller = Caller {
            function: "hipLaunchKernel",
            thread: HostThread::current(),
            library: None,
        };
        streams.submit(caller, stream, None)
    }

    #[test]
    fn the_null_stream_orders_the_blocking_streams_of_its_device() {
        let (mut streams, [blocking, apart]) = with([Kind::Blocking, Kind::NonBlocking]);
        let order = [
            blocking,
            apart,
            NULL,
            blocking,
            apart,
            Stream::Null { device: 1 },
        ];
        let work = order.map(|stream| submit(&mut streams, stream));
        let earlier = |of: usize| Vec::from_iter((0..of).filter(|&at| work[of].follows(&work[at])));
        assert_eq!([2, 3, 4, 5].map(earlier), [&[0][..], &[0, 2], &[1], &[]]);
    }

    #[test]
    fn an_event_orders_only_what_came_before_it_was_recorded() {
        let (mut streams, [producer, consumer]) = with([Kind::NonBlocking; 2]);
        let early = submit(&mut streams, producer);
        streams.record_event(1, producer);
        let late = submit(&mut streams, producer);
        streams.wait_for_event(consumer, 1);
        let waiting = submit(&mut streams, consumer);
        assert!(waiting.follows(&early) && !waiting.follows(&late));
    }

    #[test]
    fn a_capture_spreads_through_events_and_ends_for_all() {
        let (mut streams, [origin, joined]) = with([Kind::NonBlocking; 2]);
        streams.begin_capture(origin);
        streams.record_event(1, origin);
        streams.wait_for_event(joined, 1);
        assert!(streams.is_capturing(joined));
        streams.end_capture(origin);
        streams.wait_for_event(joined, 1);
        assert!(!streams.is_capturing(joined) && !streams.is_capturing(origin));
    }
}
