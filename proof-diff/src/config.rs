//! The repository's `proofdiff.toml`.
