//! AMD's compiler builtins.

use std::f64::consts::TAU;

use hip_safe::Stream;
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::expressions::{BLOCK, Case, Row, cases, check, not_on_cuda, pairs_of, since_hip_7};
use crate::targets::unless_on;

pub fn tests() -> Vec<Test> {
    let mut all = tests![
        lanes_read_each_other,
        inactive_lanes_neither_give_nor_count,
        barriers_and_fences_pass_shared_memory,
        scoped_atomics_return_the_old_value,
        bit_and_float_instructions_compute,
        float_instructions_have_their_own_units,
        a_pair_of_halves_rounds_toward_zero,
        a_swizzle_from_an_inactive_lane_gives_zero,
        a_permutation_fills_with_signs_or_constants
    ];
    let other_instructions = |device| unless_on(device, &["gfx90a", "gfx942", "gfx950"]);
    let of_cdna = tests![
        dpp_moves_within_rows,
        dot_products_wrap,
        only_integer_dot_products_clamp
    ]
    .into_iter();
    all.extend(of_cdna.map(|test| test.ignore_if(other_instructions)));
    all.extend(since_hip_7(tests![integers_reduce_across_a_wavefront]));
    not_on_cuda(all, "AMD's builtins")
}

/// A `$` stands for the builtins' prefix.
pub fn check_rows(stream: &Stream, rows: &[Row], mut cases: Vec<Case<'_>>) -> TestResult {
    for (expression, _) in &mut cases {
        *expression = expression.replace('$', "__builtin_amdgcn_");
    }
    check(stream, include_str!("builtins.hip"), rows, &cases)
}

/// One block, in which `a` is the thread's index.
pub fn check_lanes(stream: &Stream, cases: Vec<Case<'_>>) -> TestResult {
    let rows: Vec<_> = (0..BLOCK as u32).map(|t| [t; 3]).collect();
    check_rows(stream, &rows, cases)
}

/// A thread's index, that of its wavefront's first thread, and the wavefront's size.
fn places(stream: &Stream) -> impl Fn(usize) -> (usize, usize, usize) {
    let lanes = stream.device().properties().wavefront_size as usize;
    move |t| (t, t / lanes * lanes, lanes)
}

fn lanes_read_each_other(stream: &Stream) -> TestResult {
    let place = &places(stream);
    let cases = cases! { (t, first, lanes) = place;
        "$readfirstlane(a)" => first,
        "(float)$readfirstlane(a + 0.5f)" => first as f32,
        "$readlane(a, 21)" => first + 21,
        "$ds_bpermute(a * 12 + 1, a)" => first + t * 3 % lanes,
        "$ds_permute((a + 5) * 4, a)" => first + (t + lanes - 5) % lanes,
        "$ds_permute(a / 2 % 16 * 4, a)" => if t - first < 16 { first + lanes - 32 + (t - first) * 2 + 1 } else { 0 },
        "$ds_swizzle(a, 0x401f)" => t ^ 16,
        "$ds_swizzle(a, 0x0458)" => (t & !7 | 2) ^ 1,
        "$ds_swizzle(a, 0x801b)" => t ^ 3,
        "__hip_ds_swizzlef((float)a, 0x041f)" => (t ^ 1) as f32,
        "__hip_ds_bpermutef(8, (float)a)" => (first + 2) as f32,
        "$mbcnt_hi(~0u, $mbcnt_lo(~0u, 7))" => t - first + 7,
        "$workgroup_size_x() + $grid_size_x() + $grid_size_y()" => 2 * BLOCK + 1,
        "$wavefrontsize()" => lanes,
        "$workitem_id_x() + $workgroup_id_x()" => t,
    };
    check_lanes(stream, cases)
}

fn inactive_lanes_neither_give_nor_count(stream: &Stream) -> TestResult {
    let place = &places(stream);
    let inside = |t: usize, value: usize| {
        if t.is_multiple_of(4) {
            usize::MAX
        } else {
            value
        }
    };
    let cases = cases! { (t, first, lanes) = place;
        "IN_BRANCH($readfirstlane(a))" => inside(t, first + 1),
        "IN_BRANCH($ds_bpermute((a ^ 1) * 4, a))" => inside(t, if t % 4 == 1 { 0 } else { t ^ 1 }),
        "IN_BRANCH($read_exec())" => inside(t, 0xeeee_eeee),
        "IN_BRANCH($ballot_w64(a & 2))" => inside(t, 0xcccc_cccc),
        "IN_BRANCH(__lanemask_lt())" => inside(t, 0xeeee_eeee & ((1 << (t - first)) - 1)),
        "IN_BRANCH(__lanemask_gt())" => inside(t, 0xeeee_eeee & !1 << (t - first)),
    };
    check_lanes(stream, cases)
}

fn a_swizzle_from_an_inactive_lane_gives_zero(stream: &Stream) -> TestResult {
    let cases = cases! { t = usize::from;
        "IN_BRANCH($ds_swizzle(a, 0x041f))" => [usize::MAX, 0, t ^ 1, t ^ 1][t % 4],
    };
    check_lanes(stream, cases)
}

fn dpp_moves_within_rows(stream: &Stream) -> TestResult {
    let place = &places(stream);
    let cases = cases! { (t, first, lanes) = place;
        "$mov_dpp((int)a, 0xb1, 15, 15, true)" => t ^ 1,
        "$mov_dpp((int)a, 0x102, 15, 15, true)" => if t % 16 < 14 { t + 2 } else { 0 },
        "$update_dpp(999, (int)a, 0x113, 15, 15, false)" => if t % 16 >= 3 { t - 3 } else { 999 },
        "$mov_dpp((int)a, 0x124, 15, 15, true)" => t / 16 * 16 + (t + 12) % 16,
        "$mov_dpp((int)a, 0x130, 15, 15, true)" => if t + 1 < first + lanes { t + 1 } else { 0 },
        "$mov_dpp((int)a, 0x134, 15, 15, true)" => first + (t + 1) % lanes,
        "$mov_dpp((int)a, 0x138, 15, 15, true)" => if t > first { t - 1 } else { 0 },
        "$mov_dpp((int)a, 0x13c, 15, 15, true)" => first + (t + lanes - 1) % lanes,
        "$update_dpp(999, (int)a, 0x140, 15, 6, true)" => if (4..12).contains(&(t % 16)) { t ^ 15 } else { 999 },
        "$mov_dpp((int)a, 0x141, 15, 15, true)" => t ^ 7,
        "$update_dpp(999, (int)a, 0x142, 10, 15, false)" => if t & 16 != 0 { t / 16 * 16 - 1 } else { 999 },
        "$update_dpp(999, (int)a, 0x143, 12, 15, false)" => if t - first > 31 { first + 31 } else { 999 },
        "$mov_dpp((int)a, 0x155, 15, 15, true)" => t / 16 * 16 + 5,
    };
    check_lanes(stream, cases)
}

fn integers_reduce_across_a_wavefront(stream: &Stream) -> TestResult {
    let place = &places(stream);
    let cases = cases! { (_, first, lanes) = place;
        "__reduce_add_sync(__activemask(), a)" => (first..first + lanes).sum::<usize>(),
        "__reduce_min_sync(__activemask(), 5 - (int)a)" => 6 - (first + lanes) as i32,
        "__reduce_max_sync(__activemask(), a)" => first + lanes - 1,
        "__reduce_and_sync(__activemask(), a)" => first,
        "__reduce_or_sync(__activemask(), a)" => first + lanes - 1,
        "__reduce_xor_sync(__activemask(), a * a * a)" => (first..first + lanes).fold(0, |all, t| all ^ t.pow(3)),
    };
    check_lanes(stream, cases)
}

fn barriers_and_fences_pass_shared_memory(stream: &Stream) -> TestResult {
    let cases = cases! { t = usize::from;
        "from_next<128>()" => (t + 1) % 128,
        "from_next<32>()" => t / 32 * 32 + (t + 1) % 32,
        "(__builtin_nontemporal_store(a * 3, cell), __builtin_nontemporal_load(cell))" => t * 3,
    };
    check_lanes(stream, cases)
}

pub const WORDS: [u32; 9] = [
    0,
    1,
    5,
    0x0d0c_0b08,
    0x0709_0a04,
    0x7fff_ffff,
    0x8000_8000,
    0x7f80_ff13,
    u32::MAX,
];

fn scoped_atomics_return_the_old_value(stream: &Stream) -> TestResult {
    let rows = &pairs_of(&WORDS);
    let cases = cases! { [a, b, _] = |row: usize| rows[row];
        "ATOMIC(fetch_add, int, b)" => a.wrapping_add(b),
        "ATOMIC(fetch_add, float, b)" => a as f32 + b as f32,
        "ATOMIC(fetch_min, int, b)" => (a as i32).min(b as i32),
        "ATOMIC(fetch_max, unsigned, b)" => a.max(b),
        "ATOMIC(fetch_and, int, b)" => a & b,
        "ATOMIC(fetch_or, int, b)" => a | b,
        "ATOMIC(fetch_xor, int, b)" => a ^ b,
        "ATOMIC(exchange, float, b)" => b as f32,
        "[&] { unsigned seen = b; *cell = a; bool swapped = __hip_atomic_compare_exchange_strong(cell, &seen, 9u, \
            __ATOMIC_RELAXED, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); return swapped ? *cell : ~seen; }()" =>
            if a == b { 9 } else { !a },
    };
    check_rows(stream, rows, cases)
}

pub fn fields(word: u32, width: u32, is_signed: bool) -> impl Iterator<Item = i64> {
    (1..=32 / width).map(move |number| {
        let top = word << (32 - number * width);
        let top = if is_signed {
            i64::from(top as i32)
        } else {
            top.into()
        };
        top >> (32 - width)
    })
}

fn dot([a, b, c]: Row, width: u32, is_signed: bool) -> i64 {
    let products = fields(a, width, is_signed).zip(fields(b, width, is_signed));
    products
        .map(|(x, y)| x * y)
        .chain(fields(c, 32, is_signed))
        .sum()
}

fn dot_products_wrap(stream: &Stream) -> TestResult {
    let rows = &pairs_of(&WORDS);
    let cases = cases! { row = |row: usize| rows[row];
        "$sdot2(AS(Shorts, a), AS(Shorts, b), c, false)" => dot(row, 16, true),
        "$udot2(AS(UnsignedShorts, a), AS(UnsignedShorts, b), c, false)" => dot(row, 16, false),
        "$sdot4(a, b, c, false)" => dot(row, 8, true),
        "$udot4(a, b, c, false)" => dot(row, 8, false),
        "$sdot8(a, b, c, false)" => dot(row, 4, true),
        "$udot8(a, b, c, false)" => dot(row, 4, false),
        "amd_mixed_dot(AS(char4, a), AS(char4, b), (int)c, false)" => dot(row, 8, true),
        "$fdot2(AS(Halves, __floats2half2_rn(a % 64, 0.5f)), AS(Halves, __floats2half2_rn(-3, b % 64)), 0.25f, false)" =>
            (row[0] % 64) as f32 * -3.0 + (row[1] % 64) as f32 * 0.5 + 0.25,
    };
    check_rows(stream, rows, cases)
}

fn only_integer_dot_products_clamp(stream: &Stream) -> TestResult {
    let rows = &pairs_of(&WORDS);
    let signed = |sum: i64| sum.clamp(i32::MIN.into(), i32::MAX.into());
    let unsigned = |sum: i64| sum.min(u32::MAX.into());
    let cases = cases! { row = |row: usize| rows[row];
        "$sdot4(a, b, c, true)" => signed(dot(row, 8, true)),
        "$udot4(a, b, c, true)" => unsigned(dot(row, 8, false)),
        "amd_mixed_dot(__floats2half2_rn(a % 64, 2), __floats2half2_rn(3, 4), 1.0f, true)" =>
            (row[0] % 64 * 3 + 9) as f32,
    };
    check_rows(stream, rows, cases)
}

fn permuted([high, low, selectors]: Row) -> u32 {
    let bytes = [low.to_le_bytes(), high.to_le_bytes()].concat();
    u32::from_le_bytes(selectors.to_le_bytes().map(|pick| match usize::from(pick) {
        pick @ 0..8 => bytes[pick],
        pick @ 8..12 => (bytes[2 * pick - 15] as i8 >> 7) as u8,
        12 => 0,
        _ => 0xff,
    }))
}

fn a_permutation_fills_with_signs_or_constants(stream: &Stream) -> TestResult {
    let rows = &pairs_of(&WORDS);
    let cases = cases! { [a, b, c] = |row: usize| rows[row];
        "$perm(a, b, c)" => permuted([a, b, c]),
    };
    check_rows(stream, rows, cases)
}

fn bit_and_float_instructions_compute(stream: &Stream) -> TestResult {
    let rows = &pairs_of(&WORDS);
    let differences = |[a, b, c]: Row, width| {
        let pairs = fields(a, width, false).zip(fields(b, width, false));
        pairs.map(|(x, y)| (x - y).abs()).sum::<i64>() + i64::from(c)
    };
    let cases = cases! { [a, b, c] = |row: usize| rows[row];
        "$perm(a, b, c & 0x07070707)" => permuted([a, b, c & 0x0707_0707]),
        "$ubfe(a, b, c)" => a >> (b % 32) & ((1 << (c % 32)) - 1),
        "$sbfe(a, 4, 12)" => (a << 16) as i32 >> 20,
        "$alignbit(a, b, c)" => (u64::from(a) << 32 | u64::from(b)) >> (c % 32),
        "$alignbyte(a, b, c)" => (u64::from(a) << 32 | u64::from(b)) >> (c % 4 * 8),
        "$sad_u8(a, b, c)" => differences([a, b, c], 8),
        "$sad_u16(a, b, c)" => differences([a, b, c], 16),
        "$fmed3f(a, b, c)" => a.clamp(b.min(c), b.max(c)) as f32,
        "$rcpf(1 << a % 8)" => 1.0 / (1 << (a % 8)) as f32,
        "$sqrtf(1 << a % 8 * 2)" => (1 << (a % 8)) as f32,
        "$rsqf(1 << a % 8 * 2)" => 1.0 / (1 << (a % 8)) as f32,
        "$exp2f(a % 8)" => (1 << (a % 8)) as f32,
        "$logf(1 << a % 8)" => (a % 8) as f32,
    };
    check_rows(stream, rows, cases)
}

fn float_instructions_have_their_own_units(stream: &Stream) -> TestResult {
    let cases = cases! { t = usize::from;
        "(int)rintf(100 * $sinf(a / 12.0f))" => ((t as f64 * TAU / 12.0).sin() * 100.0).round() as i32,
        "(int)rintf(100 * $cosf(a / 12.0f))" => ((t as f64 * TAU / 12.0).cos() * 100.0).round() as i32,
        "$fractf(a * -0.25f)" => (t * 3 % 4) as f32 / 4.0,
        "$ldexpf(3, a % 8)" => (3 << (t % 8)) as f32,
    };
    check_lanes(stream, cases)
}

fn a_pair_of_halves_rounds_toward_zero(stream: &Stream) -> TestResult {
    let cases = cases! { t = usize::from;
        "AS(unsigned, $cvt_pkrtz(2048.0f + a, -2051.0f))" => 0xe801_6800 + t / 2,
        "AS(unsigned, $cvt_pkrtz(1e6f + a, -1e6f))" => 0xfbff_7bff_u32,
    };
    check_lanes(stream, cases)
}
