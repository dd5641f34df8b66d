//! A whole run of proof on each real server, as a multiple of that server's floor: the time to
//! start it, evaluate once and kill it. Needs the servers of `.ci/install-servers` on the `PATH`.
//!
//! Arguments name the profiles to time, or `wrong` for the second table.

#[path = "../../tests/support/broken.rs"]
mod broken;
mod wrong;

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use proof::internal::{ConnectionOptions, Connections, Profile, Target};
use proof::serve::StandIn;

const ROUNDS: usize = 3;
/// Each with the Go proof's multiple, and our targets for its checks and for all but `launch.*`.
const SERVERS: [(&str, [f64; 3]); 4] = [
    ("clojure", [8.1, 2.5, 4.0]),
    ("basilisp", [12.2, 4.0, 12.0]),
    ("nbb", [3.6, 1.8, 10.0]),
    ("hy-nrepl", [281.0, 40.0, 45.0]),
];

async fn floor(profile: &Profile) -> Duration {
    let Ok(Target::Launched(launcher)) = Target::of(profile, Arc::new(StandIn::default())) else {
        panic!("{} is not installed", profile.name)
    };
    let started = Instant::now();
    let instance = launcher.start().await.unwrap();
    let peer = Connections::new(instance.endpoint(), ConnectionOptions::new(None));
    let session = peer.connect().await.unwrap().session().await.unwrap();
    session.eval(&profile.snippets["value"].code).await.unwrap();
    drop(instance);
    started.elapsed()
}

/// What a run took. Memory and processor time are known only on Linux.
#[derive(Default)]
struct Cost {
    time: Duration,
    /// Of proof itself.
    peak_kib: u64,
    own_cpu: Duration,
    /// Of proof and its servers.
    all_cpu: Duration,
}

/// Two adjacent counters of a process: 14 for its own time, 16 for its children's that have ended.
fn cpu(process: &str, field: usize) -> Duration {
    const TICK: Duration = Duration::from_millis(10);
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap_or_default();
    let ticks = stat.split(' ').skip(field - 1).take(2).filter_map(|it| it.parse::<u32>().ok());
    TICK * ticks.sum::<u32>()
}

fn run(name: &str, selection: &[&str]) -> Cost {
    let (started, cpu_before) = (Instant::now(), cpu("self", 16));
    let mut command = Command::new(env!("CARGO_BIN_EXE_proof"));
    command.args(["--profile", name]).args(selection).stdout(Stdio::null()).stderr(Stdio::null());
    let (mut proof, mut cost) = (command.spawn().unwrap(), Cost::default());
    let id = proof.id().to_string();
    loop {
        cost.own_cpu = cpu(&id, 14);
        if let Some(status) = proof.try_wait().unwrap() {
            assert!(matches!(status.code(), Some(0 | 1)), "proof ended with {status} on {name}");
            return Cost { time: started.elapsed(), all_cpu: cpu("self", 16) - cpu_before, ..cost };
        }
        let status = std::fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
        let size =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
        cost.peak_kib = size.and_then(|size| size.parse().ok()).unwrap_or(cost.peak_kib);
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn median(times: impl Iterator<Item = Duration>) -> f64 {
    let mut times: Vec<_> = times.collect();
    times.sort();
    times[times.len() / 2].as_secs_f64()
}

#[tokio::main]
async fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if let [command, which] = &wanted[..]
        && command == "serve"
    {
        return wrong::serve(which).await;
    }
    let is_wanted = |name| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name);
    let go_checks = include_str!("go-checks.txt").lines().filter(|line| !line.starts_with('#'));
    let selections =
        [go_checks.chain(["--exact"]).collect(), vec!["--skip", "launch."], Vec::new()];
    println!(
        "| Server | Floor | Checks | Time | × floor | Target | Go proof | Server CPU | Own CPU | Own memory |"
    );
    println!("|---|---|---|---|---|---|---|---|---|---|");
    for (name, [go, same_target, all_target]) in SERVERS {
        if !is_wanted(name) {
            continue;
        }
        let profile = Profile::load(name).unwrap();
        let (mut floors, mut costs) = (Vec::new(), [const { Vec::new() }; 3]);
        for _ in 0..ROUNDS {
            for (selection, costs) in selections.iter().zip(&mut costs) {
                floors.push(floor(&profile).await);
                costs.push(run(name, selection));
            }
        }
        let floor = median(floors.into_iter());
        let rows = [
            ("the Go proof's", format!("{same_target} | {go}")),
            ("all but `launch.*`", format!("{all_target} |")),
            ("all", "|".to_owned()),
        ];
        for ((checks, goals), costs) in rows.iter().zip(costs) {
            let time = median(costs.iter().map(|cost| cost.time));
            let own = median(costs.iter().map(|cost| cost.own_cpu));
            let servers = median(costs.iter().map(|cost| cost.all_cpu)) - own;
            let memory = costs.iter().map(|cost| cost.peak_kib >> 10).max().unwrap_or_default();
            println!(
                "| {name} | {floor:.2} s | {checks} | {time:.1} s | {:.1} | {goals} | {servers:.1} s | {own:.2} s | {memory} MiB |",
                time / floor
            );
        }
    }
    if is_wanted("wrong") {
        wrong::print_table().await;
    }
}
