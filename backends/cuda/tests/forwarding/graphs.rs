use std::ptr::null_mut;

use hip_sys::*;

use crate::fake::Fake;
use crate::handle;

#[test]
fn nodes_are_counted_and_listed() {
    let (_fake, mut count, mut nodes) = (Fake::install(), 0, [null_mut(); 2]);
    answers!(hipGraphGetNodes(handle(30), nodes.as_mut_ptr(), &mut count));
    assert_eq!((count, nodes), (0, [null_mut(); 2]));
    answers!(hipGraphGetNodes(handle(30), null_mut(), &mut count));
    answers!(hipGraphGetNodes(handle(30), nodes.as_mut_ptr(), &mut count));
    assert_eq!((count, nodes), (2, [handle(31), handle(32)]));
}

#[test]
fn node_types_are_translated() {
    let (_fake, mut kind) = (Fake::install(), hipGraphNodeType(99));
    // The fake's type is the handle less 100.
    for (node, expected) in [
        (100, hipGraphNodeType::hipGraphNodeTypeKernel),
        (102, hipGraphNodeType::hipGraphNodeTypeMemset),
        #[cfg(hip_at_least = "5.7")]
        (110, hipGraphNodeType::hipGraphNodeTypeMemAlloc),
    ] {
        answers!(hipGraphNodeGetType(handle(node), &mut kind));
        assert_eq!(kind, expected);
    }
    answers!(
        hipGraphNodeGetType(handle(113), &mut kind),
        hipErrorNotSupported
    );
}

#[test]
#[cfg(hip_at_least = "5.3")]
fn an_upload_is_checked_and_passed_on() {
    let fake = Fake::install();
    answers!(hipGraphUpload(null_mut(), handle(7)), hipErrorInvalidValue);
    answers!(hipGraphUpload(handle(30), handle(7)));
    assert_eq!(fake.calls(), ["GraphUpload 30 on 7"]);
}
