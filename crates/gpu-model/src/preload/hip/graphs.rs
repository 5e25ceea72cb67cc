//! Graphs. A launch is one piece of work on its stream, within which only branches are unordered.

use super::call::{hip, Call, Status, SUCCESS};
use super::launches::launch_on;
use crate::checks::branches::{Branches, MOST_NODES};
use crate::checks::run::RUNTIME_KERNELS;
use crate::checks::streams::streams;
use crate::lock;
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::{Arc, Mutex};

// The types of nodes.
const KERNEL: u32 = 0;
const COPIES_AND_FILLS: [u32; 4] = [1, 2, 12, 13];
const EMPTY_AND_MEMORY: [u32; 3] = [5, 10, 11];
/// The words of a kernel node's parameters, and the one with its function.
const PARAMETER_WORDS: usize = 8;
const FUNCTION_WORD: usize = 3;

/// By the handle of the executable graph.
static SHAPES: Mutex<BTreeMap<usize, Shape>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Default)]
struct Shape {
    branches: Option<Arc<Branches>>,
    /// Whether it has no node through which the host or another stream is ordered with it.
    is_closed: bool,
}

pub fn instantiate(call: &mut Call) -> Status {
    let shape = shape_of(call.words[1]).unwrap_or_default();
    // SAFETY: the first argument receives the executable graph.
    call.then(|| drop(lock(&SHAPES).insert(unsafe { call.result(0) }, shape)))
}

/// Its nodes may run other kernels from now on.
pub fn update(call: &mut Call) -> Status {
    lock(&SHAPES)
        .entry(call.words[0])
        .and_modify(|shape| shape.branches = None);
    call.forward()
}

pub fn destroy(call: &mut Call) -> Status {
    lock(&SHAPES).remove(&call.words[0]);
    call.forward()
}

pub fn launch(call: &mut Call) -> Status {
    let stream = call.stream(Some(1));
    let shape = lock(&SHAPES)
        .get(&call.words[0])
        .cloned()
        .unwrap_or_default();
    if shape.is_closed {
        return launch_on(call, stream, shape.branches);
    }
    let all = streams().all_work(None);
    streams().wait(stream, &all);
    let status = launch_on(call, stream, None);
    streams().host_has_waited_for(stream);
    status
}

fn shape_of(graph: usize) -> Option<Shape> {
    let succeeds = |status: usize| (status as Status == SUCCESS).then_some(());
    let (mut nodes, mut edges) = (0usize, 0usize);
    // SAFETY: HIP checks the graph, and each list has the length that is passed with it.
    let (handles, from, to) = unsafe {
        succeeds(hip!(hipGraphGetNodes(graph, 0, &raw mut nodes)))?;
        succeeds(hip!(hipGraphGetEdges(graph, 0, 0, &raw mut edges)))?;
        let [mut handles, mut from, mut to] =
            [nodes, edges, edges].map(|count| vec![0usize; count]);
        succeeds(hip!(hipGraphGetNodes(
            graph,
            handles.as_mut_ptr(),
            &raw mut nodes
        )))?;
        succeeds(hip!(hipGraphGetEdges(
            graph,
            from.as_mut_ptr(),
            to.as_mut_ptr(),
            &raw mut edges
        )))?;
        handles.sort_unstable();
        (handles, from, to)
    };
    let kernel = |&node: &usize| {
        let mut kind = 0u32;
        // SAFETY: the node is the graph's, and the function writes an enum.
        succeeds(unsafe { hip!(hipGraphNodeGetType(node, &raw mut kind)) })?;
        match kind {
            KERNEL => kernel_of(node).map(Some),
            _ if COPIES_AND_FILLS.contains(&kind) => Some(Some(RUNTIME_KERNELS.to_owned())),
            _ => EMPTY_AND_MEMORY.contains(&kind).then_some(None),
        }
    };
    let kernels: Vec<_> = handles.iter().map(kernel).collect::<Option<_>>()?;
    let position = |node| handles.binary_search(node).ok();
    let edges = (from.iter().zip(&to)).map(|(from, to)| Some([position(from)?, position(to)?]));
    let edges: Vec<_> = edges.collect::<Option<_>>()?;
    Some(Shape {
        branches: (nodes <= MOST_NODES).then(|| Arc::new(Branches::new(&kernels, &edges))),
        is_closed: true,
    })
}

fn kernel_of(node: usize) -> Option<String> {
    let mut parameters = [0usize; PARAMETER_WORDS];
    // SAFETY: the node is a kernel's. Its function is a registered one of the host or else a
    // module's, and its name lives as long as it does.
    unsafe {
        let status = hip!(hipGraphKernelNodeGetParams(node, parameters.as_mut_ptr()));
        let function = Some(parameters[FUNCTION_WORD]).filter(|_| status as Status == SUCCESS)?;
        let name = match hip!(hipKernelNameRefByPtr(function, 0)) {
            0 => hip!(hipKernelNameRef(function)),
            name => name,
        };
        (name != 0).then(|| {
            CStr::from_ptr(name as *const _)
                .to_string_lossy()
                .into_owned()
        })
    }
}
