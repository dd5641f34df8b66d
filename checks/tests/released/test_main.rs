fn main() -> std::process::ExitCode {
    proof_checks::test_main()
}
