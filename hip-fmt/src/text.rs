use core::fmt::{self, Alignment, Write};

/// A value with a HIP text form.
///
/// Unlike `Display`, it also covers arrays and pointers, and it nests.
pub trait Text {
    /// Writes the value.
    fn write_text(&self, out: &mut Writer<'_>) -> fmt::Result;
}

/// Where a [`Text`] goes. It knows the formatting flags and how deep the value is nested.
pub struct Writer<'a> {
    sink: &'a mut dyn Write,
    named: bool,
    precision: Option<usize>,
    depth: usize,
    /// Set only while a [`WithUnions`](crate::WithUnions) is written.
    pub(crate) reads_unions: bool,
}

impl<'a> Writer<'a> {
    /// A writer of the compact form, as `{}` gives it.
    pub fn new(sink: &'a mut dyn Write) -> Self {
        Self {
            sink,
            named: false,
            precision: None,
            depth: 0,
            reads_unions: false,
        }
    }

    /// Writes a struct with these fields.
    pub fn structure(&mut self, fields: &[(&str, &dyn Text)]) -> fmt::Result {
        if !self.named || fields.is_empty() {
            return self.list(fields.iter().map(|&(_, value)| value));
        }
        self.write_char('{')?;
        self.depth += 1;
        for (name, value) in fields {
            self.new_line()?;
            write!(self, "{name}: ")?;
            value.write_text(self)?;
            self.write_char(',')?;
        }
        self.depth -= 1;
        self.new_line()?;
        self.write_char('}')
    }

    fn list<'v>(&mut self, values: impl Iterator<Item = &'v dyn Text>) -> fmt::Result {
        self.write_char('{')?;
        for (index, value) in values.enumerate() {
            if index > 0 {
                self.write_str(if self.named { ", " } else { "," })?;
            }
            value.write_text(self)?;
        }
        self.write_char('}')
    }

    fn new_line(&mut self) -> fmt::Result {
        self.write_char('\n')?;
        (0..self.depth).try_for_each(|_| self.write_str("    "))
    }
}

impl Write for Writer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.sink.write_str(text)
    }
}

struct CharCount(usize);

impl Write for CharCount {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text.chars().count();
        Ok(())
    }
}

/// Writes `value` with the formatter's flags.
pub fn display(value: &dyn Text, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let (named, precision) = (f.alternate(), f.precision());
    let write = |sink: &mut dyn Write| {
        value.write_text(&mut Writer {
            named,
            precision,
            ..Writer::new(sink)
        })
    };
    let Some(width) = f.width() else {
        return write(f);
    };

    // With no buffer to measure, the text is produced twice.
    let mut length = CharCount(0);
    write(&mut length)?;
    let padding = width.saturating_sub(length.0);
    let before = match f.align() {
        Some(Alignment::Right) => padding,
        Some(Alignment::Center) => padding / 2,
        Some(Alignment::Left) | None => 0,
    };
    let fill = f.fill();
    (0..before).try_for_each(|_| f.write_char(fill))?;
    write(f)?;
    (before..padding).try_for_each(|_| f.write_char(fill))
}

macro_rules! plain_text {
    ($($ty:ty)*) => {$(
        impl Text for $ty {
            fn write_text(&self, out: &mut Writer<'_>) -> fmt::Result {
                write!(out, "{self}")
            }
        }
    )*};
}
plain_text!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

macro_rules! float_text {
    ($($ty:ty)*) => {$(
        impl Text for $ty {
            fn write_text(&self, out: &mut Writer<'_>) -> fmt::Result {
                match out.precision {
                    Some(precision) => write!(out, "{self:.precision$}"),
                    None => write!(out, "{self}"),
                }
            }
        }
    )*};
}
float_text!(f32 f64);

impl<T> Text for *const T {
    fn write_text(&self, out: &mut Writer<'_>) -> fmt::Result {
        if self.is_null() {
            out.write_str("nullptr")
        } else {
            write!(out, "{:#x}", self.addr())
        }
    }
}

impl<T> Text for *mut T {
    fn write_text(&self, out: &mut Writer<'_>) -> fmt::Result {
        self.cast_const().write_text(out)
    }
}

impl<T: Text, const N: usize> Text for [T; N] {
    fn write_text(&self, out: &mut Writer<'_>) -> fmt::Result {
        out.list(self.iter().map(|element| element as &dyn Text))
    }
}
