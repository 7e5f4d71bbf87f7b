//! What the three operations have in common: their options, the checks, and the two ways to run.

use hip_safe::DeviceSlice;
use num_complex::Complex;

use super::labels::{self, Label};
use super::plan::{Operation, Plan};
use super::rounding::{Arithmetic, Finish};
use super::{Reference, device, host};
use crate::{ComputeType, Contractible, DataType, Element, Error, Result, TensorDescriptor};

#[derive(Clone, Debug)]
pub(super) struct Request {
    operation: Operation,
    pub labels: Vec<Label>,
    inputs: Vec<TensorDescriptor>,
    result: TensorDescriptor,
    pub addend: TensorDescriptor,
    pub alpha: Complex<f64>,
    pub compute: Option<ComputeType>,
    pub is_worst_case: bool,
}

/// A request that was checked against its inputs.
pub(super) struct Job {
    pub plan: Plan,
    pub finish: Finish,
    /// The type that a tile sums its sizes in.
    pub size_type: DataType,
    /// The jobs that find the norms of the rows and of the columns, if a product uses them.
    pub norms: Option<Box<[Job; 2]>>,
}

impl Request {
    pub fn new(
        operation: Operation,
        text: &str,
        inputs: &[&TensorDescriptor],
        result: &TensorDescriptor,
    ) -> Result<Self> {
        Ok(Self {
            operation,
            labels: labels::parse(text, &[inputs, &[result]].concat())?,
            inputs: inputs.iter().copied().cloned().collect(),
            result: result.clone(),
            addend: result.clone(),
            alpha: Complex::ONE,
            compute: None,
            is_worst_case: false,
        })
    }

    /// With one input, or a beta of 0, any buffer stands in for those that are not read.
    pub fn on_device<A: Contractible, B: Contractible<Sum = A::Sum>, C: Element>(
        &self,
        inputs: (&DeviceSlice<A>, &DeviceSlice<B>, &DeviceSlice<C>),
        beta: Complex<f64>,
    ) -> Result<Reference<A::Sum>> {
        let lens = [inputs.0.len(), inputs.1.len(), inputs.2.len()];
        let job = self.job([A::DATA_TYPE, B::DATA_TYPE, C::DATA_TYPE], lens, beta)?;
        let outputs = device::compute(&job, inputs)?;
        Ok(Reference::from_device(outputs, &self.result))
    }

    pub fn on_host<A: Contractible, B: Contractible<Sum = A::Sum>, C: Element>(
        &self,
        inputs: (&[A], &[B], &[C]),
        beta: Complex<f64>,
    ) -> Result<Reference<A::Sum>> {
        let lens = [inputs.0.len(), inputs.1.len(), inputs.2.len()];
        let job = self.job([A::DATA_TYPE, B::DATA_TYPE, C::DATA_TYPE], lens, beta)?;
        let [values, bounds] = host::compute(&job, inputs)?;
        Ok(Reference::from_host(values, bounds, &self.result))
    }

    fn job(&self, types: [DataType; 3], lens: [usize; 3], beta: Complex<f64>) -> Result<Job> {
        for (tensor, len) in self.inputs.iter().zip(lens) {
            tensor.check_fits(len)?;
        }
        if beta != Complex::ZERO {
            self.addend.check_fits(lens[2])?;
        }
        let compute_type = match self.compute {
            Some(compute) => compute.data_type(),
            None if types[0].is_integer() => DataType::I32,
            None if types.iter().any(|input| input.is_float64()) => DataType::F64,
            None => DataType::F32,
        };
        self.check(types, compute_type, beta)
            .map_err(Error::InvalidOperation)?;

        let results = [&self.addend, &self.result.packed()];
        let plan = Plan::new(self.operation, &self.labels, &self.inputs, results)?;
        let arithmetic = Arithmetic {
            inputs: &types[..self.inputs.len()],
            compute: compute_type,
            is_worst_case: self.is_worst_case,
        };
        let finish = Finish::new(&plan, &arithmetic, [self.alpha, beta]);
        let job = |plan, finish, norms| Job {
            plan,
            finish,
            size_type: arithmetic.size_type(),
            norms,
        };
        let norms = plan.for_norms()?.filter(|_| !finish.is_exact());
        let norms = norms.map(|plans| plans.map(|plan| job(plan, finish.for_norms(), None)));
        Ok(job(plan, finish, norms.map(Box::new)))
    }

    fn check(
        &self,
        [input, right, _]: [DataType; 3],
        compute: DataType,
        beta: Complex<f64>,
    ) -> Result<(), String> {
        for (name, factor) in [("alpha", self.alpha), ("beta", beta)] {
            if !factor.is_finite() {
                return Err(format!("{name} is {factor}, which is not finite"));
            }
            if factor.im != 0.0 && !input.is_complex() {
                return Err(format!("{name} is {factor}, but {input} is real"));
            }
            if input.is_integer() && f64::from(factor.re as i32) != factor.re {
                return Err(format!("{name} is {}, but {input} needs an i32", factor.re));
            }
        }
        if [input, right].contains(&DataType::I32) {
            return Err("i32 can be the addend, but the integers to multiply are i8 or u8".into());
        }
        if input.is_integer() && compute != DataType::I32 {
            return Err(format!("{input} is summed in i32, not in {compute}"));
        }
        if compute.is_integer() && !input.is_integer() {
            return Err(format!("the compute type {compute} is no float"));
        }
        if input.is_complex() && matches!(self.operation, Operation::Minimum | Operation::Maximum) {
            return Err(format!("{input} has no minimum or maximum"));
        }
        match [self.addend.lengths(), self.result.lengths()] {
            [addend, result] if addend != result => Err(format!(
                "the addend has lengths {addend:?} but the result has {result:?}"
            )),
            _ => Ok(()),
        }
    }
}
