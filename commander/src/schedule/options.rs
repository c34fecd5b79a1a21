//! Keeps the attributes that most elements leave out in a box of their own.
//!
//! A plan may hold millions of steps. One that sets none of these attributes spends a pointer on them all.

/// Returns `None` if no attribute is set.
pub(super) fn boxed<T: Default + PartialEq>(options: T) -> Option<Box<T>> {
    (options != T::default()).then(|| Box::new(options))
}

/// Lets the attributes in a type's `options` be read like its own fields, with defaults if there is no box.
macro_rules! deref_to_options {
    ($owner:ty, $options:ty) => {
        impl std::ops::Deref for $owner {
            type Target = $options;

            fn deref(&self) -> &$options {
                static DEFAULTS: std::sync::LazyLock<$options> = std::sync::LazyLock::new(Default::default);
                self.options.as_deref().unwrap_or_else(|| &DEFAULTS)
            }
        }
    };
}

pub(super) use deref_to_options;
