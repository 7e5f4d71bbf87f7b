use std::sync::OnceLock;

/// The functions that `HIP_TRACE` selects.
pub struct Filter {
    wanted: Vec<String>,
    unwanted: Vec<String>,
}

/// `None` when tracing is off.
#[inline]
pub fn from_env() -> Option<&'static Filter> {
    static FILTER: OnceLock<Option<Filter>> = OnceLock::new();
    FILTER
        .get_or_init(|| Filter::parse(&std::env::var_os("HIP_TRACE")?.to_string_lossy()))
        .as_ref()
}

impl Filter {
    fn parse(setting: &str) -> Option<Self> {
        let mut filter = Self {
            wanted: Vec::new(),
            unwanted: Vec::new(),
        };
        for pattern in setting.split(',').map(str::trim) {
            match (pattern, pattern.strip_prefix('-')) {
                ("" | "0", _) => {}
                ("1", _) => filter.wanted.push("*".to_owned()),
                (_, Some(pattern)) => filter.unwanted.push(pattern.to_owned()),
                (_, None) => filter.wanted.push(pattern.to_owned()),
            }
        }
        (!filter.wanted.is_empty() || !filter.unwanted.is_empty()).then_some(filter)
    }

    pub fn selects(&self, function: &str) -> bool {
        let any = |patterns: &[String]| patterns.iter().any(|pattern| matches(pattern, function));
        (self.wanted.is_empty() || any(&self.wanted)) && !any(&self.unwanted)
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((head, tail)) = pattern.rsplit_once('*') else {
        return pattern == name;
    };
    let mut pieces = head.split('*');
    let rest = name
        .strip_suffix(tail)
        .and_then(|name| name.strip_prefix(pieces.next()?));
    rest.and_then(|rest| pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::Filter;

    fn selected(setting: &str) -> Vec<&'static str> {
        let filter = Filter::parse(setting);
        let functions = ["hipMalloc", "hipMallocAsync", "hipFree", "hiprtcVersion"].into_iter();
        functions
            .filter(|name| filter.as_ref().is_some_and(|filter| filter.selects(name)))
            .collect()
    }

    #[test]
    fn settings_select_functions() {
        assert!(selected("").is_empty() && selected(" 0 ").is_empty());
        assert_eq!(selected("1").len(), 4);
        assert_eq!(selected("hipMalloc, hipFree"), ["hipMalloc", "hipFree"]);
        assert_eq!(selected("hipMalloc*"), ["hipMalloc", "hipMallocAsync"]);
        assert_eq!(
            selected("*rtc*,h*M*Async"),
            ["hipMallocAsync", "hiprtcVersion"]
        );
        assert_eq!(selected("-hipMalloc*"), ["hipFree", "hiprtcVersion"]);
        assert_eq!(
            selected("1,-*Async,-hipFree"),
            ["hipMalloc", "hiprtcVersion"]
        );
        assert!(selected("hipFree*Free").is_empty());
    }
}
