//! What a client must send, and what it must survive.
