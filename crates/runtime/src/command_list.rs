//! The commands of a call, which are all built before any is submitted.
//!
//! A list is thread-local. So a nested call, or a method of a vector, joins the outer call's list
//! with no handle to pass around.

use std::cell::RefCell;
use std::sync::Arc;

use impel_core::Result;

use crate::Context;
use crate::pool::Block;
use crate::shared_backend::KernelKey;

/// The position of a block in [`CommandList::blocks`].
pub type BlockNumber = usize;

/// A command whose kernel may not be compiled yet.
pub enum Step {
    Zero {
        to: BlockNumber,
        bytes: u64,
    },
    /// A copy from the start of one block to `offset` in another.
    Copy {
        from: BlockNumber,
        to: BlockNumber,
        offset: u64,
        bytes: u64,
    },
    Launch(Box<Launch>),
}

pub struct Launch {
    pub key: KernelKey,
    /// How many cubes were asked for.
    pub cubes: usize,
    /// The grid, which has at least `cubes` cubes.
    pub grid: [u32; 2],
    /// The block that holds a smaller grid to launch in its place.
    pub indirect: Option<BlockNumber>,
    /// The block of each slot.
    pub buffers: Vec<BlockNumber>,
    /// The launch's values.
    pub words: Vec<u32>,
}

#[derive(Default)]
pub struct CommandList {
    pub steps: Vec<Step>,
    /// Each block that the steps use, listed once. The list keeps the blocks out of the pool until
    /// it is submitted. Otherwise another thread could take a block, and these steps would later
    /// overwrite its data.
    pub blocks: Vec<Arc<Block>>,
}

/// The steps, and the blocks, that a list has room for at first. Few calls have more.
const USUAL_LEN: usize = 16;

impl CommandList {
    fn with_room() -> Self {
        Self { steps: Vec::with_capacity(USUAL_LEN), blocks: Vec::with_capacity(USUAL_LEN) }
    }

    pub fn hold(&mut self, block: &Arc<Block>) -> BlockNumber {
        self.blocks.iter().position(|held| Arc::ptr_eq(held, block)).unwrap_or_else(|| {
            self.blocks.push(block.clone());
            self.blocks.len() - 1
        })
    }

    /// Adds the steps of `later` after these.
    pub fn append(&mut self, later: Self) {
        let numbers: Vec<BlockNumber> = later.blocks.iter().map(|block| self.hold(block)).collect();
        for mut step in later.steps {
            step.renumber_blocks(&numbers);
            self.steps.push(step);
        }
    }

    /// A block that suits a request for `bytes`, and that only this list still holds. The list's steps
    /// are done with such a block, so later steps can reuse it.
    pub fn reusable_scratch(&self, bytes: u64) -> Option<Arc<Block>> {
        let is_free = |block: &&Arc<Block>| Arc::strong_count(block) == 1 && block.suits(bytes);
        self.blocks.iter().find(is_free).cloned()
    }
}

impl Step {
    /// Replaces the number of each block that the step names by its entry in `numbers`.
    fn renumber_blocks(&mut self, numbers: &[BlockNumber]) {
        let renumber = |number: &mut BlockNumber| *number = numbers[*number];
        match self {
            Self::Zero { to, .. } => renumber(to),
            Self::Copy { from, to, .. } => [from, to].into_iter().for_each(renumber),
            Self::Launch(launch) => {
                launch.buffers.iter_mut().chain(&mut launch.indirect).for_each(renumber);
            }
        }
    }
}

/// The list of a call that is in progress.
struct OpenList {
    /// The handle that the outermost call was made on.
    context: Context,
    list: CommandList,
    /// How many steps flushes have taken from the list.
    flushed_steps: usize,
}

thread_local! {
    /// One list for each device on which this thread is inside a call.
    static OPEN: RefCell<Vec<OpenList>> = const { RefCell::new(Vec::new()) };
}

/// A call in progress. If it is dropped before it has finished, its commands never run.
#[must_use]
pub struct Call<'a> {
    context: &'a Context,
    /// For a nested call, how many steps to keep when the call is dropped, flushed ones included:
    /// at first the steps from before the call, and after a commit all of them. `None` for the
    /// outermost call.
    outer_steps: Option<usize>,
}

impl Call<'_> {
    /// Ends the call. The outermost call delivers the list, unless `result` is an error.
    fn finish<R>(self, result: Result<R>) -> Result<R> {
        let value = result?;
        self.commit().map(|()| value)
    }

    /// Runs `body` as the call.
    pub fn run<R>(self, body: impl FnOnce() -> Result<R>) -> Result<R> {
        self.finish(body())
    }

    fn commit(mut self) -> Result<()> {
        match &mut self.outer_steps {
            Some(kept) => *kept = usize::MAX,
            None => self.context.deliver_steps()?,
        }
        Ok(())
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        match self.outer_steps {
            Some(kept) => {
                self.context.with_list(|open| {
                    open.list.steps.truncate(kept.saturating_sub(open.flushed_steps));
                });
            }
            None => drop(OPEN.with_borrow_mut(Vec::pop)),
        }
    }
}

impl Context {
    fn with_list<R>(&self, f: impl FnOnce(&mut OpenList) -> R) -> Option<R> {
        OPEN.with_borrow_mut(|open| open.iter_mut().find(|it| it.context.id() == self.id()).map(f))
    }

    /// Begins a call, whose commands are submitted together when it finishes.
    pub fn begin_call(&self) -> Call<'_> {
        let outer_steps = self.with_list(|open| open.flushed_steps + open.list.steps.len());
        if outer_steps.is_none() {
            let list = OpenList {
                context: self.clone(),
                list: CommandList::with_room(),
                flushed_steps: 0,
            };
            OPEN.with_borrow_mut(|open| open.push(list));
        }
        Call { context: self, outer_steps }
    }

    /// Adds a step to the current call. Outside a call, the step is a call of its own.
    pub(crate) fn push(&self, step: impl FnOnce(&mut CommandList) -> Step) -> Result<()> {
        let call = self.begin_call();
        self.with_list(|open| {
            let step = step(&mut open.list);
            open.list.steps.push(step);
        });
        call.finish(Ok(()))
    }

    /// Compiles the missing kernels of the steps that the current call has built so far, and only then
    /// delivers them. So an error in compiling comes before any write.
    pub(crate) fn deliver_steps(&self) -> Result<()> {
        let take = |open: &mut OpenList| {
            open.flushed_steps += open.list.steps.len();
            (open.context.clone(), std::mem::take(&mut open.list))
        };
        match self.with_list(take) {
            Some((context, list)) if !list.steps.is_empty() => {
                self.pool().without_aging(|| context.deliver(context.prepare(list)?))
            }
            _ => Ok(()),
        }
    }

    /// Memory for `bytes`: scratch that this thread's earlier steps are done with, or else the pool's.
    pub(crate) fn allocate(&self, bytes: u64) -> Result<Arc<Block>> {
        let of_call = self.with_list(|open| open.list.reusable_scratch(bytes)).flatten();
        let reused = of_call.or_else(|| self.deferred_scratch(bytes));
        reused.map_or_else(|| self.pool().take(bytes).map(Arc::new), Ok)
    }
}
