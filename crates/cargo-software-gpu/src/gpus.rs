//! The GPUs that `--devices` can name.

use anyhow::{bail, ensure, Result};

/// What the software GPU is when nothing names a device.
pub const DEFAULT: &str = "gfx908";

/// As many as the software GPU has room for.
const MAX_DEVICES: usize = 8;

/// Architectures whose kernels run, with the names on their boxes. A brand stands once in its row.
pub const PRODUCTS: [(&str, &str); 17] = [
    ("gfx900", "Radeon RX Vega 56, RX Vega 64, Instinct MI25"),
    ("gfx906", "Radeon VII, Instinct MI50, MI60"),
    ("gfx908", "Instinct MI100"),
    ("gfx90a", "Instinct MI210, MI250, MI250X"),
    ("gfx90c", "Ryzen 5600G, 5700G"),
    ("gfx942", "Instinct MI300X, MI325X"),
    (
        "gfx1030",
        "Radeon RX 6800, RX 6800 XT, RX 6900 XT, RX 6950 XT",
    ),
    ("gfx1031", "Radeon RX 6700 XT, RX 6750 XT"),
    ("gfx1032", "Radeon RX 6600, RX 6600 XT, RX 6650 XT"),
    (
        "gfx1100",
        "Radeon RX 7900 XTX, RX 7900 XT, RX 7900 GRE, PRO W7900",
    ),
    ("gfx1101", "Radeon RX 7700 XT, RX 7800 XT"),
    ("gfx1102", "Radeon RX 7600, RX 7600 XT"),
    ("gfx1103", "Radeon 760M, 780M"),
    ("gfx1150", "Radeon 880M, 890M"),
    ("gfx1151", "Radeon 8050S, 8060S, Ryzen AI Max+ 395"),
    ("gfx1200", "Radeon RX 9060, RX 9060 XT"),
    ("gfx1201", "Radeon RX 9070, RX 9070 XT, AI PRO R9700"),
];

/// The architecture of each device in the value of `--devices`.
pub fn parse_list(text: &str) -> Result<Vec<String>> {
    if let Ok(count @ 1..=MAX_DEVICES) = text.trim().parse() {
        return Ok(vec![DEFAULT.to_owned(); count]);
    }
    let mut devices = Vec::new();
    for name in text.split(',').filter(|name| !name.trim().is_empty()) {
        let Some(architecture) = architecture_of(name) else {
            bail!(
                "no GPU is named {:?}; use a number from 1 to {MAX_DEVICES}, or a list such as \
                 gfx90c,gfx908 or \"RX 7900 XTX\". --help lists the GPUs",
                name.trim()
            );
        };
        devices.push(architecture);
    }
    ensure!(
        (1..=MAX_DEVICES).contains(&devices.len()),
        "{text:?} names {} devices; name 1 to {MAX_DEVICES}",
        devices.len()
    );
    Ok(devices)
}

/// An architecture outside the table passes, since the software GPU lists more than it runs.
fn architecture_of(name: &str) -> Option<String> {
    let name = name.trim().to_ascii_lowercase();
    if let Some(digits) = name.strip_prefix("gfx") {
        let is_hexadecimal = digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        return (is_hexadecimal && matches!(digits.len(), 3 | 4)).then_some(name);
    }
    let key = model_of(&name);
    let has_it = |products: &str| products.split(',').any(|product| model_of(product) == key);
    let (architecture, _) = PRODUCTS.iter().find(|(_, products)| has_it(products))?;
    Some((*architecture).to_owned())
}

/// A product's name without its brand, case, spaces and punctuation.
fn model_of(product: &str) -> String {
    let mut model = product.to_ascii_lowercase();
    model.retain(|character| character.is_ascii_alphanumeric());
    let brands = ["amd", "radeon", "instinct", "ryzen", "ai", "pro", "rx"];
    let strip = |rest, brand| str::strip_prefix(rest, brand).unwrap_or(rest);
    brands.into_iter().fold(&*model, strip).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_mixes_architectures_and_products() {
        let list = parse_list(" GFX90C, AMD Radeon™ RX 7900 XTX,mi300x , 9070xt,gfx803,");
        let expected = ["gfx90c", "gfx1100", "gfx942", "gfx1201", "gfx803"];
        assert_eq!(list.unwrap(), expected);
        assert_eq!(parse_list(" 2\n").unwrap(), ["gfx908", "gfx908"]);
    }

    #[test]
    fn each_product_gives_its_own_architecture_however_it_is_typed() {
        let mut random = fastrand::Rng::with_seed(1);
        for (architecture, products) in PRODUCTS {
            for product in products.split(", ").flat_map(|product| [product; 20]) {
                let retype = |character: char| match character {
                    ' ' => ["", " ", "-", "_", "\u{a0}"][random.usize(..5)].to_owned(),
                    _ if random.bool() => character.to_lowercase().to_string(),
                    _ => character.to_uppercase().to_string(),
                };
                let typed: String = product.chars().map(retype).collect();
                assert_eq!(parse_list(&typed).unwrap(), [architecture], "{typed}");
            }
        }
    }

    #[test]
    fn anything_else_is_refused() {
        let nine = "gfx908,".repeat(9);
        for text in [
            "", ",", "0", "9", "gfx", "gfx*08", "gfx../a", "radeon", "RX 7900", "RTX 4090", &nine,
        ] {
            assert!(parse_list(text).is_err(), "{text}");
        }
    }
}
