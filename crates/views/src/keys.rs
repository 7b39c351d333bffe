//! Keys that divide items into runs.

use impel_core::{Element, RadixKey, Result};

use crate::{AnyFunctor, Functor, View};

/// The keys of `unique` or of a `_by_key` call. A run is consecutive keys that are equal.
///
/// A view of [`RadixKey`]s is one, whose keys are equal as in a sort, so that NaNs form one run.
/// [`equal_by`](crate::Sequence::equal_by) makes one of any view, with an equality of your own.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a view of keys that can be compared for equality",
    note = "derive `RadixKey` for a struct, or pass `keys.equal_by(equal)`"
)]
pub trait Keys {
    /// The type of each key.
    type Key: Element;
    /// The view of the keys.
    type View: View<Item = Self::Key>;

    #[doc(hidden)]
    fn view(&self) -> &Self::View;

    /// The user's equality, if there is one.
    #[doc(hidden)]
    fn equality(&self) -> Result<Option<AnyFunctor>>;
}

impl<V: View<Item: RadixKey>> Keys for V {
    type Key = V::Item;
    type View = Self;

    fn view(&self) -> &Self {
        self
    }

    fn equality(&self) -> Result<Option<AnyFunctor>> {
        Ok(None)
    }
}

/// The [`Keys`] that [`equal_by`](crate::Sequence::equal_by) makes.
#[derive(Clone, Copy, Debug)]
#[must_use = "views are lazy"]
pub struct EqualBy<V, F> {
    pub(crate) keys: V,
    pub(crate) equal: F,
}

impl<V: View, F: Functor<(V::Item, V::Item), Output = bool>> Keys for EqualBy<V, F> {
    type Key = V::Item;
    type View = V;

    fn view(&self) -> &V {
        &self.keys
    }

    fn equality(&self) -> Result<Option<AnyFunctor>> {
        self.equal.erase_functor().map(Some)
    }
}
