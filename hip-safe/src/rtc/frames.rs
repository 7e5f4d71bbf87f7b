//! Lists of byte strings as one byte string, for cache entries and a child's reply.

pub(super) fn join<'a>(frames: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut joined = Vec::new();
    for frame in frames {
        joined.extend((frame.len() as u64).to_le_bytes());
        joined.extend(frame);
    }
    joined
}

pub(super) fn split(mut joined: &[u8]) -> Option<Vec<&[u8]>> {
    let mut frames = Vec::new();
    while !joined.is_empty() {
        let (len, rest) = joined.split_first_chunk()?;
        let (frame, rest) = rest.split_at_checked(u64::from_le_bytes(*len).try_into().ok()?)?;
        frames.push(frame);
        joined = rest;
    }
    Some(frames)
}
