//! A random program as HIP.

use super::program::{Bits, Exit, Helper, Loop, Program, Statement};

const START: &str = "\
__device__ void stir(unsigned& n, unsigned long long value) {
    n = (n ^ (unsigned(value) + 3 * unsigned(value >> 32))) * 2654435761u + 1;
    // Else AMD's optimiser merges the like ends of two statements, which can split a loop in two.
    asm volatile(\"\");
}
template <class F> __device__ void apply(F f, unsigned& n) { f(n); }
struct Tag {};
";

pub fn source(program: &Program) -> String {
    let mut text = START.to_owned();
    for (number, (kind, body)) in program.helpers.iter().enumerate() {
        let body = function(program, body);
        text += &match kind {
            Helper::Function => format!("__device__ void h{number}(unsigned& n) {body}\n"),
            Helper::Template => format!(
                "template <class T> __device__ __forceinline__ void h{number}(T& n) {body}\n"
            ),
            Helper::Functor => {
                format!("struct H{number} {{ __device__ void operator()(unsigned& n) {body} }};\n")
            }
            Helper::Operator => format!("__device__ void operator<<(unsigned& n, Tag) {body}\n"),
        };
    }
    for (number, body) in program.kernels.iter().enumerate() {
        let body = function(program, body);
        text += &format!(
            "extern \"C\" __global__ void k{number}(unsigned* out) {{\nunsigned& n = out[threadIdx.x];\n{body}\n}}\n"
        );
    }
    text
}

fn function(program: &Program, body: &[Statement]) -> String {
    let mut speller = Speller { program, loops: 0 };
    let body = speller.body(body, ("", ""));
    // Declared here and cleared after each loop, so that nested loops can start at one place.
    let counters: String = (0..speller.loops)
        .map(|it| format!("int i{it} = 0; "))
        .collect();
    format!("{{ {counters}\n{body}}}")
}

struct Speller<'a> {
    program: &'a Program,
    loops: usize,
}

/// The words for `break` and for `continue`.
type Exits<'a> = (&'a str, &'a str);

fn value(Bits(shift): Bits) -> String {
    format!("(n >> {shift} & 3)")
}

impl Speller<'_> {
    fn body(&mut self, body: &[Statement], exits: Exits<'_>) -> String {
        body.iter()
            .map(|it| self.statement(it, exits) + "\n")
            .collect()
    }

    fn statement(&mut self, statement: &Statement, exits: Exits<'_>) -> String {
        match *statement {
            Statement::Vote(bits) => format!("stir(n, __ballot{});", value(bits)),
            Statement::Shuffle(distance) => format!("stir(n, __shfl_xor(n, {distance}));"),
            Statement::Conditional(choice, bits) => {
                format!(
                    "stir(n, {0} < 2 ? __ballot{1} : __ballot{0});",
                    value(choice),
                    value(bits)
                )
            }
            Statement::ShortCircuit(choice, bits) => {
                format!(
                    "stir(n, {} < 2 and __popcll(__ballot{}) % 2);",
                    value(choice),
                    value(bits)
                )
            }
            Statement::If(bits, ref then, ref otherwise) => {
                let (then, otherwise) = (self.body(then, exits), self.body(otherwise, exits));
                format!(
                    "if ({} < 2) {{\n{then}}} else {{\n{otherwise}}}",
                    value(bits)
                )
            }
            Statement::Loop(kind, bits, ref body) => self.repeat(kind, bits, body),
            Statement::Switch(bits, ref arms) => {
                let mut text = format!("switch {} {{\n", value(bits));
                for (arm, (body, breaks)) in arms.iter().enumerate() {
                    let label = if arm + 1 == arms.len() {
                        "default".into()
                    } else {
                        format!("case {arm}")
                    };
                    let end = if *breaks { "break;" } else { "" };
                    text += &format!("{label}:\n{}{end}\n", self.body(body, ("break", exits.1)));
                }
                text + "}"
            }
            Statement::Exit(exit, bits) => {
                let word = match exit {
                    Exit::Break => exits.0,
                    Exit::Continue => exits.1,
                    Exit::Return => "return",
                };
                format!("if (!{}) {word};", value(bits))
            }
            Statement::Call(number) => match self.program.helpers[number].0 {
                Helper::Function | Helper::Template => format!("h{number}(n);"),
                Helper::Functor => format!("apply(H{number}(), n);"),
                Helper::Operator => "apply([](unsigned& n) { n << Tag(); }, n);".into(),
            },
        }
    }

    fn repeat(&mut self, kind: Loop, bits: Bits, body: &[Statement]) -> String {
        let id = self.loops;
        self.loops += 1;
        let (out, next) = (format!("goto out{id}"), format!("goto next{id}"));
        let body = match kind {
            Loop::Goto => self.body(body, (&out, &next)),
            Loop::Forever => self.body(body, ("break", &next)),
            _ => self.body(body, ("break", "continue")),
        };
        let (bits, i) = (value(bits), format!("i{id}"));
        let again = format!("(++{i} < 3 && {bits})");
        let text = match kind {
            Loop::For => format!("for (; !{i} || ({i} < 3 && {bits}); ++{i}) {{\n{body}}}"),
            Loop::While => format!("while (!{i}++ || ({i} < 4 && {bits})) {{\n{body}}}"),
            Loop::Forever => format!("while (true) {{\n{body}next{id}: if (!{again}) break;\n}}"),
            Loop::Do => format!("do {{\n{body}}} while {again};"),
            Loop::Goto => {
                format!("top{id}: {{\n{body}}} next{id}: if {again} goto top{id};\nout{id}:")
            }
        };
        format!("{text} {i} = 0;")
    }
}
