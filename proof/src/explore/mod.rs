//! Generated conversations, for the bugs that need a history.
