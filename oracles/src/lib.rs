//! from a query to checks
