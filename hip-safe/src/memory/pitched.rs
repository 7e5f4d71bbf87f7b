//! Two-dimensional buffers whose rows start at aligned addresses.

use super::host_copy::Shape;
use super::{Buffer, DeviceSlice, View, ViewMut, byte_size, copy};
use crate::{Error, Pod, Result, Stream};

/// `height` rows of `width` elements, each row [`pitch`](Self::pitch) elements after the last.
///
/// As a kernel argument it is a pointer to the first row.
#[derive(Debug)]
pub struct PitchedBuffer<T> {
    rows: Buffer<T>,
    width: usize,
    height: usize,
    pitch: usize,
}

impl Stream {
    /// A pitched buffer with all bytes zero, padding included. Rows start at multiples of 256 bytes.
    #[doc(alias = "hipMallocPitch")]
    pub fn pitched_zeros<T: Pod>(&self, width: usize, height: usize) -> Result<PitchedBuffer<T>> {
        // `hipMallocPitch` can pick a pitch that is no whole number of elements, such as of `float3`.
        let step = super::ALIGNMENT
            >> size_of::<T>()
                .trailing_zeros()
                .min(super::ALIGNMENT.ilog2());
        let overflow =
            || Error::invalid_input(format!("the size of {height} rows of {width} overflows"));
        let pitch = width.checked_next_multiple_of(step).ok_or_else(overflow)?;
        let len = pitch.checked_mul(height).ok_or_else(overflow)?;
        Ok(PitchedBuffer {
            rows: self.zeros(len)?,
            width,
            height,
            pitch,
        })
    }
}

impl<T: Pod> PitchedBuffer<T> {
    /// Elements in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// Elements from the start of one row to the start of the next.
    pub fn pitch(&self) -> usize {
        self.pitch
    }

    /// A view of one row.
    pub fn row(&self, index: usize) -> Result<View<'_, T>> {
        self.rows.slice(self.row_range(index)?)
    }

    /// A mutable view of one row.
    pub fn row_mut(&mut self, index: usize) -> Result<ViewMut<'_, T>> {
        let range = self.row_range(index)?;
        self.rows.slice_mut(range)
    }

    /// The rows without their padding.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        // SAFETY: the buffer holds its rows.
        unsafe { self.rows.download_new(self.host_shape(self.width)) }
    }

    /// Copies the rows to the host, `host_pitch` elements apart there, and waits.
    #[doc(alias = "hipMemcpy2D")]
    pub fn copy_to_host(&self, destination: &mut [T], host_pitch: usize) -> Result<()> {
        self.check_fits(destination.len(), host_pitch)?;
        // SAFETY: both sides hold the rows.
        unsafe { (self.rows).download(self.host_shape(host_pitch), destination.as_mut_ptr()) }
    }

    /// Overwrites the rows from the host, `host_pitch` elements apart there, and waits.
    #[doc(alias = "hipMemcpy2D")]
    pub fn copy_from_host(&mut self, source: &[T], host_pitch: usize) -> Result<()> {
        self.check_fits(source.len(), host_pitch)?;
        let shape = self.host_shape(host_pitch);
        // SAFETY: both sides hold the rows.
        unsafe { self.rows.upload(shape, source.as_ptr()) }
    }

    /// Overwrites the rows from device memory, `source_pitch` elements apart there, without blocking
    /// the host.
    #[doc(alias = "hipMemcpy2DAsync")]
    pub fn copy_from(&mut self, source: &DeviceSlice<T>, source_pitch: usize) -> Result<()> {
        self.check_fits(source.len(), source_pitch)?;
        let (to, shape) = (
            (self.rows.as_mut_ptr(), self.pitch),
            (self.width, self.height),
        );
        // SAFETY: both sides hold the rows, and freeing or changing either is ordered after the copy.
        copy::between(self.rows.writing(), source.reading(), |stream| unsafe {
            copy::memcpy_rows(stream, to, (source.as_ptr(), source_pitch), shape)
        })
    }

    fn host_shape(&self, host_pitch: usize) -> Shape {
        Shape {
            width: self.width,
            height: self.height,
            device_pitch: self.pitch,
            host_pitch,
        }
    }

    fn row_range(&self, index: usize) -> Result<std::ops::Range<usize>> {
        if index >= self.height {
            return Err(Error::invalid_input(format!(
                "there is no row {index} in {}",
                self.height
            )));
        }
        Ok(index * self.pitch..index * self.pitch + self.width)
    }

    fn check_fits(&self, len: usize, pitch: usize) -> Result<()> {
        let Self { width, height, .. } = *self;
        if pitch < width {
            return Err(Error::invalid_input(format!(
                "a pitch of {pitch} is below the width {width}"
            )));
        }
        byte_size::<T>(pitch)?;
        let needed = height
            .checked_sub(1)
            .map_or(0, |gaps| gaps as u128 * pitch as u128 + width as u128);
        if needed > len as u128 {
            return Err(Error::invalid_input(format!(
                "{height} rows of {width} at pitch {pitch} need {needed} elements, got {len}"
            )));
        }
        Ok(())
    }
}

/// All rows with their padding.
impl<T> AsRef<DeviceSlice<T>> for PitchedBuffer<T> {
    fn as_ref(&self) -> &DeviceSlice<T> {
        &self.rows
    }
}

/// All rows with their padding.
impl<T> AsMut<DeviceSlice<T>> for PitchedBuffer<T> {
    fn as_mut(&mut self) -> &mut DeviceSlice<T> {
        &mut self.rows
    }
}
