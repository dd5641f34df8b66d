//! `--record`

use std::path::PathBuf;
use std::sync::Arc;

use super::destination::Destination;
use super::options::unwritable;
use super::used_files::UsedFiles;
use super::{Fatal, output};
use crate::proxy::{MAX_RECORDING, Recording, TrafficOptions, write_privately};
use crate::serve::layer::Shared;
use crate::wire::Event;

/// Larger than any source file that an editor would load.
const LONGEST_STRING: usize = 4 << 20;

pub(super) struct Recorder {
    path: PathBuf,
    recording: Shared<Recording>,
}

impl Recorder {
    pub fn new(path: PathBuf, files: &mut UsedFiles) -> Result<Self, Fatal> {
        files.add_output("--record", &path)?;
        Ok(Self { path, recording: Shared::default() })
    }

    pub fn attach(&self, options: &mut TrafficOptions) {
        let recording = self.recording.clone();
        options.longest_string = Some(LONGEST_STRING);
        options.handlers.push(Box::new(move |event: &Arc<Event>| {
            recording.with(|recording| recording.add(event));
        }));
    }

    /// `abridged` says whether any request was too large to be kept whole.
    pub fn save(&self, abridged: bool) -> Result<(), Fatal> {
        let recording = self.recording.with(std::mem::take);
        let warn =
            |what: &str| output::complain("warning", &format!("{} {what}", self.path.display()));
        if abridged {
            warn(
                "has a request cut short, since a string was over 4 MiB, or a list or dict over 256 KiB",
            );
        }
        if let left_out @ 1.. = recording.left_out() {
            let limit = MAX_RECORDING >> 20;
            warn(&format!(
                "lacks {left_out} of the requests: they were over its limit of {limit} MiB, or nested too deeply"
            ));
        }
        match recording.into_script() {
            Some(script) => Destination::of(&self.path)
                .and_then(|destination| destination.write(&script.to_toml(), write_privately))
                .map_err(|error| unwritable(&self.path, &error))?,
            None => warn("was not written, since there was no request to record"),
        }
        Ok(())
    }
}
