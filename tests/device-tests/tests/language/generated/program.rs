//! The shape of a random source. Each thread has one number, which every statement reads or stirs.

use fastrand::Rng;

const HELPERS: usize = 4;
const KERNELS: usize = 10;

/// Two bits of the thread's number, from this one up.
#[derive(Clone, Copy)]
pub struct Bits(pub u32);

impl Bits {
    pub fn of(self, number: u32) -> u32 {
        number >> self.0 & 3
    }
}

#[derive(Clone, Copy)]
pub enum Loop {
    For,
    While,
    Forever,
    Do,
    Goto,
}

#[derive(Clone, Copy)]
pub enum Helper {
    Function,
    Template,
    Functor,
    Operator,
}

#[derive(Clone, Copy)]
pub enum Exit {
    Break,
    Continue,
    Return,
}

pub type Body = Vec<Statement>;

pub enum Statement {
    /// Stirs in which lanes have bits that are not 0.
    Vote(Bits),
    /// Stirs in the number of the lane at this exclusive-or.
    Shuffle(usize),
    /// A vote of the lanes whose first bits are below 2, and one of the rest, in one expression.
    Conditional(Bits, Bits),
    /// The same with `&&`, so that only the first lanes vote.
    ShortCircuit(Bits, Bits),
    If(Bits, Body, Body),
    /// It turns up to three times: again only if the bits are not 0.
    Loop(Loop, Bits, Body),
    /// The last arm is the default. One with `false` falls into the next.
    Switch(Bits, Vec<(Body, bool)>),
    /// Taken if the bits are 0.
    Exit(Exit, Bits),
    Call(usize),
}

pub struct Program {
    pub helpers: Vec<(Helper, Body)>,
    pub kernels: Vec<Body>,
}

#[derive(Clone, Copy)]
struct Context {
    depth: u32,
    helpers: usize,
    can_break: bool,
    can_continue: bool,
}

impl Program {
    pub fn random(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let outermost = |depth, helpers| Context {
            depth,
            helpers,
            can_break: false,
            can_continue: false,
        };
        let mut kinds = [
            Helper::Function,
            Helper::Template,
            Helper::Functor,
            Helper::Operator,
        ];
        rng.shuffle(&mut kinds);
        Self {
            helpers: (0..HELPERS)
                .map(|it| (kinds[it], body(rng, outermost(2, it))))
                .collect(),
            kernels: (0..KERNELS)
                .map(|_| body(rng, outermost(3, HELPERS)))
                .collect(),
        }
    }
}

fn body(rng: &mut Rng, context: Context) -> Body {
    (0..rng.usize(1..4))
        .map(|_| statement(rng, context))
        .collect()
}

fn statement(rng: &mut Rng, context: Context) -> Statement {
    let [first, second] = [(); 2].map(|()| Bits(rng.u32(8..30)));
    let inner = Context {
        depth: context.depth.saturating_sub(1),
        ..context
    };
    match rng.u32(0..if context.depth == 0 { 10 } else { 20 }) {
        0 => Statement::Shuffle(rng.usize(1..32)),
        1 => Statement::Conditional(first, second),
        2 => Statement::ShortCircuit(first, second),
        3 if context.can_break => Statement::Exit(Exit::Break, first),
        4 if context.can_continue => Statement::Exit(Exit::Continue, first),
        5 => Statement::Exit(Exit::Return, first),
        6 | 7 if context.helpers > 0 => Statement::Call(rng.usize(0..context.helpers)),
        10 | 11 => Statement::If(first, body(rng, inner), Vec::new()),
        12 | 13 => Statement::If(first, body(rng, inner), body(rng, inner)),
        14..=17 => {
            let kind =
                [Loop::For, Loop::While, Loop::Forever, Loop::Do, Loop::Goto][rng.usize(0..5)];
            let inside = Context {
                can_break: true,
                can_continue: true,
                ..inner
            };
            Statement::Loop(kind, first, body(rng, inside))
        }
        18 | 19 => {
            let inside = Context {
                can_break: true,
                ..inner
            };
            let arms = (0..rng.usize(2..4)).map(|_| (body(rng, inside), rng.u32(0..4) > 0));
            Statement::Switch(first, arms.collect())
        }
        _ => Statement::Vote(first),
    }
}
