//! `proof run`, as a user meets it.

#[cfg(unix)]
mod alternatives;
mod broken_servers;
#[cfg(unix)]
mod copies;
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
mod strangers;
#[cfg(unix)]
mod wrapper;
