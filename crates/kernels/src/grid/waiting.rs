//! How long a cube waits for the tiles before its own.

use impel_core::trace::{Label, Val, Var, lit, repeat, select};

/// What a look-back does about a tile that has not published its total.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Waiting {
    /// It waits. The device must keep every cube running that has started.
    Unbounded,
    /// It reads the tile's status once, and up to `retries` times more. Then the cube computes that total
    /// itself, as in Smith, Levien and Owens's decoupled fallback. So no cube depends on another's progress.
    Bounded {
        /// How often a status is read again.
        retries: u32,
        /// For tests: tiles go out from the last to the first, so that each cube starts before those that it
        /// looks back at.
        is_backwards: bool,
    },
}

impl Waiting {
    /// The tile of the cube that has this `ticket`, of which there are at least as many as `tiles`.
    pub(super) fn tile(self, ticket: Val<u32>, tiles: impl FnOnce() -> Val<u32>) -> Val<u32> {
        let Self::Bounded { is_backwards: true, .. } = self else { return ticket };
        let tiles = tiles();
        select(ticket.lt(tiles), tiles - 1 - ticket, ticket)
    }

    /// Repeats `attempt` until it leaves, or until too many have failed. `attempt` returns whether it failed.
    pub(super) fn spin(self, attempt: impl FnOnce(Label) -> Val<bool>) {
        let Self::Bounded { retries, .. } = self else { return repeat(|exit| _ = attempt(exit)) };
        let failures = Var::new(lit(0u32));
        repeat(|exit| {
            let has_failed = attempt(exit);
            failures.set(failures.get() + has_failed.cast::<u32>());
            exit.leave_if(failures.get().gt(retries));
        });
    }
}
