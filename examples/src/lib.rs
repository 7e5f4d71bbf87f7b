//! The programs are in `examples/`. This library only runs the one in the repository's README.
#![cfg_attr(doctest, doc = include_str!("../../README.md"))]
