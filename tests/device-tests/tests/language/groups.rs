//! `hip/hip_cooperative_groups.h`. A thread's `t` is its rank in the grid.

use hip_safe::Stream;
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::expressions::{BLOCK, Case, cases, check, not_on_cuda, since_hip_7};

pub fn tests() -> Vec<Test> {
    let all = tests![
        grids_and_blocks_know_their_threads,
        tiles_shuffle_and_vote,
        coalesced_groups_rank_their_members
    ];
    since_hip_7(not_on_cuda(all, "cooperative groups"))
}

fn check_two_blocks(stream: &Stream, cases: &[Case<'_>]) -> TestResult {
    let rows: Vec<_> = (0..2 * BLOCK as u32).map(|t| [t; 3]).collect();
    check(stream, include_str!("groups.hip"), &rows, cases)
}

fn next_in_group(t: usize, size: usize) -> usize {
    t / size * size + (t + 1) % size
}

fn grids_and_blocks_know_their_threads(stream: &Stream) -> TestResult {
    let cases = cases! { t = usize::from;
        "cg::this_grid().thread_rank()" => t,
        "cg::this_grid().size()" => 2 * BLOCK,
        "cg::this_grid().is_valid()" => false,
        "cg::thread_rank(block)" => t % BLOCK,
        "cg::group_size(block)" => BLOCK,
        "block.group_index().x" => t / BLOCK,
        "block.thread_index().x" => t % BLOCK,
        "block.group_dim().x" => BLOCK,
        "cg::this_thread().size()" => 1,
        "from_next(block)" => next_in_group(t, BLOCK),
    };
    check_two_blocks(stream, &cases)
}

fn tiles_shuffle_and_vote(stream: &Stream) -> TestResult {
    let cases = cases! { (t, first, rank) = |t: usize| (t, t & !15, t % 16);
        "tile.thread_rank()" => rank,
        "tile.meta_group_rank()" => t % BLOCK / 16,
        "tile.meta_group_size()" => BLOCK / 16,
        "tile.shfl(t, 19)" => first + 3,
        "tile.shfl_up(t, 2)" => if rank < 2 { t } else { t - 2 },
        "tile.shfl_down(t, 2)" => if rank > 13 { t } else { t + 2 },
        "sum_of(tile)" => first * 16 + 120,
        "(int)tile.ballot(t % 3 == 0)" => (0..16).map(|i| u32::from((first + i) % 3 == 0) << i).sum::<u32>(),
        "tile.any(t == 21)" => first == 16,
        "tile.all(t != 21)" => first != 16,
        "(int)tile.match_any(t & 4)" => 0x0f0f << (t & 4),
        "[&] { int all; return (int)tile.match_all(t / 24, all) * !!all; }()" =>
            if first / 24 == (first + 15) / 24 { 0xffff } else { 0 },
        "cg::tiled_partition<4>(tile).meta_group_rank()" => rank / 4,
        "cg::tiled_partition<4>(tile).shfl(t, 1)" => t / 4 * 4 + 1,
        "from_next(tile)" => next_in_group(t, 16),
        "from_next(cg::tiled_partition(block, 8))" => next_in_group(t, 8),
        "cg::binary_partition(tile, t % 16 < 5).size()" => if rank < 5 { 5 } else { 11 },
        "cg::binary_partition(tile, t % 16 < 5).thread_rank()" => if rank < 5 { rank } else { rank - 5 },
    };
    check_two_blocks(stream, &cases)
}

fn coalesced_groups_rank_their_members(stream: &Stream) -> TestResult {
    let lanes = stream.device().properties().wavefront_size as usize;
    let among_odd = cases! { (t, rank) = |t: usize| (t, t % lanes / 2);
        "odd.size()" => lanes / 2,
        "odd.thread_rank()" => rank,
        "odd.shfl(t, 2)" => t / lanes * lanes + 5,
        "odd.shfl_up(t, 3)" => if rank < 3 { t } else { t - 6 },
        "odd.shfl_down(t, 3)" => if rank + 3 < lanes / 2 { t + 6 } else { t },
        "odd.ballot(t & 2)" => 0xaaaa_aaaa_u32 >> (32 - lanes / 2),
        "cg::tiled_partition(odd, 4).shfl(t, 0)" => t / 8 * 8 + 1,
        "cg::tiled_partition(odd, 4).meta_group_rank()" => rank / 4,
    };
    let mut cases: Vec<Case<'_>> = Vec::new();
    for (expression, model) in among_odd {
        let model = move |t| if t % 2 == 1 { model(t) } else { u32::MAX };
        cases.push((format!("AMONG_ODD({expression})"), Box::new(model)));
    }
    check_two_blocks(stream, &cases)
}
