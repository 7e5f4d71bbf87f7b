use std::slice;

use crate::cursor::Cursor;
use crate::{Error, Kernel, metadata};

// The layout: the magic; the sizes of the metadata and the payload (u64 each); a CRC-32 of all
// that follows the header; a CRC-32 of the header up to here; the metadata; the payload.
const MAGIC: &[u8] = b"HIPENVL1";
const HEADER_BYTES: usize = 32;
const CHECKED_HEADER_BYTES: usize = HEADER_BYTES - 4;
const PAYLOAD_ALIGNMENT: usize = 16;

/// Code for a device that is not AMD's, with the description that a code object would carry.
///
/// The CUDA and CPU back ends return one from `hiprtcGetCode` and take it in `hipModuleLoadData`.
/// It holds its own length and a checksum, so launches are checked alike on every back end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Envelope<'a> {
    target: String,
    kernels: Vec<Kernel>,
    payload: &'a [u8],
}

struct Header {
    metadata_bytes: u64,
    payload_bytes: u64,
    checksum: u64,
}

impl Header {
    fn read(bytes: &[u8]) -> Result<Self, String> {
        let mut fields = Cursor(bytes.strip_prefix(MAGIC).ok_or("it lacks the signature")?);
        let header = Self {
            metadata_bytes: fields.integer(8, "its header")?,
            payload_bytes: fields.integer(8, "its header")?,
            checksum: fields.integer(4, "its header")?,
        };
        let own_checksum = fields.integer(4, "its header")?;
        if own_checksum != u64::from(crc32fast::hash(&bytes[..CHECKED_HEADER_BYTES])) {
            return Err("its header does not match its checksum".into());
        }
        Ok(header)
    }

    fn body_bytes(&self) -> u64 {
        self.metadata_bytes.saturating_add(self.payload_bytes)
    }
}

impl<'a> Envelope<'a> {
    /// Whether `bytes` start as an envelope does.
    pub fn is_envelope(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC)
    }

    /// Wraps `payload`, which starts at a multiple of 16 bytes in the result.
    pub fn write(target: &str, kernels: &[Kernel], payload: &[u8]) -> Vec<u8> {
        let mut body = metadata::write(target, kernels);
        let metadata_bytes = body.len().next_multiple_of(PAYLOAD_ALIGNMENT);
        body.resize(metadata_bytes, 0);
        body.extend(payload);

        let mut envelope = MAGIC.to_vec();
        envelope.extend((metadata_bytes as u64).to_le_bytes());
        envelope.extend((payload.len() as u64).to_le_bytes());
        envelope.extend(crc32fast::hash(&body).to_le_bytes());
        envelope.extend(crc32fast::hash(&envelope).to_le_bytes());
        envelope.extend(body);
        envelope
    }

    /// Writes it again, with the types and names of the arguments of `typed`.
    pub fn with_types(mut self, typed: &[Kernel]) -> Vec<u8> {
        Kernel::copy_types(&mut self.kernels, typed);
        Self::write(&self.target, &self.kernels, self.payload)
    }

    /// Reads the envelope at the start of `bytes`.
    ///
    /// # Errors
    /// The bytes are some other kind of file, cut short or damaged.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::read(bytes).map_err(Error::Envelope)
    }

    /// Reads an envelope whose length is not known, as `hipModuleLoadData` must.
    ///
    /// # Errors
    /// `image` is null, or its bytes are some other kind of file or damaged.
    ///
    /// # Safety
    /// `image` is null; or readable up to its first byte that differs from an envelope's
    /// signature; or points to an envelope of its full length, unchanged for `'a`.
    pub unsafe fn from_ptr(image: *const u8) -> Result<Self, Error> {
        // SAFETY: each byte is read only after those before it matched, as the caller allows.
        let matches = |(index, byte): (usize, &u8)| unsafe { *image.add(index) == *byte };
        if image.is_null() || !MAGIC.iter().enumerate().all(matches) {
            return Self::parse(&[]);
        }
        // SAFETY: with the signature there, the caller promises a whole envelope.
        let header = unsafe { slice::from_raw_parts(image, HEADER_BYTES) };
        let header = Header::read(header).map_err(Error::Envelope)?;
        let length = isize::try_from(header.body_bytes().saturating_add(HEADER_BYTES as u64))
            .map_err(|_| Error::Envelope("its length is impossible".into()))?;
        // SAFETY: as above, and the length passed its checksum.
        Self::parse(unsafe { slice::from_raw_parts(image, length.unsigned_abs()) })
    }

    /// The device that the code is for, as its back end names it.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// The kernels in the payload.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The code, in a form that its back end chooses.
    pub fn payload(&self) -> &'a [u8] {
        self.payload
    }

    fn read(bytes: &'a [u8]) -> Result<Self, String> {
        let header = Header::read(bytes)?;
        let body = Cursor(&bytes[HEADER_BYTES..]).bytes(header.body_bytes(), "its contents")?;
        if u64::from(crc32fast::hash(body)) != header.checksum {
            return Err("its contents do not match their checksum".into());
        }
        let (description, payload) = body.split_at(header.metadata_bytes as usize);
        let (target, kernels) = metadata::read(description)?;
        let target = target.ok_or("its metadata names no target")?;
        Ok(Self {
            target,
            kernels,
            payload,
        })
    }
}
