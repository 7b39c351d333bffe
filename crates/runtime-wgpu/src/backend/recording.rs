//! Commands in an application's encoder.

use impel_core::Result;
use impel_runtime::{Command, Place, Readback, Recording};

use super::Wgpu;
use super::memory::buffer;
use super::readback::Mapping;
use super::values::Values;
use super::wgpu;

struct Recorded {
    record: Mapping,
    /// No other commands get this buffer until these have run.
    _values: Option<Values>,
}

impl Wgpu {
    /// Adds `commands` to `encoder`, and then a read of `bytes` bytes of `record`.
    ///
    /// # Safety
    ///
    /// As for [`Backend::submit`](impel_runtime::Backend::submit).
    pub unsafe fn record(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        commands: &[Command],
        record: Place,
        bytes: u64,
    ) -> Result<Box<dyn Recording>> {
        self.checked_encoding(|| {
            let values = self.encode(encoder, commands)?;
            let from = (buffer(record.memory), record.offset);
            let record = Mapping::read(&self.gpu, encoder, &self.staging, from, bytes);
            Ok(Box::new(Recorded { record, _values: values }) as _)
        })
    }
}

impl Readback for Recorded {
    fn is_done(&self) -> Result<bool> {
        self.record.is_done()
    }

    fn sleep(&self) -> Result<()> {
        self.record.sleep()
    }

    fn copy_to(&self, bytes: &mut [u8]) -> Result<()> {
        self.record.copy_to(bytes)
    }
}

impl Recording for Recorded {
    fn is_abandoned(&self) -> bool {
        self.record.is_abandoned()
    }
}
