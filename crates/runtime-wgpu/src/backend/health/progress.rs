//! What a browser has yet to answer, and the futures that wait for it. A native device has neither.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::task::Waker;

use impel_runtime::lock;

#[derive(Default)]
pub struct Progress(Mutex<State>);

#[derive(Default)]
struct State {
    /// How many checks have begun, which is the number of the next.
    begun: u64,
    /// The numbers of the checks whose errors, if any, have not arrived.
    unanswered: BTreeSet<u64>,
    waiting: Vec<Waker>,
}

impl Progress {
    /// Notes that a check has begun, and gives its number.
    #[cfg(target_family = "wasm")]
    pub fn begin_check(&self) -> u64 {
        let state = &mut *lock(&self.0);
        let number = state.begun;
        state.begun += 1;
        state.unanswered.insert(number);
        number
    }

    #[cfg(target_family = "wasm")]
    pub fn end_check(&self, number: u64) {
        lock(&self.0).unanswered.remove(&number);
        self.wake();
    }

    pub fn checks_begun(&self) -> u64 {
        lock(&self.0).begun
    }

    /// Whether the first `checks` have all been answered.
    pub fn has_answered(&self, checks: u64) -> bool {
        lock(&self.0).unanswered.first().is_none_or(|&first| first >= checks)
    }

    /// Has `waker` woken at the next answer of any kind.
    pub fn wake_later(&self, waker: &Waker) {
        let waiting = &mut lock(&self.0).waiting;
        if !waiting.iter().any(|other| other.will_wake(waker)) {
            waiting.push(waker.clone());
        }
    }

    pub fn wake(&self) {
        let waiting = std::mem::take(&mut lock(&self.0).waiting);
        waiting.into_iter().for_each(Waker::wake);
    }
}
