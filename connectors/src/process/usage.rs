//! What `/proc` says of processes.

use std::fs;

use nix::unistd::{Pid, getpgid};

pub(super) fn members(group: Pid) -> Vec<Pid> {
    let all = fs::read_dir("/proc").into_iter().flatten().flatten();
    let ids = all.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    ids.map(Pid::from_raw).filter(|id| getpgid(Some(*id)) == Ok(group)).collect()
}

/// The pages that it has written to. Those of a mapped file can be dropped, and do not count.
pub(super) fn bytes_used(process: Pid) -> u64 {
    let status = read(process, "status");
    let kibibytes = ["RssAnon:", "RssShmem:", "VmSwap:"].map(|name| number_after(name, &status));
    kibibytes.into_iter().flatten().sum::<u64>() << 10
}

pub(super) fn open_files(process: Pid) -> u64 {
    fs::read_dir(format!("/proc/{process}/fd")).map_or(0, Iterator::count) as u64
}

pub(super) fn open_files_limit(process: Pid) -> Option<u64> {
    number_after("Max open files", &read(process, "limits"))
}

fn read(process: Pid, name: &str) -> String {
    fs::read_to_string(format!("/proc/{process}/{name}")).unwrap_or_default()
}

fn number_after(name: &str, text: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}
