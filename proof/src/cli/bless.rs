//! `--bless`

use std::path::PathBuf;

use super::options::unwritable;
use super::{Fatal, output};
use crate::bless::{Blessing, bless};
use crate::check::Check;
use crate::profile::{Profile, read_text};
use crate::report::{self, Report};

/// A profile that can be written to.
pub(super) struct Blessable(PathBuf);

impl Blessable {
    pub fn named(name: String) -> Result<Self, Fatal> {
        if Profile::bundled().any(|bundled| bundled == name) {
            return Err(format!(
                "--bless writes to the profile, but {name} is bundled; want a file of your own, \
                 which may be just: extends = \"{name}\""
            )
            .into());
        }
        let path = PathBuf::from(name);
        report::check_writable(&path).map_err(|error| unwritable(&path, &error))?;
        Ok(Self(path))
    }

    /// `report` changes only if the file does.
    pub fn bless(&self, report: &mut Report, checks: &[&Check]) -> Result<Blessing, Fatal> {
        let failure = |problem| format!("could not bless {}: {problem}", self.0.display());
        // Read again, since it may have been edited during the run.
        let text = read_text(&self.0).map_err(|error| failure(error.to_string()))?;
        let mut results = report.results.clone();
        let blessing = bless(&text, &mut results, checks, report.server_version.as_deref())
            .map_err(failure)?;
        if blessing.text != text {
            report::write_atomically(&self.0, &blessing.text)
                .map_err(|error| unwritable(&self.0, &error))?;
        }
        report.results = results;
        Ok(blessing)
    }

    pub fn announce(&self, Blessing { added, removed, left, .. }: &Blessing) {
        let (path, added, removed) = (self.0.display(), added.len(), removed.len());
        output::remark(&format!("{path}: expected failures: {added} added, {removed} removed"));
        for id in left {
            let advice = "and one run can't tell how to change them; edit it by hand";
            output::complain("warning", &format!("{id:?} is listed with `versions`, {advice}"));
        }
    }
}
