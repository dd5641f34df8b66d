fn main() -> std::process::ExitCode {
    proofdiff::cli::main()
}
