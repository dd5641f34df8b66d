//! A whole run of proof on each real server, as a multiple of that server's floor: the time to
//! start it, evaluate once and kill it. Needs the servers of `.ci/install-servers` on the `PATH`.
//!
//! Arguments name the profiles to time.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use proof::launch::Target;
use proof::profile::Profile;
use proof::serve::StandIn;
use proof::wire::{Manners, Peer};

const ROUNDS: usize = 3;
/// Each with the Go proof's multiple, and our targets for its checks and for all but `launch.*`.
const SERVERS: [(&str, [f64; 3]); 4] = [
    ("clojure", [8.1, 2.7, 4.0]),
    ("basilisp", [12.2, 4.0, 6.0]),
    ("nbb", [3.6, 1.8, 8.0]),
    ("hy-nrepl", [281.0, 55.0, 90.0]),
];

async fn floor(profile: &Profile) -> Duration {
    let Ok(Target::Launched(launcher)) = Target::of(profile, Arc::new(StandIn::default())) else {
        panic!("{} is not installed", profile.name)
    };
    let started = Instant::now();
    let instance = launcher.start().await.unwrap();
    let peer = Peer::new(instance.endpoint(), Manners::new(None));
    let session = peer.connect().await.unwrap().session().await.unwrap();
    session.eval(&profile.snippets["value"].code).await.unwrap();
    drop(instance);
    started.elapsed()
}

/// How long it takes, and on Linux the most memory that proof itself uses, in KiB.
fn run(name: &str, selection: &[&str]) -> (Duration, u64) {
    let started = Instant::now();
    let mut command = Command::new(env!("CARGO_BIN_EXE_proof"));
    command.args(["--profile", name]).args(selection).stdout(Stdio::null()).stderr(Stdio::null());
    let (mut proof, mut peak) = (command.spawn().unwrap(), 0);
    loop {
        if let Some(status) = proof.try_wait().unwrap() {
            assert!(matches!(status.code(), Some(0 | 1)), "proof ended with {status} on {name}");
            return (started.elapsed(), peak);
        }
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", proof.id())).unwrap_or_default();
        let size =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
        peak = size.and_then(|size| size.parse().ok()).unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64()
}

#[tokio::main]
async fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let go_checks = include_str!("go-checks.txt").lines().filter(|line| !line.starts_with('#'));
    let selections =
        [go_checks.chain(["--exact"]).collect(), vec!["--skip", "launch."], Vec::new()];
    println!(
        "| Server | Floor | Go proof | Its 80 checks (target) | All but `launch.*` (target) | All | Memory |"
    );
    println!("|---|---|---|---|---|---|---|");
    for (name, [go, same_target, all_target]) in SERVERS {
        if !wanted.is_empty() && !wanted.iter().any(|wanted| wanted == name) {
            continue;
        }
        let profile = Profile::load(name).unwrap();
        let (mut floors, mut times, mut memory) = (Vec::new(), [const { Vec::new() }; 3], 0);
        for _ in 0..ROUNDS {
            floors.push(floor(&profile).await);
            for (selection, times) in selections.iter().zip(&mut times) {
                let (time, peak) = run(name, selection);
                times.push(time);
                memory = memory.max(peak >> 10);
            }
        }
        let floor = median(floors);
        let [same, most, all] =
            times.map(median).map(|time| format!("{:.1}×, {time:.2} s", time / floor));
        println!(
            "| {name} | {floor:.2} s | {go}× | {same} ({same_target}×) | {most} ({all_target}×) | {all} | {memory} MiB |"
        );
    }
}
