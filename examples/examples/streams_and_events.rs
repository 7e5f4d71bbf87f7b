//! Overlaps uploads, kernels and downloads on two streams, and times each stream with events.

use hip_safe::rtc::Compiler;
use hip_safe::{Device, Launch, Out};

const SOURCE: &str = r#"
extern "C" __global__ void square(unsigned* values, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) values[i] *= values[i];
}"#;

fn main() -> hip_safe::Result<()> {
    const N: usize = 4096;
    let device = Device::new(0)?;
    let module = device.load(&Compiler::new(SOURCE).compile_for(device)?)?;
    let square = module.kernel::<(Out<u32>, u32)>("square")?;

    let mut lanes = Vec::new();
    for value in [3, 4] {
        let stream = device.stream()?;
        let (input, output) = (device.pinned_from(&[value; N])?, device.pinned_zeros(N)?);
        let mut buffer = stream.zeros(N)?;

        // Nothing below blocks the host. Each transfer owns its pinned buffer until it is waited for.
        let start = stream.record()?;
        let upload = buffer.start_upload(input)?.detach();
        // SAFETY: the buffer has N elements, and the kernel checks its index.
        unsafe { square.launch(&stream, Launch::covering(N), (&mut buffer, N as u32)) }?;
        let download = buffer.start_download(output)?.detach();
        let end = stream.record()?;
        stream.on_complete(move || println!("the stream that squares {value} has finished"))?;
        lanes.push((upload, download, start, end));
    }

    for (upload, download, start, end) in lanes {
        let (input, output) = (upload.wait()?, download.wait()?);
        assert!(
            input
                .iter()
                .zip(output.iter())
                .all(|(x, square)| x * x == *square)
        );
        println!(
            "{} squared is {}, after {:?}",
            input[0],
            output[0],
            end.elapsed_since(&start)?
        );
    }
    Ok(())
}
