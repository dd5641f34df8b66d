//! What each editor sends to a server.
