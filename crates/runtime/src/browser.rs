//! A browser has one thread. It must not block, since the device's answers come through its event loop.

use std::future::poll_fn;
use std::sync::{Arc, OnceLock};
use std::task::Poll;

use impel_core::{Error, Result};

use crate::Readback;

/// Whether this build is for a browser.
pub const IN_BROWSER: bool = cfg!(target_family = "wasm");

/// A function that suspends the whole program for a turn of the event loop. The browser's tests set it, so
/// that they can be the same as every other host's.
pub static SUSPEND: OnceLock<fn()> = OnceLock::new();

/// Fails in a browser.
pub fn check_may_block() -> Result<()> {
    if IN_BROWSER && SUSPEND.get().is_none() {
        return Err(Error::Unsupported(
            "a way to block, which no browser has: read with `to_vec_async` or `read_async`, and in place of \
             a call that waits for its result's length, use its `_into` form, or `copy` for `collect`"
                .into(),
        ));
    }
    Ok(())
}

/// Calls [`SUSPEND`], if it is set.
pub fn suspend() {
    SUSPEND.get().inspect(|suspend| suspend());
}

/// Waits until all of `readbacks` are done, with no thread.
pub async fn arrival(readbacks: Vec<Arc<dyn Readback>>) -> Result<()> {
    for readback in readbacks {
        poll_fn(|context| match readback.is_done() {
            Ok(false) => {
                readback.wake_later(context.waker());
                Poll::Pending
            }
            outcome => Poll::Ready(outcome.map(drop)),
        })
        .await?;
    }
    Ok(())
}
