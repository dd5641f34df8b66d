fn main() -> std::process::ExitCode {
    proof_checks::main()
}
