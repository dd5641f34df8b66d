//! Conversations written down as TOML steps.
