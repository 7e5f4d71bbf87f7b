//! The parts of a line of LLVM IR that the editors read.

use std::fmt;

/// A number, or a vector of them.
#[derive(Clone, Copy)]
pub(super) struct Type<'a> {
    pub lanes: Option<usize>,
    pub element: &'a str,
}

impl<'a> Type<'a> {
    /// Splits `<4 x i32> %a` or `i32 %a` after its type.
    pub fn split(text: &'a str) -> Option<(Self, &'a str)> {
        let (lanes, rest) = match text
            .strip_prefix('<')
            .and_then(|rest| rest.split_once(" x "))
        {
            Some((lanes, rest)) => (Some(lanes.parse().ok()?), rest),
            None => (None, text),
        };
        let (element, rest) = rest.split_at(rest.find(['>', ' ', ',']).unwrap_or(rest.len()));
        Some((Self { lanes, element }, rest.trim_start_matches(['>', ' '])))
    }

    pub fn with(self, element: &'a str) -> Self {
        Self { element, ..self }
    }

    pub fn bits(self) -> Option<u32> {
        self.element.strip_prefix('i')?.parse().ok()
    }

    pub fn is_float(self) -> bool {
        matches!(self.element, "half" | "bfloat" | "float" | "double")
    }

    /// As the name of an intrinsic has it.
    pub fn suffix(self) -> String {
        let element = match self.element {
            "half" => "f16",
            "bfloat" => "bf16",
            "float" => "f32",
            "double" => "f64",
            integer => integer,
        };
        self.lanes
            .map_or(element.into(), |lanes| format!("v{lanes}{element}"))
    }

    pub fn constant(self, value: impl fmt::Display) -> String {
        let each = |lanes| vec![format!("{} {value}", self.element); lanes].join(", ");
        self.lanes
            .map_or(value.to_string(), |lanes| format!("<{}>", each(lanes)))
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lanes {
            Some(lanes) => write!(f, "<{lanes} x {}>", self.element),
            None => f.write_str(self.element),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Instruction<'a> {
    /// It is empty if the instruction has none.
    pub result: &'a str,
    pub operation: &'a str,
    pub operands: &'a str,
    /// Such as `, !dbg !7`, which gives its line.
    pub metadata: &'a str,
}

impl<'a> Instruction<'a> {
    pub fn read(line: &'a str) -> Option<Self> {
        let text = (line.strip_prefix("  ")).filter(|text| !text.starts_with(' '))?;
        let (result, rest) = match text.starts_with('%') {
            true => text.split_once(" = ")?,
            false => ("", text),
        };
        let (operation, rest) = rest.split_once(' ')?;
        let (operands, metadata) = rest.split_at(rest.find(", !").unwrap_or(rest.len()));
        Some(Self {
            result,
            operation,
            operands,
            metadata,
        })
    }

    /// The metadata that gives its line, without the rest.
    pub fn place(self) -> String {
        let place = (self.metadata.split(',')).find(|part| part.starts_with(" !dbg"));
        place.map(|place| format!(",{place}")).unwrap_or_default()
    }

    /// The type and the two operands of arithmetic.
    pub fn binary(self) -> Option<(Type<'a>, &'a str, &'a str)> {
        let flags = ["nuw ", "nsw ", "exact "].iter();
        let (kind, rest) =
            Type::split(flags.fold(self.operands, |text, flag| text.trim_start_matches(flag)))?;
        // A constant may have commas inside its brackets.
        let mut depth = 0;
        let comma = rest.find(|letter| {
            depth += i32::from("(<".contains(letter)) - i32::from(")>".contains(letter));
            depth == 0 && letter == ','
        })?;
        Some((kind, &rest[..comma], &rest[comma + 2..]))
    }

    /// The operand of a cast, between its type and that of the result.
    pub fn cast(self) -> Option<(Type<'a>, &'a str, Type<'a>)> {
        let (from, rest) = Type::split(self.operands)?;
        let (value, to) = rest.rsplit_once(" to ")?;
        Some((from, value, Type::split(to)?.0))
    }

    /// The address of a load or a store, or the base of a `getelementptr`.
    pub fn address(self) -> Option<&'a str> {
        self.operands.split_once(", ptr ")?.1.split(',').next()
    }

    /// What a store writes, if that has a name.
    pub fn stored(self) -> Option<&'a str> {
        let (value, _) = self.operands.split_once(", ptr ")?;
        (value.rsplit(' ').next()).filter(|name| self.operation == "store" && name.starts_with('%'))
    }
}

/// The name of the function whose definition a line starts.
pub(super) fn defined_in(line: &str) -> Option<&str> {
    symbol_in(line.strip_prefix("define ")?)
}

/// The name of the function in a definition or a call.
pub(super) fn symbol_in(text: &str) -> Option<&str> {
    text.split_once('@')?.1.split('(').next()
}
