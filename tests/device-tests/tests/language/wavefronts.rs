use hip_safe::Stream;
use hip_safe::rtc::Compiler;
use hiptensor_test_util::harness::{Test, TestResult};
use hiptensor_test_util::tests;

use crate::support::{Kernels, run, threads};

static KERNELS: Kernels = Kernels::new(|| Compiler::new(include_str!("wavefronts.hip")));

pub fn tests() -> Vec<Test> {
    let lock = tests![a_lock_passes_between_wavefronts];
    let mut all = tests![
        shuffles_pick_the_right_lane,
        shuffles_move_wide_values,
        votes_cover_a_partial_wavefront,
        exited_lanes_take_no_part,
        lanes_part_and_meet_at_branches,
        lanes_part_and_meet_in_loops,
    ];
    all.extend(
        lock.into_iter()
            .map(|it| it.ignore_if(crate::lanes::lanes_drift)),
    );
    all
}

/// The threads of one block, as wavefronts.
struct Block {
    threads: u64,
    wavefront: u64,
}

impl Block {
    fn new(stream: &Stream, threads: u64) -> Self {
        Self {
            threads,
            wavefront: stream.device().properties().wavefront_size.into(),
        }
    }

    fn wavefront_of(&self, thread: u64) -> std::ops::Range<u64> {
        let first = thread - thread % self.wavefront;
        first..self.threads.min(first + self.wavefront)
    }

    fn ballot(&self, thread: u64, votes: impl Fn(u64) -> bool) -> u64 {
        self.wavefront_of(thread)
            .map(|other| u64::from(votes(other)) << (other % self.wavefront))
            .sum()
    }

    /// Checks the `N` values that a kernel gives for each thread.
    fn check<const N: usize>(
        &self,
        stream: &Stream,
        name: &str,
        expected: impl Fn(u64) -> [u64; N],
    ) -> TestResult {
        let zeros = vec![[0_u64; N]; self.threads as usize];
        for (thread, values) in
            (0..).zip(KERNELS.run(stream, name, threads(self.threads as u32), &zeros)?)
        {
            assert_eq!(values, expected(thread), "thread {thread}");
        }
        Ok(())
    }
}

fn shuffles_pick_the_right_lane(stream: &Stream) -> TestResult {
    let size = stream.device().properties().wavefront_size;
    for (i, values) in
        (0..).zip(KERNELS.run(stream, "shuffles", threads(128), &[[0_u32; 9]; 128])?)
    {
        let up = |width| if i % width >= 3 { i - 3 } else { i };
        let down = |width| if i % width + 3 < width { i + 3 } else { i };
        let expected = [
            size,
            i - i % size + 5,
            i - i % 8 + 3,
            up(size),
            up(16),
            down(size),
            down(16),
            i ^ 21,
            i ^ 3,
        ];
        assert_eq!(values, expected, "thread {i}");
    }
    Ok(())
}

fn shuffles_move_wide_values(stream: &Stream) -> TestResult {
    let block = Block::new(stream, 128);
    block.check(stream, "wide_shuffles", |i| {
        let sum: u64 = block.wavefront_of(i).map(|other| (1 << 40) + other).sum();
        let other = (i ^ 1) as f64;
        [other + 0.5_f64.powi(40), other + 0.5, sum as f64].map(f64::to_bits)
    })
}

fn votes_cover_a_partial_wavefront(stream: &Stream) -> TestResult {
    let block = Block::new(stream, 75);
    block.check(stream, "votes", |i| {
        let has_70 = block.wavefront_of(i).contains(&70);
        [
            block.ballot(i, |other| other % 3 == 0),
            has_70.into(),
            (!has_70).into(),
        ]
    })
}

fn exited_lanes_take_no_part(stream: &Stream) -> TestResult {
    let block = Block::new(stream, 74);
    block.check(stream, "after_exits", |i| match i % 4 {
        3 => [0, 0],
        lane => [i - lane + 1, block.ballot(i, |other| other % 4 != 3)],
    })
}

fn lanes_part_and_meet_at_branches(stream: &Stream) -> TestResult {
    let block = Block::new(stream, 80);
    block.check(stream, "in_branches", |i| {
        let odd = block.ballot(i, |other| other % 2 == 1 && other % 3 != 0);
        let all = block.ballot(i, |_| true);
        match i % 4 {
            0 => [0, 0, i ^ 4, all],
            1 => [odd, block.ballot(i, |other| other % 4 == 1), 0, all],
            2 => [0, 0, 0, all],
            _ => [odd, 0, 0, all],
        }
    })
}

fn lanes_part_and_meet_in_loops(stream: &Stream) -> TestResult {
    let block = Block::new(stream, 128);
    block.check(stream, "in_loops", |i| {
        let with_me = |is_there: &dyn Fn(u64) -> bool| {
            u64::from(is_there(i)) * u64::from(block.ballot(i, is_there).count_ones())
        };
        let seen = (0..5).map(|round| {
            with_me(&|other| round < other % 7)
                + 1000 * with_me(&|other| round < other % 7 && (other + round) % 3 != 0)
        });
        [seen.sum(), block.wavefront_of(i).sum()]
    })
}

/// It has enough shuffles that the CPU device changes wavefronts while one holds the lock.
fn a_lock_passes_between_wavefronts(stream: &Stream) -> TestResult {
    let source = r#"extern "C" __global__ void k(int* out) {
        const bool leads = threadIdx.x % warpSize == 0;
        for (int round = 0; round < 200; ++round) {
            if (leads) while (atomicCAS(out, 0, 1)) {}
            int lanes = 1;
            for (int step = warpSize / 2; step; step /= 2) lanes += __shfl_xor(lanes, step);
            if (leads) atomicAdd(out + 1, lanes), atomicExch(out, 0);
        }
    }"#;
    let module = stream.device().load(&Compiler::new(source).compile()?)?;
    assert_eq!(
        run(&module, stream, "k", threads(128), &[0; 2])?,
        [0, 200 * 128]
    );
    Ok(())
}
