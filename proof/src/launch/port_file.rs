//! A port file of the user's, which a launched server overwrites or deletes, and proof puts back.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::{command_line, listeners};

/// One file, shared by every copy of the server.
pub(super) struct PortFile {
    path: PathBuf,
    /// What to put back. `None` if there was no file.
    saved: Option<Saved>,
    /// What the copies listen on, or were seen to write.
    own_ports: Vec<u16>,
    copies: usize,
}

struct Saved {
    content: Vec<u8>,
    permissions: Permissions,
    /// Its target, if it is a symbolic link.
    link: Option<PathBuf>,
}

impl PortFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, saved: None, own_ports: Vec::new(), copies: 0 }
    }

    pub fn before_start(&mut self) {
        if self.copies == 0 {
            self.saved = Saved::read(&self.path);
            self.own_ports.clear();
        }
        self.copies += 1;
    }

    /// `port` is `None` on a Unix socket.
    pub fn started(&mut self, port: Option<u16>) {
        // A server in a container writes the port that it has in there.
        let written = self.new_port().filter(|port| !is_listened_on(*port));
        self.own_ports.extend(port.into_iter().chain(written));
    }

    /// If another REPL has written the file, saves that version: the server may delete it on exit.
    pub fn before_stop(&mut self) {
        if !self.own_ports.is_empty() && self.new_port().is_some() {
            self.saved = Saved::read(&self.path);
        }
    }

    pub fn after_stop(&mut self) -> io::Result<()> {
        self.copies -= 1;
        // The port of a start that failed is not known, but by now nothing listens there.
        let is_foreign = |port| !self.own_ports.is_empty() || is_listened_on(port);
        if self.copies > 0 || self.new_port().is_some_and(is_foreign) {
            return Ok(());
        }
        match (&self.saved, Saved::read(&self.path)) {
            (Some(saved), Some(now)) if saved.content == now.content => Ok(()),
            (Some(saved), _) => saved.write(&self.path),
            (None, Some(_)) => fs::remove_file(&self.path),
            (None, None) => Ok(()),
        }
    }

    /// Shell code for the watchdog, which puts the file back.
    pub fn script(&self) -> String {
        let path = command_line(&[self.path.to_string_lossy()]);
        let ports: String = self.own_ports.iter().map(|port| format!("|{port}")).collect();
        let restore = match &self.saved {
            Some(saved) => {
                let content = command_line(&[String::from_utf8_lossy(&saved.content)]);
                format!("printf %s {content} >{path}")
            }
            None => format!("[ -f {path} ] && [ -r {path} ] && rm -f -- {path}"),
        };
        format!("case $(cat -- {path}) in ''{ports}) {restore};; esac")
    }

    /// The port in the file, unless it is the saved one or one of ours.
    fn new_port(&self) -> Option<u16> {
        let now = Saved::read(&self.path)?.content;
        let port = str::from_utf8(&now).ok()?.trim().parse().ok()?;
        let is_saved = self.saved.as_ref().is_some_and(|saved| saved.content == now);
        (port != 0 && !is_saved && !self.own_ports.contains(&port)).then_some(port)
    }
}

impl Saved {
    fn read(path: &Path) -> Option<Self> {
        let permissions = path.metadata().ok().filter(fs::Metadata::is_file)?.permissions();
        Some(Self { content: fs::read(path).ok()?, permissions, link: fs::read_link(path).ok() })
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        if let Some(target) = &self.link {
            #[cfg(unix)]
            let linked = std::os::unix::fs::symlink(target, path);
            #[cfg(windows)]
            let linked = std::os::windows::fs::symlink_file(target, path);
            if !linked.as_ref().is_err_and(|error| error.kind() == ErrorKind::AlreadyExists) {
                linked?;
            }
        }
        fs::write(path, &self.content)?;
        if path.metadata()?.permissions() != self.permissions {
            fs::set_permissions(path, self.permissions.clone())?;
        }
        Ok(())
    }
}

fn is_listened_on(port: u16) -> bool {
    listeners::all().iter().any(|listener| listener.port == port)
}
