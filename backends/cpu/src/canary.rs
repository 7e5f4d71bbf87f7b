//! A pattern beside an array that shows whether a kernel wrote there.

use std::slice;

pub(crate) const MAX_BYTES: usize = 256;

/// No byte is text or a small number, and neighbours differ. As floats it is small, so that
/// adding to it changes it.
static PATTERN: [u8; MAX_BYTES] = {
    let mut pattern = [0; MAX_BYTES];
    let mut index = 0;
    while index < MAX_BYTES {
        pattern[index] = 0xb1 + (index % 11) as u8;
        index += 1;
    }
    pattern
};

/// # Safety
/// `start` is writable for `bytes`, which is at most [`MAX_BYTES`].
pub(crate) unsafe fn place(start: *mut u8, bytes: usize) {
    // SAFETY: as the caller promises.
    unsafe { start.copy_from_nonoverlapping(PATTERN.as_ptr(), bytes) };
}

/// # Safety
/// `start` is readable for `bytes`, which is at most [`MAX_BYTES`].
pub(crate) unsafe fn is_intact(start: *const u8, bytes: usize) -> bool {
    // SAFETY: as the caller promises.
    unsafe { slice::from_raw_parts(start, bytes) == &PATTERN[..bytes] }
}
