//! What `run` and `client` print: proof's own progress and report, or libtest's output.

use libtest_mimic::Arguments;

use super::{Fatal, output};
use crate::check::incident;
use crate::report::{self, Libtest, Progress, Report, TextOptions};
use crate::runner::{Plan, RunEvent};

pub(super) enum Printer {
    Own(Progress),
    Libtest(Libtest),
}

impl Printer {
    pub fn new(plan: &Plan, subject: &str, libtest: Option<Arguments>, text: &TextOptions) -> Self {
        match libtest {
            Some(arguments) => Self::Libtest(Libtest::new(plan, arguments, text)),
            None => {
                let progress = Progress::new(plan.reported.len());
                progress.announce(&format!("checking {subject}"));
                Self::Own(progress)
            }
        }
    }

    pub fn update(&mut self, event: &RunEvent) {
        match self {
            Self::Own(progress) => progress.update(event),
            Self::Libtest(libtest) => libtest.update(event),
        }
    }

    pub fn finish(self, report: &Report, text: &TextOptions) -> Result<(), Fatal> {
        let Self::Libtest(libtest) = self else {
            drop(self);
            return output::print(&report::text(report, text));
        };
        let printed = libtest.finish();
        // They are no tests, so libtest has not shown them.
        for result in report.results.iter().filter(|it| incident::named(&it.id).is_some()) {
            let kind = if result.is_unexpected() { "error" } else { "warning" };
            let details = report::result_text(result, text);
            output::complain(kind, &format!("{} failed\n{details}", result.id));
        }
        Ok(printed?)
    }
}
