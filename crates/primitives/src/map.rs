//! Element-wise copies. Any computation is in the views that are read and written.

use impel_core::{Extent, Result, Shape};
use impel_kernels::{Map, Measure};
use impel_runtime::Count;
use impel_views::AnyView;

use crate::{ItemCount, Primitives};

pub fn map(device: &Primitives, len: &ItemCount, input: &AnyView, output: &AnyView) -> Result<()> {
    device.launch_map(device.tuning.map(input.kinds(), len.bound()), len, input, output)
}

impl Primitives {
    /// Copies `input` to `output`, which must be as long.
    pub fn copy(&self, input: &AnyView, output: &AnyView) -> Result<()> {
        self.map(&ItemCount::common([input, output])?, input, output)
    }

    /// Copies `input` to new scratch, whose length is `input.bound()`.
    pub fn store(&self, input: &AnyView) -> Result<AnyView> {
        let stored = self.scratch(input.kinds(), input.bound())?;
        self.copy(input, &stored).map(|()| stored)
    }

    /// A view's length. If only the device knows the length, this waits for the device.
    pub fn exact_len(&self, view: &AnyView) -> Result<usize> {
        match view.extent() {
            Extent::Exact(len) => Ok(len),
            _ => self.measure(view)?.read(),
        }
    }

    /// A view's length, on the device.
    pub fn measure(&self, view: &AnyView) -> Result<Count> {
        let count = Count::undefined(&self.context)?;
        self.context.launch(1, |args| Measure {
            shape: self.tuning.single,
            len: view.bind(args),
            count: count.any_view().bind(args),
        })?;
        Ok(count)
    }

    pub(crate) fn launch_map(
        &self,
        shape: Shape,
        len: &ItemCount,
        input: &AnyView,
        output: &AnyView,
    ) -> Result<()> {
        self.launch_tiles(len, shape, |args| Map {
            shape,
            len: len.bind(args),
            input: input.bind(args),
            output: output.bind(args),
        })
    }
}
