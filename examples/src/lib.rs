//! The programs are in `examples/`. This library only runs those in the repository's README.
#![cfg_attr(doctest, doc = include_str!("../../README.md"))]
