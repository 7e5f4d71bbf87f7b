//! Programs that would free or change memory in flight must not compile.

#[test]
#[ignore = "builds the crate a second time; .ci/run-extended runs it"]
fn memory_in_flight_is_out_of_reach() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/*.rs");
}
