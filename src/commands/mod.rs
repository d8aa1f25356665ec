pub mod check;
pub mod features;
pub mod fuzz;
pub mod generate;
pub mod install;
pub mod replay;
