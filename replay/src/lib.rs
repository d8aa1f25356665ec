//! the executor, the iteration log and the reducer
