use cudarc::curand::CudaRng;

use crate::{Outcome, assert_says, stream};

fn draw(rng: &CudaRng) -> Vec<f32> {
    let stream = stream();
    let mut values = stream.alloc_zeros(33).unwrap();
    rng.fill_with_uniform(&mut values).unwrap();
    stream.clone_dtoh(&values).unwrap()
}

#[test]
fn a_seed_gives_one_sequence() -> Outcome {
    let mut rng = CudaRng::new(1, stream())?;
    let (first, second) = (draw(&rng), draw(&rng));
    assert!(first != second && first.iter().all(|&value| value > 0.0 && value <= 1.0));
    rng.set_offset(0)?;
    assert_eq!(draw(&rng), first);
    // SAFETY: it has no condition.
    unsafe { rng.set_stream(stream()) }?;
    assert_eq!(draw(&rng), second);
    assert_says(rng.set_offset(5), "set_offset");

    let mut fresh = CudaRng::new(1, stream())?;
    rng.set_seed(2)?;
    fresh.set_seed(2)?;
    let other = draw(&rng);
    assert!(other == draw(&fresh) && other != first);
    Ok(())
}

#[test]
fn normal_numbers_have_their_mean_and_deviation() -> Outcome {
    let stream = stream();
    let mut values = stream.alloc_zeros::<f64>(10_001)?;
    CudaRng::new(7, stream.clone())?.fill_with_normal(&mut values, 5.0, 2.0)?;
    let values = stream.clone_dtoh(&values)?;
    let mean = values.iter().sum::<f64>() / 10_001.0;
    let variance = values
        .iter()
        .map(|value| (value - mean).powi(2))
        .sum::<f64>()
        / 10_000.0;
    assert!(
        (mean - 5.0).abs() < 0.1 && (variance - 4.0).abs() < 0.3,
        "{mean}, {variance}"
    );
    Ok(())
}
