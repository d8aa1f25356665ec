//! from a seed to schemas, graphs and queries
