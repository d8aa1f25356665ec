//! What a program needs of Linux in order to run. None of it is the user's data.

use std::env;
use std::ffi::CStr;
use std::path::{Path, PathBuf};

pub(super) const WRITABLE: [&str; 1] = ["/dev/null"];

/// Runtimes find their stack, mounts and limits here. `environ` and `cmdline` are left out.
pub(super) const OWN_FILES: [&CStr; 7] = [
    c"/proc/self/cgroup",
    c"/proc/self/maps",
    c"/proc/self/mountinfo",
    c"/proc/self/mounts",
    c"/proc/self/stat",
    c"/proc/self/statm",
    c"/proc/self/status",
];
pub(super) const OWN_LISTINGS: [&CStr; 2] = [c"/proc/self/fd", c"/proc/self/task"];

const READABLE: &[&str] = &[
    "/dev/random",
    "/dev/urandom",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/gnu/store",
    "/home/linuxbrew/.linuxbrew/Cellar",
    "/lib64",
    "/nix/store",
    "/proc/cgroups",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/proc/stat",
    "/proc/sys/net/core/somaxconn",
    "/proc/sys/vm",
    "/sys/devices/system/cpu",
    "/sys/fs/cgroup",
    "/sys/kernel/mm",
    "/usr/lib/locale",
    "/usr/lib64",
    "/usr/local/lib",
    "/usr/share/zoneinfo",
];

pub(super) fn readable() -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = READABLE.iter().map(PathBuf::from).collect();
    for folder in ["/lib", "/usr/lib"].map(Path::new) {
        // Debian keeps its libraries apart from the rest.
        let libraries = folder.join(format!("{}-linux-gnu", env::consts::ARCH));
        paths.push(if libraries.is_dir() { libraries } else { folder.into() });
    }
    for list in ["LD_LIBRARY_PATH", "LD_PRELOAD"].into_iter().filter_map(env::var_os) {
        paths.extend(env::split_paths(&list).filter(|path| path.is_absolute()));
    }
    paths
}
