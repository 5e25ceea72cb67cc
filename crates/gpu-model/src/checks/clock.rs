//! Vector clocks, which say how much of each stream's work comes before something.

/// A step in a stream's work. Steps count from one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub timeline: usize,
    pub step: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clock(Vec<u64>);

impl Clock {
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    pub fn knows(&self, moment: Moment) -> bool {
        moment.step <= self.0.get(moment.timeline).copied().unwrap_or(0)
    }

    /// The last moment that it knows of each timeline.
    pub fn latest(&self) -> impl Iterator<Item = Moment> + '_ {
        let steps = self.0.iter().enumerate();
        steps.map(|(timeline, &step)| Moment { timeline, step })
    }

    pub fn join(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            *own = (*own).max(*other);
        }
    }

    pub fn advance(&mut self, timeline: usize) -> Moment {
        self.0.resize(self.0.len().max(timeline + 1), 0);
        self.0[timeline] += 1;
        let step = self.0[timeline];
        Moment { timeline, step }
    }
}
