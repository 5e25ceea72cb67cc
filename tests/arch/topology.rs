use std::fs;
use std::path::PathBuf;

use rocm_hip_sys::topology;
use tempfile::TempDir;

struct Topology(TempDir);

impl Topology {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// Makes the node's folder, and returns the path for its properties.
    fn node(&self, name: &str) -> PathBuf {
        let nodes = self.0.path().join("sys/class/kfd/kfd/topology/nodes");
        fs::create_dir_all(nodes.join(name)).unwrap();
        nodes.join(name).join("properties")
    }

    fn add(&self, name: &str, version: u32, render_minor: u32) {
        let properties = format!(
            "max_slots_scratch_cu 32\ngfx_target_version {version}\nvendor_id 4098\n\
             drm_render_minor {render_minor}\nhive_id 0\n"
        );
        fs::write(self.node(name), properties).unwrap();
    }

    fn gpus(&self) -> Vec<String> {
        let gpus = topology::gpus(self.0.path()).unwrap();
        gpus.iter()
            .map(|gpu| format!("{} {} {:?}", gpu.node, gpu.name, gpu.render_minor))
            .collect()
    }
}

#[test]
fn gpus_come_in_numeric_order_without_cpus() {
    let topology = Topology::new();
    topology.add("10", 100301, 130);
    topology.add("0", 0, 0);
    topology.add("2", 90012, 128);
    topology.add("11", 170105, 0);
    topology.add("9", 90010, 129);
    let expected = [
        "2 gfx90c Some(128)",
        "9 gfx90a Some(129)",
        "10 gfx1031 Some(130)",
        "11 gfx1715 None",
    ];
    assert_eq!(topology.gpus(), expected);
}

#[test]
fn unusable_nodes_do_not_hide_the_others() {
    let topology = Topology::new();
    topology.node("1");
    fs::create_dir(topology.node("2")).unwrap();
    fs::write(topology.node("3"), "simd_count 256\n").unwrap();
    fs::write(topology.node("4"), b"gfx_target_version \xff\n").unwrap();
    let oversized = "gfx_target_version 90008\n".repeat(3000);
    fs::write(topology.node("5"), oversized).unwrap();
    topology.add("6", 90016, 128);
    topology.add("power", 90008, 128);
    #[cfg(unix)]
    {
        let mut mkfifo = std::process::Command::new("mkfifo");
        assert!(mkfifo.arg(topology.node("7")).status().unwrap().success());
    }
    topology.add("8", 90402, 136);
    assert_eq!(topology.gpus(), ["8 gfx942 Some(136)"]);
}

#[test]
fn no_driver_means_no_gpus() {
    assert!(Topology::new().gpus().is_empty());
}

#[test]
fn a_topology_that_cannot_be_listed_is_an_error() {
    let root = TempDir::new().unwrap();
    let topology = root.path().join("sys/class/kfd/kfd/topology");
    fs::create_dir_all(&topology).unwrap();
    fs::write(topology.join("nodes"), "").unwrap();
    let message = topology::gpus(root.path()).err().unwrap().to_string();
    assert!(message.contains("cannot list") && message.contains("nodes"));
}
