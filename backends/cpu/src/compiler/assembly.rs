//! Reads the functions, branches and symbols out of the compiler's assembly.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

/// What stands for the folder of the prelude and HIP's headers in file names.
pub(crate) const BUILTIN_FOLDER: &str = "<builtin>/";
pub(super) const CONSTRUCTOR_SECTION: &str = ".init_array";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Line<'a> {
    Label(&'a str),
    /// It has no name if it goes through a pointer.
    Call(Option<&'a str>),
    Branch(&'a str),
    Jump(&'a str),
    ComputedJump,
    Return,
    Trap,
    /// Of integers, where that traps on a zero.
    Division,
    /// It may write other memory than its own frame.
    Store,
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Symbol {
    Function,
    ThreadLocal,
    Constant,
    Variable,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Origin {
    pub file: u32,
    pub line: u32,
}

pub(super) struct Function<'a> {
    pub name: &'a str,
    pub lines: Range<usize>,
}

#[derive(Default)]
pub(super) struct Assembly<'a> {
    pub text: Vec<&'a str>,
    pub lines: Vec<Line<'a>>,
    /// The source of each line.
    pub origins: Vec<Origin>,
    /// Names, as the assembler spells them between quotes.
    pub files: BTreeMap<u32, String>,
    pub functions: Vec<Function<'a>>,
    /// Second names of functions, such as constructors have.
    pub aliases: Vec<(&'a str, &'a str)>,
    /// The functions that the dynamic loader would call.
    pub constructors: Vec<&'a str>,
    pub symbols: HashMap<&'a str, Symbol>,
    pub exported: HashSet<&'a str>,
}

/// A line's directive or instruction, and what follows it.
pub(super) fn split(text: &str) -> (&str, &str) {
    let text = text.trim();
    (text.split_once(char::is_whitespace)).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

pub(super) fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_.$".contains(letter) || !letter.is_ascii()
}

/// The name that starts an operand.
pub(super) fn name_in(operand: &str) -> &str {
    let operand = operand.trim_start().trim_start_matches('"');
    &operand[..operand
        .find(|letter| !is_in_name(letter))
        .unwrap_or(operand.len())]
}

impl<'a> Assembly<'a> {
    pub fn read(text: &'a str) -> Self {
        let mut assembly = Self::default();
        let (mut section, mut origin, mut declared_function) = ("", Origin::default(), "");
        for (number, text) in text.lines().enumerate() {
            let (word, rest) = split(text);
            let line = classify(word, rest);
            let name = name_in(rest);
            let mut numbers = rest.split_whitespace().map(|word| word.parse::<u32>().ok());
            match (word, line) {
                (".section", _) => section = name,
                (".text" | ".data" | ".bss", _) => section = word,
                (".globl" | ".global" | ".weak", _) => drop(assembly.exported.insert(name)),
                (".comm" | ".lcomm", _) => drop(assembly.symbols.insert(name, Symbol::Variable)),
                (".type", _) if rest.ends_with("function") => declared_function = name,
                (".quad" | ".xword", _) if section.starts_with(CONSTRUCTOR_SECTION) => {
                    assembly.constructors.push(name);
                }
                (".size", _) => {
                    if let Some(open) = assembly
                        .functions
                        .last_mut()
                        .filter(|function| function.name == name)
                    {
                        open.lines.end = number;
                    }
                }
                (".set", _) => assembly.add_alias(name, rest.split_once(',').unwrap_or_default().1),
                (_, Line::Other) if rest.starts_with('=') => assembly.add_alias(word, &rest[1..]),
                (".file", _) => {
                    assembly
                        .files
                        .extend(numbers.next().flatten().zip(file_name(rest)));
                }
                (".loc", _) => {
                    if let (Some(Some(file)), Some(Some(line @ 1..))) =
                        (numbers.next(), numbers.next())
                    {
                        origin = Origin { file, line };
                    }
                }
                (_, Line::Label(name)) if name == declared_function => {
                    assembly.symbols.insert(name, Symbol::Function);
                    let lines = number..number;
                    assembly.functions.push(Function { name, lines });
                }
                (_, Line::Label(name)) if !name.starts_with(".L") => {
                    assembly.symbols.insert(name, data_in(section));
                }
                _ => {}
            }
            assembly.text.push(text);
            assembly.lines.push(line);
            assembly.origins.push(origin);
        }
        for (alias, target) in &assembly.aliases {
            if let Some(&symbol) = assembly.symbols.get(target) {
                assembly.symbols.insert(alias, symbol);
            }
        }
        assembly
    }

    fn add_alias(&mut self, alias: &'a str, target: &'a str) {
        self.aliases.push((name_in(alias), name_in(target)));
    }

    /// Whether a line is from the user's source, and not from the prelude.
    pub fn is_users(&self, number: usize) -> bool {
        let name = self.files.get(&self.origins[number].file);
        name.is_some_and(|name| !name.starts_with(BUILTIN_FOLDER))
    }

    /// `file:line` of the user's source, at or before a line.
    pub fn location(&self, number: usize) -> String {
        let own = (0..=number).rfind(|&it| self.is_users(it));
        let origin = own.map(|index| self.origins[index]);
        origin.map_or_else(String::new, |origin| {
            format!("{}:{}", self.files[&origin.file], origin.line)
        })
    }
}

/// clang++ gives a folder first. An absolute one is where it ran, and means nothing to a reader.
fn file_name(operands: &str) -> Option<String> {
    let (_, quoted) = operands.rsplit_once('"')?.0.split_once('"')?;
    Some(match quoted.split_once("\" \"") {
        Some((folder, name)) if folder.starts_with('/') => name.to_owned(),
        Some((folder, name)) => format!("{folder}/{name}"),
        None => quoted.to_owned(),
    })
}

fn data_in(section: &str) -> Symbol {
    let starts = |starts: [&str; 2]| starts.iter().any(|start| section.starts_with(start));
    if starts([".tbss", ".tdata"]) {
        Symbol::ThreadLocal
    } else if starts([".rodata", ".data.rel.ro"]) {
        Symbol::Constant
    } else {
        Symbol::Variable
    }
}

fn classify<'a>(word: &'a str, operands: &'a str) -> Line<'a> {
    if word.ends_with(':') {
        return Line::Label(name_in(word));
    }
    let target = name_in(operands.rsplit(',').next().unwrap_or_default());
    let is_indirect = operands.starts_with('*');
    if cfg!(target_arch = "x86_64") {
        match word {
            "call" | "callq" => Line::Call((!is_indirect).then_some(target)),
            "jmp" | "jmpq" | "notrack" if is_indirect || word == "notrack" => Line::ComputedJump,
            "jmp" | "jmpq" => Line::Jump(target),
            "ret" | "retq" => Line::Return,
            "ud2" => Line::Trap,
            _ if matches!(word.trim_end_matches(['b', 'w', 'l', 'q']), "div" | "idiv") => {
                Line::Division
            }
            _ if word.starts_with('j') => Line::Branch(target),
            "rep" | "lock" => Line::Store,
            _ if word.starts_with('.') || word.starts_with("cmp") => Line::Other,
            _ if operands.ends_with(')')
                && !operands.ends_with("(%rbp)")
                && !operands.ends_with("(%rsp)") =>
            {
                Line::Store
            }
            _ => Line::Other,
        }
    } else {
        match word {
            "bl" => Line::Call(Some(target)),
            "blr" => Line::Call(None),
            "br" => Line::ComputedJump,
            "b" => Line::Jump(target),
            "ret" | "retaa" | "retab" => Line::Return,
            "brk" => Line::Trap,
            _ if word.starts_with("st")
                && !operands.contains("[sp")
                && !operands.contains("[x29") =>
            {
                Line::Store
            }
            _ if word.starts_with(['b', 'c', 't']) && target.starts_with(".L") => {
                Line::Branch(target)
            }
            _ => Line::Other,
        }
    }
}
