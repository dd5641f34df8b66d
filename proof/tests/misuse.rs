//! Misusing `#[check]` or `#[rule]` is a compile error at the token that is wrong.

#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/misuse/*.rs");
}
