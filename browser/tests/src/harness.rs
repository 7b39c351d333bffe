//! Running one test. Each has a page of its own, so a panic ends no other.

use std::pin::pin;
use std::process::{ExitCode, Termination};
use std::task::{Context, Poll, Waker};

use impel::Device;

#[link(wasm_import_module = "./suspend.js")]
unsafe extern "C" {
    /// Suspends the whole program for a turn of the event loop.
    safe fn suspend();
}

/// Runs a test that reads as it would on any other host.
pub fn run_blocking<R: Termination>(test: fn() -> R) {
    console_error_panic_hook::set_once();
    impel::__private::SUSPEND.get_or_init(|| || suspend());
    wait_for(Device::open_async()).unwrap();
    assert_eq!(test().report(), ExitCode::SUCCESS, "the test returned an error");
}

/// Runs a test as a page's own code would run: Impel cannot block, and only its wakers make it go on.
pub fn run_async(test: impl Future<Output = impel::Result<()>> + 'static) {
    console_error_panic_hook::set_once();
    let done = wasm_bindgen_futures::future_to_promise(async {
        test.await.unwrap();
        Ok(true.into())
    });
    wait_for(wasm_bindgen_futures::JsFuture::from(done)).unwrap();
}

fn wait_for<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return output;
        }
        suspend();
    }
}
