// The import by which a test waits. A call of it suspends the wasm module until its promise resolves.
export const suspend = new WebAssembly.Suspending(() => new Promise((wake) => setTimeout(wake)));
