//! A wavefront as a mask of lanes that goes through each statement once, in the source's order.

use super::program::{Bits, Exit, Program, Statement};

/// The lanes that have left by `break` or `continue`, and wait for the end of that statement.
#[derive(Default)]
struct Parked {
    broken: u64,
    continued: u64,
}

struct Wavefront<'a> {
    program: &'a Program,
    numbers: &'a mut [u32],
}

pub fn run(program: &Program, body: &[Statement], numbers: &mut [u32]) {
    let all = u64::MAX >> (64 - numbers.len());
    Wavefront { program, numbers }.run(body, all, &mut Parked::default());
}

impl Wavefront<'_> {
    /// Returns the lanes that reach the end.
    fn run(&mut self, body: &[Statement], active: u64, parked: &mut Parked) -> u64 {
        (body.iter()).fold(active, |active, statement| {
            self.step(statement, active, parked)
        })
    }

    fn step(&mut self, statement: &Statement, active: u64, parked: &mut Parked) -> u64 {
        match *statement {
            Statement::Vote(bits) => self.vote(active, bits),
            Statement::Shuffle(distance) => {
                let before = self.numbers.to_vec();
                let read = |lane: usize| {
                    if active >> lane & 1 == 0 {
                        0
                    } else {
                        before[lane]
                    }
                };
                self.stir(active, |lane| read(lane ^ distance).into());
            }
            Statement::Conditional(choice, bits) => {
                let first = self.select(active, choice, |it| it < 2);
                self.vote(first, bits);
                self.vote(active & !first, choice);
            }
            Statement::ShortCircuit(choice, bits) => {
                let first = self.select(active, choice, |it| it < 2);
                let is_odd = self.select(first, bits, |it| it != 0).count_ones() % 2;
                self.stir(active, |lane| first >> lane & u64::from(is_odd));
            }
            Statement::If(bits, ref then, ref otherwise) => {
                let first = self.select(active, bits, |it| it < 2);
                return self.run(then, first, parked)
                    | self.run(otherwise, active & !first, parked);
            }
            Statement::Loop(_, bits, ref body) => {
                let (mut turning, mut done) = (active, 0);
                for _ in 0..3 {
                    let mut own = Parked::default();
                    let at_end = self.run(body, turning, &mut own) | own.continued;
                    turning = self.select(at_end, bits, |it| it != 0);
                    done |= own.broken | at_end & !turning;
                }
                return done | turning;
            }
            Statement::Switch(bits, ref arms) => {
                let arm_of = |value: u32| (value as usize).min(arms.len() - 1);
                let entering: Vec<_> = (0..arms.len())
                    .map(|arm| self.select(active, bits, |it| arm_of(it) == arm))
                    .collect();
                let (mut falling, mut own) = (0, Parked::default());
                for ((body, breaks), entering) in arms.iter().zip(entering) {
                    falling = self.run(body, falling | entering, &mut own);
                    if *breaks {
                        own.broken |= std::mem::take(&mut falling);
                    }
                }
                parked.continued |= own.continued;
                return falling | own.broken;
            }
            Statement::Exit(exit, bits) => {
                let leaving = self.select(active, bits, |it| it == 0);
                match exit {
                    Exit::Break => parked.broken |= leaving,
                    Exit::Continue => parked.continued |= leaving,
                    Exit::Return => {}
                }
                return active & !leaving;
            }
            Statement::Call(helper) => {
                self.run(
                    &self.program.helpers[helper].1,
                    active,
                    &mut Parked::default(),
                );
            }
        }
        active
    }

    fn select(&self, active: u64, bits: Bits, holds: impl Fn(u32) -> bool) -> u64 {
        let lanes = self.numbers.iter().enumerate();
        active
            & lanes
                .map(|(lane, &it)| u64::from(holds(bits.of(it))) << lane)
                .sum::<u64>()
    }

    fn vote(&mut self, active: u64, bits: Bits) {
        let ballot = self.select(active, bits, |it| it != 0);
        self.stir(active, |_| ballot);
    }

    fn stir(&mut self, active: u64, value: impl Fn(usize) -> u64) {
        for (lane, number) in self.numbers.iter_mut().enumerate() {
            if active >> lane & 1 != 0 {
                let folded = (value(lane) as u32)
                    .wrapping_add(3_u32.wrapping_mul((value(lane) >> 32) as u32));
                *number = (*number ^ folded)
                    .wrapping_mul(2_654_435_761)
                    .wrapping_add(1);
            }
        }
    }
}
