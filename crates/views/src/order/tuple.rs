//! A tuple of orders is the lexicographic order of a tuple of keys.

use impel_core::{Element, Result};

use super::{AnyOrder, Order};

macro_rules! tuple {
    ($($O:ident $T:ident $n:tt),*) => {
        impl<$($T: Element, $O: Order<$T>),*> Order<($($T,)*)> for ($($O,)*) {
            fn erase_order(&self) -> Result<AnyOrder> {
                Ok(AnyOrder::lexicographic([$((self.$n.erase_order()?, $T::LAYOUT.kinds().len())),*]))
            }

            fn is_before(&self, a: ($($T,)*), b: ($($T,)*)) -> bool {
                $(
                    if self.$n.is_before(a.$n, b.$n) {
                        return true;
                    }
                    if self.$n.is_before(b.$n, a.$n) {
                        return false;
                    }
                )*
                false
            }
        }
    };
}
tuple!(O0 T0 0, O1 T1 1);
tuple!(O0 T0 0, O1 T1 1, O2 T2 2);
tuple!(O0 T0 0, O1 T1 1, O2 T2 2, O3 T3 3);
tuple!(O0 T0 0, O1 T1 1, O2 T2 2, O3 T3 3, O4 T4 4);
tuple!(O0 T0 0, O1 T1 1, O2 T2 2, O3 T3 3, O4 T4 4, O5 T5 5);
tuple!(O0 T0 0, O1 T1 1, O2 T2 2, O3 T3 3, O4 T4 4, O5 T5 5, O6 T6 6);
tuple!(O0 T0 0, O1 T1 1, O2 T2 2, O3 T3 3, O4 T4 4, O5 T5 5, O6 T6 6, O7 T7 7);
