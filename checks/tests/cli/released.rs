//! What users wrote or stored with version 0.1.0 keeps working. The files in `tests/released` are
//! the samples of its manual and what it wrote, so they must never be edited.

use std::io::{Read, Write};
use std::path::Path;

use proof::Verdict;
use proof::internal::{Filter, Plan, Profile};
use proof::serve::StandIn;

use crate::support::{assert_has, in_memory, proof, run_plan};

#[allow(dead_code, reason = "each sample has a `main`")]
mod samples {
    pub mod test_main {
        include!("../released/test_main.rs");
    }
    pub mod check {
        include!("../released/check.rs");
    }
    pub mod rule {
        include!("../released/rule.rs");
    }
}

#[tokio::test(start_paused = true)]
async fn its_check_and_rule_pass() {
    let checks = [&samples::check::survives_error::CHECK, &samples::rule::small_pieces::CHECK];
    let printing = &proof_checks::eval::stdout::CHECK;
    let plan = Plan::new(&[checks[0], checks[1], printing], &Filter::default());
    let profile = Profile::load("builtin").unwrap();
    let results = run_plan(in_memory(StandIn::default()), profile, plan).await;
    let verdicts: Vec<_> = results.iter().map(|it| (it.id.as_str(), it.verdict)).take(2).collect();
    let ids = ["mine.survives-error", "mine.small-pieces"];
    assert_eq!(verdicts, ids.map(|id| (id, Verdict::Pass)));
}

mod my_client {
    use super::*;

    pub struct Client(std::net::TcpStream);

    pub fn connect(address: std::net::SocketAddr) -> std::io::Result<Client> {
        std::net::TcpStream::connect(address).map(Client)
    }

    impl Client {
        pub fn eval(mut self, code: &str) -> std::io::Result<()> {
            self.0.write_all(&proof::wire::Message::eval(code).with("id", "1").encode())?;
            self.0.read_exact(&mut [0])
        }
    }
}

#[test]
fn its_server_for_a_clients_test_grades_that_client() -> Result<(), Box<dyn std::error::Error>> {
    let server = proof_checks::client::serve(StandIn::like("nbb")?)?;
    my_client::connect(server.address)?.eval("(+ 1 2)")?;
    assert!(!server.finish().iter().any(|result| result.is_unexpected()));
    Ok(())
}

#[test]
fn its_profile_recording_and_report_open() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released");
    let profile = Profile::load(folder.join("proof.toml").to_str().unwrap()).unwrap();
    assert_eq!(profile.launch[0].command[..2], ["nbb", "nrepl-server"]);
    assert_eq!(profile.expected_failures["eval.stderr"].reason, "stderr is lost");

    let replayed = proof(&folder, &["replay", "recording.toml", "--profile", "builtin"]).exited(0);
    assert_has(&replayed, &["PASS  recording.connection-1"]);
    let page = proof(&folder, &["matrix", "--html", "report.json"]).exited(0);
    assert_has(&page, &["eval.stderr", "stderr is lost", "nbb"]);
}
