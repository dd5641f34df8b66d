//! Relaying a client to a server, and recording what passes.
