//! A tensor between two guard bands, and what a kernel has done to them.

use std::ops::Range;

use hip_safe::{Buffer, Stream, ViewMut};

use super::FailureKind;
use super::failure::Cause;
use crate::layout::Layout;
use crate::shape::zeros;
use crate::{Element, Error, Result, TensorDescriptor};

/// A block of 1,024 threads that each write 16 bytes too far stays in a band of this size.
const LEAST_BAND: usize = 16 << 10;
/// As an allocation has it.
const ALIGNMENT: usize = 256;

/// The two runs of a case differ in this alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Poison {
    /// NaN in the usual floats, which spoils any arithmetic.
    NotANumber,
    /// A maximum ignores a NaN, but not these. Each tensor has its own, to show a copy between bands.
    Huge,
}

pub(super) struct Guarded {
    role: Role,
    tensor: TensorDescriptor,
    element_size: usize,
    /// The tensor's bytes in the buffer.
    inside: Range<usize>,
    uploaded: Vec<u8>,
    buffer: Buffer<u8>,
}

pub(super) struct Role {
    /// Such as "input 0".
    pub name: String,
    pub is_writable: bool,
    /// Among all tensors of the case.
    pub number: usize,
}

impl Guarded {
    /// `values` are in row-major order. Without them, the elements are poisoned too.
    pub fn new<T: Element>(
        stream: &Stream,
        role: Role,
        tensor: TensorDescriptor,
        values: Option<&[T]>,
        poison: Poison,
    ) -> Result<Self> {
        let element_size = size_of::<T>();
        // One step too far along any mode stays in the band.
        let modes = tensor.lengths().iter().zip(tensor.strides());
        let step = modes
            .filter(|_| tensor.element_count() > 0)
            .map(|(_, &stride)| stride)
            .max()
            .unwrap_or(1);
        let layout = || {
            let band = step
                .checked_mul(element_size)?
                .checked_add(LEAST_BAND)?
                .checked_next_multiple_of(ALIGNMENT)?;
            let end = tensor.span().checked_mul(element_size)?.checked_add(band)?;
            Some((band..end, end.checked_add(band)?))
        };
        let (inside, len) = layout()
            .ok_or_else(|| Error::Overflow(format!("the size of {} ({tensor})", role.name)))?;
        let mut uploaded = zeros::<u8>(len).map_err(|_| Error::OutOfHostMemory {
            len: len / element_size,
        })?;
        uploaded.fill(match poison {
            Poison::NotANumber => 0xff,
            Poison::Huge => 0x7b - (role.number % 8) as u8,
        });
        if let Some(values) = values {
            let (from, to) = (
                bytemuck::cast_slice::<T, u8>(values),
                &mut uploaded[inside.clone()],
            );
            match offsets(&tensor)? {
                None => to.copy_from_slice(from),
                Some(offsets) => (offsets.into_iter().zip(from.chunks(element_size))).for_each(
                    |(offset, value)| {
                        to[offset * element_size..][..element_size].copy_from_slice(value)
                    },
                ),
            }
        }
        Ok(Self {
            role,
            buffer: stream.upload(&uploaded)?,
            tensor,
            element_size,
            inside,
            uploaded,
        })
    }

    pub fn view<T: Element>(&mut self) -> Result<ViewMut<'_, T>> {
        Ok(self.buffer.slice_mut(self.inside.clone())?.into_cast()?)
    }

    pub fn read_only<T: Element>(&self) -> Result<hip_safe::View<'_, T>> {
        Ok(self.buffer.slice(self.inside.clone())?.cast()?)
    }

    pub fn element_count(&self) -> usize {
        self.tensor.element_count()
    }

    /// The elements that a kernel has written, or else what it has changed besides them.
    pub fn inspect(&self) -> Result<std::result::Result<Written, Cause>> {
        let (mut now, size) = (self.buffer.to_vec()?, self.element_size);
        let spans = match offsets(&self.tensor)? {
            _ if !self.role.is_writable => Vec::new(),
            None => vec![self.inside.clone()],
            Some(offsets) => (offsets
                .into_iter()
                .map(|offset| self.inside.start + offset * size))
            .map(|start| start..start + size)
            .collect(),
        };
        let mut written = Written {
            name: self.role.name.clone(),
            element_size: size,
            bytes: Vec::new(),
            poison: self.uploaded[0],
        };
        for span in &spans {
            written.bytes.extend_from_slice(&now[span.clone()]);
        }
        for span in spans {
            now[span.clone()].copy_from_slice(&self.uploaded[span]);
        }
        if now == self.uploaded {
            return Ok(Ok(written));
        }
        let changed = now.chunks(size).zip(self.uploaded.chunks(size)).enumerate();
        let changed: Vec<_> = changed
            .filter(|(_, (now, before))| now != before)
            .map(|(index, _)| index)
            .collect();
        Ok(Err(self.describe(
            changed[0] as isize - (self.inside.start / size) as isize,
            changed.len(),
        )))
    }

    fn describe(&self, first: isize, count: usize) -> Cause {
        let (name, span) = (&self.role.name, self.tensor.span());
        let (kind, place) = match usize::try_from(first) {
            Err(_) => (FailureKind::OutOfBounds, "before the start of"),
            Ok(offset) if offset >= span => (FailureKind::OutOfBounds, "past the end of"),
            Ok(_) if self.role.is_writable => (FailureKind::OutOfBounds, "in the padding of"),
            Ok(_) => (FailureKind::InputChanged, "to"),
        };
        let plural = if count == 1 { "" } else { "s" };
        Cause::new(
            kind,
            format!(
                "A kernel wrote {place} {name}: {count} element{plural} from offset {first} on. The tensor spans {span}."
            ),
        )
    }
}

/// The elements of a tensor after a run, in row-major order. An input has none.
pub(super) struct Written {
    name: String,
    element_size: usize,
    bytes: Vec<u8>,
    poison: u8,
}

impl Written {
    /// Says where two runs differ. An element that neither wrote, as in scratch memory, does not.
    pub fn difference(&self, other: &Self) -> Option<Cause> {
        let size = self.element_size;
        let is_unwritten = |bytes: &[u8], poison| bytes.iter().all(|&byte| byte == poison);
        let differs = |(a, b): (&[u8], &[u8])| {
            a != b && !(is_unwritten(a, self.poison) && is_unwritten(b, other.poison))
        };
        let index = self
            .bytes
            .chunks(size)
            .zip(other.bytes.chunks(size))
            .position(differs)?;
        let text = format!(
            "Two runs gave different bits in {}, first at index {index}.",
            self.name
        );
        Some(Cause::new(FailureKind::NotDeterministic, text))
    }
}

/// The offset of each element in row-major order, unless that is its index.
fn offsets(tensor: &TensorDescriptor) -> Result<Option<Vec<usize>>> {
    let row_major = TensorDescriptor::row_major(tensor.lengths())?;
    let layout = Layout::of([&row_major, tensor], [row_major.span(), tensor.span()])?.side(1);
    Ok((!layout.is_dense()).then(|| layout.offsets(0..layout.len).collect()))
}
