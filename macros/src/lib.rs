//! The procedural macros of cuport. Use them through the `cuport` crate.
