/// Reads little-endian fields from the front of a slice. Each error names the field that is cut off.
pub(crate) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn bytes(&mut self, count: u64, what: &str) -> Result<&'a [u8], String> {
        let (front, rest) = usize::try_from(count)
            .ok()
            .and_then(|count| self.0.split_at_checked(count))
            .ok_or_else(|| format!("it ends inside {what}"))?;
        self.0 = rest;
        Ok(front)
    }

    /// Reads an unsigned integer of `width` bytes, eight at most.
    pub fn integer(&mut self, width: u64, what: &str) -> Result<u64, String> {
        let bytes = self.bytes(width, what)?.iter().rev();
        Ok(bytes.fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }
}
