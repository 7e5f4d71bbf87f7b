//! The algorithm for a problem, and the call that runs it.

use std::ffi::c_void;
use std::ptr;

use hip_safe::hip_sys::{hipDataType, hipStream_t};
use hipblaslt_sys::{
    hipblasComputeType_t, hipblasLtHandle_t, hipblasLtMatmul, hipblasLtMatmulAlgo_t,
    hipblasLtMatmulAlgoGetHeuristic, hipblasLtMatmulDescAttributes_t as Attribute,
    hipblasLtMatmulHeuristicResult_t, hipblasLtMatmulPreferenceAttributes_t as Limit,
    hipblasLtMatrixLayoutAttribute_t as LayoutAttribute, hipblasOperation_t, hipblasStatus_t,
    rocm7,
};

use super::descriptor::{Layout, Operation, Preference};
use super::element::Kind;
use super::epilogue::Steps;
use super::problem::{Addresses, Operand, Problem};
use crate::error::checked;
use crate::{Error, Result};

/// A live handle, whose device is current, and its workspace.
#[derive(Clone, Copy)]
pub(super) struct Session {
    pub handle: hipblasLtHandle_t,
    pub workspace: *mut c_void,
    pub workspace_bytes: usize,
}

pub(super) struct Plan {
    problem: Problem,
    operation: Operation,
    inputs: [Layout; 2],
    result: Layout,
    algorithm: hipblasLtMatmulAlgo_t,
    /// The steps that the library's kernel takes itself.
    pub fused: Steps,
}

impl Plan {
    /// The plan that fuses the most steps, if the library has a kernel for the product at all.
    ///
    /// # Safety
    /// The session is as its type says, and is this thread's for now.
    pub unsafe fn choose(session: Session, problem: &Problem) -> Result<Option<Self>> {
        let all = problem.steps;
        let bias = Steps {
            activation: None,
            ..all
        };
        // The library's bias runs along a stored line of the result.
        let can_fuse = problem.c.is_row_major || !all.has_bias;
        for fused in [all, bias] {
            // The libraries refuse an epilogue with several statuses. A real failure comes again below.
            if can_fuse
                && fused != Steps::NONE
                // SAFETY: the caller's promise.
                && let Ok(Some(plan)) = unsafe { Self::search(session, problem, fused) }
            {
                return Ok(Some(plan));
            }
        }
        // SAFETY: as above.
        match unsafe { Self::search(session, problem, Steps::NONE) } {
            Err(error) if is_refusal(&error) => Ok(None),
            outcome => outcome,
        }
    }

    /// # Safety
    /// As for [`choose`](Self::choose).
    unsafe fn search(session: Session, problem: &Problem, fused: Steps) -> Result<Option<Self>> {
        let [first, second] = problem.in_order([problem.a, problem.b]);
        let mut plan = Self {
            problem: *problem,
            operation: describe(problem, fused)?,
            inputs: [layout(first, problem)?, layout(second, problem)?],
            result: layout(problem.c, problem)?,
            algorithm: hipblasLtMatmulAlgo_t::default(),
            fused,
        };
        // The search asks which of these are there and how they are aligned, and follows none.
        let somewhere = session.workspace.cast_const();
        plan.point_at([somewhere; 2], somewhere)?;
        let mut preference = Preference::new()?;
        preference.set(
            Limit::HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
            session.workspace_bytes as u64,
        )?;
        let (mut best, mut found) = (hipblasLtMatmulHeuristicResult_t::default(), 0);
        // SAFETY: the caller's promise. The descriptors are live, and there is room for one answer.
        unsafe {
            checked!(hipblasLtMatmulAlgoGetHeuristic(
                session.handle,
                plan.operation.raw(),
                plan.inputs[0].raw(),
                plan.inputs[1].raw(),
                plan.result.raw(),
                plan.result.raw(),
                preference.raw(),
                1,
                &mut best,
                &mut found,
            ))
        }?;
        plan.algorithm = best.algo;
        Ok((found > 0).then_some(plan))
    }

    #[inline]
    fn point_at(&mut self, scales: [*const c_void; 2], bias: *const c_void) -> Result<()> {
        let operation = &mut self.operation;
        if self.fused.has_bias {
            operation.set(Attribute::HIPBLASLT_MATMUL_DESC_BIAS_POINTER, bias)?;
        }
        if self.problem.a.kind.is_scaled() {
            let [first, second] = self.problem.in_order(scales);
            operation.set(Attribute::HIPBLASLT_MATMUL_DESC_A_SCALE_POINTER, first)?;
            operation.set(Attribute::HIPBLASLT_MATMUL_DESC_B_SCALE_POINTER, second)?;
        }
        Ok(())
    }

    /// Queues the product. It gives `false` if the library has no kernel for these addresses.
    ///
    /// # Safety
    /// The session is the one that chose the plan, and is this thread's for now. The addresses fit
    /// the problem, and they and the workspace are declared to `stream`.
    #[inline]
    pub unsafe fn run(
        &mut self,
        session: Session,
        addresses: Addresses,
        stream: hipStream_t,
    ) -> Result<bool> {
        self.point_at(addresses.scales, addresses.bias)?;
        let [first, second] = self.problem.in_order(addresses.inputs);
        // The bits of the factors, in the type of the sums.
        let (one, zero) = match self.problem.c.kind {
            Kind::I32 => (1, 0u32),
            _ => (1f32.to_bits(), 0),
        };
        // SAFETY: the caller's promise, and the descriptors are those that the algorithm was chosen for.
        let outcome = unsafe {
            checked!(hipblasLtMatmul(
                session.handle,
                self.operation.raw(),
                ptr::from_ref(&one).cast(),
                first,
                self.inputs[0].raw(),
                second,
                self.inputs[1].raw(),
                ptr::from_ref(&zero).cast(),
                addresses.result,
                self.result.raw(),
                addresses.result,
                self.result.raw(),
                &self.algorithm,
                session.workspace,
                session.workspace_bytes,
                stream,
            ))
        };
        match outcome {
            Err(error) if is_refusal(&error) => Ok(false),
            _ => outcome.map(|()| true),
        }
    }
}

/// Whether a call failed only because the library lacks a type or a kernel.
fn is_refusal(error: &Error) -> bool {
    let status = std::error::Error::source(error).and_then(|cause| cause.downcast_ref());
    matches!(
        status,
        Some(
            &(hipblasStatus_t::HIPBLAS_STATUS_NOT_SUPPORTED
                | hipblasStatus_t::HIPBLAS_STATUS_ARCH_MISMATCH)
        )
    )
}

fn describe(problem: &Problem, fused: Steps) -> Result<Operation> {
    let (sums, factors) = match problem.c.kind {
        Kind::I32 => (hipblasComputeType_t::HIPBLAS_COMPUTE_32I, rocm7::HIP_R_32I),
        _ => (
            hipblasComputeType_t::HIPBLAS_COMPUTE_32F,
            hipDataType::HIP_R_32F,
        ),
    };
    let mut operation = Operation::new(sums, factors)?;
    let [first, second] = problem.in_order([problem.a, problem.b]).map(|input| {
        match input.is_row_major == problem.c.is_row_major {
            true => hipblasOperation_t::HIPBLAS_OP_N,
            false => hipblasOperation_t::HIPBLAS_OP_T,
        }
    });
    operation.set(Attribute::HIPBLASLT_MATMUL_DESC_TRANSA, first)?;
    operation.set(Attribute::HIPBLASLT_MATMUL_DESC_TRANSB, second)?;
    operation.set(Attribute::HIPBLASLT_MATMUL_DESC_EPILOGUE, fused.raw())?;
    if fused.has_bias {
        let kind = problem.c.kind.raw();
        operation.set(Attribute::HIPBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, kind)?;
    }
    Ok(operation)
}

fn layout(operand: Operand, problem: &Problem) -> Result<Layout> {
    let (rows, columns) = (operand.length as u64, operand.lines as u64);
    let mut layout = Layout::new(operand.kind.raw(), rows, columns, operand.stride.into())?;
    if problem.count > 1 {
        layout.set(
            LayoutAttribute::HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
            problem.count,
        )?;
        layout.set(
            LayoutAttribute::HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
            i64::from(operand.batch_stride),
        )?;
    }
    Ok(layout)
}
