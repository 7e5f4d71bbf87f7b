use std::fmt;

use crate::{Error, Family, Target};

/// The four words that `buffer_load` and `buffer_store` instructions take.
///
/// It has the size and alignment of a kernel's `uint4`, and is passed to a kernel by value. What
/// the bits mean depends on the target: see [`builder`](Self::builder) and [`decode`](Self::decode).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub struct BufferDescriptor([u32; 4]);

impl BufferDescriptor {
    /// The descriptor with these words, lowest first.
    pub const fn from_words(words: [u32; 4]) -> Self {
        Self(words)
    }

    /// The words, lowest first.
    pub const fn words(self) -> [u32; 4] {
        self.0
    }

    /// Whether every word is zero.
    pub const fn is_zero(self) -> bool {
        matches!(self.0, [0, 0, 0, 0])
    }

    /// Starts a plain byte buffer for `target`, with base, stride and records at zero.
    ///
    /// # Errors
    /// The target is older than gfx9 or of an unknown family.
    pub fn builder(target: &Target) -> Result<BufferFields, Error> {
        let layout = Layout::of(target)?;
        let bits = u128::from(layout.plain_last_word()) << 96;
        Ok(BufferFields { layout, bits })
    }

    /// The fields as `target` reads them.
    ///
    /// # Errors
    /// The target is older than gfx9 or of an unknown family.
    pub fn decode(self, target: &Target) -> Result<BufferFields, Error> {
        let words = self.0.iter().rev();
        Ok(BufferFields {
            layout: Layout::of(target)?,
            bits: words.fold(0, |bits, &word| bits << 32 | u128::from(word)),
        })
    }
}

impl fmt::Display for BufferDescriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b, c, d] = self.0;
        f.pad(&format!(
            "Buffer(desc0={a:#x}, desc1={b:#x}, desc2={c:#x}, desc3={d:#x})"
        ))
    }
}

/// A field of a [`BufferDescriptor`]. Of these, gfx125x has only the first three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BufferField {
    /// The address of the first byte.
    Base,
    /// The size of a record in bytes, or 0 for a byte buffer.
    Stride,
    /// The number of records, or of bytes if the stride is 0.
    Records,
    /// Where each of the four loaded components comes from, three bits for each.
    DstSel,
    /// The numeric format (gfx9).
    NumFormat,
    /// The data format (gfx9).
    DataFormat,
    /// The combined format (gfx10 to gfx120x).
    Format,
    /// The index stride of a swizzled buffer.
    IndexStride,
    /// Whether the thread's lane is added to the index.
    AddTid,
    /// How accesses are checked against the bounds (gfx10 to gfx120x).
    OobSelect,
    /// The kind of resource; 0 is a buffer.
    Type,
}

impl fmt::Display for BufferField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Base => "base",
            Self::Stride => "stride",
            Self::Records => "records",
            Self::DstSel => "dst_sel",
            Self::NumFormat => "num_format",
            Self::DataFormat => "data_format",
            Self::Format => "format",
            Self::IndexStride => "index_stride",
            Self::AddTid => "add_tid",
            Self::OobSelect => "oob_select",
            Self::Type => "type",
        })
    }
}

/// A [`BufferDescriptor`] seen through one target's layout, to read and change its fields.
///
/// Bits that belong to no known field are kept as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferFields {
    layout: Layout,
    bits: u128,
}

impl BufferFields {
    /// The value of a field, or `None` if the target lacks it.
    pub fn get(self, field: BufferField) -> Option<u64> {
        let (low, width) = self.layout.position(field)?;
        Some((self.bits >> low) as u64 & ((1 << width) - 1))
    }

    /// Changes one field.
    ///
    /// # Errors
    /// The target lacks the field, or the value does not fit it.
    pub fn with(mut self, field: BufferField, value: u64) -> Result<Self, Error> {
        let (low, bits) = self
            .layout
            .position(field)
            .ok_or(Error::NoSuchField(field))?;
        if value >> bits != 0 {
            return Err(Error::FieldRange { field, value, bits });
        }
        self.bits &= !(((1 << bits) - 1) << low);
        self.bits |= u128::from(value) << low;
        Ok(self)
    }

    /// The address of the first byte.
    pub fn base(self) -> u64 {
        self.get(BufferField::Base).unwrap_or_default()
    }

    /// The size of a record in bytes, or 0 for a byte buffer.
    pub fn stride(self) -> u64 {
        self.get(BufferField::Stride).unwrap_or_default()
    }

    /// The number of records, or of bytes if the stride is 0.
    pub fn records(self) -> u64 {
        self.get(BufferField::Records).unwrap_or_default()
    }

    /// [`with`](Self::with) for the base: 48 bits, or 57 on gfx125x.
    pub fn with_base(self, address: u64) -> Result<Self, Error> {
        self.with(BufferField::Base, address)
    }

    /// [`with`](Self::with) for the stride: 14 bits.
    pub fn with_stride(self, bytes: u64) -> Result<Self, Error> {
        self.with(BufferField::Stride, bytes)
    }

    /// [`with`](Self::with) for the records: 32 bits, or 45 on gfx125x.
    pub fn with_records(self, count: u64) -> Result<Self, Error> {
        self.with(BufferField::Records, count)
    }

    /// The descriptor with these fields.
    pub fn descriptor(self) -> BufferDescriptor {
        BufferDescriptor([0, 32, 64, 96].map(|low| (self.bits >> low) as u32))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Layout {
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx125,
}

impl Layout {
    fn of(target: &Target) -> Result<Self, Error> {
        match target.family() {
            Family::Gcn if target.processor().starts_with("gfx9") => Ok(Self::Gfx9),
            Family::Cdna1 | Family::Cdna2 | Family::Cdna3 | Family::Cdna4 => Ok(Self::Gfx9),
            Family::Rdna1 | Family::Rdna2 => Ok(Self::Gfx10),
            Family::Rdna3 | Family::Rdna4 => Ok(Self::Gfx11),
            Family::Gfx125 => Ok(Self::Gfx125),
            Family::Gcn | Family::Unknown => Err(Error::UnknownLayout(target.processor().into())),
        }
    }

    fn plain_last_word(self) -> u32 {
        match self {
            Self::Gfx9 => 0x0002_0000,
            Self::Gfx10 => 0x3101_4000,
            Self::Gfx11 => 0x3100_4000,
            Self::Gfx125 => 0,
        }
    }

    /// The field's lowest bit and its width.
    fn position(self, field: BufferField) -> Option<(u32, u32)> {
        use BufferField::*;
        const LAST_WORD: u32 = 96;
        Some(match (self, field) {
            (Self::Gfx125, Base) => (0, 57),
            (Self::Gfx125, Records) => (57, 45),
            (Self::Gfx125, Stride) => (108, 14),
            (Self::Gfx125, _) => return None,
            (_, Base) => (0, 48),
            (_, Stride) => (48, 14),
            (_, Records) => (64, 32),
            (_, DstSel) => (LAST_WORD, 12),
            (Self::Gfx9, NumFormat) => (LAST_WORD + 12, 3),
            (Self::Gfx9, DataFormat) => (LAST_WORD + 15, 4),
            (Self::Gfx10, Format) => (LAST_WORD + 12, 7),
            (Self::Gfx11, Format) => (LAST_WORD + 12, 6),
            (_, IndexStride) => (LAST_WORD + 21, 2),
            (_, AddTid) => (LAST_WORD + 23, 1),
            (Self::Gfx10 | Self::Gfx11, OobSelect) => (LAST_WORD + 28, 2),
            (_, Type) => (LAST_WORD + 30, 2),
            _ => return None,
        })
    }
}
