//! 64-bit integers on a device that has none.
