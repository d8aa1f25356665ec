//! The text of a statement in any language.

/// The longest statement that a parser takes.
pub const MAX_STATEMENT_BYTES: usize = 1 << 20;

/// This is FNV-1a, because the standard library's hasher may change between releases.
pub fn stable_hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}
