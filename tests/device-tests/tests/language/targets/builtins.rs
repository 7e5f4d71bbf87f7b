//! The builtins that only some of AMD's GPUs have.

use hip_safe::Stream;
use hiptensor_test_util::harness::{Test, TestResult, tests};

use super::{gpu_of, unless_on};
use crate::builtins::{WORDS, check_lanes, check_rows, fields};
use crate::expressions::{Row, cases, pairs_of, since_hip_7};

pub fn tests() -> Vec<Test> {
    let groups: [(&[_], _); 4] = [
        (&["gfx1"], tests![lanes_permute_within_and_across_rows]),
        (&["gfx11", "gfx12"], tests![dot_products_mix_signs]),
        (&["gfx950"], tests![rows_change_places]),
        (
            &["gfx942", "gfx950", "gfx120"],
            tests![
                fp8_converts_in_the_format_of_the_target,
                a_low_pair_of_fp8_keeps_the_high_one
            ],
        ),
    ];
    let restricted = groups.into_iter().flat_map(|(targets, tests)| {
        (tests.into_iter()).map(move |test| test.ignore_if(move |it| unless_on(it, targets)))
    });
    since_hip_7(restricted.collect())
}

fn lanes_permute_within_and_across_rows(stream: &Stream) -> TestResult {
    let inside = |t: usize, inactive| [usize::MAX, inactive, t ^ 17, t ^ 17][t % 4];
    let cases = cases! { t = usize::from;
        "$permlane16(999, a, 0x89abcdef, 0x01234567, false, false)" => t ^ 15,
        "$permlanex16(999, a, 0x76543210, 0xfedcba98, true, false)" => t ^ 16,
        "IN_BRANCH($permlanex16(999, a, 0x67452301, 0xefcdab89, false, false))" => inside(t, 999),
        "IN_BRANCH($permlanex16(999, a, 0x67452301, 0xefcdab89, false, true))" => inside(t, 0),
        "$mov_dpp8(a, 001234567)" => t ^ 7,
        "$mov_dpp((int)a, 0x165, 15, 15, true)" => t ^ 5,
    };
    check_lanes(stream, cases)
}

fn rows_change_places(stream: &Stream) -> TestResult {
    let cases = cases! { t = usize::from;
        "$permlane16_swap(a, a + 500, false, false)[0]" => if t & 16 == 0 { t } else { t + 500 - 16 },
        "$permlane16_swap(a, a + 500, false, false)[1]" => if t & 16 == 0 { t + 16 } else { t + 500 },
        "$permlane32_swap(a, a + 500, false, false)[0]" => if t & 32 == 0 { t } else { t + 500 - 32 },
        "$permlane32_swap(a, a + 500, false, false)[1]" => if t & 32 == 0 { t + 32 } else { t + 500 },
    };
    check_lanes(stream, cases)
}

fn dot_products_mix_signs(stream: &Stream) -> TestResult {
    let rows = &pairs_of(&WORDS);
    let dot = |[a, b, c]: Row, width, [x, y]: [bool; 2]| {
        let pairs = fields(a, width, x).zip(fields(b, width, y));
        pairs.map(|(x, y)| x * y).sum::<i64>() + i64::from(c)
    };
    let cases = cases! { row = |row: usize| rows[row];
        "$sudot4(true, a, false, b, c, false)" => dot(row, 8, [true, false]),
        "$sudot4(true, a, true, b, c, false)" => dot(row, 8, [true, true]),
        "$sudot8(false, a, true, b, c, false)" => dot(row, 4, [false, true]),
        "$sudot8(false, a, false, b, c, false)" => dot(row, 4, [false, false]),
    };
    check_rows(stream, rows, cases)
}

fn fp8_converts_in_the_format_of_the_target(stream: &Stream) -> TestResult {
    // The codes of 1. Each power of two adds 8 to the first, and 4 to the second.
    let (e4m3, e5m2) = match &*gpu_of(stream.device()) {
        "gfx942" => (0x40, 0x40),
        _ => (0x38, 0x3c),
    };
    let row = |n: u32| [n, (e4m3 + 8 * n) << 16 | 0x80 | e4m3, (e5m2 + 4 * n) << 24];
    let rows = &Vec::from_iter((0..6).map(row));
    let cases = cases! { [n, b, c] = |row: usize| rows[row];
        "$cvt_f32_fp8(b, 0)" => -1_f32,
        "$cvt_f32_fp8(b, 2)" => (1 << n) as f32,
        "$cvt_f32_bf8(c, 3)" => (1 << n) as f32,
        "$cvt_pk_f32_fp8(b, true)[0]" => (1 << n) as f32,
        "$cvt_pk_f32_bf8(c, true)[1]" => (1 << n) as f32,
        "$cvt_pk_fp8_f32(1 << a, -1.06f, 0, false)" => (0x80 | e4m3) << 8 | b >> 16,
        "$cvt_pk_bf8_f32(1.2f, 1 << a, b, true)" => c | (e5m2 + 1) << 16 | b & 0xffff,
    };
    check_rows(stream, rows, cases)
}

fn a_low_pair_of_fp8_keeps_the_high_one(stream: &Stream) -> TestResult {
    let cases = cases! { t = usize::from;
        "$cvt_pk_fp8_f32(0, 0, a * 0x10001, false)" => t << 16,
    };
    check_lanes(stream, cases)
}
