//! OpenCL's enums, as open newtypes. No OpenCL library is needed.
//!
//! ```
//! use hip_fmt::opencl::DeviceInfo;
//!
//! assert_eq!(DeviceInfo::from(0x102B).to_string(), "CL_DEVICE_NAME");
//! assert_eq!("CL_DEVICE_NAME".parse(), Ok(DeviceInfo::CL_DEVICE_NAME));
//! assert_eq!(u32::from(DeviceInfo::CL_DEVICE_NAME), 0x102B);
//! assert_eq!(DeviceInfo(0x1234).to_string(), "DeviceInfo(0x1234)");
//! ```

macro_rules! groups {
    ($($(#[$docs:meta])* $group:ident { $($member:ident = $value:literal,)* })*) => {$(
        $(#[$docs])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $group(pub u32);

        impl $group {
            $(
                #[doc = concat!("`", stringify!($value), "`")]
                pub const $member: Self = Self($value);
            )*
        }

        impl From<u32> for $group {
            fn from(raw: u32) -> Self {
                Self(raw)
            }
        }

        impl From<$group> for u32 {
            fn from(value: $group) -> Self {
                value.0
            }
        }

        $crate::enumeration!($group, hex: true, { $(stringify!($member) => $member),* });
    )*};
}

mod groups;

pub use groups::*;
