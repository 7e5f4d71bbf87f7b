//! Follows a value through a function of unoptimised LLVM IR, to see whether anything computes with it.

use std::collections::HashMap;

use super::ir_syntax::Instruction;

/// How many local variables a value is followed through.
const DEPTH: usize = 4;

/// The instructions of a function that define and use each value.
pub(super) struct Uses<'a> {
    definitions: HashMap<&'a str, Instruction<'a>>,
    users: HashMap<&'a str, Vec<Instruction<'a>>>,
    /// Whether the function's callers only store its result.
    is_result_stored: bool,
}

impl<'a> Uses<'a> {
    pub fn of(body: &[&'a str], is_result_stored: bool) -> Self {
        let (mut definitions, mut users) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for instruction in body.iter().filter_map(|line| Instruction::read(line)) {
            definitions.insert(instruction.result, instruction);
            let words = instruction.operands.split([' ', ',', '(', ')']);
            for name in words.filter(|word| word.starts_with('%')) {
                users.entry(name).or_default().push(instruction);
            }
        }
        Self {
            definitions,
            users,
            is_result_stored,
        }
    }

    fn users(&self, name: &str) -> impl Iterator<Item = &Instruction<'a>> {
        self.users.get(name).into_iter().flatten()
    }

    fn is_local(&self, address: &str) -> bool {
        (self.definitions.get(address)).is_some_and(|found| match found.operation {
            "getelementptr" => found.address().is_some_and(|base| self.is_local(base)),
            operation => operation == "alloca",
        })
    }

    /// Whether a value only goes to memory that is not the function's own.
    pub fn is_only_stored(&self, value: &str) -> bool {
        self.is_stored_within(value, DEPTH)
    }

    fn is_stored_within(&self, value: &str, depth: usize) -> bool {
        let passes_on = |user: &Instruction<'_>| match user.operation {
            "load" => depth > 0 && self.is_stored_within(user.result, depth - 1),
            "call" => user.operands.contains("@llvm.lifetime."),
            operation => operation == "store",
        };
        let is_variable = |address: &str| self.definitions[address].operation == "alloca";
        self.users(value).all(|user| {
            user.operation == "ret" && self.is_result_stored
                || (user.stored().and(user.address())).is_some_and(|address| {
                    !self.is_local(address)
                        || is_variable(address) && self.users(address).all(passes_on)
                })
        })
    }
}
