use std::collections::HashMap;
use std::{fmt, mem};

use serde::{Deserialize, Serialize};

use crate::metadata::{read_args, write_args};

/// What a compiler recorded about one kernel. A count that it did not record is 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kernel {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".args", default)]
    #[serde(serialize_with = "write_args", deserialize_with = "read_args")]
    args: Vec<Arg>,
    /// Empty, or one for each argument.
    #[serde(rename = ".hip_rs.arg_names", default)]
    arg_names: Vec<String>,
    #[serde(rename = ".group_segment_fixed_size")]
    shared_bytes: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    private_bytes: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    max_block_size: Option<u32>,
    #[serde(rename = ".wavefront_size")]
    wavefront_size: Option<u32>,
    #[serde(rename = ".sgpr_count")]
    scalar_registers: u32,
    #[serde(rename = ".vgpr_count")]
    vector_registers: u32,
    #[serde(rename = ".sgpr_spill_count", default)]
    scalar_spills: u32,
    #[serde(rename = ".vgpr_spill_count", default)]
    vector_spills: u32,
}

impl Kernel {
    /// A kernel of which only the symbol's name and the arguments are known.
    pub fn new(name: impl Into<String>, args: Vec<Arg>) -> Self {
        let name = name.into();
        Self {
            name,
            args,
            ..Self::default()
        }
    }

    /// Sets [`shared_bytes`](Self::shared_bytes).
    #[must_use]
    pub fn with_shared_bytes(self, shared_bytes: u32) -> Self {
        Self {
            shared_bytes,
            ..self
        }
    }

    /// Sets [`max_block_size`](Self::max_block_size).
    #[must_use]
    pub fn with_max_block_size(self, max_block_size: Option<u32>) -> Self {
        Self {
            max_block_size,
            ..self
        }
    }

    /// Sets each argument's [`element`](Arg::element), if there is one for each.
    #[must_use]
    pub fn with_elements(mut self, elements: &[Option<ElementType>]) -> Self {
        if elements.len() == self.args.len() {
            self.args
                .iter_mut()
                .zip(elements)
                .for_each(|(arg, &element)| arg.element = element);
        }
        self
    }

    /// Sets each [`arg_name`](Self::arg_name), if there is one for each argument.
    #[must_use]
    pub fn with_arg_names(mut self, names: &[String]) -> Self {
        if names.len() == self.args.len() {
            self.arg_names = names.to_vec();
        }
        self
    }

    /// Gives `kernels` the types and names of their arguments from those of the same name in `typed`.
    pub(crate) fn copy_types(kernels: &mut [Self], typed: &[Self]) {
        let typed: HashMap<_, _> = typed.iter().map(|kernel| (&kernel.name, kernel)).collect();
        for kernel in kernels {
            if let Some(typed) = typed.get(&kernel.name) {
                let elements: Vec<_> = typed.args.iter().map(Arg::element).collect();
                *kernel = mem::take(kernel)
                    .with_elements(&elements)
                    .with_arg_names(&typed.arg_names);
            }
        }
    }

    /// The source's name for an argument, counted from 0, if that was recorded.
    pub fn arg_name(&self, index: usize) -> Option<&str> {
        self.arg_names
            .get(index)
            .map(String::as_str)
            .filter(|name| !name.is_empty())
    }

    /// The name that `hipModuleGetFunction` takes: mangled, unless the kernel is `extern "C"`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The arguments that a launch passes, without those that the runtime adds.
    pub fn args(&self) -> &[Arg] {
        &self.args
    }

    /// Bytes of statically sized shared memory in each block.
    pub fn shared_bytes(&self) -> u32 {
        self.shared_bytes
    }

    /// Bytes of private (scratch) memory for each thread.
    pub fn private_bytes(&self) -> u32 {
        self.private_bytes
    }

    /// The most threads that a block may have.
    pub fn max_block_size(&self) -> Option<u32> {
        self.max_block_size
    }

    /// The wavefront size that the kernel was compiled for.
    pub fn wavefront_size(&self) -> Option<u32> {
        self.wavefront_size
    }

    /// Scalar registers (SGPRs) for each wavefront.
    pub fn scalar_registers(&self) -> u32 {
        self.scalar_registers
    }

    /// Vector registers (VGPRs) for each thread.
    pub fn vector_registers(&self) -> u32 {
        self.vector_registers
    }

    /// How many scalar registers the compiler spilled.
    pub fn scalar_spills(&self) -> u32 {
        self.scalar_spills
    }

    /// How many vector registers the compiler spilled.
    pub fn vector_spills(&self) -> u32 {
        self.vector_spills
    }
}

/// One argument of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Arg {
    offset: u32,
    size: u32,
    kind: ArgKind,
    pub(crate) element: Option<ElementType>,
}

impl Arg {
    /// An argument of `size` bytes at `offset` among the kernel's arguments.
    pub const fn new(offset: u32, size: u32, kind: ArgKind) -> Self {
        Self {
            offset,
            size,
            kind,
            element: None,
        }
    }

    /// The offset in bytes from the first argument.
    pub const fn offset(&self) -> u32 {
        self.offset
    }

    /// The size in bytes.
    pub const fn size(&self) -> u32 {
        self.size
    }

    /// Whether it is a pointer.
    pub const fn kind(&self) -> ArgKind {
        self.kind
    }

    /// The number that it is or points to. Only code that hip-compile made records this.
    pub const fn element(&self) -> Option<ElementType> {
        self.element
    }
}

/// The type of a number, or of those in a vector. It has no sign, as kernels mix signs freely.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ElementType {
    Int8,
    Int16,
    Int32,
    Int64,
    F16,
    Bf16,
    F32,
    F64,
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Int8 => "an 8-bit integer",
            Self::Int16 => "a 16-bit integer",
            Self::Int32 => "a 32-bit integer",
            Self::Int64 => "a 64-bit integer",
            Self::F16 => "__half",
            Self::Bf16 => "bfloat16",
            Self::F32 => "float",
            Self::F64 => "double",
        })
    }
}

/// How an argument is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ArgKind {
    /// A pointer. AMD's compiler may also pass a struct that holds just one pointer this way.
    Pointer,
    /// A number, vector or struct.
    Value,
    /// The compiler does not say.
    Unknown,
}
