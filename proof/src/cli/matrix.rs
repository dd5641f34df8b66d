//! `proof matrix` and `proof diff`, which compare reports.

use std::path::{Path, PathBuf};

use clap::Args;

use super::used_files::UsedFiles;
use super::{Exit, Fatal, destination, output};
use crate::profile::read_text;
use crate::report::{self, Report};

#[derive(Args)]
pub(super) struct Matrix {
    /// Write one self-contained page instead of Markdown
    #[arg(long)]
    html: bool,
    /// Write to this file instead of standard output
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Files that --json wrote, in this proof or the Go proof; each becomes a column
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,
}

impl Matrix {
    pub fn execute(self) -> Result<Exit, Fatal> {
        let reports = self.reports.iter().map(|path| read(path)).collect::<Result<Vec<_>, _>>()?;
        let matrix = report::Matrix::of(&reports);
        let text = if self.html { matrix.to_html() } else { matrix.to_markdown() };
        match &self.output {
            Some(path) => {
                UsedFiles::new(&self.reports).add_output("--output", path)?;
                destination::write(path, &text)?;
            }
            None => output::print(&text)?,
        }
        Ok(Exit::Fine)
    }
}

#[derive(Args)]
pub(super) struct Diff {
    /// A file that --json wrote
    old: PathBuf,
    /// A later one
    new: PathBuf,
}

impl Diff {
    pub fn execute(self) -> Result<Exit, Fatal> {
        let diff = report::Diff::between(&read(&self.old)?, &read(&self.new)?);
        let text = diff.to_text(true);
        output::print(if text.is_empty() {
            "no difference\n"
        } else {
            text.trim_start_matches('\n')
        })?;
        Ok(if diff.is_worse { Exit::Failed } else { Exit::Fine })
    }
}

fn read(path: &Path) -> Result<Report, String> {
    let text = read_text(path).map_err(|error| error.to_string());
    text.and_then(|text| Report::from_json(&text))
        .map_err(|problem| format!("could not read {}: {problem}", path.display()))
}
