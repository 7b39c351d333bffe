use std::array;
use std::cmp::Reverse;

use impel_core::trace::{Index, reject};
use impel_core::{Error, Extent, Length, Result};

use crate::sequence::read_len;
use crate::{AnyView, Counts, Erase, Node, Plan, Port, Sequence, Sink, View, ViewMut};

const MAX_AXES: usize = 8;

/// The view that [`Sequence::strided`] makes.
#[derive(Clone, Copy, Debug)]
#[must_use = "views are lazy"]
pub struct Strided<V> {
    view: V,
    shape: PerAxis,
    strides: PerAxis,
}

/// A `Copy` list with a number for each axis. A list that is too long keeps its `rank`, so that the
/// call which consumes the view can report it.
#[derive(Clone, Copy, Debug)]
struct PerAxis {
    numbers: [usize; MAX_AXES],
    rank: usize,
}

impl PerAxis {
    fn new(numbers: &[usize]) -> Self {
        let padded = array::from_fn(|axis| numbers.get(axis).copied().unwrap_or(0));
        Self { numbers: padded, rank: numbers.len() }
    }

    fn checked(&self) -> Result<&[usize]> {
        Error::check_limit("axes of a strided view", self.rank as u64, MAX_AXES as u64)?;
        Ok(&self.numbers[..self.rank])
    }
}

impl<V> Strided<V> {
    pub(crate) fn new(view: V, shape: &[usize], strides: &[usize]) -> Self {
        Self { view, shape: PerAxis::new(shape), strides: PerAxis::new(strides) }
    }
}

impl<V: Sequence> Sequence for Strided<V> {
    type Item = V::Item;
}

impl<V: View> View for Strided<V> {
    fn fetch(&self, index: usize) -> Result<V::Item> {
        let mut rest = index;
        let mut position = 0;
        for (size, stride) in self.shape.checked()?.iter().zip(self.strides.checked()?).rev() {
            position += rest % size * stride;
            rest /= size;
        }
        if position >= read_len(&self.view)? {
            return Err(Error::OutOfBounds);
        }
        self.view.fetch(position)
    }
}

impl<V: Sink> Sink for Strided<V> {
    const SEAL: crate::Seal<Self> = crate::Seal::ADAPTOR;
}

/// Strides may name a position twice, but then no kernel that writes the view can be built.
impl<V: ViewMut> ViewMut for Strided<V> {}

impl<V: Erase> Erase for Strided<V> {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        self.view.erase(counts)?.strided(self.shape.checked()?, self.strides.checked()?)
    }
}

impl AnyView {
    /// See [`Sequence::strided`].
    pub fn strided(&self, shape: &[usize], strides: &[usize]) -> Result<Self> {
        let len = checked_len(shape, strides, self.bound())?;
        let axes = if len == 0 { Vec::new() } else { merged_axes(shape, strides) };
        Error::check_limit("axes of a strided view", axes.len() as u64, MAX_AXES as u64)?;
        let last = span(&axes);
        let overlap = overlap(&axes);
        let may_pass_end = matches!(self.extent(), Extent::Counted(_));
        let has_rows = axes.last().is_some_and(|axis| axis.stride == 1);
        let strided = self.adapt(move |view, args| {
            // An endless sink has no length that would widen the indices.
            args.reach(last);
            let axes = axes.iter().map(|axis| (args.length(axis.size), args.length(axis.stride)));
            let axes = axes.collect();
            Plan::new(StridedNode {
                view,
                len: args.length(len),
                axes,
                has_rows,
                overlap,
                may_pass_end,
            })
        });
        // A position past a count reads zero, whatever was written to it.
        Ok(strided.with_extent(Extent::Exact(len)).or_lossy(may_pass_end))
    }
}

/// The number of items in `shape`, all of which must lie at positions below `room`.
fn checked_len(shape: &[usize], strides: &[usize], room: usize) -> Result<usize> {
    let invalid = |problem: &str| {
        Error::InvalidArgument(format!("the shape {shape:?} and the strides {strides:?} {problem}"))
    };
    if shape.len() != strides.len() {
        return Err(invalid("have different numbers of axes"));
    }
    if shape.contains(&0) {
        return Ok(0);
    }
    let len = shape.iter().try_fold(1, |len: usize, &size| len.checked_mul(size));
    let last = shape.iter().zip(strides).try_fold(0, |last: usize, (size, &stride)| {
        last.checked_add((size - 1).checked_mul(stride)?)
    });
    match len.zip(last) {
        None => Err(invalid("go further than `usize` can count")),
        Some((_, last)) if last >= room => {
            Err(invalid(&format!("reach position {last} in a view of {room} items")))
        }
        Some((len, _)) => Ok(len),
    }
}

#[derive(Clone, Copy)]
struct Axis {
    size: usize,
    stride: usize,
}

/// The fewest axes that name the same positions, since each axis costs a division for every item.
/// All their sizes are at least two.
fn merged_axes(shape: &[usize], strides: &[usize]) -> Vec<Axis> {
    let mut axes = Vec::<Axis>::new();
    for (&size, &stride) in shape.iter().zip(strides).filter(|(size, _)| **size > 1) {
        match axes.last_mut() {
            Some(outer) if size.checked_mul(stride) == Some(outer.stride) => {
                *outer = Axis { size: outer.size * size, stride };
            }
            _ => axes.push(Axis { size, stride }),
        }
    }
    axes
}

/// The distance from the first position that `axes` name to the last.
fn span(axes: &[Axis]) -> usize {
    axes.iter().map(|axis| (axis.size - 1) * axis.stride).sum()
}

/// Whether strides name a position twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Overlap {
    Absent,
    Present,
    /// The search gave up. The question is a subset sum, so some strides would take too long.
    Unknown,
}

fn overlap(axes: &[Axis]) -> Overlap {
    const SEARCH_STEPS: u32 = 1 << 20;
    let len: usize = axes.iter().map(|axis| axis.size).product();
    if len - 1 > span(axes) || axes.iter().any(|axis| axis.stride == 0) {
        return Overlap::Present;
    }
    let mut widest_first = axes.to_vec();
    widest_first.sort_by_key(|axis| Reverse(axis.stride));
    let mut steps_left = SEARCH_STEPS;
    find_way_back(&widest_first, 0, false, &mut steps_left)
}

/// Looks for a move along each of `axes`, in either direction, that leads from `offset` back to
/// zero. Two items share a position if there are such moves and not all are zero.
///
/// Only moves that the remaining axes can undo are tried. So where each stride passes the span of
/// the narrower axes, as in any slice or transposition of a dense tensor, an axis takes one step.
fn find_way_back(axes: &[Axis], offset: i128, has_moved: bool, steps_left: &mut u32) -> Overlap {
    let Some((axis, narrower)) = axes.split_first() else {
        return if has_moved { Overlap::Present } else { Overlap::Absent };
    };
    let reach = span(narrower) as i128;
    let stride = axis.stride as i128;
    let longest = axis.size as i128 - 1;
    // The opposite of a way back is one too, so the first move need only go forwards.
    let lowest = if has_moved { -(reach + offset).div_euclid(stride).min(longest) } else { 0 };
    let highest = (reach - offset).div_euclid(stride).min(longest);
    for distance in lowest..=highest {
        if *steps_left == 0 {
            return Overlap::Unknown;
        }
        *steps_left -= 1;
        let moved_to = offset + distance * stride;
        match find_way_back(narrower, moved_to, has_moved || distance != 0, steps_left) {
            Overlap::Absent => {}
            outcome => return outcome,
        }
    }
    Overlap::Absent
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct StridedNode {
    view: Plan,
    len: Length,
    /// The size and the stride of each axis, outermost first.
    axes: Vec<(Length, Length)>,
    /// Whether the items along the innermost axis are consecutive.
    has_rows: bool,
    overlap: Overlap,
    /// Whether only the device knows the length of `view`, and so must check each position.
    may_pass_end: bool,
}

impl Node for StridedNode {
    fn open(&self) -> Port {
        let view = self.view.open();
        let view = if self.may_pass_end { bounds_checked(view) } else { view };
        let axes: [_; MAX_AXES] =
            array::from_fn(|n| self.axes.get(n).map(|(size, stride)| (size.get(), stride.get())));
        let mut strided =
            view.clone().remap(self.len.get(), move |i| position(&axes, i)).counted(false);
        if let Some(&(width, _)) = axes.iter().flatten().last().filter(|_| self.has_rows) {
            strided = strided.in_runs_of(&view, move |i, count| {
                ((i.div_rem(width).1 + (count - 1)).lt(width), position(&axes, i))
            });
        }

        // Erasure cannot tell whether a call writes a view, but tracing can. A call traces all its
        // kernels before it submits any, so this refusal still comes before its first write.
        let problem = match self.overlap {
            Overlap::Absent => return strided,
            Overlap::Present => "name a position twice",
            Overlap::Unknown => "interleave too finely to show that they name no position twice",
        };
        strided.writing(move |_, _| {
            reject(Error::InvalidArgument(format!("a view is written whose strides {problem}")));
        })
    }
}

/// Where item `index` lies, given the size and the stride of each axis.
fn position(axes: &[Option<(Index, Index)>], index: Index) -> Index {
    let mut axes = axes.iter().flatten();
    let Some(&(_, outermost_stride)) = axes.next() else { return 0.into() };
    let (outermost, inner) = axes.rfold((index, Index::from(0)), |(rest, sum), &(size, stride)| {
        let (rest, coordinate) = rest.div_rem(size);
        (rest, sum + coordinate * stride)
    });
    outermost * outermost_stride + inner
}

/// `view`, with a fault in place of any access past its end.
fn bounds_checked(view: Port) -> Port {
    let [read, written, patched] = [(); 3].map(|()| view.clone());
    Port::new(view.len, view.kinds)
        .reading(move |i| read.read_checked(i))
        .writing(move |i, item| written.write_checked(i, item))
        .writing_leaves(move |i, item, wanted| patched.write_leaves_checked(i, item, wanted))
}
