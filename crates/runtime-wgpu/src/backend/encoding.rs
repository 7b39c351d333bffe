//! Turning the runtime's commands into those of a wgpu encoder.

use impel_core::Result;
use impel_runtime::Command;

use super::Wgpu;
use super::memory::buffer;
use super::pipeline::Pipeline;
use super::values::Values;
use super::wgpu;
use crate::wgsl::{Passing, VECTOR_WORDS};

impl Wgpu {
    /// Adds `commands` to `encoder`. Consecutive launches share a compute pass. The result holds those of
    /// their values that are in a buffer. The caller must catch wgpu's errors.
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
        for run in commands.chunk_by(|a, b| is_launch(a) && is_launch(b)) {
            match run[0] {
                Command::Zero { to, bytes } => {
                    encoder.clear_buffer(buffer(to.memory), to.offset, Some(bytes))
                }
                Command::Copy { from, to, bytes } => {
                    let [source, target] = [from, to].map(|place| buffer(place.memory));
                    encoder.copy_buffer_to_buffer(source, from.offset, target, to.offset, bytes);
                }
                Command::Launch { .. } => {
                    let descriptor = wgpu::ComputePassDescriptor {
                        label: Some("impel"),
                        timestamp_writes: None,
                    };
                    let mut pass = encoder.begin_compute_pass(&descriptor);
                    run.iter().for_each(|launch| self.dispatch(&mut pass, launch, &mut uniforms));
                }
            }
        }
        Ok(values)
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
            unreachable!("a pass has only launches")
        };
        let Pipeline { pipeline, layout, written, passing } = Pipeline::of(program);
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &self.groups.get(self.device(), layout, buffers, written), &[]);
        match passing {
            Passing::Immediates => {
                let mut padded = words.clone();
                padded.resize(words.len().next_multiple_of(VECTOR_WORDS), 0);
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
