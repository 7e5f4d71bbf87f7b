//! Mode labels such as `"mk,kn->mn"`, checked against the tensors that they name.

use crate::{Error, Result, TensorDescriptor};

use super::modes::MAX_MODES;

/// A label and where it occurs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Label {
    pub name: char,
    pub length: usize,
    /// Its stride in each input that has it. Where it is there twice, it steps along the diagonal.
    pub strides: [Option<usize>; 3],
    /// Its mode in the result, unless it is summed over.
    pub result_mode: Option<usize>,
}

/// The distinct labels. The tensors are one to three inputs, and then the result.
pub(crate) fn parse(text: &str, tensors: &[&TensorDescriptor]) -> Result<Vec<Label>> {
    let (names, example) = match tensors.len() {
        4 => (&["A", "B", "C", "the result"][..], "mk,kl,ln->mn"),
        3 => (&["A", "B", "the result"][..], "mk,kn->mn"),
        _ => (&["the input", "the result"][..], "mn->nm"),
    };
    let invalid = |reason| invalid(text, reason);
    let groups = text.split_once("->").map(|(inputs, result)| {
        let inputs = inputs.split(',').take(tensors.len());
        inputs.chain([result]).collect::<Vec<_>>()
    });
    let groups = (groups.filter(|groups| groups.len() == tensors.len()))
        .ok_or_else(|| invalid(format!("the form must be that of {example:?}")))?;

    let mut labels: Vec<Label> = Vec::new();
    for (side, (group, tensor)) in groups.into_iter().zip(tensors).enumerate() {
        let (owner, is_result) = (names[side], side + 1 == tensors.len());
        let letters = group.chars().filter(|letter| !letter.is_whitespace());
        if let Some(other) = letters.clone().find(|letter| !letter.is_alphabetic()) {
            return Err(invalid(format!("{other:?} is not a letter")));
        }
        let (count, rank) = (letters.clone().count(), tensor.lengths().len());
        if rank > MAX_MODES {
            return Err(invalid(format!(
                "{owner} has {rank} modes, and the most is {MAX_MODES}"
            )));
        }
        if count != rank {
            return Err(invalid(format!(
                "{:?} names {count} modes, but {owner} has {rank}",
                shortened(group)
            )));
        }
        for (mode, name) in letters.enumerate() {
            let (length, stride) = (tensor.lengths()[mode], tensor.strides()[mode]);
            let known = labels.iter().position(|label| label.name == name);
            if known.is_none() && is_result {
                return Err(invalid(format!(
                    "{name:?} is in the result but in no input"
                )));
            }
            let position = known.unwrap_or_else(|| {
                labels.push(Label {
                    name,
                    length,
                    strides: [None; 3],
                    result_mode: None,
                });
                labels.len() - 1
            });
            let label = &mut labels[position];
            if label.length != length {
                let first = names[label.strides.iter().position(Option::is_some).unwrap_or(0)];
                return Err(invalid(format!(
                    "{name:?} is {} long in {first} but {length} in {owner}",
                    label.length
                )));
            }
            if !is_result {
                let so_far = label.strides[side].unwrap_or(0);
                label.strides[side] = Some(so_far.wrapping_add(stride));
            } else if label.result_mode.replace(mode).is_some() {
                return Err(invalid(format!("{name:?} is in the result twice")));
            }
        }
    }
    Ok(labels)
}

pub(crate) fn invalid(text: &str, reason: String) -> Error {
    let labels = shortened(text);
    Error::InvalidLabels { labels, reason }
}

fn shortened(text: &str) -> String {
    text.chars().take(100).collect()
}
