//! installs, starts and talks to each engine
