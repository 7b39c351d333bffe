//! A client of CubeCL 0.11, as the [`Client`] of Impel's backend. It takes each kernel as WGSL.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::Arc;

use burn_cubecl::CubeDevice;
use burn_cubecl::cubecl::client::Client as CubeClient;
use burn_cubecl::cubecl::ir::UIntKind;
use burn_cubecl::cubecl::ir::metadata::Info;
use burn_cubecl::cubecl::prelude::{
    AddressType, BufferIOAttr, CubeCount, CubeDim, CubeKernel, ElemType, ExecutionMode,
    KernelDefinition, KernelId, KernelMetadata, KernelSettings, PrecompiledSource, Scope,
};
use burn_cubecl::cubecl::server::{Handle, KernelArguments, MetadataBindingInfo};
use burn_fusion::stream::StreamId;
use impel::Result;
use impel_core::trace::{Binding, BindingSource, Trace};
use impel_runtime::Retrace;
use impel_runtime_cubecl::{Client, failed};
use impel_runtime_wgpu::{values_for_client, wgsl_for_client};

/// A client of one of Burn's devices that keeps to one stream.
#[derive(Clone)]
pub struct Pinned {
    client: CubeClient,
    pub device: CubeDevice,
}

impl Pinned {
    pub fn new(device: &CubeDevice, stream: StreamId) -> Self {
        let mut client = device.client();
        // SAFETY: by default a client uses the stream of whichever thread calls it. With one stream
        // for all threads, work runs in the order of the calls, which is a stricter order.
        unsafe { client.set_stream(stream) };
        Self { client, device: device.clone() }
    }
}

impl Client for Pinned {
    type Handle = Handle;
    type Kernel = TextKernel;

    fn empty(&self, bytes: u64) -> Handle {
        self.client.empty(bytes as usize)
    }

    fn create(&self, bytes: &[u8]) -> Handle {
        self.client.create_from_slice(bytes)
    }

    fn source(&self, trace: Trace) -> Result<String> {
        wgsl_for_client(trace)
    }

    fn kernel(&self, trace: Trace, _: Retrace) -> Result<TextKernel> {
        let name = trace.definition.options.kernel_name.clone();
        let units = CubeDim::new_1d(trace.definition.cube_dim.num_elems());
        // A driver may assume that every loop ends. In checked mode the client has wgpu bound each loop.
        let mode = match trace.has_open_loops {
            true => ExecutionMode::Checked,
            false => ExecutionMode::Unchecked,
        };
        let uses = trace.bindings.iter().map(declared_use).collect();
        let wgsl = wgsl_for_client(trace)?;
        let id = KernelId::new::<TextKernel>().info(digest(&wgsl)).cube_dim(units.0).mode(mode);
        Ok(TextKernel(Arc::new(Text { id, name, wgsl, uses })))
    }

    unsafe fn launch(
        &self,
        kernel: &TextKernel,
        [x, y]: [u32; 2],
        buffers: &[&Handle],
        words: &[u32],
    ) {
        let data = values_for_client(words);
        let values = MetadataBindingInfo { dynamic_metadata_offset: data.len(), data };
        let mut arguments = KernelArguments::new().with_info(values);
        for (&buffer, &declared) in buffers.iter().zip(&kernel.0.uses) {
            arguments = arguments.with_buffer_io(buffer.clone().binding(), declared);
        }
        self.client.launch(Box::new(kernel.clone()), CubeCount::Static(x, y, 1), arguments);
    }

    async fn sync(&self) -> Result<()> {
        self.client.sync().await.map_err(failed)
    }

    async fn read(&self, handle: &Handle, bytes: Range<u64>) -> Result<impl Deref<Target = [u8]>> {
        let rest = handle.size_in_used().saturating_sub(bytes.end);
        let wanted = handle.clone().offset_start(bytes.start).offset_end(rest);
        Ok(self.client.read_async(vec![wanted]).await.map_err(failed)?.remove(0))
    }
}

/// What the client is told that a kernel does with a buffer. When a launch fails, or reads the output of
/// one that did, the client fails every later use of the buffers that it would have written.
fn declared_use(binding: &Binding) -> BufferIOAttr {
    match binding.source {
        // Unrelated calls share a page of fault records, so it must not pass a failure on.
        BindingSource::Faults => BufferIOAttr::Dead,
        _ if binding.written => BufferIOAttr::ReadWrite,
        _ => BufferIOAttr::ReadOnly,
    }
}

/// A 128-bit hash of a kernel's text, which is the kernel's key in the client's caches.
fn digest(text: &str) -> [u64; 2] {
    [0u8, 1].map(|half| {
        let mut hasher = DefaultHasher::new();
        (half, text).hash(&mut hasher);
        hasher.finish()
    })
}

#[derive(Clone)]
pub struct TextKernel(Arc<Text>);

struct Text {
    id: KernelId,
    name: String,
    wgsl: String,
    uses: Vec<BufferIOAttr>,
}

impl KernelMetadata for TextKernel {
    fn id(&self) -> KernelId {
        self.0.id.clone()
    }

    fn address_type(&self) -> ElemType {
        UIntKind::U32.into()
    }
}

impl CubeKernel for TextKernel {
    /// An empty definition, which the client asks for and does not compile.
    fn define(&self) -> KernelDefinition {
        let settings = KernelSettings::new(self.0.id.cube_dim, self.0.id.mode, AddressType::U32);
        KernelDefinition { body: Scope::root(settings.clone()), settings, info: Info::default() }
    }

    fn source(&self) -> Option<PrecompiledSource> {
        let source = self.0.wgsl.clone();
        Some(PrecompiledSource { source, entrypoint_name: self.0.name.clone(), lang: "wgsl" })
    }
}
