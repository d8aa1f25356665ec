//! The folders of a server that gdbfuzz starts, and the engine options that move them.
//!
//! An option is known to name a place by its value, whatever it is called. It gets a new folder
//! inside the one that it names, so a reset can only ever delete what the server itself wrote.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use crate::confine::Reach;
use crate::error::IoContext;
use crate::process::Scratch;
use crate::secrets::names_a_secret;
use crate::{Error, Settings, Target};

const HOME: &str = "store";

pub(crate) struct Store {
    scratch: Scratch,
    /// For each option that names a folder, by its key.
    annexes: Vec<(String, Scratch)>,
}

impl Store {
    pub fn new(target: &Target) -> Result<Store, Error> {
        let mut folders = Vec::new();
        for (key, value) in &target.settings.engine_options {
            if let Some(folder) = folder_named(target, key, value)? {
                folders.retain(|(earlier, _)| *earlier != key);
                folders.push((key, folder));
            }
        }
        let mut annexes = Vec::new();
        for (key, folder) in folders {
            fs::create_dir_all(folder).during(format!("make the folder for {key}"))?;
            annexes.push((key.clone(), Scratch::within(folder)?));
        }
        Ok(Store { scratch: Scratch::new()?, annexes })
    }

    /// The server's working folder.
    pub fn home(&self) -> PathBuf {
        self.scratch.path().join(HOME)
    }

    pub fn log(&self) -> PathBuf {
        self.scratch.path().join("server.log")
    }

    /// Leaves in the home only a link to each option's folder, which [`placed`] follows.
    pub fn empty(&self) -> Result<(), Error> {
        let home = self.scratch.fresh_folder(HOME)?;
        for (key, annex) in &self.annexes {
            symlink(annex.fresh_folder(HOME)?, link(&home, key))
                .during(format!("link to the folder for {key}"))?;
        }
        Ok(())
    }
}

/// The engine options as the server in `home` is to get them, and all that it may then use.
pub(crate) fn placed(settings: &Settings, home: &Path) -> (Vec<(String, String)>, Reach) {
    let mut options = settings.engine_options.clone();
    let mut reach = Reach::of_statements(settings);
    reach.write.push(home.into());
    for (key, value) in &mut options {
        if let Ok(annex) = link(home, key).read_link() {
            *value = annex.display().to_string();
            // A server may remove the folder and make it again.
            reach.write.extend(annex.parent().map(PathBuf::from));
        } else if value.trim().starts_with('/') {
            reach.read.push(value.trim().into());
        }
    }
    (options, reach)
}

fn link(home: &Path, key: &str) -> PathBuf {
    home.join(format!("option-{key}"))
}

/// The folder outside the home in which this option would have the server write.
fn folder_named<'a>(target: &Target, key: &str, value: &'a str) -> Result<Option<&'a Path>, Error> {
    let mistake = |why: &str| Err(Error::Usage(format!("the engine option {key:?} {why}")));
    let value = value.trim();
    // An engine may take a backslash for a slash, and only the first of a list.
    let leads_out = |path: &str| {
        path.trim().starts_with(['/', '\\']) || path.split(['/', '\\']).any(|it| it.trim() == "..")
    };
    if !value.split(',').any(leads_out) || names_a_secret(key) {
        return Ok(None);
    }
    let path = Path::new(value);
    let goes_up = path.components().any(|part| part == Component::ParentDir);
    if !path.is_absolute() || goes_up || value.contains([',', '\\']) {
        return mistake(
            "leads out of the server's own folder: give one absolute path, with no `..`, comma or backslash",
        );
    }
    if path.is_file() || target.only_reads(key) {
        return Ok(None);
    }
    match first_file(path) {
        None => Ok(Some(path)),
        Some(file) => mistake(&format!(
            "names a folder that holds {file:?}, and each reset empties a store: \
             name an empty or new folder"
        )),
    }
}

/// Not counting the stores of other workers.
fn first_file(folder: &Path) -> Option<PathBuf> {
    let mut entries = fs::read_dir(folder).ok()?.flatten();
    entries.find_map(|entry| match entry.file_type() {
        Ok(kind) if kind.is_dir() && Scratch::is_name(&entry.file_name()) => None,
        Ok(kind) if kind.is_dir() => first_file(&entry.path()),
        _ => Some(entry.path()),
    })
}
