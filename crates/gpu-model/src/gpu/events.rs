//! Events: what a host thread sleeps on until a queue or another thread wakes it.

use crate::lock;
use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

/// The runtime's event page has this many slots. It takes ID 0 for no event.
const SLOTS: u32 = 4096;

pub static EVENTS: Events = Events::new();

/// The methods give `None` for an ID that does not exist.
pub struct Events {
    table: Mutex<BTreeMap<u32, Event>>,
    changed: Condvar,
}

struct Event {
    auto_reset: bool,
    is_set: bool,
    /// Grows with each `set`, so that every sleeper sees one, even after another has reset the event.
    age: u64,
}

impl Events {
    const fn new() -> Self {
        Self {
            table: Mutex::new(BTreeMap::new()),
            changed: Condvar::new(),
        }
    }

    /// Gives the new event's ID, or `None` if all are taken.
    pub fn create(&self, auto_reset: bool) -> Option<u32> {
        let mut table = lock(&self.table);
        let id = (1..SLOTS).find(|id| !table.contains_key(id))?;
        table.insert(
            id,
            Event {
                auto_reset,
                is_set: false,
                age: 1,
            },
        );
        Some(id)
    }

    pub fn destroy(&self, id: u32) -> Option<()> {
        lock(&self.table).remove(&id)?;
        self.changed.notify_all();
        Some(())
    }

    pub fn set(&self, id: u32) -> Option<()> {
        let mut table = lock(&self.table);
        let event = table.get_mut(&id)?;
        event.is_set = true;
        event.age += 1;
        self.changed.notify_all();
        Some(())
    }

    pub fn reset(&self, id: u32) -> Option<()> {
        lock(&self.table).get_mut(&id)?.is_set = false;
        Some(())
    }

    /// Sleeps until any or all of the events are set, and tells whether that happened in time. Each
    /// ID comes with an age. Unless that is zero, an event of another age counts as set, and the
    /// age is brought up to date.
    pub fn wait(
        &self,
        awaited: &mut [(u32, u64)],
        for_all: bool,
        timeout: Duration,
    ) -> Option<bool> {
        let table = lock(&self.table);
        let seen =
            |&(id, age): &(u32, u64)| Some((id, if age == 0 { table.get(&id)?.age } else { age }));
        let at_start: Vec<_> = awaited.iter().map(seen).collect::<Option<_>>()?;
        let needed = if for_all { awaited.len() } else { 1 };
        let is_over = |table: &BTreeMap<u32, Event>| {
            let mut happened = 0;
            for (id, age) in &at_start {
                let event = table.get(id)?;
                happened += usize::from(event.is_set || event.age != *age);
            }
            Some(happened >= needed)
        };
        let (mut table, _) = self
            .changed
            .wait_timeout_while(table, timeout, |table| is_over(table) == Some(false))
            .unwrap_or_else(PoisonError::into_inner);
        if !is_over(&table)? {
            return Some(false);
        }
        for (id, age) in awaited {
            let event = table.get_mut(id)?;
            event.is_set &= !event.auto_reset;
            if *age != 0 {
                *age = event.age;
            }
        }
        Some(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives the test's own thread time to start waiting, so that it has to be woken.
    fn after_a_pause<T>(action: impl FnOnce() -> T) -> T {
        std::thread::sleep(Duration::from_millis(50));
        action()
    }

    #[test]
    fn only_an_auto_reset_event_is_used_up_by_a_wait() {
        let events = Events::new();
        for auto_reset in [false, true] {
            let id = events.create(auto_reset).unwrap();
            let poll = || events.wait(&mut [(id, 0)], false, Duration::ZERO).unwrap();
            assert!(!poll());
            events.set(id).unwrap();
            assert_eq!([poll(), poll()], [true, !auto_reset]);
            events.reset(id).unwrap();
            assert!(!poll());
        }
    }

    #[test]
    fn a_waiter_that_keeps_count_sees_a_set_that_another_has_used_up() {
        let events = Events::new();
        let id = events.create(true).unwrap();
        events.set(id).unwrap();
        let (mut first, mut second) = ([(id, 1)], [(id, 1)]);
        let poll = |awaited: &mut [_]| events.wait(awaited, false, Duration::ZERO).unwrap();
        assert_eq!(
            [poll(&mut first), poll(&mut second), poll(&mut second)],
            [true, true, false]
        );
    }

    #[test]
    fn a_wait_for_all_needs_every_event() {
        let events = Events::new();
        let ids = [true, true].map(|auto_reset| events.create(auto_reset).unwrap());
        events.set(ids[0]).unwrap();
        assert_eq!(
            events.wait(&mut ids.map(|id| (id, 0)), true, Duration::ZERO),
            Some(false)
        );
        std::thread::scope(|scope| {
            scope.spawn(|| after_a_pause(|| events.set(ids[1])));
            assert_eq!(
                events.wait(&mut ids.map(|id| (id, 0)), true, Duration::MAX),
                Some(true)
            );
        });
    }

    #[test]
    fn destroying_an_event_ends_a_wait_for_it() {
        let events = Events::new();
        let id = events.create(true).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| after_a_pause(|| events.destroy(id)));
            assert_eq!(events.wait(&mut [(id, 0)], false, Duration::MAX), None);
        });
    }
}
