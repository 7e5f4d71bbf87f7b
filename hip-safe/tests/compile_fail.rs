//! Programs that would free or change memory in flight must not compile.

#[test]
fn memory_in_flight_is_out_of_reach() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/*.rs");
}
