//! Holds candle's GPU operations, in every type, to its CPU back end.
//!
//! Each test ends with the number of cases that it compared, and the number that candle refused
//! as `exceptions` foretold.

mod by_name;
mod elementwise;
mod exceptions;
mod harness;
mod layers;
mod moving;
mod quantised;
mod reducing;
