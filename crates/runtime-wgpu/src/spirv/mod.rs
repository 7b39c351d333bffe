//! What a kernel can have on Vulkan that WGSL cannot say: a plane barrier that orders shared memory, a
//! fence, and loads and stores of 1 to 16 bytes on one buffer. Such a kernel goes to the driver as SPIR-V.

mod aliases;
mod amend;

use impel_core::Result;
use naga::back::spv;
use naga::valid::{Capabilities, ShaderStages, SubgroupOperationSet, ValidationFlags, Validator};
use naga::{Barrier, Block, Statement};

use crate::failed;

/// The SPIR-V of a kernel's WGSL. If `bounds_loops`, the driver is shown that every loop ends.
pub fn from_wgsl(wgsl: &str, bounds_loops: bool) -> Result<Vec<u32>> {
    let (text, aliases) = aliases::declare(wgsl);
    let mut module = naga::front::wgsl::parse_str(&text).map_err(failed)?;
    let entry_points = module.entry_points.iter_mut().map(|it| &mut it.function);
    for function in entry_points.chain(module.functions.iter_mut().map(|it| it.1)) {
        amend_barriers(&mut function.body);
    }
    // A buffer's aliases have its binding, which WGSL forbids, and units need not reach a fence together.
    let unchecked = ValidationFlags::BINDINGS | ValidationFlags::CONTROL_FLOW_UNIFORMITY;
    let info = Validator::new(ValidationFlags::all() - unchecked, Capabilities::all())
        .subgroup_stages(ShaderStages::COMPUTE)
        .subgroup_operations(SubgroupOperationSet::all())
        .validate(&module)
        .map_err(failed)?;
    let options = spv::Options {
        lang_version: (1, 3),
        // The amendments find variables by their names.
        flags: spv::WriterFlags::DEBUG,
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: bounds_loops,
        ..Default::default()
    };
    let words = spv::write_vec(&module, &info, &options, None).map_err(failed)?;
    Ok(amend::amend(words, &aliases))
}

/// Has each plane barrier order shared memory, which `subgroupBarrier` alone does not do in SPIR-V. With
/// both flags, the writer keeps the plane as the barrier's scope, and adds that memory to its semantics.
///
/// It also turns each barrier for textures into the fence that it stands for.
fn amend_barriers(block: &mut Block) {
    for statement in block.iter_mut() {
        match statement {
            Statement::ControlBarrier(flags) if *flags == Barrier::SUB_GROUP => {
                *flags |= Barrier::WORK_GROUP;
            }
            Statement::ControlBarrier(Barrier::TEXTURE) => {
                *statement = Statement::MemoryBarrier(Barrier::STORAGE);
            }
            Statement::Block(body) | Statement::Loop { body, .. } => amend_barriers(body),
            Statement::If { accept, reject, .. } => {
                amend_barriers(accept);
                amend_barriers(reject);
            }
            Statement::Switch { cases, .. } => {
                cases.iter_mut().for_each(|case| amend_barriers(&mut case.body));
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_plane_barrier_has_a_planes_scope_and_orders_shared_memory() {
        const OP_CONSTANT: u32 = 4 << 16 | 43;
        const OP_CONTROL_BARRIER: u32 = 4 << 16 | 224;
        const SUBGROUP_SCOPE: u32 = 3;
        const WORKGROUP_MEMORY: u32 = 0x100;
        let text = "@compute @workgroup_size(64) fn main() { loop { if true { subgroupBarrier(); } break; } }";
        let words = super::from_wgsl(text, false).unwrap();
        let constant =
            |id| words.windows(4).find(|it| it[0] == OP_CONSTANT && it[2] == id).unwrap()[3];
        let barrier = words.windows(4).find(|it| it[0] == OP_CONTROL_BARRIER).unwrap();
        assert_eq!(constant(barrier[1]), SUBGROUP_SCOPE);
        assert_eq!(constant(barrier[3]) & WORKGROUP_MEMORY, WORKGROUP_MEMORY);
    }
}
