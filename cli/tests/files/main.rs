//! The subcommands that only read files. Python saved those in `samples`, through `samples/make.py`.

mod bad_files;
mod compare;
mod formats;
mod inspect;
mod map;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::io::{Cursor, Write};

use bytemuck::NoUninit;
use support::hiprs;
use tempfile::TempDir;
use zip::CompressionMethod;
use zip::write::{SimpleFileOptions, ZipWriter};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples");

fn npy_header(descr: &str, is_fortran: bool, shape: &str) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let text = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}}}\n");
    let length = (text.len() as u16).to_le_bytes();
    [b"\x93NUMPY\x01\x00", &length[..], text.as_bytes()].concat()
}

fn npy<T: NoUninit>(code: &str, is_fortran: bool, shape: &[usize], elements: &[T]) -> Vec<u8> {
    let shape: String = shape.iter().map(|length| format!("{length},")).collect();
    let header = npy_header(&format!("'<{code}'"), is_fortran, &format!("({shape})"));
    [&header, bytemuck::cast_slice(elements)].concat()
}

fn npz(method: CompressionMethod, members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(method);
    for (name, bytes) in members {
        writer.start_file(name, options).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn safetensors(header: &str, data: &[u8]) -> Vec<u8> {
    [
        &(header.len() as u64).to_le_bytes(),
        header.as_bytes(),
        data,
    ]
    .concat()
}

fn folder_with(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    folder
}

#[test]
fn each_help_has_an_example() {
    for command in ["doctor", "build", "inspect", "compare"] {
        hiprs(".", &format!("{command} --help")).says(0, &format!("Example:\n  hiprs {command}"));
    }
}
