//! Lists of tagged byte strings, as the helper program and the kernel cache keep them.
//!
//! A record is a tag, a length of eight bytes in the machine's order, and that many bytes.

/// The tag and the length.
const HEADER_BYTES: usize = 9;

/// Appends a record to `list`.
pub fn push(list: &mut Vec<u8>, tag: u8, bytes: impl AsRef<[u8]>) {
    let bytes = bytes.as_ref();
    list.push(tag);
    list.extend((bytes.len() as u64).to_ne_bytes());
    list.extend(bytes);
}

/// Each record's tag and bytes, up to one that is cut short.
pub fn iter(mut list: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        let (&[tag, ref length @ ..], rest) = list.split_first_chunk::<HEADER_BYTES>()?;
        let (bytes, rest) = rest.split_at_checked(u64::from_ne_bytes(*length).try_into().ok()?)?;
        list = rest;
        Some((tag, bytes))
    })
}
