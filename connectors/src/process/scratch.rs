//! Temporary folders that do not stay behind.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::sys::statvfs::statvfs;
use tempfile::TempDir;

use super::watchdog::Watchdog;
use crate::Error;
use crate::error::IoContext;

const PREFIX: &str = "gdbfuzz-store-";
const LOCK: &str = "in-use";
const ROOM_IN_MEMORY: u128 = 4 << 30;

/// Removed when dropped; by its watchdog if gdbfuzz is killed; by a later run if both are.
pub(crate) struct Scratch {
    folder: TempDir,
    _watchdog: Watchdog,
    _lock: File,
}

impl Scratch {
    pub fn new() -> Result<Scratch, Error> {
        Scratch::within(&store_root())
    }

    pub fn within(root: &Path) -> Result<Scratch, Error> {
        let making = || format!("make a temporary folder in {}", root.display());
        let mut builder = tempfile::Builder::new();
        builder.prefix(PREFIX).permissions(Permissions::from_mode(0o700));
        // Neo4j refuses a path with `.` or `..` in it.
        let folder = root.canonicalize().and_then(|root| builder.tempdir_in(root));
        let folder = folder.during(making())?;
        // The lock gets its name only once it is held, or another run could sweep the folder.
        let unnamed = folder.path().join("lock");
        let lock = File::create(&unnamed).during(making())?;
        lock.lock().during(making())?;
        fs::rename(unnamed, folder.path().join(LOCK)).during(making())?;
        sweep(root, lock.metadata().during(making())?.uid());
        Ok(Scratch { _watchdog: Watchdog::of_folder(folder.path())?, folder, _lock: lock })
    }

    /// Whether a folder of this name is one of these.
    pub fn is_name(name: &OsStr) -> bool {
        name.to_string_lossy().starts_with(PREFIX)
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// An empty folder of this name inside it.
    pub fn fresh_folder(&self, name: &str) -> Result<PathBuf, Error> {
        let folder = self.path().join(name);
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).during(format!("make {}", folder.display()))?;
        Ok(folder)
    }
}

/// A store in memory spares each commit its wait for the disk.
fn store_root() -> PathBuf {
    let in_memory = Path::new("/dev/shm");
    let has_room = statvfs(in_memory).is_ok_and(|stats| {
        u128::from(stats.blocks_available()) * u128::from(stats.fragment_size()) >= ROOM_IN_MEMORY
    });
    if has_room && std::env::var_os("TMPDIR").is_none() {
        in_memory.into()
    } else {
        std::env::temp_dir()
    }
}

fn sweep(root: &Path, owner: u32) {
    for entry in fs::read_dir(root).into_iter().flatten().flatten() {
        let is_ours = Scratch::is_name(&entry.file_name())
            && entry.metadata().is_ok_and(|folder| folder.is_dir() && folder.uid() == owner);
        if is_ours && File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_stores_of_dead_runs_are_swept() {
        let root = tempfile::tempdir().unwrap();
        let live = Scratch::within(root.path()).unwrap();
        let [stale, foreign] = [format!("{PREFIX}stale"), "other".into()].map(|name| {
            let folder = root.path().join(name);
            fs::create_dir(&folder).unwrap();
            fs::write(folder.join(LOCK), "").unwrap();
            folder
        });
        let next = Scratch::within(root.path()).unwrap().path().to_owned();
        assert!(live.path().exists() && foreign.exists());
        assert!(!stale.exists() && !next.exists());
    }
}
