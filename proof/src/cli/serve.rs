//! `proof serve`

use std::path::Path;
use std::time::Duration;

use clap::Args;
use tokio::runtime::Runtime;

use super::watch::{TIMEOUT_HELP, WatchOptions};
use super::{Exit, Fatal};
use crate::launch::Signals;
use crate::profile::parse_duration;
use crate::proxy::Backend;
use crate::serve::{Preset, StandIn};

#[derive(Args)]
pub(super) struct Serve {
    /// Things that real servers do, for this one to do too; `proof list` names them
    #[arg(value_name = "SCENARIO")]
    scenarios: Vec<String>,
    /// Take the scenarios of a bundled server, such as nbb
    #[arg(long, value_name = "NAME")]
    like: Option<String>,
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, help = TIMEOUT_HELP)]
    timeout: Option<Duration>,
    #[command(flatten)]
    watch: WatchOptions,
}

impl Serve {
    pub fn execute(self) -> Result<Exit, Fatal> {
        // The Go proof takes the path of a profile here too.
        let like = self.like.as_deref().map(|like| {
            let file = Path::new(like).file_name().and_then(|name| name.to_str()).unwrap_or(like);
            Preset::named(file.strip_suffix(".toml").unwrap_or(file))
        });
        let preset = like.transpose()?;
        let own = self.scenarios.iter().map(String::as_str);
        let stand_in =
            StandIn::playing(preset.iter().flat_map(|preset| preset.scenarios()).chain(own))?;
        let traits = preset.map(|preset| format!("like {}", preset.name));
        let traits: Vec<_> = traits.into_iter().chain(self.scenarios).collect();
        let name = match traits.as_slice() {
            [] => "the stand-in server".to_owned(),
            traits => format!("the stand-in server ({})", traits.join(", ")),
        };
        let watch = self.watch.prepare(&[])?;
        Runtime::new()?.block_on(async {
            watch.run(&name, Backend::StandIn(stand_in), self.timeout, &mut Signals::catch()?).await
        })
    }
}
