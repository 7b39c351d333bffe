//! Converting elements between their form on the host and their words in a kernel.

use std::mem::MaybeUninit;

use crate::{Element, Kind, Layout};

/// Appends the words of `items` to `words`.
pub fn encode<T: Element>(items: &[T], words: &mut Vec<u32>) {
    for item in items {
        // SAFETY: the item is an element of that layout.
        unsafe { encode_at(T::LAYOUT, std::ptr::from_ref(item).cast(), words) }
    }
}

/// The element that has these words. Any words give one: see [`Variants`](crate::Variants).
pub fn decode<T: Element>(words: &[u32]) -> T {
    let mut item = MaybeUninit::<T>::zeroed();
    // SAFETY: there is room for an element of that layout, and every leaf and enum in it is written.
    unsafe {
        decode_at(T::LAYOUT, item.as_mut_ptr().cast(), &mut { words });
        item.assume_init()
    }
}

/// # Safety
///
/// `item` must point to an element with this `layout`.
unsafe fn encode_at(layout: Layout, item: *const u8, words: &mut Vec<u32>) {
    // SAFETY: `Element` promises each part at its offset, and `Enum` each field of the variant at its own.
    layout.visit_parts(0, &mut |offset, part| unsafe {
        let from = item.add(offset);
        match part {
            Layout::Enum(variants) => {
                let end = words.len() + part.words();
                let variant = variants.variant_at(from);
                words.extend(variants.tag().map(|_| variant as u32));
                for (position, field) in variants.fields[variant].iter().enumerate() {
                    encode_at(field.layout, from.add(variants.offset_at(from, position)), words);
                }
                words.resize(end, 0);
            }
            Layout::Leaf(kind) => {
                let mut leaf = [0u32; 2];
                from.copy_to_nonoverlapping(leaf.as_mut_ptr().cast(), kind.bytes());
                words.extend_from_slice(&leaf[..kind.words()]);
            }
            _ => unreachable!("it has parts"),
        }
    });
}

/// Writes the element whose words are at the start of `words`, and takes those.
///
/// # Safety
///
/// `item` must point to room for an element with this `layout`.
unsafe fn decode_at(layout: Layout, item: *mut u8, words: &mut &[u32]) {
    // SAFETY: as in `encode_at`. An enum is given a variant before its fields are looked for. Any bits are
    // a number, and a `bool` gets 0 or 1.
    layout.visit_parts(0, &mut |offset, part| unsafe {
        let to = item.add(offset);
        let mut own = words.split_off(..part.words()).expect("an element has all its words");
        match part {
            Layout::Enum(variants) => {
                let tag = variants.tag().and_then(|_| own.split_off_first());
                let variant = tag.map_or(0, |&tag| tag as usize).min(variants.fields.len() - 1);
                variants.reset_at(to, variant);
                for (position, field) in variants.fields[variant].iter().enumerate() {
                    decode_at(field.layout, to.add(variants.offset_at(to, position)), &mut own);
                }
            }
            Layout::Leaf(Kind::Bool) => to.write(u8::from(own[0] != 0)),
            Layout::Leaf(kind) => to.copy_from_nonoverlapping(own.as_ptr().cast(), kind.bytes()),
            _ => unreachable!("it has parts"),
        }
    });
}
