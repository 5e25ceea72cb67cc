//! The collectives, each as a [`Call`].

use std::any::type_name;

use super::call::Call;
use super::communicator::Communicator;
use super::operation::{Collective, Element, Operation, Reduction};
use crate::buffer::{Memory, MemoryMut, Region};

impl Communicator {
    /// Every rank's `to` gets the reduction of all ranks' `from`.
    pub fn all_reduce<'a, T: Element>(
        &'a self,
        from: &'a impl Memory<T>,
        to: &'a mut impl MemoryMut<T>,
        how: Reduction,
    ) -> Call<'a> {
        let (from, to) = (from.region(), (*to).region());
        self.call::<T>(Collective::AllReduce(how), from.len, from, to)
    }

    /// Like [`all_reduce`](Self::all_reduce), with the result in place of the input.
    pub fn all_reduce_in_place<'a, T: Element>(
        &'a self,
        memory: &'a mut impl MemoryMut<T>,
        how: Reduction,
    ) -> Call<'a> {
        let memory = (*memory).region();
        self.call::<T>(Collective::AllReduce(how), memory.len, memory, memory)
    }

    /// The `to` of rank `root` gets the reduction of all ranks' `from`. That of the others stays as it is.
    pub fn reduce<'a, T: Element>(
        &'a self,
        from: &'a impl Memory<T>,
        to: &'a mut impl MemoryMut<T>,
        how: Reduction,
        root: usize,
    ) -> Call<'a> {
        let (from, to) = (from.region(), (*to).region());
        self.call::<T>(Collective::Reduce { how, root }, from.len, from, to)
    }

    /// Every rank's `memory` gets that of rank `root`.
    pub fn broadcast<'a, T: Element>(
        &'a self,
        memory: &'a mut impl MemoryMut<T>,
        root: usize,
    ) -> Call<'a> {
        let memory = (*memory).region();
        self.call::<T>(Collective::Broadcast { root }, memory.len, memory, memory)
    }

    /// Every rank's `to` gets all ranks' `from`, one after the other.
    pub fn all_gather<'a, T: Element>(
        &'a self,
        from: &'a impl Memory<T>,
        to: &'a mut impl MemoryMut<T>,
    ) -> Call<'a> {
        let (from, to) = (from.region(), (*to).region());
        self.call::<T>(Collective::AllGather, from.len, from, to)
    }

    /// The ranks' `from` are reduced, and each rank's `to` gets its equal share of the result.
    pub fn reduce_scatter<'a, T: Element>(
        &'a self,
        from: &'a impl Memory<T>,
        to: &'a mut impl MemoryMut<T>,
        how: Reduction,
    ) -> Call<'a> {
        let (from, to) = (from.region(), (*to).region());
        self.call::<T>(Collective::ReduceScatter(how), to.len, from, to)
    }

    /// Share `j` of rank `i`'s `from` becomes share `i` of rank `j`'s `to`.
    pub fn all_to_all<'a, T: Element>(
        &'a self,
        from: &'a impl Memory<T>,
        to: &'a mut impl MemoryMut<T>,
    ) -> Call<'a> {
        let (from, to) = (from.region(), (*to).region());
        self.call::<T>(Collective::AllToAll, from.len / self.rank_count(), from, to)
    }

    fn call<'a, T: Element>(
        &'a self,
        collective: Collective,
        count: usize,
        from: Region<'a>,
        to: Region<'a>,
    ) -> Call<'a> {
        let operation = Operation {
            collective,
            count,
            data_type: T::DATA,
            type_name: type_name::<T>(),
        };
        Call {
            communicator: self,
            operation,
            from,
            to,
        }
    }
}
