//! Finds two tones in a signal through hipFFT, and checks the spectrum and the way back.
//!
//! ```text
//! cargo run --example fft -- --length 1024
//! ```

use std::error::Error;
use std::f64::consts::TAU;
use std::process::ExitCode;

use clap::Parser;
use hip_libs::fft::RealFft;
use hip_libs::{Complex, hipfft_sys};
use hip_safe::Device;

/// Each tone's number of periods in the signal, and its amplitude.
const TONES: [(usize, f32); 2] = [(3, 1.0), (7, 0.25)];
const LIMIT: f32 = 1e-5;

/// Transforms a signal and checks its spectrum.
#[derive(Parser)]
struct Options {
    /// The number of samples.
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u32).range(16..))]
    length: u32,
}

fn run(options: &Options) -> Result<(), Box<dyn Error>> {
    let (stream, n) = (Device::new(0)?.stream()?, options.length as usize);
    let fft = RealFft::<f32>::new(&stream, &[n], 1)?;
    println!("with {}", hipfft_sys::provider()?);
    let tone = |at: usize, (periods, amplitude)| {
        amplitude * (TAU * (periods * at) as f64 / n as f64).cos() as f32
    };
    let samples: Vec<f32> = (0..n)
        .map(|at| TONES.iter().map(|&it: &(usize, f32)| tone(at, it)).sum())
        .collect();

    let (mut signal, mut spectrum) = (stream.upload(&samples)?, stream.zeros(fft.spectrum_len())?);
    fft.forward(&signal, &mut spectrum)?;
    for (periods, value) in spectrum.to_vec()?.into_iter().enumerate() {
        let amplitude = value * 2.0 / n as f32;
        let expected = TONES
            .iter()
            .find(|wave| wave.0 == periods)
            .map_or(0.0, |wave| wave.1);
        if !(..LIMIT).contains(&(amplitude - Complex::from(expected)).norm()) {
            return Err(format!(
                "at {periods} periods the amplitude is {amplitude}, not {expected}"
            )
            .into());
        }
        if expected > 0.0 {
            println!("{periods} periods with an amplitude of {:.3}", amplitude.re);
        }
    }

    // Neither direction is scaled.
    signal.zero()?;
    fft.inverse(&spectrum, &mut signal)?;
    let is_near = |(back, sample): (f32, &f32)| (back / n as f32 - sample).abs() < LIMIT;
    if !signal.to_vec()?.into_iter().zip(&samples).all(is_near) {
        return Err("the inverse does not give the signal back".into());
    }
    println!("the spectrum and its inverse are right");
    Ok(())
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
