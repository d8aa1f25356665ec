//! fingerprints, groups, known issues and reports
