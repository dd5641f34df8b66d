//! Cleaning up after a copy of the server: its scratch folder, port files and socket.

use std::io::Write;
use std::path::{self, Path};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tempfile::TempDir;

use super::command::Resolved;
use super::ownership::Socket;
use super::port_file::PortFile;
use super::tree::wait_until;
use super::{USUAL_PORT_FILE, command_line, is_interrupted, lock};

/// A helper such as Docker's closes its port a little after the command has ended.
const TIME_TO_CLOSE: Duration = Duration::from_secs(2);

/// What the copies of one server share.
pub(super) struct Shared {
    /// Each with its name in the profile.
    port_files: Vec<(String, Mutex<PortFile>)>,
    left_running: Mutex<Vec<String>>,
}

impl Shared {
    pub fn new(launch: &Resolved) -> Self {
        let usual = Path::new(USUAL_PORT_FILE);
        let named = launch.written.port_file.as_deref().filter(|name| *name != usual);
        let port_files = named.into_iter().chain([usual]).filter_map(|name| {
            let path = match &launch.cwd {
                Some(cwd) => path::absolute(Path::new(cwd.expose()).join(name)).ok()?,
                // A relative path is in the scratch folder, and is deleted with it.
                None => name.is_absolute().then(|| name.to_owned())?,
            };
            Some((name.display().to_string(), Mutex::new(PortFile::new(path))))
        });
        Self { port_files: port_files.collect(), left_running: Mutex::default() }
    }

    pub fn left_running(&self) -> Vec<String> {
        lock(&self.left_running).clone()
    }
}

/// What to clean up after one copy.
pub(crate) struct Cleanup {
    shared: Arc<Shared>,
    /// `None` once the copy has been cleaned up after.
    scratch: Mutex<Option<TempDir>>,
    /// The socket, and its address for messages.
    socket: Mutex<Option<(Socket, String)>>,
}

impl Cleanup {
    /// Call this before the server starts.
    pub(super) fn new(shared: Arc<Shared>, scratch: TempDir) -> Self {
        for (_, file) in &shared.port_files {
            lock(file).before_start();
        }
        Self { shared, scratch: Mutex::new(Some(scratch)), socket: Mutex::default() }
    }

    pub(super) fn started(&self, socket: Socket, address: String, port: Option<u16>) {
        *lock(&self.socket) = Some((socket, address));
        for (_, file) in &self.shared.port_files {
            lock(file).started(port);
        }
    }

    /// Shell code for the watchdog, which cleans up if proof is killed.
    pub fn script(&self) -> String {
        let scratch = lock(&self.scratch)
            .as_ref()
            .and_then(|scratch| Some(command_line(&["rm", "-rf", "--", scratch.path().to_str()?])));
        let files = self.shared.port_files.iter().map(|(_, file)| lock(file).script());
        files.chain(scratch).collect::<Vec<_>>().join("\n")
    }

    pub fn before_stop(&self) {
        for (_, file) in &self.shared.port_files {
            lock(file).before_stop();
        }
    }

    pub fn after_stop(&self) {
        let Some(_deleted_last) = lock(&self.scratch).take() else { return };
        if let Some((socket, address)) = lock(&self.socket).take()
            && !wait_until(TIME_TO_CLOSE, || !socket.is_open())
        {
            let message = format!(
                "proof stopped the server, but {address} still accepts connections; stop the process that listens there yourself"
            );
            // No report follows an interrupt.
            if is_interrupted() {
                warn(&message);
            }
            lock(&self.shared.left_running).push(message);
        }
        for (name, file) in &self.shared.port_files {
            if let Err(error) = lock(file).after_stop() {
                warn(&format!("could not put {name} back as it was: {error}"));
            }
        }
    }
}

impl Drop for Cleanup {
    // For a command that could not be run at all.
    fn drop(&mut self) {
        self.after_stop();
    }
}

fn warn(message: &str) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(std::io::stderr(), "warning: {message}");
}
