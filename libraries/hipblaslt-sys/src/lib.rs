#![doc = include_str!("../README.md")]

pub mod rocm7;

hip_sys::library!();
