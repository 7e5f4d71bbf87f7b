//! What each of the four interfaces declares in the same way.

/// Declares C enums, whose variants have the names and numbers that NVIDIA documents.
macro_rules! c_enums {
    ($($(#[$doc:meta])* $name:ident $(= $alias:ident)? { $($variant:ident = $value:expr),* $(,)? })*) => {$(
        $(#[$doc])*
        #[allow(non_camel_case_types, missing_docs)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(i32)]
        pub enum $name {
            $($variant = $value),*
        }
        $(pub use self::$name as $alias;)?
    )*};
}

/// Declares an error that is a status and the whole message.
macro_rules! status_error {
    ($(#[$doc:meta])* $name:ident($status:ty)) => {
        $(#[$doc])*
        ///
        /// `Display` and `Debug` both show the whole message. Errors are equal if their statuses are.
        #[derive(Clone)]
        pub struct $name(pub $status, std::sync::Arc<str>);

        impl $name {
            #[cold]
            pub(crate) fn new(status: $status, message: impl std::fmt::Display) -> Self {
                Self(status, message.to_string().into())
            }

            /// The message without the status.
            pub fn message(&self) -> &str {
                &self.1
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }

        impl Eq for $name {}

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{:?}: {}", self.0, self.1)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }

        impl std::error::Error for $name {}
    };
}
