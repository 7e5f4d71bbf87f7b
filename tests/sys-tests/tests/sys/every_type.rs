//! Every enum value and every struct of the bindings prints, whatever the version.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::fmt::{self, Debug, Display, Write};
use std::str::FromStr;

use hip_sys::hip_fmt::{self, Enumeration, Text};
use hip_sys::*;
use hiprtc_sys::*;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise, passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise, passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn assert_formats_without_allocating(value: &(impl Display + Debug)) {
    struct Discard;
    impl Write for Discard {
        fn write_str(&mut self, _: &str) -> fmt::Result {
            Ok(())
        }
    }
    let before = ALLOCATIONS.get();
    write!(
        Discard,
        "{value} {value:#} {value:^200} {value:?} {value:#?}"
    )
    .unwrap();
    assert_eq!(ALLOCATIONS.get(), before, "{value} allocated");
}

fn check_enum<E>(name: &str, members: &[(&str, E)])
where
    E: Enumeration + Display + Debug + FromStr<Err = hip_fmt::ParseError>,
{
    for &(member, value) in members {
        let mut names = members
            .iter()
            .filter(|other| other.1 == value)
            .map(|other| other.0);
        let first = names.clone().next().unwrap();
        let function = names.find_map(|name| {
            name.strip_prefix("HIP_API_ID_")
                .filter(|name| name.contains("hip"))
        });
        let expected = function.filter(|_| value.to_i64() != 0).unwrap_or(first);
        assert_eq!(
            (value.to_string(), format!("{value:?}")),
            (expected.to_owned(), expected.to_owned())
        );
        assert_eq!((member.parse(), expected.parse()), (Ok(value), Ok(value)));
        assert_formats_without_allocating(&value);
    }
    let unknown = E::from_i64(123_456).unwrap();
    assert_eq!(unknown.to_string(), format!("{name}(123456)"));
    assert_eq!(unknown.to_string().parse(), Ok(unknown));
    assert!("nonsense".parse::<E>().is_err());
    assert_formats_without_allocating(&unknown);
}

#[test]
fn every_enum_value_prints_and_parses() {
    let mut values = 0;
    macro_rules! check_enum {
        ($ty:ident: $($member:ident)*) => {
            let members = &[$((stringify!($member), $ty::$member)),*];
            check_enum::<$ty>(stringify!($ty), members);
            values += members.len();
        };
    }
    include!(concat!(env!("OUT_DIR"), "/enums.rs"));
    assert!(values > 700, "only {values} values were listed");
}

fn check_record<R: Default + Display + Debug + Text>(name: &str, fields: Option<usize>) {
    let value = R::default();
    let (compact, named) = (value.to_string(), format!("{value:#}"));
    assert_eq!(
        compact.matches('{').count(),
        compact.matches('}').count(),
        "{name}: {compact}"
    );
    assert!(!compact.contains([' ', '\n']), "{name}: {compact}");
    if let Some(fields) = fields {
        let is_own_field = |line: &&str| {
            line.strip_prefix("    ")
                .is_some_and(|line| !line.starts_with([' ', '}']))
        };
        assert_eq!(
            named.lines().filter(is_own_field).count(),
            fields,
            "{name}: {named}"
        );
        assert!(format!("{value:?}").starts_with(name));
    }
    assert_formats_without_allocating(&value);
    // SAFETY: the value is all zeros, so every member of every union is initialised.
    let with_members = unsafe { hip_fmt::with_unions(&value) };
    assert!(with_members.to_string().matches("{..}").count() <= compact.matches("{..}").count());
}

#[test]
fn every_struct_prints_all_its_fields() {
    let mut records = 0;
    macro_rules! check_record {
        ($ty:ident: $fields:expr) => {
            check_record::<$ty>(stringify!($ty), $fields);
            records += 1;
        };
    }
    include!(concat!(env!("OUT_DIR"), "/records.rs"));
    assert!(records > 80, "only {records} records were listed");
}

#[test]
fn flags_combine() {
    use hip_sys::hipGraphicsRegisterFlags as Flags;
    let mut flags =
        Flags::hipGraphicsRegisterFlagsReadOnly | Flags::hipGraphicsRegisterFlagsTextureGather;
    assert_eq!(flags.0, 9);
    flags &= Flags::hipGraphicsRegisterFlagsReadOnly;
    assert!(flags.contains(Flags::hipGraphicsRegisterFlagsReadOnly));
    assert!(!flags.contains(Flags::hipGraphicsRegisterFlagsTextureGather));
}
