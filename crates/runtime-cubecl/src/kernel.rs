//! A traced kernel, as a client takes it.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use cubecl::ir::{ElemType, StorageType, UIntKind};
use cubecl::prelude::{CubeDim, CubeKernel, KernelDefinition, KernelId, KernelMetadata};
use impel_core::trace::{Index, Target, Trace, Value, cube_position, trace, unit, when};
use impel_core::{Args, Capabilities, Kind, Result, Slot};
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

    /// Units in a cube of [`Self::mover`].
    pub const MOVER_UNITS: u32 = 64;

    /// The kernel that copies words between handles, or zeroes them unless `copies`. A client has
    /// no command for either. Its values are the first word of the source, the first word of the
    /// target, and the number of words.
    pub fn mover(capabilities: &Capabilities, copies: bool) -> Result<Self> {
        let mut args = Args::new(0);
        let values = [0u32; 3].map(|word| args.uniform(word));
        let mut target =
            Target { words: 3, ..Target::new(capabilities.clone(), Self::MOVER_UNITS) };
        // This kernel has no fault record, so it must not count its cubes.
        target.capabilities.reports_dropped_work = true;
        let body = move || {
            let [source, first, count] = values.map(|word| Index::from(word.get().words()[0]));
            let i = Index::from(cube_position()) * Self::MOVER_UNITS + unit();
            when(i.lt(count), || {
                let word = if copies {
                    Slot(0).load(&[Kind::U32], source + i)
                } else {
                    Value::zero(&[Kind::U32])
                };
                Slot(1).store(first + i, word);
            });
        };
        let retrace = Arc::new(move || trace("move_words", &target, body));
        Ok(Self::new(&retrace()?, retrace))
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
