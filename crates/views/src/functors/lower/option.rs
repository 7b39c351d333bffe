//! The methods of `Option`, and those of `bool` that give one.

use impel_core::trace::{Pack, Val, choose, lit, raise, select};
use impel_core::{Element, Fault};
use impel_macros::device_methods;

use super::Argument;

fn some<T: Element>(item: Val<T>) -> Val<Option<T>> {
    Val::some_if(lit(true), item)
}

/// `match option { Some(item) => if_some(item), None => if_none() }`.
fn either<T: Element, R: Element>(
    option: Val<Option<T>>,
    if_some: impl FnOnce(Val<T>) -> Val<R>,
    if_none: impl FnOnce() -> Val<R>,
) -> Val<R> {
    let (is_some, item) = option.open();
    choose(is_some, || if_some(item), if_none)
}

fn unwrap<T: Element>(option: Val<Option<T>>) -> Val<T> {
    let (is_some, item) = option.open();
    raise(Fault::Panicked, !is_some);
    select(is_some, item, lit(T::zeroed()))
}

fn replace<T: Element>(option: impl Argument<Option<T>>, new: Val<Option<T>>) -> Val<Option<T>> {
    let place = option.exclusive();
    let old = place.get();
    place.set(new);
    old
}

#[device_methods(OptionMethods)]
impl<T: Element> Option<T> {
    fn is_some(this: Val<Option<T>>) -> Val<bool> {
        this.open().0
    }

    fn is_none(this: Val<Option<T>>) -> Val<bool> {
        !this.open().0
    }

    fn is_some_and(this: Val<Option<T>>, f: impl Fn(Val<T>) -> Val<bool>) -> Val<bool> {
        either(this, f, || lit(false))
    }

    fn is_none_or(this: Val<Option<T>>, f: impl Fn(Val<T>) -> Val<bool>) -> Val<bool> {
        either(this, f, || lit(true))
    }

    fn unwrap(this: Val<Option<T>>) -> Val<T> {
        unwrap(this)
    }

    fn expect(this: Val<Option<T>>, _message: &str) -> Val<T> {
        unwrap(this)
    }

    fn unwrap_or(this: Val<Option<T>>, default: Val<T>) -> Val<T> {
        let (is_some, item) = this.open();
        select(is_some, item, default)
    }

    fn unwrap_or_else(this: Val<Option<T>>, default: impl Fn() -> Val<T>) -> Val<T> {
        either(this, |item| item, default)
    }

    fn unwrap_or_default(this: Val<Option<T>>) -> Val<T>
    where
        T: Default,
    {
        either(this, |item| item, || lit(T::default()))
    }

    fn map<U: Element>(this: Val<Option<T>>, f: impl Fn(Val<T>) -> Val<U>) -> Val<Option<U>> {
        either(this, |item| some(f(item)), || lit(None))
    }

    fn map_or<U: Element>(
        this: Val<Option<T>>,
        default: Val<U>,
        f: impl Fn(Val<T>) -> Val<U>,
    ) -> Val<U> {
        either(this, f, || default)
    }

    fn map_or_else<U: Element>(
        this: Val<Option<T>>,
        default: impl Fn() -> Val<U>,
        f: impl Fn(Val<T>) -> Val<U>,
    ) -> Val<U> {
        either(this, f, default)
    }

    fn and<U: Element>(this: Val<Option<T>>, other: Val<Option<U>>) -> Val<Option<U>> {
        select(this.open().0, other, lit(None))
    }

    fn and_then<U: Element>(
        this: Val<Option<T>>,
        f: impl Fn(Val<T>) -> Val<Option<U>>,
    ) -> Val<Option<U>> {
        either(this, f, || lit(None))
    }

    fn filter(this: Val<Option<T>>, keeps: impl Fn(Val<T>) -> Val<bool>) -> Val<Option<T>> {
        either(this, |item| Val::some_if(keeps(item), item), || lit(None))
    }

    fn or(this: Val<Option<T>>, other: Val<Option<T>>) -> Val<Option<T>> {
        select(this.open().0, this, other)
    }

    fn or_else(this: Val<Option<T>>, other: impl Fn() -> Val<Option<T>>) -> Val<Option<T>> {
        either(this, |_| this, other)
    }

    fn xor(this: Val<Option<T>>, other: Val<Option<T>>) -> Val<Option<T>> {
        let has_this = this.open().0;
        select(has_this ^ other.open().0, select(has_this, this, other), lit(None))
    }

    fn zip<U: Element>(this: Val<Option<T>>, other: Val<Option<U>>) -> Val<Option<(T, U)>> {
        let (has_first, first) = this.open();
        let (has_second, second) = other.open();
        Val::some_if(has_first & has_second, (first, second).pack())
    }

    fn take(option: impl Argument<Option<T>>) -> Val<Option<T>> {
        replace(option, lit(None))
    }

    fn replace(option: impl Argument<Option<T>>, item: Val<T>) -> Val<Option<T>> {
        replace(option, some(item))
    }

    // A shared reference is its value, so these change nothing.
    fn as_ref(this: Val<Option<T>>) -> Val<Option<T>> {
        this
    }

    fn copied(this: Val<Option<T>>) -> Val<Option<T>> {
        this
    }

    fn cloned(this: Val<Option<T>>) -> Val<Option<T>> {
        this
    }
}

#[device_methods(NestedOptionMethods)]
impl<T: Element> Option<Option<T>> {
    fn flatten(this: Val<Option<Option<T>>>) -> Val<Option<T>> {
        either(this, |inner| inner, || lit(None))
    }
}

#[device_methods(BoolMethods)]
impl bool {
    fn then<T: Element>(this: Val<bool>, item: impl Fn() -> Val<T>) -> Val<Option<T>> {
        choose(this, || some(item()), || lit(None))
    }

    fn then_some<T: Element>(this: Val<bool>, item: Val<T>) -> Val<Option<T>> {
        Val::some_if(this, item)
    }
}
