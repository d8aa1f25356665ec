//! Confinement by Landlock, which needs no privileges and holds for all that a process starts.

use std::io;
use std::os::fd::IntoRawFd;
use std::sync::LazyLock;

use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, RulesetStatus, path_beneath_rules,
};
use nix::fcntl::{OFlag, open};
use nix::sys::stat::Mode;
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter, apply_filter};
use tokio::process::Command;

use super::{Reach, system};

/// Before this version no file could be moved to another folder, which the engines do.
const OLDEST: ABI = ABI::V2;
/// An older kernel enforces those of its rights that it knows.
const WANTED: ABI = ABI::V4;

pub(super) fn is_able() -> bool {
    static IS_ABLE: LazyLock<bool> = LazyLock::new(|| {
        let required = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        required.handle_access(AccessFs::from_all(OLDEST)).and_then(Ruleset::create).is_ok()
    });
    *IS_ABLE
}

pub(super) fn restrict(command: &mut Command, reach: &Reach) -> Result<(), RulesetError> {
    let (read, all) = (AccessFs::from_read(WANTED), AccessFs::from_all(WANTED));
    let rules = Ruleset::default()
        .handle_access(all)?
        .handle_access(AccessNet::ConnectTcp)?
        .create()?
        .add_rules(path_beneath_rules(system::readable(), read))?
        .add_rules(path_beneath_rules(system::WRITABLE, all))?
        .add_rules(path_beneath_rules(&reach.read, read))?
        .add_rules(path_beneath_rules(&reach.write, all))?;
    let enter = move || match enter(rules.try_clone()?) {
        Ok(RulesetStatus::FullyEnforced | RulesetStatus::PartiallyEnforced) => Ok(()),
        _ => Err(io::ErrorKind::PermissionDenied.into()),
    };
    // SAFETY: between fork and exec the closure only makes system calls, and does not allocate.
    unsafe { command.pre_exec(enter) };
    Ok(())
}

pub(super) fn ignore_setsid(command: &mut Command) -> Result<(), seccompiler::BackendError> {
    let (calls, succeed) = ([(nix::libc::SYS_setsid, Vec::new())].into(), SeccompAction::Errno(0));
    let architecture = std::env::consts::ARCH.try_into()?;
    let filter = SeccompFilter::new(calls, SeccompAction::Allow, succeed, architecture)?;
    let program = BpfProgram::try_from(filter)?;
    let apply = move || apply_filter(&program).map_err(|_| io::ErrorKind::PermissionDenied.into());
    // SAFETY: between fork and exec the closure only makes system calls, and does not allocate.
    unsafe { command.pre_exec(apply) };
    Ok(())
}

/// Runs in the child, since only there does `/proc/self` lead to the engine's process.
fn enter(mut rules: RulesetCreated) -> Result<RulesetStatus, RulesetError> {
    let files = system::OWN_FILES.iter().map(|path| (path, AccessFs::ReadFile));
    let listings = system::OWN_LISTINGS.iter().map(|path| (path, AccessFs::ReadDir));
    for (path, access) in files.chain(listings) {
        if let Ok(file) = open(*path, OFlag::O_PATH, Mode::empty()) {
            rules = rules.add_rule(PathBeneath::new(&file, access))?;
            // It stays open, or the kernel could make the entry anew, without its rule.
            let _ = file.into_raw_fd();
        }
    }
    Ok(rules.restrict_self()?.ruleset)
}
