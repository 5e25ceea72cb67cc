//! The files that the driver shows in sysfs and `/dev/dri`, and their copy on disk.

use crate::device::{Device, MEMORY_BYTES};
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{fs, io, process};

/// The subfolder that stands for `/sys/class/kfd`.
pub const SYSFS: &str = "sys";
/// The subfolder that stands for `/dev/dri`.
pub const DRI: &str = "dri";

pub const HOST_MEMORY_BYTES: u64 = 8 << 30;
/// Not the ID of any product: for those, the runtime trusts its own table over the topology.
pub const PCI_DEVICE_ID: u32 = 0xfff0;
const PCI_VENDOR_AMD: u64 = 0x1002;

const CPU_NODE: u32 = 0;
const HEAP_SYSTEM: u64 = 0;
const HEAP_HOST_VISIBLE_VRAM: u64 = 1;
const LINK_PCI_EXPRESS: u64 = 2;
const LINK_ENABLED: u64 = 1;
// The folder and the weight of each kind of link. The way to a peer leads through the host.
const TO_HOST: (&str, u64) = ("io_links", 20);
const TO_PEER: (&str, u64) = ("p2p_links", 40);
const CACHE_DATA: u64 = 1 << 0;
const CACHE_OF_GPU: u64 = 1 << 3;
const CAPABILITY_64_BIT_DOORBELLS: u64 = 2 << 12;
const CAPABILITY_SRAM_ECC: u64 = 1 << 26;
const COMPUTE_UNITS: u64 = 4;
/// No device reports more waves that a program may count on to run at the same time.
pub const RESIDENT_WAVES: usize = COMPUTE_UNITS as usize * 40;

/// The text of each file, by relative path.
#[derive(Default, Hash)]
struct Files(BTreeMap<String, String>);

impl Files {
    fn new(devices: &[Device], cpu_cores: u64) -> Self {
        let mut files = Self::default();
        files.text("generation_id", "1\n".into());
        files.properties(
            "system_properties",
            &[("platform_oem", 0), ("platform_id", 0), ("platform_rev", 0)],
        );
        files.cpu(cpu_cores, devices.len() as u64);
        for &device in devices {
            files.gpu(device, devices.len() as u64 - 1);
            files.link(TO_HOST, CPU_NODE, device.index, device.node());
            files.link(TO_HOST, device.node(), 0, CPU_NODE);
            let peers = devices.iter().filter(|&&peer| peer != device);
            for (number, peer) in (0..).zip(peers) {
                files.link(TO_PEER, device.node(), number, peer.node());
            }
            files
                .0
                .insert(format!("{DRI}/{}", device.render_node()), String::new());
        }
        files
    }

    fn text(&mut self, path: &str, text: String) {
        self.0.insert(format!("{SYSFS}/kfd/topology/{path}"), text);
    }

    fn properties(&mut self, path: &str, properties: &[(&str, u64)]) {
        let lines = properties
            .iter()
            .map(|(name, value)| format!("{name} {value}\n"));
        self.text(path, lines.collect());
    }

    fn cpu(&mut self, cores: u64, links: u64) {
        self.text(&format!("nodes/{CPU_NODE}/gpu_id"), "0\n".into());
        self.properties(
            &format!("nodes/{CPU_NODE}/properties"),
            &[
                ("cpu_cores_count", cores),
                ("simd_count", 0),
                ("mem_banks_count", 1),
                ("caches_count", 0),
                ("io_links_count", links),
                ("p2p_links_count", 0),
                ("cpu_core_id_base", 0),
                ("gfx_target_version", 0),
                ("max_engine_clk_ccompute", 1000),
            ],
        );
        self.memory_bank(CPU_NODE, HEAP_SYSTEM, HOST_MEMORY_BYTES);
    }

    fn gpu(&mut self, device: Device, peers: u64) {
        let node = device.node();
        let first_simd = 0x8000_0000 + 0x1000 * u64::from(node);
        let pci_bus = u64::from(node);
        let sram_ecc = u64::from(device.architecture.has_sram_ecc()) * CAPABILITY_SRAM_ECC;
        let (simds, waves) = if device.architecture.major < 10 {
            (4, 10)
        } else {
            (2, 16)
        };
        self.text(
            &format!("nodes/{node}/gpu_id"),
            format!("{}\n", device.gpu_id()),
        );
        self.properties(
            &format!("nodes/{node}/properties"),
            &[
                ("cpu_cores_count", 0),
                ("simd_count", COMPUTE_UNITS * simds),
                ("mem_banks_count", 1),
                ("caches_count", 1),
                ("io_links_count", 1),
                ("p2p_links_count", peers),
                ("simd_id_base", first_simd),
                ("max_waves_per_simd", waves),
                ("lds_size_in_kb", 64),
                ("wave_front_size", device.architecture.wave_size().into()),
                ("array_count", 1),
                ("simd_arrays_per_engine", 1),
                ("cu_per_simd_array", COMPUTE_UNITS),
                ("simd_per_cu", simds),
                ("max_slots_scratch_cu", 32),
                (
                    "gfx_target_version",
                    device.architecture.target_version().into(),
                ),
                ("vendor_id", PCI_VENDOR_AMD),
                ("device_id", PCI_DEVICE_ID.into()),
                ("location_id", pci_bus << 8),
                ("domain", 0),
                ("drm_render_minor", device.render_minor().into()),
                ("num_sdma_engines", 0),
                ("num_gws", 64),
                ("num_cp_queues", 24),
                ("max_engine_clk_fcompute", 1000),
                ("fw_version", 500),
                ("capability", CAPABILITY_64_BIT_DOORBELLS | sram_ecc),
                ("unique_id", device.gpu_id().into()),
                ("num_xcc", 1),
            ],
        );
        self.memory_bank(node, HEAP_HOST_VISIBLE_VRAM, MEMORY_BYTES);
        self.properties(
            &format!("nodes/{node}/caches/0/properties"),
            &[
                ("processor_id_low", first_simd),
                ("level", 1),
                ("size", 16),
                ("cache_line_size", 64),
                ("type", CACHE_DATA | CACHE_OF_GPU),
                ("sibling_map", 1),
            ],
        );
    }

    fn memory_bank(&mut self, node: u32, heap: u64, bytes: u64) {
        self.properties(
            &format!("nodes/{node}/mem_banks/0/properties"),
            &[
                ("heap_type", heap),
                ("size_in_bytes", bytes),
                ("flags", 0),
                ("width", 64),
                ("mem_clk_max", 1000),
            ],
        );
    }

    fn link(&mut self, (folder, weight): (&str, u64), from: u32, number: u32, to: u32) {
        self.properties(
            &format!("nodes/{from}/{folder}/{number}/properties"),
            &[
                ("type", LINK_PCI_EXPRESS),
                ("node_from", from.into()),
                ("node_to", to.into()),
                ("weight", weight),
                ("flags", LINK_ENABLED),
            ],
        );
    }

    fn write(&self, folder: &Path) -> io::Result<()> {
        for (path, text) in &self.0 {
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, text)?;
        }
        Ok(())
    }
}

/// Gives the folder in `parent` that describes `devices`, and writes it if it is missing.
pub fn publish(parent: &Path, devices: &[Device]) -> io::Result<PathBuf> {
    // SAFETY: `sysconf` has no preconditions.
    let cpu_cores = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) };
    let files = Files::new(devices, cpu_cores.max(1) as u64);

    // With the content in its name, a folder left by another build or machine is never reused.
    let mut content = DefaultHasher::new();
    files.hash(&mut content);
    let names: String = devices
        .iter()
        .map(|device| format!("{}-", device.architecture))
        .collect();
    let folder = parent.join(format!("{names}{:016x}", content.finish()));
    if folder.is_dir() {
        return Ok(folder);
    }

    // A rename shows the folder complete or not at all, and fails for all but the first process.
    let time = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let draft = parent.join(format!("draft-{}-{time}", process::id()));
    if let Err(error) = files
        .write(&draft)
        .and_then(|()| fs::rename(&draft, &folder))
    {
        // A draft that stays behind does no harm.
        let _ = fs::remove_dir_all(&draft);
        if !folder.is_dir() {
            return Err(error);
        }
    }
    Ok(folder)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::parse_list;

    #[test]
    fn each_device_is_a_node_linked_to_the_cpu_and_its_peers() {
        let files = Files::new(&parse_list("gfx90c,gfx1031").unwrap(), 6);
        for (path, line) in [
            ("0/properties", "cpu_cores_count 6"),
            ("0/properties", "io_links_count 2"),
            ("0/io_links/1/properties", "node_to 2"),
            ("1/properties", "gfx_target_version 90012"),
            ("1/properties", "wave_front_size 64"),
            ("2/properties", "gfx_target_version 100301"),
            ("2/properties", "wave_front_size 32"),
            ("2/properties", "drm_render_minor 129"),
            ("2/io_links/0/properties", "node_to 0"),
            ("2/p2p_links/0/properties", "node_to 1"),
            ("2/mem_banks/0/properties", "size_in_bytes 4294967296"),
            ("2/gpu_id", "1001"),
        ] {
            let text = &files.0[&format!("sys/kfd/topology/nodes/{path}")];
            assert!(
                text.lines().any(|found| found == line),
                "{path} lacks `{line}`:\n{text}"
            );
        }
        assert!(files.0.contains_key("dri/renderD129"));
    }

    #[test]
    fn each_device_list_gets_one_folder() {
        let parent = std::env::temp_dir().join(format!("gpu-model-test-{}", process::id()));
        let folder = |list| publish(&parent, &parse_list(list).unwrap()).unwrap();
        let first = folder("gfx908");
        assert_eq!(folder("gfx908"), first);
        assert_ne!(folder("gfx908,gfx908"), first);
        assert_eq!(fs::read_dir(&parent).unwrap().count(), 2);
        assert_eq!(
            fs::read_to_string(first.join("sys/kfd/topology/nodes/1/gpu_id")).unwrap(),
            "1000\n"
        );
        fs::remove_dir_all(parent).unwrap();
    }
}
