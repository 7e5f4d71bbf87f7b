//! Times references beside PyTorch computing the same in f64, its casts included. It prints a Markdown
//! table of medians, in microseconds.

use std::time::Instant;

use clap::Parser;
use hip_safe::{Device, Stream};
use hiptensor_test_util::{
    Contraction, Fill, Floating, Permutation, Reduce, Reduction, Reference, TensorDescriptor, bf16,
};

use benchmarks::{Result, medians, run_python};

const RUNS: usize = 15;

/// A name, a case as `references.py` takes it, and the most time that it should take over PyTorch's.
#[rustfmt::skip]
const ROWS: &[(&str, &str, Option<f64>)] = &[
    ("Sum of all of 2²⁸", "sum k-> f32 cuda k=268435456", Some(0.3)),
    ("Sums of rows, 16,384 long", "sum mk->m f32 cuda m=16384 k=16384", Some(0.3)),
    ("Sums of rows, 128 long", "sum mk->m f32 cuda m=2097152 k=128", Some(0.3)),
    ("Max of rows, 16,384 long", "max mk->m f32 cuda m=16384 k=16384", Some(1.2)),
    ("Transpose of 16,384²", "permute mn->nm f32 cuda m=16384 n=16384", Some(0.75)),
    ("bf16, 8 rows by 16,384²", "contract mk,kn->mn bf16 cuda m=8 k=16384 n=16384", Some(0.75)),
    ("65,536 products of 16³", "contract bmk,bkn->bmn f32 cuda b=65536 m=16 k=16 n=16", Some(1.0)),
    ("Attention scores, 32 × 2048² × 128", "contract hqd,hkd->hqk f32 cuda h=32 q=2048 k=2048 d=128", Some(3.0)),
    ("4096³", "contract mk,kn->mn f32 cuda m=4096 k=4096 n=4096", Some(3.0)),
    ("1024³ on the host", "contract mk,kn->mn f32 cpu m=1024 k=1024 n=1024", Some(4.0)),
    ("Sums of columns of 16,384²", "sum km->m f32 cuda m=16384 k=16384", None),
    ("bf16 sums of rows, 4,099 long", "sum mk->m bf16 cuda m=50021 k=4099", None),
    ("Sums of channels, 64 × 256 × 112²", "sum nchw->c f32 cuda n=64 c=256 h=112 w=112", None),
    ("NCHW to NHWC, 256 × 3 × 224²", "permute nchw->nhwc f32 cuda n=256 c=3 h=224 w=224", None),
    ("Heads to the front, 16 × 2048 × 32 × 128", "permute bshd->bhsd bf16 cuda b=16 s=2048 h=32 d=128", None),
    ("bf16, 8 rows by 16,384², transposed", "contract mk,nk->mn bf16 cuda m=8 k=16384 n=16384", None),
    ("bf16, 14,336 × 4096 by a vector", "contract mk,k->m bf16 cuda m=14336 k=4096", None),
    ("3001 × 2999 × 3003, transposed", "contract km,nk->nm f32 cuda m=3001 n=2999 k=3003", None),
    ("2048³ in f64", "contract mk,kn->mn f64 cuda m=2048 k=2048 n=2048", None),
    ("128³", "contract mk,kn->mn f32 cuda m=128 k=128 n=128", None),
    ("Sums of rows of 100 × 1000", "sum mk->m f32 cuda m=100 k=1000", None),
    ("Sums of rows of 4096² on the host", "sum mk->m f32 cpu m=4096 k=4096", None),
    ("Transpose of 4096² on the host", "permute mn->nm f32 cpu m=4096 n=4096", None),
];

/// Times references
#[derive(Parser)]
struct Options {
    /// A Python with PyTorch, to time that as well
    #[arg(long)]
    python: Option<String>,
    /// Only the rows whose case has this text, such as "cpu" or "contract"
    #[arg(default_value = "")]
    filter: String,
}

struct Case {
    operation: &'static str,
    labels: &'static str,
    data_type: &'static str,
    is_on_host: bool,
    /// The inputs, then the result.
    tensors: Vec<TensorDescriptor>,
}

impl Case {
    fn parse(text: &'static str) -> Result<Self> {
        let words = Vec::from_iter(text.split(' '));
        let [operation, labels, data_type, device, ref sizes @ ..] = words[..] else {
            return Err(format!("{text:?} is no case").into());
        };
        let length = |label| -> Result<usize> {
            let size = sizes.iter().find(|size| size.starts_with(label));
            Ok(size.ok_or("a label has no length")?[2..].parse()?)
        };
        let tensor = |modes: &str| {
            let lengths = modes.chars().map(length).collect::<Result<Vec<_>>>()?;
            Ok(TensorDescriptor::row_major(&lengths)?)
        };
        let groups = labels.split("->").flat_map(|side| side.split(','));
        Ok(Self {
            operation,
            labels,
            data_type,
            is_on_host: device == "cpu",
            tensors: groups.map(tensor).collect::<Result<_>>()?,
        })
    }

    /// The time to allocate, compute and drop the reference.
    fn times<T: Floating<Wide = f64>>(&self, stream: &Stream) -> Result<f64> {
        let (result, inputs) = self.tensors.split_last().ok_or("a case has no tensors")?;
        let (mut on_device, mut on_host) = (Vec::new(), Vec::new());
        for (seed, tensor) in (1..).zip(inputs) {
            let mut values = stream.zeros::<T>(tensor.span())?;
            Fill::fast_normal(0.0, 1.0, seed).on_device(&mut values)?;
            on_host.extend(self.is_on_host.then(|| values.to_vec()).transpose()?);
            on_device.push(values);
        }
        macro_rules! computing {
            ($operation:expr, $($input:literal),*) => {{
                let operation = $operation?;
                Box::new(move || match self.is_on_host {
                    true => operation.on_host($(&on_host[$input]),*),
                    false => operation.on_device($(&on_device[$input]),*),
                })
            }};
        }
        let (labels, a) = (self.labels, &inputs[0]);
        let compute: Box<dyn Fn() -> hiptensor_test_util::Result<Reference<f64>>> =
            match self.operation {
                "sum" => computing!(Reduction::new(Reduce::Sum, labels, a, result), 0),
                "max" => computing!(Reduction::new(Reduce::Max, labels, a, result), 0),
                "permute" => computing!(Permutation::new(labels, a, result), 0),
                _ => computing!(Contraction::new(labels, a, &inputs[1], result), 0, 1),
            };
        let timed = || {
            let start = Instant::now();
            compute()?;
            stream.synchronize()?;
            Ok(start.elapsed().as_secs_f64() * 1e6)
        };
        timed()?;
        Ok(medians(RUNS, &mut [Box::new(timed)])?[0])
    }
}

fn main() -> Result {
    let options = Options::parse();
    let rows = Vec::from_iter(ROWS.iter().filter(|row| row.1.contains(&options.filter)));
    let mut theirs = Vec::new();
    if let Some(python) = &options.python {
        let mut arguments = vec![RUNS.to_string()];
        arguments.extend(rows.iter().map(|row| row.1.to_owned()));
        for line in run_python(python, include_str!("../../references.py"), &arguments)?.lines() {
            theirs.push(line.parse::<f64>()?);
        }
    }

    let stream = Device::new(0)?.stream()?;
    println!("| Reference | PyTorch | Ours | Target |\n|---|---|---|---|");
    for (index, &&(name, text, target)) in rows.iter().enumerate() {
        let case = Case::parse(text)?;
        let ours = match case.data_type {
            "bf16" => case.times::<bf16>(&stream)?,
            "f64" => case.times::<f64>(&stream)?,
            _ => case.times::<f32>(&stream)?,
        };
        let torch = theirs.get(index);
        let ours = match torch {
            Some(torch) => format!("{ours:.0} ({:.2}×)", ours / torch),
            None => format!("{ours:.0}"),
        };
        let torch = torch.map_or(String::new(), |time| format!("{time:.0}"));
        let target = target.map_or(String::new(), |ratio| format!("{ratio}×"));
        println!("| {name} | {torch} | {ours} | {target} |");
    }
    Ok(())
}
