//! Lists in sentences.

use std::fmt::Display;

/// The first of each, in their order.
pub fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut found = Vec::new();
    for item in items {
        if !found.contains(&item) {
            found.push(item);
        }
    }
    found
}

/// As in "a, b and c".
pub fn listed(items: &[impl Display]) -> String {
    let words: Vec<_> = items.iter().map(ToString::to_string).collect();
    match words.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => words.concat(),
    }
}

pub fn named_gpus(indices: &[i32]) -> String {
    let noun = if indices.len() == 1 { "GPU" } else { "GPUs" };
    format!("{noun} {}", listed(indices))
}
