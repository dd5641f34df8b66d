//! What each editor sends to a server. The checks are scripts, in `profiles/clients`.

use proof::script::{BUNDLED_CLIENTS, BundledClients};

// They require this crate's checks, so they are part of a run only where it is linked in.
proof::__private::inventory::submit!(BundledClients(BUNDLED_CLIENTS));
