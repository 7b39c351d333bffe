//! Turning the runtime's commands into those of a wgpu encoder.

use std::iter;

use impel_core::Result;
use impel_runtime::Command;

use super::Wgpu;
use super::memory::{Bound, buffer};
use super::pipeline::Pipeline;
use super::values::Values;
use super::wgpu;
use super::zeroing::Zeroing;
use crate::wgsl::{Passing, VECTOR_WORDS};

impl Wgpu {
    /// Adds `commands` to `encoder`. Consecutive launches share a compute pass, with the short clears among
    /// them. The result holds those of their values that are in a buffer. The caller must catch wgpu's errors.
    pub(super) fn encode(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        commands: &[Command],
    ) -> Result<Option<Values>> {
        let (words, offsets) = self.gather_uniforms(commands);
        let write = || self.uniforms.write(&self.gpu, &self.queue, &words);
        let values = (!words.is_empty()).then(write).transpose()?;
        let mut uniforms = values.iter().flat_map(|it| offsets.iter().map(|&at| (it.group(), at)));

        let is_launch = |command: &Command| matches!(command, Command::Launch { .. });
        let suits_pass = |it: &Command| is_launch(it) || Zeroing::launch_for(it).is_some();
        for run in commands.chunk_by(|a, b| suits_pass(a) && suits_pass(b)) {
            match run[0] {
                Command::Zero { to, bytes } if run.len() == 1 => {
                    encoder.clear_buffer(buffer(to.memory), to.offset, Some(bytes))
                }
                Command::Copy { from, to, bytes } => {
                    let [source, target] = [from, to].map(|place| buffer(place.memory));
                    encoder.copy_buffer_to_buffer(source, from.offset, target, to.offset, bytes);
                }
                _ => self.encode_pass(encoder, run, &mut uniforms)?,
            }
        }
        Ok(values)
    }

    fn encode_pass<'a>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        commands: &[Command],
        uniforms: &mut impl Iterator<Item = (&'a wgpu::BindGroup, u32)>,
    ) -> Result<()> {
        let descriptor =
            wgpu::ComputePassDescriptor { label: Some("impel"), timestamp_writes: None };
        let mut pass = encoder.begin_compute_pass(&descriptor);
        for command in commands {
            let Some((bound, cubes)) = Zeroing::launch_for(command) else {
                self.dispatch(&mut pass, command, uniforms);
                continue;
            };
            let Zeroing { pipeline, layout } = self.zeroing()?;
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &self.groups.get(self.device(), layout, iter::once(bound)), &[]);
            pass.dispatch_workgroups(cubes, 1, 1);
        }
        Ok(())
    }

    /// Concatenates the values of the launches that take theirs from the uniform buffer. It also returns
    /// the byte at which those of each start.
    fn gather_uniforms(&self, commands: &[Command]) -> (Vec<u32>, Vec<u32>) {
        let mut all = Vec::new();
        let mut offsets = Vec::new();
        for command in commands {
            if let Command::Launch { program, words, .. } = command
                && Pipeline::of(program).passing == Passing::Uniform
            {
                all.resize(all.len().next_multiple_of(self.uniform_alignment), 0);
                offsets.push(4 * all.len() as u32);
                all.extend(words);
            }
        }
        (all, offsets)
    }

    fn dispatch<'a>(
        &self,
        pass: &mut wgpu::ComputePass,
        launch: &Command,
        uniforms: &mut impl Iterator<Item = (&'a wgpu::BindGroup, u32)>,
    ) {
        let Command::Launch { program, cubes: [x, y], indirect, buffers, words } = launch else {
            unreachable!("no other command is in a pass")
        };
        let Pipeline { pipeline, layout, written, passing } = Pipeline::of(program);
        let bind = |(&memory, &is_written)| Bound { memory, is_written, bytes: None };
        let bound = buffers.iter().zip(written).map(bind);
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &self.groups.get(self.device(), layout, bound), &[]);
        match passing {
            Passing::Immediates => {
                let mut padded = vec![0; words.len().next_multiple_of(VECTOR_WORDS)];
                padded[..words.len()].copy_from_slice(words);
                pass.set_immediates(0, bytemuck::cast_slice(&padded));
            }
            Passing::Uniform => {
                let (group, offset) = uniforms.next().expect("its values were gathered");
                pass.set_bind_group(1, group, &[offset]);
            }
        }
        match indirect {
            Some(grid) => pass.dispatch_workgroups_indirect(buffer(grid), 0),
            None => pass.dispatch_workgroups(*x, *y, 1),
        }
    }
}
