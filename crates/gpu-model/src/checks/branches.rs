//! Which kernels of a graph may run side by side.
//!
//! A dispatch does not say which node it is, only which kernel. So two kernels count as unordered
//! if no path connects any node of the one with any node of the other.

use std::collections::HashSet;

/// The work takes time and memory by the square of the nodes.
pub const MOST_NODES: usize = 1024;

pub struct Branches {
    kernels: Vec<String>,
    /// Pairs of positions in `kernels`.
    unordered: HashSet<[usize; 2]>,
}

impl Branches {
    /// `nodes` has the kernel of each node that runs one. An edge is two positions in it.
    pub fn new(nodes: &[Option<String>], edges: &[[usize; 2]]) -> Self {
        let mut kernels = Vec::from_iter(nodes.iter().flatten().cloned());
        kernels.sort();
        kernels.dedup();
        let kernel_of = |node: &Option<String>| kernels.binary_search(node.as_ref()?).ok();
        let numbers = Vec::from_iter(nodes.iter().map(kernel_of));
        let reach = reach(nodes.len(), edges);
        let (mut unordered, mut ordered) = (HashSet::new(), HashSet::new());
        for (first, second) in (0..nodes.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            if let (Some(a), Some(b)) = (numbers[first], numbers[second]) {
                let pairs = if reach[first][second] || reach[second][first] {
                    &mut ordered
                } else {
                    &mut unordered
                };
                pairs.insert([a.min(b), a.max(b)]);
            }
        }
        unordered.retain(|pair| !ordered.contains(pair));
        Self { kernels, unordered }
    }

    pub fn number_of(&self, kernel: &str) -> Option<usize> {
        let order = |known: &String| known.as_str().cmp(kernel);
        self.kernels.binary_search_by(order).ok()
    }

    pub fn are_unordered(&self, a: usize, b: usize) -> bool {
        self.unordered.contains(&[a.min(b), a.max(b)])
    }
}

/// For each node, whether a path leads from it to each other one.
fn reach(nodes: usize, edges: &[[usize; 2]]) -> Vec<Vec<bool>> {
    let mut successors = vec![Vec::new(); nodes];
    for &[from, to] in edges {
        successors[from].push(to);
    }
    let from = |start: usize| {
        let (mut reached, mut open) = (vec![false; nodes], successors[start].clone());
        while let Some(node) = open.pop() {
            if !std::mem::replace(&mut reached[node], true) {
                open.extend(&successors[node]);
            }
        }
        reached
    };
    (0..nodes).map(from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_are_unordered_only_if_all_their_nodes_are() {
        let names = ["fork", "left", "", "right", "twice", "twice"];
        let nodes = names.map(|name| (!name.is_empty()).then(|| name.to_owned()));
        let branches = Branches::new(&nodes, &[[0, 1], [0, 2], [2, 3], [1, 4]]);
        let are_unordered = |a, b| {
            let [a, b] = [a, b].map(|name| branches.number_of(name).unwrap());
            branches.are_unordered(a, b)
        };
        assert!(are_unordered("right", "left") && are_unordered("twice", "twice"));
        assert!(!are_unordered("fork", "right") && !are_unordered("left", "twice"));
        assert!(!are_unordered("left", "left"));
    }
}
