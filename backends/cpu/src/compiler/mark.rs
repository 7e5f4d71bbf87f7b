//! What follows a call in traced code: a jump over the call's rank and its place in the source.
//!
//! A return address therefore tells both, and a walk over the frames tells where a thread is.

use std::ffi::CStr;
use std::{fmt, iter, ptr};

const MAGIC: u32 = 0x9ad1_70c5;
#[cfg(target_arch = "x86_64")]
const JUMP: [u8; 2] = [0xeb, 16];
#[cfg(target_arch = "aarch64")]
const JUMP: [u8; 4] = 0x1400_0005_u32.to_le_bytes();

/// The assembly of a mark. `line` is 0 inside the prelude, and `file` is the label of a C string.
pub(super) fn spell(rank: usize, line: u32, file: &str) -> [String; 3] {
    [
        format!("\t.byte {}", JUMP.map(|byte| byte.to_string()).join(",")),
        format!("\t.long {MAGIC},{rank},{line}"),
        format!("\t.long {file}-."),
    ]
}

/// The type and value of a mark that is data. It has no line.
pub(super) fn spell_in_ir(rank: usize) -> String {
    let (skipped, magic) = (format!("[{} x i8]", JUMP.len()), MAGIC.cast_signed());
    format!(
        "<{{ {skipped}, [4 x i32] }}> <{{ {skipped} zeroinitializer, [4 x i32] [i32 {magic}, i32 {rank}, i32 0, i32 0] }}>"
    )
}

/// The address of a mark in a loaded library.
#[derive(Clone, Copy)]
pub(crate) struct Mark(usize);

impl Mark {
    /// # Safety
    /// `address` is one that [`address`](Self::address) gave, and its library is still loaded.
    pub unsafe fn at(address: usize) -> Self {
        Self(address)
    }

    /// The marks of the calls that led to `frame`, from the innermost out.
    ///
    /// # Safety
    /// `frame` is the frame pointer of a running function of traced code. Its library outlives the
    /// marks.
    #[inline]
    pub unsafe fn callers_of(mut frame: usize) -> impl Iterator<Item = Self> {
        iter::from_fn(move || {
            // After an overrun a record may hold anything. A wild read must be a trap, not a panic.
            if frame == 0 || !frame.is_multiple_of(8) {
                return None;
            }
            // SAFETY: a function that a marked call entered has a frame record, as the first has.
            let [outer, return_address] = unsafe { *ptr::with_exposed_provenance(frame) };
            frame = outer;
            Some(Self(return_address))
                .filter(|mark| (1..1 << 60).contains(&mark.0) && mark.word(0) == MAGIC)
        })
    }

    /// Whether each frame record from `frame` out still leads up a stack that ends at `stack_top`.
    ///
    /// # Safety
    /// As for [`callers_of`](Self::callers_of).
    pub unsafe fn are_frames_whole(mut frame: usize, stack_top: usize) -> bool {
        loop {
            // SAFETY: the first frame has a record, and each later one lies on the stack.
            let [outer, return_address] = unsafe { *ptr::with_exposed_provenance(frame) };
            if Self(return_address).word(0) != MAGIC {
                return true;
            }
            if !(frame + 1..stack_top - 16).contains(&outer) || outer % 8 != 0 {
                return false;
            }
            frame = outer;
        }
    }

    /// The mark before an instruction that trapped, if it has one, and then those of its callers.
    ///
    /// # Safety
    /// Both are the registers of a kernel that has trapped, and whose stack is still there.
    /// Its library outlives the marks.
    pub unsafe fn around_trap(instruction: usize, frame: usize) -> impl Iterator<Item = Self> {
        // Other code or the library's headers lie before any instruction.
        let own = Some(Self(instruction - JUMP.len() - 16)).filter(|mark| mark.word(0) == MAGIC);
        // SAFETY: a function with a mark has a frame record.
        (own.into_iter())
            .flat_map(move |own| iter::once(own).chain(unsafe { Self::callers_of(frame) }))
    }

    pub fn address(self) -> usize {
        self.0
    }

    #[inline]
    fn word(self, index: usize) -> u32 {
        let address = self.0 + JUMP.len() + 4 * index;
        // SAFETY: a mark has four words, and other code goes on for the length of the first.
        unsafe { ptr::with_exposed_provenance::<u32>(address).read_unaligned() }
    }

    /// Its place in the order of its function's calls.
    #[inline]
    pub fn rank(self) -> u32 {
        self.word(1)
    }

    #[inline]
    pub fn is_in_prelude(self) -> bool {
        self.word(2) == 0
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_in_prelude() {
            return f.write_str("an unknown line");
        }
        let distance = self.word(3).cast_signed() as isize;
        let name = (self.0 + JUMP.len() + 12).wrapping_add_signed(distance);
        // SAFETY: the last word of a mark leads to a C string in the same library.
        let name = unsafe { CStr::from_ptr(ptr::with_exposed_provenance(name)) };
        let name = name.to_string_lossy().replace(char::is_control, "?");
        write!(f, "{name}:{}", self.word(2))
    }
}
