//! What each function of a traced program can reach.

use std::collections::{HashMap, HashSet};

use super::assembly::{Assembly, Line};
use super::flow::Callee;
use super::symbols::{MEETINGS, OWN_PREFIX, RUNNER_PREFIX, TSAN_PREFIX};

const WRAPPER_DEPTH: usize = 4;

/// A function's name, with the number of its unit if it is private to that.
type Key<'a> = (Option<usize>, &'a str);

pub(super) struct Calls<'a> {
    units: &'a [Assembly<'a>],
    meeting: HashSet<Key<'a>>,
    never_returning: HashSet<Key<'a>>,
    /// The calls of each function that has no branch.
    straight: HashMap<Key<'a>, Vec<Option<&'a str>>>,
    /// Whether a kernel can call a wavefront function or make a volatile access that is watched.
    pub has_meetings: bool,
    pub has_indirect_calls: bool,
    /// Whether a function that can reach a wavefront function calls itself.
    pub has_recursion: bool,
    /// The user's C++ functions that are called and not defined.
    pub undefined: Vec<&'a str>,
    /// Whether its global constructors do nothing. An optimiser would have removed them.
    pub has_idle_constructors: bool,
    pub every_kernel_has_wavefront_functions: bool,
}

/// Volatile accesses keep a wavefront in step, so their hooks are meetings too.
pub(super) fn is_volatile_hook(name: &str) -> bool {
    name.starts_with(TSAN_PREFIX) && name.contains("volatile")
}

/// Whether a sanitizer's call takes the place of an access, and does not only announce it.
pub(super) fn does_work(name: &str) -> bool {
    name.contains("_atomic") || name.contains("_mem")
}

impl<'a> Calls<'a> {
    pub fn of(units: &'a [Assembly<'a>]) -> Self {
        let mut callers = HashMap::<_, Vec<_>>::new();
        let (mut indirect, mut runners) = (Vec::new(), Vec::new());
        let (mut never_returning, mut defined) = (HashSet::new(), HashSet::new());
        let (mut storing, mut constructors) = (Vec::new(), Vec::new());
        let mut straight = HashMap::new();
        for (number, unit) in units.iter().enumerate() {
            let key = |name| key(units, number, name);
            for function in &unit.functions {
                let (caller, lines) = (key(function.name), &unit.lines[function.lines.clone()]);
                let mut returns = false;
                for &line in lines {
                    match line {
                        Line::Return | Line::ComputedJump => returns = true,
                        Line::Call(None) if !function.name.starts_with(OWN_PREFIX) => {
                            indirect.push(caller);
                        }
                        Line::Call(Some(name)) => {
                            callers.entry(key(name)).or_default().push(caller)
                        }
                        Line::Jump(name) if unit.symbols.contains_key(name) => {
                            returns = true;
                            callers.entry(key(name)).or_default().push(caller);
                        }
                        _ => {}
                    }
                }
                let acts =
                    |line: &Line<'_>| matches!(line, Line::Store | Line::Trap | Line::Call(None));
                storing.extend(lines.iter().any(acts).then_some(caller));
                defined.insert(caller);
                if !lines
                    .iter()
                    .any(|line| matches!(line, Line::Branch(_) | Line::Jump(_)))
                {
                    let call = |line: &Line<'a>| {
                        if let Line::Call(name) = *line {
                            Some(name)
                        } else {
                            None
                        }
                    };
                    straight.insert(caller, lines.iter().filter_map(call).collect());
                }
                never_returning.extend((!returns).then_some(caller));
                runners.extend(function.name.starts_with(RUNNER_PREFIX).then_some(caller));
            }
            for &(alias, target) in &unit.aliases {
                callers.entry(key(target)).or_default().push(key(alias));
                defined.insert(key(alias));
            }
            constructors.extend(unit.constructors.iter().map(|name| key(name)));
        }

        let reach = |mut pending: Vec<Key<'a>>| {
            let mut reached: HashSet<_> = pending.iter().copied().collect();
            while let Some(callee) = pending.pop() {
                let callers = callers.get(&callee).into_iter().flatten();
                pending.extend(callers.filter(|&&caller| reached.insert(caller)));
            }
            reached
        };
        let called = |is_wanted: fn(&str) -> bool| -> Vec<_> {
            let names = callers.keys().copied();
            names.filter(|(_, name)| is_wanted(name)).collect()
        };
        let waving = reach(called(|name| MEETINGS.contains(&name)));
        let mut seeds = called(|name| MEETINGS.contains(&name) || is_volatile_hook(name));
        let has_meetings = !seeds.is_empty();
        if has_meetings {
            seeds.extend(&indirect);
        }
        let mut foreign = called(|name| !name.starts_with(TSAN_PREFIX) || does_work(name));
        foreign.retain(|callee| !defined.contains(callee));
        // The two letters are those of `new` and `delete`.
        let is_users = |name: &&str| name.starts_with("_Z") && !name[2..].starts_with(['n', 'd']);
        let undefined = foreign
            .iter()
            .map(|callee| callee.1)
            .filter(is_users)
            .collect();
        let acting = reach([storing, foreign].concat());
        let meeting = reach(seeds);
        let recurs = |function| {
            callers
                .get(function)
                .is_some_and(|its| its.contains(function))
        };
        Self {
            units,
            has_recursion: meeting.iter().any(recurs),
            undefined,
            has_idle_constructors: !constructors
                .iter()
                .any(|constructor| acting.contains(constructor)),
            meeting,
            never_returning,
            straight,
            has_meetings,
            has_indirect_calls: !indirect.is_empty(),
            every_kernel_has_wavefront_functions: runners
                .iter()
                .all(|runner| waving.contains(runner)),
        }
    }

    /// Whether it is a wavefront function, or a wrapper whose last wait is always one.
    fn ends_in_meeting(&self, unit: usize, name: &str, depth: usize) -> bool {
        let calls = self
            .straight
            .get(&key(self.units, unit, name))
            .filter(|_| self.units.len() == 1);
        let meets = |name: &&Option<&str>| {
            name.is_none_or(|name| self.meeting.contains(&key(self.units, unit, name)))
        };
        let last = calls.and_then(|calls| *calls.iter().rfind(meets)?);
        MEETINGS.contains(&name)
            || depth > 0 && last.is_some_and(|last| self.ends_in_meeting(unit, last, depth - 1))
    }

    /// What a call from a unit does. One through a pointer could go anywhere.
    pub fn callee(&self, unit: usize, name: Option<&str>) -> Callee {
        let key = name.map(|name| key(self.units, unit, name));
        Callee {
            meets_once: name.is_some_and(|name| self.ends_in_meeting(unit, name, WRAPPER_DEPTH)),
            meets: key.map_or(self.has_meetings, |key| self.meeting.contains(&key)),
            returns: key.is_none_or(|key| !self.never_returning.contains(&key)),
        }
    }
}

fn key<'a>(units: &[Assembly<'_>], number: usize, name: &'a str) -> Key<'a> {
    let unit = &units[number];
    let is_private = unit.symbols.contains_key(name) && !unit.exported.contains(name);
    (is_private.then_some(number), name)
}
