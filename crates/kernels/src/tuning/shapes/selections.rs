//! The shapes of top-k and of other selections by rank.

use impel_core::Shape;

use crate::tuning::{Chunks, Tuning};

impl Tuning {
    /// On a CPU, the entries of the heap that finds the first `k` ranks, if there is room for one. Their keys have
    /// forms of `words` words.
    pub fn heap(&self, words: usize, k: usize) -> Option<u32> {
        self.chunks.map(|chunks| chunks.heap(words)).filter(|&entries| k <= entries as usize)
    }

    /// The shape of a top-`k` of `cubes` segments of about `len` items, whose keys have forms of `words`
    /// words, and that of its queue. It is `None` if no queue fits the device.
    pub fn top_k(
        &self,
        words: usize,
        k: usize,
        cubes: usize,
        len: usize,
    ) -> Option<(Shape, Shape)> {
        if let Some(entries) = self.heap(words, k) {
            return Some((Chunks::ONE_UNIT, Shape { items: 2 * entries, ..Chunks::ONE_UNIT }));
        }
        let most_items =
            1 << (4 * self.queue_items / (words as u32 + 1)).clamp(1, self.queue_items).ilog2();
        let is_short = len <= self.short_segment_len
            && 2 * k <= (self.short_top_k.units * most_items) as usize;
        // Small cubes sort a small queue with less waste, but a few of them read slowly.
        let is_shallow =
            k <= self.shallow_top_k.units as usize / 2 && 2 * cubes >= self.cubes_to_fill_device;
        let row = if is_short {
            self.short_top_k
        } else if is_shallow {
            self.shallow_top_k
        } else {
            self.top_k
        };
        let shared = |shape: Shape| shape.tile() * (words as u32 + 1) + 8;
        let shape = self.fit(row, words, |shape| shared(Shape { items: 1, ..shape }), |_| 0);
        // A queue holds twice the ranks that one pass finds.
        let wanted = (2 * k).div_ceil(shape.units as usize).max(2).min(most_items as usize);
        let heights = (0..=wanted.next_power_of_two().ilog2()).rev();
        let mut queues = heights.map(|log| Shape { items: 1 << log, ..shape });
        let queue = queues.find(|&queue| shared(queue) <= self.max_shared_words)?;
        Some((Shape { items: 1 << shape.items.ilog2(), ..shape }, queue))
    }

    /// The shape of a selection by sampling among items of `words` words, whose keys have forms of
    /// `form_words`, and that of its sample. It is `None` if no sample fits the device.
    pub fn segment_select(&self, words: usize, form_words: usize) -> Option<(Shape, Shape)> {
        let shared = |shape: Shape| shape.tile() * (form_words as u32 + 1) + 8;
        let of_one_each = |shape: Shape| shared(Shape { items: 1, ..shape });
        let shape = self.fit(self.segment_select, words.max(form_words), of_one_each, |_| 0);
        let most_items =
            (2 * self.sample_items / (form_words as u32 + 1)).clamp(1, self.sample_items);
        let mut samples =
            (0..=most_items.ilog2()).rev().map(|log| Shape { items: 1 << log, ..shape });
        samples
            .find(|&sample| shared(sample) <= self.max_shared_words)
            .map(|sample| (shape, sample))
    }
}
