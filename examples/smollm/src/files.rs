//! Finds a model's files in a folder, or downloads them once.

use std::path::{Path, PathBuf};
use std::{env, fs, io, process};

use anyhow::{ensure, Context, Result};

/// The file `name` of `model`, which is a folder, or else a name on Hugging Face.
pub fn file(model: &str, name: &str) -> Result<PathBuf> {
    if Path::new(model).is_dir() {
        let path = Path::new(model).join(name);
        ensure!(path.is_file(), "the folder {model} has no {name}");
        return Ok(path);
    }
    let is_word =
        |word: &str| word.starts_with(char::is_alphanumeric) && !word.contains(['/', '\\', ':']);
    let is_name = model
        .split_once('/')
        .is_some_and(|(owner, rest)| is_word(owner) && is_word(rest));
    ensure!(
        is_name,
        "{model} is no folder, and no name such as HuggingFaceTB/SmolLM2-135M-Instruct"
    );
    let cache = dirs::cache_dir().context("there is no cache folder; pass a folder to --model")?;
    let dir = cache.join("smollm").join(model);
    if !dir.join(name).exists() {
        download(model, name, &dir).with_context(|| {
            format!("{model} is no folder, and its {name} cannot be downloaded")
        })?;
    }
    Ok(dir.join(name))
}

fn download(model: &str, name: &str, dir: &Path) -> Result<()> {
    let hub = env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
    let response = ureq::get(&format!("{hub}/{model}/resolve/main/{name}")).call()?;
    eprintln!("Downloading {name} to {}", dir.display());
    fs::create_dir_all(dir)?;
    // So that an interrupted download is not taken for the file.
    let draft = dir.join(format!("{name}.{}.part", process::id()));
    io::copy(&mut response.into_reader(), &mut fs::File::create(&draft)?)?;
    Ok(fs::rename(draft, dir.join(name))?)
}
