//! A traced kernel, as a client takes it.

use std::hash::{BuildHasher, RandomState};

use cubecl::ir::{ElemType, StorageType, UIntKind};
use cubecl::prelude::{CubeDim, CubeKernel, KernelDefinition, KernelId, KernelMetadata};
use impel_core::trace::Trace;
use impel_runtime::Retrace;

#[derive(Clone)]
pub struct ClientKernel {
    /// The kernel's id in the client's cache. It is random because a client may keep its cache on
    /// disk, where a counter would collide with another process's kernels.
    number: u128,
    units: CubeDim,
    retrace: Retrace,
}

impl ClientKernel {
    pub fn new(trace: &Trace, retrace: Retrace) -> Self {
        // Each `RandomState` has its own random keys.
        let random = || u128::from(RandomState::new().hash_one(()));
        Self { number: random() << 64 | random(), units: trace.definition.cube_dim, retrace }
    }
}

impl KernelMetadata for ClientKernel {
    fn id(&self) -> KernelId {
        KernelId::new::<Self>().cube_dim(self.units).info(self.number)
    }

    fn address_type(&self) -> StorageType {
        ElemType::UInt(UIntKind::U32).into()
    }
}

impl CubeKernel for ClientKernel {
    fn define(&self) -> KernelDefinition {
        (self.retrace)().expect("it has been traced once already").definition
    }
}
