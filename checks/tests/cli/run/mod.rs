//! `proof run`, as a user meets it.

#[cfg(unix)]
mod alternatives;
#[cfg(unix)]
mod baseline;
mod broken_servers;
#[cfg(unix)]
mod copies;
#[cfg(unix)]
mod edit_loop;
#[cfg(unix)]
mod leftovers;
mod live;
mod mistakes;
mod own_checks;
#[cfg(unix)]
mod port_files;
mod reports;
#[cfg(unix)]
mod secrets;
#[cfg(unix)]
mod snippets;
#[cfg(unix)]
mod strangers;
#[cfg(unix)]
mod todo;
#[cfg(unix)]
mod wrapper;
