//! The macro that makes an enum of a table of weights, so that a misspelt name does not compile.

/// Declares a table of weights: its chances, and then the shares of each choice.
///
/// ```text
/// weights! {
///     pub enum Weather;
///     chances { Rain = 30, }
///     choice "wind" { WindFromWest = 3, WindFromEast = 1, }
/// }
/// ```
#[macro_export]
macro_rules! weights {
    (
        $(#[$attribute:meta])* $visibility:vis enum $table:ident;
        chances { $($chance:ident = $percent:literal,)* }
        $(choice $choice:literal { $($share:ident = $parts:literal,)+ })*
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $visibility enum $table { $($chance,)* $($($share,)+)* }

        impl $crate::Weight for $table {
            const TABLE: &'static [$crate::WeightEntry] = &[
                $($crate::WeightEntry { name: stringify!($chance), default: $percent, choice: None },)*
                $($($crate::WeightEntry {
                    name: stringify!($share),
                    default: $parts,
                    choice: Some($choice),
                },)+)*
            ];

            fn index(self) -> usize {
                self as usize
            }
        }
    };
}
