//! Products with a bias and an activation, and products of 8-bit types, through hipBLASLt. Start at [`Linear`].

mod descriptor;
mod element;
mod epilogue;
mod finish;
mod library;
mod plan;
mod planner;
mod problem;

use std::ffi::{c_int, c_void};
use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::{fmt, ptr};

use hip_safe::{Buffer, DeviceSlice, Stream};
pub use microfloat::{f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz};
use parking_lot::Mutex;

use self::element::Sealed;
pub use self::element::{Float8, Float16, Input, Output};
use self::epilogue::Steps;
pub use self::epilogue::{Activation, Epilogue};
use self::finish::Finisher;
use self::plan::Session;
use self::planner::Planner;
use self::problem::{Addresses, Operand, Problem};
use super::products::check_shapes;
use super::{Matrix, ProductOf, Scalar, kernel_files, workspace_bytes};
use crate::error::{check_place, require_library};
use crate::handle::Handle;
use crate::locking::lock_for;
use crate::{Error, Result};

/// hipBLASLt on one stream, with its scratch memory. Making one is slow, so keep it.
///
/// It chooses an algorithm at the first product of each shape, and remembers it. Its calls queue
/// their work and can be captured. Each size and stride must fit in 31 bits, and the result is never read.
///
/// Operands may be stored in either order, or be [batches](Matrix::batch). The libraries are fastest,
/// and for 8-bit types may only have kernels, in the layout of PyTorch's linear layer: a row-major `a`
/// and `c` and a column-major `b`, whose sizes are multiples of 16.
///
/// ```
/// use hip_libs::bf16;
/// use hip_libs::blas::Matrix;
/// use hip_libs::blas::linear::{Activation, Epilogue, Linear};
///
/// let stream = hip_safe::Device::new(0)?.stream()?;
/// let linear = Linear::new(&stream)?;
/// let (x, weights) = (stream.upload(&[bf16::ONE; 8])?, stream.upload(&[bf16::ONE; 2 * 8])?);
/// let bias = stream.upload(&[1.0, -9.0].map(bf16::from_f32))?;
/// let mut y = stream.zeros::<bf16>(2)?;
/// linear.product(
///     Matrix::row_major(&x, 1, 8),
///     Matrix::row_major(&weights, 2, 8).transposed(),
///     Matrix::row_major(&mut y, 1, 2),
///     Epilogue::new().bias(&bias).activation(Activation::Relu),
/// )?;
/// assert_eq!(y.to_vec()?, [9.0, 0.0].map(bf16::from_f32));
/// # hip_libs::Result::<()>::Ok(())
/// ```
#[doc(alias("hipblasLtHandle_t", "cublasLtHandle_t"))]
pub struct Linear {
    stream: Stream,
    handle: Arc<Handle<c_void>>,
    /// Its lock is the handle's too.
    state: Mutex<State>,
}

struct State {
    /// Every product declares it, which also keeps two from using the handle's counters at once.
    workspace: Buffer<u8>,
    /// For a library that refuses scales in the middle of a buffer, as cuBLASLt does.
    aligned_scales: [Buffer<f32>; 2],
    planner: Planner,
    finisher: Finisher,
}

// Its lock guards scratch memory, and caches whose entries are inserted whole.
impl RefUnwindSafe for Linear {}

impl Linear {
    /// Loads the library, if this is its first use.
    ///
    /// # Errors
    /// The library is missing, is older than ROCm 7's, or has no kernels for this GPU. The device's memory
    /// is full. The stream captures, or for 10 s there is no moment at which no stream of the process does.
    #[doc(alias = "hipblasLtCreate")]
    pub fn new(stream: &Stream) -> Result<Self> {
        let device = stream.device();
        require_library("hipBLASLt", device, hipblaslt_sys::provider)?;
        kernel_files::require_for_hipblaslt(&device.properties().target)?;
        if stream.is_capturing() {
            return Err(Error::not_in_capture("making a Linear"));
        }
        let state = State {
            // SAFETY: only the library uses it, as scratch memory.
            workspace: unsafe { stream.uninit(workspace_bytes(device)) }?,
            aligned_scales: [stream.zeros(1)?, stream.zeros(1)?],
            planner: Planner::new(device),
            finisher: Finisher::new(stream)?,
        };
        let handle = library::create_handle(device);
        Ok(Self {
            stream: stream.clone(),
            handle: handle.map_err(|error| error.during("making a Linear"))?,
            state: Mutex::new(state),
        })
    }

    /// The stream that gets the work.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Whether the library has a kernel for this GPU that multiplies two matrices of `T`, in the most
    /// widely supported layout. This is the way to choose between [`f8e4m3fn`] and [`f8e4m3fnuz`].
    pub fn supports<T: Input>(&self) -> Result<bool> {
        let state = &mut *lock_for(&self.state, &self.stream)?;
        let session = self.session(&mut state.workspace);
        // SAFETY: the session is this planner's, and the lock is held.
        unsafe { state.planner.supports(session, T::KIND) }
    }

    /// `c = activation(a * b + bias)`, summed in `f32`.
    ///
    /// Steps of the epilogue that the library cannot fuse take a second pass over `c`, whose kernel is
    /// compiled at its first use. Their input has then been rounded to the type of `c`.
    ///
    /// # Errors
    /// An operand does not fit the others or its memory, or the inner size is 0. If the library has no
    /// kernel for these types and layouts, the kind is [`Unavailable`](crate::ErrorKind::Unavailable).
    #[doc(alias("addmm", "hipblasLtMatmul", "cublasLtMatmul"))]
    pub fn product<T: Float16 + Scalar, U: Output + ProductOf<T>>(
        &self,
        a: Matrix<impl AsRef<DeviceSlice<T>>>,
        b: Matrix<impl AsRef<DeviceSlice<T>>>,
        c: Matrix<impl AsMut<DeviceSlice<U>>>,
        epilogue: Epilogue<'_, U>,
    ) -> Result<()> {
        self.multiply("product", a, b, None, c, epilogue)
    }

    /// `c = activation(a_scale * b_scale * a * b + bias)` for 8-bit floats. Each scale is one number
    /// on the device, so a graph's replay reads its current value. The rest is as for [`product`](Self::product).
    ///
    /// NVIDIA's matrix cores keep fewer bits in their partial sums than `f32` has.
    #[doc(alias("scaled_mm", "fp8"))]
    pub fn scaled_product<A: Float8, B: Float8, U: Output>(
        &self,
        a: Matrix<impl AsRef<DeviceSlice<A>>>,
        a_scale: &DeviceSlice<f32>,
        b: Matrix<impl AsRef<DeviceSlice<B>>>,
        b_scale: &DeviceSlice<f32>,
        c: Matrix<impl AsMut<DeviceSlice<U>>>,
        epilogue: Epilogue<'_, U>,
    ) -> Result<()> {
        self.multiply(
            "scaled_product",
            a,
            b,
            Some([a_scale, b_scale]),
            c,
            epilogue,
        )
    }

    /// `c = a * b`, which is exact unless a sum overflows. The errors are those of [`product`](Self::product).
    #[doc(alias("int_mm", "int8"))]
    pub fn integer_product(
        &self,
        a: Matrix<impl AsRef<DeviceSlice<i8>>>,
        b: Matrix<impl AsRef<DeviceSlice<i8>>>,
        c: Matrix<impl AsMut<DeviceSlice<i32>>>,
    ) -> Result<()> {
        self.multiply("integer_product", a, b, None, c, Epilogue::new())
    }

    #[inline]
    fn session(&self, workspace: &mut DeviceSlice<u8>) -> Session {
        Session {
            handle: self.handle.raw(),
            workspace: workspace.as_mut_ptr().cast(),
            workspace_bytes: workspace.len(),
        }
    }

    /// There are scales exactly if the inputs are 8-bit floats, and an epilogue only if `U` is a float.
    fn multiply<A: Sealed, B: Sealed, U: Sealed>(
        &self,
        name: &str,
        a: Matrix<impl AsRef<DeviceSlice<A>>>,
        b: Matrix<impl AsRef<DeviceSlice<B>>>,
        scales: Option<[&DeviceSlice<f32>; 2]>,
        mut c: Matrix<impl AsMut<DeviceSlice<U>>>,
        epilogue: Epilogue<'_, U>,
    ) -> Result<()> {
        let (inputs, result) = ((a.memory.as_ref(), b.memory.as_ref()), c.memory.as_mut());
        let stream = &self.stream;
        let check = || {
            check_shapes(&a.layout, &b.layout, &c.layout)?;
            let problem = Problem {
                a: Operand::new(A::KIND, a.layout.real_input("a", inputs.0, stream)?)?,
                b: Operand::new(B::KIND, b.layout.real_input("b", inputs.1, stream)?)?,
                c: Operand::new(U::KIND, c.layout.real_output("c", result, stream)?)?,
                count: c.layout.count as c_int,
                steps: epilogue.steps(),
            };
            if let Some(bias) = epilogue.bias {
                self.check_vector(
                    "the bias",
                    bias,
                    c.layout.columns,
                    "one for each column of c",
                )?;
            }
            for (name, scale) in ["a_scale", "b_scale"]
                .into_iter()
                .zip(scales.iter().flatten())
            {
                self.check_vector(name, scale, 1, "one for the whole matrix")?;
            }
            if A::KIND.is_fnuz() != B::KIND.is_fnuz() {
                let [a, b] = [A::KIND, B::KIND].map(element::Kind::name);
                return Err(Error::invalid_input(format_args!(
                    "no GPU multiplies {a} by {b}; give both the FNUZ types, or neither"
                )));
            }
            if a.layout.columns == 0 {
                return Err(Error::invalid_input(format_args!(
                    "a is {}, and the library needs at least one column",
                    a.layout
                )));
            }
            Ok(problem)
        };
        let problem = check().map_err(|error: Error| error.during(name))?;
        if [problem.c.length, problem.c.lines, problem.count].contains(&0) {
            return Ok(());
        }

        let State {
            workspace,
            aligned_scales,
            planner,
            finisher,
        } = &mut *lock_for(&self.state, stream)?;
        let session = self.session(workspace);
        let mut fused = None;
        // SAFETY: the session is this planner's, and the lock is held.
        if let Some(plan) = unsafe { planner.plan(session, problem) }? {
            let mut run = |scales: Option<[&DeviceSlice<f32>; 2]>| {
                let mut addresses = Addresses {
                    inputs: [inputs.0.as_ptr().cast(), inputs.1.as_ptr().cast()],
                    scales: [ptr::null(); 2],
                    bias: ptr::null(),
                    result: result.as_mut_ptr().cast(),
                };
                let mut work = stream.work(name).keep(&self.handle).write(workspace);
                work = work.read(inputs.0).read(inputs.1).write(result);
                if let Some(bias) = epilogue.bias {
                    addresses.bias = bias.as_ptr().cast();
                    work = work.read(bias);
                }
                if let Some(both @ [a_scale, b_scale]) = scales {
                    addresses.scales = both.map(|scale| scale.as_ptr().cast());
                    work = work.read(a_scale).read(b_scale);
                }
                // SAFETY: as above. The operands were checked against their memory, which is declared.
                work.enqueue(|raw| unsafe { plan.run(session, addresses, raw) })
            };
            let mut has_run = run(scales)?;
            if let Some([a_scale, b_scale]) = scales.filter(|_| !has_run) {
                aligned_scales[0].copy_from(a_scale)?;
                aligned_scales[1].copy_from(b_scale)?;
                has_run = run(Some([&aligned_scales[0], &aligned_scales[1]]))?;
            }
            fused = has_run.then_some(plan.fused);
        }
        let Some(fused) = fused else {
            // SAFETY: as for the plan.
            return Err(unsafe { planner.refusal(session, &problem) }.during(name));
        };

        let rest = problem.steps.after(fused);
        if rest == Steps::NONE {
            return Ok(());
        }
        let rest = Epilogue {
            bias: epilogue.bias.filter(|_| rest.has_bias),
            activation: rest.activation,
        };
        // SAFETY: the result and the bias were checked, and only floats have steps.
        unsafe { finisher.run(&problem, result, rest) }
    }

    #[inline]
    fn check_vector<T>(
        &self,
        name: &str,
        vector: &DeviceSlice<T>,
        len: usize,
        reason: &str,
    ) -> Result<()> {
        if vector.len() != len {
            return Err(Error::invalid_input(format_args!(
                "{name} has {} elements, but it must have {len}, {reason}",
                vector.len()
            )));
        }
        check_place(name, vector, &self.stream, size_of::<T>())
    }
}

impl fmt::Debug for Linear {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Linear")
            .field("stream", &self.stream)
            .finish_non_exhaustive()
    }
}
