//! What a kernel needs on Vulkan that WGSL cannot say.

use impel_core::Result;
use wgpu::naga::{self, Barrier, Block, Statement};

use crate::failed;

/// The module of a kernel's WGSL, amended for naga's SPIR-V writer.
pub fn module(wgsl: &str) -> Result<naga::Module> {
    let mut module = naga::front::wgsl::parse_str(wgsl).map_err(failed)?;
    for entry_point in &mut module.entry_points {
        order_shared_memory(&mut entry_point.function.body);
    }
    Ok(module)
}

/// Has each plane barrier order shared memory, which `subgroupBarrier` alone does not do in SPIR-V. With
/// both flags, the writer keeps the plane as the barrier's scope, and adds that memory to its semantics.
fn order_shared_memory(block: &mut Block) {
    for statement in block.iter_mut() {
        match statement {
            Statement::ControlBarrier(flags) if *flags == Barrier::SUB_GROUP => {
                *flags |= Barrier::WORK_GROUP;
            }
            Statement::Block(body) | Statement::Loop { body, .. } => order_shared_memory(body),
            Statement::If { accept, reject, .. } => {
                order_shared_memory(accept);
                order_shared_memory(reject);
            }
            Statement::Switch { cases, .. } => {
                cases.iter_mut().for_each(|case| order_shared_memory(&mut case.body));
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use wgpu::naga::back::spv;
    use wgpu::naga::valid::{Capabilities, SubgroupOperationSet, ValidationFlags, Validator};

    #[test]
    fn a_plane_barrier_has_a_planes_scope_and_orders_shared_memory() {
        const OP_CONSTANT: u32 = 4 << 16 | 43;
        const OP_CONTROL_BARRIER: u32 = 4 << 16 | 224;
        const SUBGROUP_SCOPE: u32 = 3;
        const WORKGROUP_MEMORY: u32 = 0x100;
        let text = "@compute @workgroup_size(64) fn main() { loop { if true { subgroupBarrier(); } break; } }";
        let module = super::module(text).unwrap();
        let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
        let info = validator.subgroup_operations(SubgroupOperationSet::all()).validate(&module);
        let words = spv::write_vec(&module, &info.unwrap(), &Default::default(), None).unwrap();
        let constant =
            |id| words.windows(4).find(|it| it[0] == OP_CONSTANT && it[2] == id).unwrap()[3];
        let barrier = words.windows(4).find(|it| it[0] == OP_CONTROL_BARRIER).unwrap();
        assert_eq!(constant(barrier[1]), SUBGROUP_SCOPE);
        assert_eq!(constant(barrier[3]) & WORKGROUP_MEMORY, WORKGROUP_MEMORY);
    }
}
