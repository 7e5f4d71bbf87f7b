use std::sync::OnceLock;

use hip_safe::rtc::Compiler;
use hip_safe::{Code, Kernel, Launch, Module, Out, Pod, Result, Stream};

/// Kernels that each take one array, and read and write only inside the length that their test gives.
pub struct Kernels {
    compiler: fn() -> Compiler,
    code: OnceLock<Result<Code>>,
}

impl Kernels {
    pub const fn new(compiler: fn() -> Compiler) -> Self {
        Self {
            compiler,
            code: OnceLock::new(),
        }
    }

    pub fn load(&self, stream: &Stream) -> Result<Module> {
        let code = self
            .code
            .get_or_init(|| (self.compiler)().compile())
            .clone()?;
        stream.device().load(&code)
    }

    pub fn run<T: Pod>(
        &self,
        stream: &Stream,
        name: &str,
        launch: Launch,
        values: &[T],
    ) -> Result<Vec<T>> {
        run(&self.load(stream)?, stream, name, launch, values)
    }
}

/// Runs one of [`Kernels`] on `values`, and returns what it left there.
pub fn run<T: Pod>(
    module: &Module,
    stream: &Stream,
    name: &str,
    launch: Launch,
    values: &[T],
) -> Result<Vec<T>> {
    let kernel: Kernel<(Out<T>,)> = module.kernel(name)?;
    let mut buffer = stream.upload(values)?;
    // SAFETY: each test sizes the array for its kernel and launch.
    unsafe { kernel.launch(stream, launch, (&mut buffer,)) }?;
    buffer.to_vec()
}

/// A launch of one block.
pub fn threads(count: u32) -> Launch {
    Launch::new(1, count)
}
