//! The built program, used as a user would use it.

mod check;
mod corpus;
mod experiments;
mod fuzzing;
mod gremlin;
mod histories;
mod hunted;
mod known_faults;
mod nightly;
mod pinned;
mod replay;
mod report;
mod servers;
mod speed;
mod steering;
mod support;
mod tables;
mod test_command;
mod usage;
