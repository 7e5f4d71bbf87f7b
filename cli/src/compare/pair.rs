//! One tensor of each file, whose shapes and types fit.

use std::ops::ControlFlow;

use anyhow::{Result, bail};
use hiptensor_test_util::{Complex, DataType, Element, Error, Pieces, Report};
use indicatif::ProgressBar;

use super::Options;
use super::files::{Stored, Tensor};
use super::map::Picture;
use super::walk::walk;
use super::widen::{Wide, wide_type};

pub(super) struct Pair<'a> {
    tensors: [Tensor<'a>; 2],
    progress: &'a ProgressBar,
}

/// The report and [`Pieces::largest_difference`], or what another pass starts from.
type Pass = ControlFlow<(Report, Option<f64>), Pieces>;

/// Calls a method with the wide types of the two sides.
macro_rules! in_wide_types {
    ($pair:ident.$method:ident($argument:ident)) => {{
        let types = $pair.types();
        in_wide_types!($pair.$method($argument), types, f32, f64);
        in_wide_types!($pair.$method($argument), types, Complex<f32>, Complex<f64>);
        in_wide_types!($pair.$method($argument), types, i64, u64);
        let [result, reference] = $pair.stored_types();
        bail!("cannot compare {result} with {reference}")
    }};
    ($pair:ident.$method:ident($argument:ident), $types:ident, $a:ty, $b:ty) => {
        match $types.map(wide_type) {
            [<$a>::DATA_TYPE, <$a>::DATA_TYPE] => return $pair.$method::<$a, $a>($argument),
            [<$a>::DATA_TYPE, <$b>::DATA_TYPE] => return $pair.$method::<$a, $b>($argument),
            [<$b>::DATA_TYPE, <$a>::DATA_TYPE] => return $pair.$method::<$b, $a>($argument),
            [<$b>::DATA_TYPE, <$b>::DATA_TYPE] => return $pair.$method::<$b, $b>($argument),
            _ => {}
        }
    };
}

impl<'a> Pair<'a> {
    pub fn new(tensors: [Tensor<'a>; 2], progress: &'a ProgressBar) -> Result<Self> {
        let [result, reference] = tensors.each_ref().map(|tensor| &tensor.header);
        if result.descriptor.lengths() != reference.descriptor.lengths() {
            bail!(Error::ShapeMismatch {
                result: result.descriptor.lengths().to_vec(),
                reference: reference.descriptor.lengths().to_vec(),
            });
        }
        Ok(Self { tensors, progress })
    }

    /// What the first pass starts from.
    pub fn nothing_seen(&self, options: &Options) -> Result<Pieces> {
        let comparison = options.comparison(self.stored_types());
        Ok(comparison.in_pieces(&self.tensors[0].header.descriptor, self.types())?)
    }

    /// Reads both tensors once.
    pub fn compare(self, nothing_seen: Pieces) -> Result<Pass> {
        in_wide_types!(self.compare_as(nothing_seen))
    }

    pub fn draw(self, report: &Report) -> Result<Picture> {
        in_wide_types!(self.draw_as(report))
    }

    pub fn stored_types(&self) -> [Stored; 2] {
        self.tensors.each_ref().map(|tensor| tensor.header.stored)
    }

    fn types(&self) -> [DataType; 2] {
        self.stored_types().map(Stored::data_type)
    }

    fn compare_as<A: Wide, B: Wide>(self, nothing_seen: Pieces) -> Result<Pass> {
        let is_fortran = self.tensors[0].header.is_fortran;
        let parts = walk(
            self.tensors,
            is_fortran,
            self.progress,
            nothing_seen.clone(),
            &Pieces::add::<A, B>,
        )?;
        let all = parts.into_iter().fold(nothing_seen, Pieces::merge);
        let largest_difference = all.largest_difference();
        Ok(all
            .finish::<A, B>()
            .map_break(|report| (report, largest_difference)))
    }

    fn draw_as<A: Wide, B: Wide>(self, report: &Report) -> Result<Picture> {
        let picture = Picture::new(
            self.tensors[0].header.descriptor.lengths(),
            report.tolerance(),
        );
        let paint = |errors: &mut Vec<f64>, start, a: &[A], b: &[B]| {
            errors.clear();
            errors.extend(a.iter().zip(b).map(|(&a, &b)| report.shade(a, b)));
            picture.paint(start, errors);
        };
        walk(self.tensors, false, self.progress, Vec::new(), &paint)?;
        Ok(picture)
    }
}
