//! Fills give hipTensor's values, and the same bits on the device as on the host.

use hip_safe::Stream;
use hiptensor_test_util::harness::{Size, Test, TestResult, size, tests};
use hiptensor_test_util::{
    Bool, Complex, Element, Fill, bf16, f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f16, fill, host,
};

use crate::number::Number;
use crate::{Result, assert_same_bits, for_types};

pub fn tests() -> Vec<Test> {
    let mut all = tests![
        values_are_those_of_hiptensor,
        extreme_parameters_agree,
        masks_agree,
        a_graph_replays_a_fill
    ];
    all.extend(
        for_types!(views_at_every_offset: f16, bf16, f32, f64, Complex<f16>, Complex<f64>, i8, u32),
    );
    all.extend(for_types!(every_pattern_agrees: bf16, Complex<f32>, f64, i16, u64));
    all.extend(for_types!(fast_patterns_agree: f16, bf16, f32, Complex<f32>, f64, i8, u16, i32));
    all.extend(for_types!(fp8_rounds_and_saturates: f8e4m3fn, f8e5m2, f8e4m3fnuz, f8e5m2fnuz));
    all
}

/// The values of a fill, after checking that the device gives those of the host.
fn filled<T: Element>(stream: &Stream, how: &Fill<T>, len: usize) -> Result<Vec<T>> {
    let (mut buffer, mut values) = (stream.zeros(len)?, vec![T::zeroed(); len]);
    how.on_device(&mut buffer)?;
    how.on_host(&mut values)?;
    assert_same_bits(&buffer.to_vec()?, &values);
    Ok(values)
}

fn values_are_those_of_hiptensor(stream: &Stream) -> TestResult {
    // The seed, the index, then the bits as f32, f16, bf16 and positive f32.
    const VALUES: [(u32, usize, u32, u16, u16, u32); 12] = [
        (0, 0, 0xbf7089a0, 0xbb84, 0xbf71, 0x3d77cee0),
        (0, 1, 0x3ea2fba8, 0x3518, 0x3ea3, 0x3fa8c231),
        (0, 2, 0xbd302670, 0xa981, 0xbd30, 0x3f750427),
        (0, 3, 0xbbf10980, 0x9f88, 0xbbf1, 0x3f7e247b),
        (42, 0, 0xbedc2f34, 0xb6e1, 0xbedc, 0x3f11eef4),
        (255, 7, 0x3f54a5c0, 0x3aa5, 0x3f55, 0x3fea5627),
        (60418823, 0, 0x3f800000, 0x3c00, 0x3f80, 0x400001a4),
        (449710063, 0, 0xbf800000, 0xbc00, 0xbf80, 0x38d1c000),
        (4294967294, 0, 0x3b750e00, 0x1ba8, 0x3b75, 0x3f807dce),
        (4294967295, 0, 0xbf7089a0, 0xbb84, 0xbf71, 0x3d77cee0),
        (4294967295, 1, 0xbf7089a0, 0xbb84, 0xbf71, 0x3d77cee0),
        (4294967295, 2, 0x3ea2fba8, 0x3518, 0x3ea3, 0x3fa8c231),
    ];
    for (seed, index, single, half, brain, positive) in VALUES {
        macro_rules! element {
            ($pattern:ident, $element:ty) => {
                filled(stream, &Fill::<$element>::$pattern(seed), 8)?[index]
            };
        }
        let value = f32::from_bits(single);
        assert_eq!(element!(hiptensor, f32), value);
        assert_eq!(element!(hiptensor, f16).to_bits(), half);
        assert_eq!(element!(hiptensor, bf16).to_bits(), brain);
        assert_eq!(element!(hiptensor, f64), f64::from(value));
        assert_eq!(
            element!(hiptensor, Complex<f32>),
            Complex::new(value, value)
        );
        assert_eq!(element!(hiptensor, i8), value as i8);
        assert_eq!(element!(hiptensor, u32), value as u32);
        assert_eq!(element!(positive, f32).to_bits(), positive);
    }
    Ok(())
}

/// The longest length has whole tiles, partial ones, and one in which the counter wraps.
fn views_at_every_offset<T: Number>(stream: &Stream) -> TestResult {
    let tile = 32768 / size_of::<T>();
    let seed = u32::MAX - (2 * tile + 100) as u32;
    let offsets = if size() == Size::Small {
        2
    } else {
        1 + 16 / size_of::<T>()
    };
    for offset in 0..offsets {
        for len in [0, 1, 17, tile - offset, 4 * tile + 3] {
            let mut expected = vec![T::of(7.0); offset + len + 20];
            let mut buffer = stream.upload(&expected)?;
            fill(&mut buffer.slice_mut(offset..offset + len)?, seed)?;
            host::fill(&mut expected[offset..offset + len], seed);
            assert_same_bits(&buffer.to_vec()?, &expected);
        }
    }
    Ok(())
}

fn every_pattern_agrees<T: Number<Component: Number>>(stream: &Stream) -> TestResult {
    let len = match size() {
        Size::Small => 2_100,
        Size::Normal => 20_000,
        Size::Huge => 5_000_000,
    };
    let mut parts = [3.0, 5.0].into_iter();
    let value = T::from_parts(|| parts.next().unwrap());
    assert_eq!(filled(stream, &Fill::value(value), len)?, vec![value; len]);
    filled(stream, &Fill::<T>::positive(9), len)?;
    filled(stream, &Fill::<T>::uniform(.., 1), len)?;
    filled(
        stream,
        &Fill::<T>::uniform(T::Component::of(-3.0)..T::Component::of(100.0), 2),
        len,
    )?;
    filled(stream, &Fill::<T>::normal(0.0, 1.0, 3), len)?;
    filled(stream, &Fill::<T>::normal(10.1, 30_000.7, u64::MAX), len)?;
    Ok(())
}

/// A view at an odd offset starts its packs inside a group that shares its random bits.
fn fast_patterns_agree<T: Number<Component: Number>>(stream: &Stream) -> TestResult {
    let len = match size() {
        Size::Small => 33_000 / size_of::<T>(),
        Size::Normal => 70_001,
        Size::Huge => 5_000_001,
    };
    let fills = [
        Fill::<T>::fast_uniform(.., 1),
        Fill::fast_uniform(T::Component::of(-3.0)..T::Component::of(100.0), 2),
        Fill::fast_normal(10.1, 30.7, u64::MAX),
    ];
    for fill in fills {
        let values = filled(stream, &fill, len)?;
        let mut buffer = stream.zeros(1000)?;
        fill.on_device(&mut buffer.slice_mut(1..)?)?;
        assert_same_bits(&buffer.to_vec()?[1..], &values[..999]);
    }
    Ok(())
}

fn fp8_rounds_and_saturates<T: Number>(stream: &Stream) -> TestResult {
    let mut seen = [false; 256];
    for deviation in (-5..5).map(|power| 3.0 * 10f64.powi(power)) {
        for value in filled(stream, &Fill::<T>::fast_normal(0.0, deviation, 6), 3000)? {
            seen[usize::from(bytemuck::cast::<T, u8>(value))] = true;
        }
    }
    let is_finite = |code: u8| bytemuck::cast::<u8, T>(code).parts()[0].is_finite();
    assert!(seen.into_iter().eq((0..=u8::MAX).map(is_finite)));
    Ok(())
}

fn masks_agree(stream: &Stream) -> TestResult {
    let share = |how: Fill<Bool>| -> Result<f64> {
        let values = filled(stream, &how, 40_001)?;
        assert!(values.iter().all(|value| *value <= Bool::TRUE));
        Ok(values.iter().filter(|&&value| value.into()).count() as f64 / 40_001.0)
    };
    assert_eq!(
        [share(Fill::mask(0.0, 1))?, share(Fill::mask(1.0, 1))?],
        [0.0, 1.0]
    );
    assert!((share(Fill::mask(0.25, 1))? - 0.25).abs() < 0.01);
    assert!((share(Fill::fast_uniform(.., 1))? - 0.5).abs() < 0.01);
    assert!((share(Fill::normal(0.5, 9.0, 1))? - 0.5).abs() < 0.01);
    Ok(())
}

/// These reach subnormal values, infinities and the limits of integers.
fn extreme_parameters_agree(stream: &Stream) -> TestResult {
    for deviation in [0.0, 1e-39, 1e-6, 5e4, 3e38] {
        filled(stream, &Fill::<f16>::normal(0.0, deviation, 4), 600)?;
        filled(stream, &Fill::<bf16>::normal(0.0, deviation, 4), 600)?;
        filled(stream, &Fill::<u64>::normal(0.0, deviation, 4), 600)?;
    }
    filled(stream, &Fill::<f64>::uniform(-1e-320..=1e-320, 5), 600)?;
    Ok(())
}

fn a_graph_replays_a_fill(stream: &Stream) -> TestResult {
    let expected = filled(stream, &Fill::<f32>::hiptensor(3), 100)?;
    let mut buffer = stream.zeros::<f32>(100)?;
    let graph = stream.capture(|| fill(&mut buffer, 3))?;
    assert_eq!(buffer.to_vec()?, [0.0; 100]);
    graph.launch()?;
    assert_eq!(buffer.to_vec()?, expected);
    Ok(())
}
