//! Starting and stopping the server as an editor does.

use std::io::{Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener};
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;
use std::{fs, io};

use proof::bencode::{Decoder, Frame};
use proof::prelude::*;
use proof::wire::WireError;
use proof::{Client, Program};
use regex::Regex;
use tokio::time::{Instant, sleep};

use crate::describe;
use crate::evidence::{calva, cider, conjure, fireplace, nrepl, reports};
use crate::setup::given;

const PORT_FILE: &str = ".nrepl-port";
/// How long a server that already answers has to print its banner and write its port file.
const TIME_TO_ANNOUNCE: Duration = Duration::from_millis(1500);
const POLL: Duration = Duration::from_millis(5);
const TIME_TO_STOP: Duration = Duration::from_secs(5);
/// If starts take this long, one of them may time out by chance.
const SLOW_START: Duration = Duration::from_secs(10);
/// Longer than a real port, to catch a server that overwrites the file without truncating it.
const STALE_PORT: &str = "0000001";

/// What CIDER takes for a banner, on either stream. Its host ends at the first colon before a digit.
const CIDERS_BANNER: &str =
    r"nREPL server started on port (?<port>\d+)|Started nREPL server at (?<at>.+?):(?<at_port>\d+)";
/// What Calva does, on standard output.
const CALVAS_BANNER: &str = r"(?:Started nREPL server|nREPL server started)[^\r\n]+?(?:on port (?<port>\d+)(?: on host (?<host>\S+))?|(?<at>[^\s/]+):(?<at_port>\d+))";

/// Polls, since files and processes give no notice.
async fn within<T>(cx: &Context, limit: Duration, look: impl Fn() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + limit;
    while look().is_none() && Instant::now() < deadline {
        sleep(POLL).await;
    }
    look().or_else(|| {
        cx.gave_up_waiting();
        None
    })
}

/// The server under test and its port.
fn program(cx: &Context) -> Outcome<(&dyn Program, u16)> {
    let program = cx.program()?;
    Ok((program, program.port().ok_or_else(|| Skip::not_offered("the server listens on no port"))?))
}

/// The port and the host in the first banner that this editor finds.
fn announced(program: &dyn Program, editor: Client) -> Option<(String, Option<String>)> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [CIDERS_BANNER, CALVAS_BANNER].map(|it| Regex::new(it).expect("a valid pattern"))
    });
    let (pattern, output) = match editor == cider::CLIENT {
        true => (&PATTERNS[0], program.first_output()),
        false => (&PATTERNS[1], program.first_stdout()),
    };
    let found = pattern.captures(&output)?;
    let either =
        |one, other| found.name(one).or(found.name(other)).map(|part| part.as_str().to_owned());
    Some((either("port", "at_port")?, either("host", "at")))
}

fn port_in_file(program: &dyn Program) -> Outcome<Option<String>> {
    match fs::read_to_string(program.folder().expect("it is a process").join(PORT_FILE)) {
        Ok(text) => Ok(Some(text.trim().to_owned()).filter(|port| !port.is_empty())),
        Err(error) => WireError::shortage(&error).map_or(Ok(None), |error| Err(error.into())),
    }
}

fn listening_addresses(program: &dyn Program) -> Outcome<Vec<IpAddr>> {
    let addresses = Some(program.listens_on()).filter(|addresses| !addresses.is_empty());
    Ok(addresses
        .ok_or_else(|| Skip::not_offered("this system doesn't say where the server listens"))?)
}

/// The server announces its port at once, in a line that editors know
///
/// An editor that started the server waits for that line, reading through a pipe. Calva reads only
/// standard output.
#[check(
    symptom = "jack-in hangs",
    features = [Connect],
    refs = [cider::BANNER, calva::BANNER, nrepl::BANNER, reports::BASILISP_865, reports::NBB_70],
)]
pub async fn banner(cx: &Context) -> Outcome {
    let (program, port) = program(cx)?;
    let editors = [cider::CLIENT, calva::CLIENT];
    let find_both =
        || editors.iter().all(|editor| announced(program, *editor).is_some()).then_some(());
    within(cx, TIME_TO_ANNOUNCE, find_both).await;
    let wanted =
        format!("want \"nREPL server started on port {port}\" on standard output, flushed");
    for editor in editors {
        let (output, stdout) = (program.first_output(), program.first_stdout());
        let stream =
            if stdout.is_empty() && !output.is_empty() { " to standard error" } else { "" };
        let output = Value::from(output);
        let problem = match announced(program, editor) {
            Some((_, Some(host))) if editor == calva::CLIENT && host.contains(char::is_control) => {
                format!(
                    "Calva takes the host in {output} to be {host:?}; want it without colour codes"
                )
            }
            Some((said, _)) if said == port.to_string() => continue,
            Some((said, _)) => {
                format!("{} takes the port in {output} to be {said}; {wanted}", editor.name)
            }
            None => format!("the server is listening and has printed {output}{stream}; {wanted}"),
        };
        cx.breaks([editor], problem);
    }
    Ok(())
}

/// The banner's host is one on which the server listens
///
/// `localhost` may mean `::1` or `127.0.0.1`, and some clients try only one.
#[check(
    severity = Warn,
    features = [Connect],
    requires = [banner],
    refs = [reports::NREPL_302, calva::BANNER],
)]
pub async fn announced_address(cx: &Context) -> Outcome {
    let (program, _) = program(cx)?;
    let host = announced(program, calva::CLIENT)
        .and_then(|(_, host)| host)
        .unwrap_or_else(|| "localhost".to_owned());
    let meanings = match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => vec![address.to_canonical()],
        Err(_) if host == "localhost" => {
            vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]
        }
        Err(_) => {
            return Err(
                Skip::not_offered(format!("what {host:?} means depends on the network")).into()
            );
        }
    };
    let addresses = listening_addresses(program)?;
    let is_served = |wanted: &IpAddr| {
        addresses.iter().any(|address| {
            address == wanted || address.is_unspecified() && (address.is_ipv6() || wanted.is_ipv4())
        })
    };
    expect!(
        meanings.iter().all(is_served),
        "the banner leads to {host}, but the server listens only on {addresses:?}; want that address in the banner"
    );
    Ok(())
}

/// The server listens on loopback only
///
/// nREPL has no authentication, so whoever can connect can run code as the user.
#[check(severity = Warn, refs = [reports::NREPL_56])]
pub async fn loopback(cx: &Context) -> Outcome {
    let addresses = listening_addresses(program(cx)?.0)?;
    expect!(
        addresses.iter().all(IpAddr::is_loopback),
        "the server listens on {addresses:?}, want only loopback"
    );
    Ok(())
}

/// `.nrepl-port` holds the server's port
///
/// It is how editors find a server that they didn't start. Having no such file is a warning.
#[check(
    symptom = "the server is not found",
    cause = "the port file is mishandled",
    features = [Connect],
    refs = [cider::PORT_FILE, calva::PORT_FILE, conjure::PORT_FILE, fireplace::PORT_FILE, nrepl::PORT_FILE],
)]
pub async fn port_file(cx: &Context) -> Outcome {
    let (program, port) = program(cx)?;
    match within(cx, TIME_TO_ANNOUNCE, || port_in_file(program).transpose()).await.transpose()? {
        Some(said) => expect_eq!(said, port.to_string(), "{PORT_FILE} holds"),
        None => cx.warn(format!("the server wrote no {PORT_FILE}, want one that holds {port}")),
    }
    Ok(())
}

/// One more copy of the server, started for a check.
struct SecondServer {
    program: Arc<dyn Program>,
    /// A server that starts slowly gets more time to stop.
    start_took: Duration,
}

impl SecondServer {
    /// Starts it in a folder that `prepare` sets up. Failing to start there is a violation.
    async fn start(cx: &Context, prepare: fn(&Path) -> io::Result<()>) -> Outcome<Self> {
        let (_, first_port) = program(cx)?;
        let only_one =
            |why| Skip::not_offered(format!("a second server can't run beside the first: {why}"));
        let began = Instant::now();
        let mut started = cx.start_copy(prepare).await;
        if let Err(Stop::Violation(_)) = started {
            if began.elapsed() > SLOW_START {
                cx.gave_up_waiting();
            }
            // The folder is the cause only if the server starts in an ordinary one.
            let failed = Instant::now();
            match cx.start_copy(|_| Ok(())).await {
                Err(Stop::Violation(why)) => return Err(only_one(why).into()),
                ordinary => ordinary?,
            };
            if failed.elapsed() > SLOW_START {
                started = cx.start_copy(prepare).await;
            }
        }
        let program = started?;
        if program.port() == Some(first_port) {
            return Err(only_one("its port is fixed".to_owned()).into());
        }
        Ok(Self { program, start_took: began.elapsed() })
    }

    /// Connects as a client, and stays connected.
    async fn visit(&self, cx: &Context) -> Outcome<Connection> {
        let connection = cx.connect_to(&*self.program).await?;
        connection.request(Message::request("describe")).await?;
        Ok(connection)
    }

    fn time_to_stop(&self) -> Duration {
        TIME_TO_STOP + Duration::from_secs(self.start_took.as_secs() * 2)
    }

    async fn ends_on_interrupt(&self, cx: &Context) -> Outcome<bool> {
        if !self.program.interrupt() {
            return Err(Skip::not_offered("proof can't send Ctrl-C on this system").into());
        }
        Ok(within(cx, self.time_to_stop(), || self.program.exit()).await.is_some())
    }
}

/// Ctrl-C ends the server, even with a client connected
///
/// An editor is nearly always connected when its user stops the server.
#[check(severity = Warn, own_copy, requires = [describe::reply], refs = [reports::LET_GO_50])]
pub async fn stops(cx: &Context) -> Outcome {
    let server = given(SecondServer::start(cx, |_| Ok(())).await)?;
    server.visit(cx).await.set_up()?;
    expect!(
        server.ends_on_interrupt(cx).await?,
        "the server still runs {:?} after Ctrl-C, want it ended",
        server.time_to_stop()
    );
    Ok(())
}

/// An old `.nrepl-port` is replaced, and the new one is removed at the end
///
/// A crash leaves one behind, and it leads editors to a dead port. Leaving one is a warning.
#[check(
    symptom = "the server is not found after a crash",
    cause = "the port file is mishandled",
    features = [Connect],
    rare,
    own_copy,
    requires = [describe::reply],
    requires_pass = [port_file],
    refs = [cider::PORT_FILE, calva::PORT_FILE, conjure::PORT_FILE, fireplace::PORT_FILE, nrepl::PORT_FILE],
)]
pub async fn restart(cx: &Context) -> Outcome {
    let server =
        SecondServer::start(cx, |folder| fs::write(folder.join(PORT_FILE), STALE_PORT)).await?;
    let (program, port) = (&*server.program, server.program.port().unwrap_or_default().to_string());
    within(cx, TIME_TO_ANNOUNCE, || port_in_file(program).ok()?.filter(|said| *said == port)).await;
    expect_eq!(
        port_in_file(program)?.unwrap_or_default(),
        port,
        "{PORT_FILE} was there already, and now holds"
    );
    // By the time that it answers, it has surely arranged to clean up.
    server.visit(cx).await.set_up()?.close().await;
    if server.ends_on_interrupt(cx).await? && port_in_file(program)?.is_some() {
        cx.warn(format!("{PORT_FILE} is still there after Ctrl-C, want it removed"));
    }
    Ok(())
}

/// The server runs where it can't write `.nrepl-port`
///
/// Containers and system services often have a working directory that is read-only.
#[check(
    severity = Warn,
    cause = "the port file is mishandled",
    own_copy,
    requires = [describe::reply],
    requires_pass = [port_file],
    refs = [reports::LET_GO_50],
)]
pub async fn read_only_dir(cx: &Context) -> Outcome {
    const WANTED: &str = "want the server to run without its port file";
    // Permissions don't stop root, but a folder in the file's place stops everybody.
    let server = match SecondServer::start(cx, |folder| {
        fs::create_dir_all(folder.join(PORT_FILE).join("taken"))
    })
    .await
    {
        Err(Stop::Violation(failure)) => {
            return Err(Stop::Violation(format!("{WANTED}, but {failure}")));
        }
        other => other?,
    };
    // It may listen first, and only then fail to write the file.
    let limit = TIME_TO_STOP.min(server.start_took * 2);
    let exit = within(cx, limit, || server.program.exit()).await;
    expect!(exit.is_none(), "{WANTED}, but it ended ({})", exit.unwrap_or_default());
    server.visit(cx).await.map_err(|stop| match stop {
        Stop::Error(_) => stop,
        _ => Stop::Violation(format!("{WANTED}, but it answers nothing")),
    })?;
    Ok(())
}

async fn answer_first_request(listener: &TcpListener) -> Message {
    let (mut sender, mut decoder) = (None, Decoder::default());
    loop {
        sleep(POLL).await;
        sender = sender.or_else(|| listener.accept().ok().map(|(stream, _)| stream));
        let (Some(stream), mut bytes) = (&mut sender, Vec::new()) else { continue };
        // The read ends with an error when nothing more has come.
        let _ = stream.set_nonblocking(true).and_then(|()| stream.read_to_end(&mut bytes));
        decoder.push(&bytes);
        if let Ok(Some(Frame { value: Value::Dict(request), .. })) = decoder.next_frame() {
            let done = Message::status(["done"]).with_some("id", request.get("id"));
            let _ = stream.write_all(&done.encode());
            return request;
        }
    }
}

/// With `--ack`, the server tells the program that started it its port
///
/// A tool that starts a server can listen for that instead of reading its output.
#[check(
    severity = Warn,
    features = [Connect],
    own_copy,
    requires = [describe::reply],
    refs = [nrepl::ACK],
)]
pub async fn ack(cx: &Context) -> Outcome {
    let own = |error: io::Error| Stop::Error(format!("could not listen for the `ack`: {error}"));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(own)?;
    listener.set_nonblocking(true).map_err(own)?;
    let port = listener.local_addr().map_err(own)?.port();
    let heard = OnceLock::new();
    // It may wait for the answer before it prints its banner.
    let listening = async {
        heard.set(answer_first_request(&listener).await).expect("only this sets it");
        std::future::pending().await
    };
    let starting = async {
        let program = cx.start_acking_copy(port).await?;
        let request = within(cx, TIME_TO_ANNOUNCE, || heard.get()).await;
        let port = i64::from(program.port().unwrap_or_default());
        let is_right = |it: &Dict| it.is_op("ack") && it.get("port") == Some(&port.into());
        let sent = request.map_or("nothing".to_owned(), Dict::to_string);
        expect!(
            request.is_some_and(is_right),
            "the server sent {sent}, want an `ack` with the `port` {port}"
        );
        Ok(())
    };
    tokio::select! {
        outcome = starting => outcome,
        never = listening => never,
    }
}
