//! The element and scale types of OCP's MX formats, which are read as f32.

use std::fmt;
use std::io::{self, Read};

use microfloat::{f4e2m1fn, f6e2m3fn, f6e3m2fn, f8e8m0fnu};

/// Codes decoded at a time. They fill whole bytes at every width.
const CODES_IN_A_PIECE: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::compare) enum Microscaling {
    E2M1,
    E2M3,
    E3M2,
    E8M0,
}

impl Microscaling {
    pub fn bits(self) -> usize {
        match self {
            Self::E2M1 => 4,
            Self::E2M3 | Self::E3M2 => 6,
            Self::E8M0 => 8,
        }
    }

    /// A code with more bits than the type is a NaN, so that data of another type cannot pass.
    fn value(self, code: u8) -> f32 {
        if usize::from(code) >> self.bits() != 0 {
            return f32::NAN;
        }
        match self {
            Self::E2M1 => f4e2m1fn::from_bits(code).to_f32(),
            Self::E2M3 => f6e2m3fn::from_bits(code).to_f32(),
            Self::E3M2 => f6e3m2fn::from_bits(code).to_f32(),
            Self::E8M0 => f8e8m0fnu::from_bits(code).to_f32(),
        }
    }
}

impl fmt::Display for Microscaling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::E2M1 => "f4e2m1fn",
            Self::E2M3 => "f6e2m3fn",
            Self::E3M2 => "f6e3m2fn",
            Self::E8M0 => "f8e8m0fnu",
        })
    }
}

/// Turns codes that are packed from the lowest bit up into little-endian f32.
pub(super) struct Decoder<R> {
    packed: R,
    stored_bits: usize,
    values: [[u8; 4]; 256],
    piece: io::Cursor<Vec<u8>>,
}

impl<R: Read> Decoder<R> {
    /// `packed` ends with the last code. Each takes up `stored_bits`, eight at most.
    pub fn new(packed: R, format: Microscaling, stored_bits: usize) -> Self {
        Self {
            packed,
            stored_bits,
            values: std::array::from_fn(|code| format.value(code as u8).to_le_bytes()),
            piece: io::Cursor::default(),
        }
    }

    fn decode_a_piece(&mut self) -> io::Result<()> {
        let length = CODES_IN_A_PIECE * self.stored_bits / 8;
        let mut packed = Vec::with_capacity(length);
        (self.packed.by_ref().take(length as u64)).read_to_end(&mut packed)?;
        self.piece.set_position(0);
        let decoded = self.piece.get_mut();
        decoded.clear();
        let (mut pending, mut pending_bits) = (0usize, 0);
        for byte in packed {
            pending |= usize::from(byte) << pending_bits;
            pending_bits += 8;
            while pending_bits >= self.stored_bits {
                decoded.extend_from_slice(&self.values[pending & ((1 << self.stored_bits) - 1)]);
                pending >>= self.stored_bits;
                pending_bits -= self.stored_bits;
            }
        }
        Ok(())
    }
}

impl<R: Read> Read for Decoder<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.piece.position() == self.piece.get_ref().len() as u64 {
            self.decode_a_piece()?;
        }
        self.piece.read(bytes)
    }
}
