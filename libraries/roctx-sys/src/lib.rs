#![doc = include_str!("../README.md")]

hip_sys::library!();
