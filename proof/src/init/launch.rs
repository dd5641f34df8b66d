//! From a command as it was typed to a `[launch]` table.

mod escape;

use std::io;
use std::path::{self, Path};
use std::time::Duration;

use regex::Regex;

use super::quoted;
use crate::launch::Program;
use crate::profile::{Launch, Profile};

/// A line that says a server is up, and then names a port. The port of a database that it uses
/// must not match, nor a time of day.
const ANY_PORT_LINE: &str = concat!(
    r"(?i)(?:nrepl|listen|serving|started (?:\w+ )?server|server (?:is )?(?:started|running))",
    r".*?(?:\bport\W{1,3}|(?:localhost|\]|\d\.\d+):|\bon\s+:?)",
    r"(\d{2,5})(?:$|[^\d.:-]|\.(?:\D|$))",
);
const USUAL_BANNER: &str = "nREPL server started on port ";
/// Bundled profiles use these, but so may any server.
const GENERAL_PROGRAMS: [&str; 3] = ["java", "clojure", "cljr"];

pub(crate) struct LaunchTable {
    /// Escaped for the profile.
    command: Vec<String>,
    pattern: Option<String>,
    /// The folder that the command was typed in, as seen from the profile.
    here: String,
    needs_its_folder: bool,
    /// The command without `{dir}`, if it has that.
    relative: Option<Vec<String>>,
    /// The bundled profile that runs the same program, and how it does.
    bundled: Option<(String, Launch)>,
}

impl LaunchTable {
    /// `folder` is where the profile will be.
    pub fn new(typed: &[String], folder: &Path) -> io::Result<Self> {
        let (current, folder) = (Path::new(".").canonicalize()?, folder.canonicalize()?);
        let here = pathdiff::diff_paths(&current, folder).unwrap_or(current);
        let here = if here.as_os_str().is_empty() { ".".into() } else { here };
        let (program, mut command) = (Path::new(&typed[0]), typed.to_vec());
        let is_path = typed[0].contains(path::is_separator);
        if is_path && here != Path::new(".") {
            command[0] = here.join(program).display().to_string();
        }
        let mut command = escape::command(&command);
        let bundled = bundled_launch(program);
        // These servers announce port 0 when they are given it.
        if bundled.as_ref().is_some_and(|(_, launch)| has_placeholder(&launch.command)) {
            for word in command.iter_mut().filter(|word| *word == "0") {
                *word = "{port}".into();
            }
        }

        let parts = typed[1..].iter().flat_map(|word| word.split([':', '=']));
        let named: Vec<_> = parts
            .filter(|part| Path::new(part).is_relative() && Path::new(part).exists())
            .collect();
        // A word that names a folder may as well be a module or a subcommand.
        let names_only_files = !named.is_empty() && named.iter().all(|it| Path::new(it).is_file());
        let relative = names_only_files.then(|| command.clone());
        if names_only_files {
            let dir = if here == Path::new(".") {
                "{dir}".into()
            } else {
                Path::new("{dir}").join(&here)
            };
            let dir = dir.display().to_string().replace('$', "$$");
            for word in &mut command[1..] {
                let place = |part: &str| match named
                    .contains(&&*part.trim_end_matches([':', '=']).replace("$$", "$"))
                {
                    true => format!("{dir}/{}", part.trim_start_matches("./")),
                    false => part.to_owned(),
                };
                *word = word.split_inclusive([':', '=']).map(place).collect();
            }
        }
        // A build tool such as cargo or lein finds its project through the working directory.
        let is_visible =
            |entry: std::fs::DirEntry| !entry.file_name().to_string_lossy().starts_with('.');
        let may_be_a_build_tool =
            !is_path && bundled.is_none() && std::fs::read_dir(".")?.flatten().any(is_visible);
        Ok(Self {
            pattern: (!has_placeholder(&command)).then(|| ANY_PORT_LINE.to_owned()),
            here: here.display().to_string(),
            needs_its_folder: !names_only_files && (!named.is_empty() || may_be_a_build_tool),
            relative,
            command,
            bundled,
        })
    }

    /// Runs the command as it was typed, where it was typed. False if it does that already.
    pub fn fall_back_to_cwd(&mut self) -> bool {
        let Some(relative) = self.relative.take() else { return false };
        (self.command, self.needs_its_folder) = (relative, true);
        true
    }

    /// The bundled profile that runs this very program.
    pub fn bundled(&self) -> Option<&str> {
        self.bundled.as_ref().map(|(name, _)| name.as_str())
    }

    /// A name for a server that is none of the bundled ones.
    pub fn name(&self) -> String {
        let project = std::env::current_dir()
            .ok()
            .filter(|_| self.needs_its_folder || self.relative.is_some());
        let path = project.unwrap_or_else(|| self.command[0].clone().into());
        path.file_stem().map_or("server".into(), |name| name.to_string_lossy().into_owned())
    }

    /// Narrows the pattern to the line that this server printed, and replaces a fixed port with
    /// `{port}`, so that several copies can run. `scrub` hides secrets.
    pub fn learn_from(&mut self, program: &dyn Program, scrub: impl Fn(&str) -> String) {
        let (Some(port), Some(_)) = (program.port(), &self.pattern) else { return };
        self.pattern = pattern_for(&program.first_output(), port, scrub);
        let fixed = Regex::new(&format!("(^|[:=]){port}$")).expect("a valid pattern");
        for word in &mut self.command[1..] {
            *word = fixed.replace(word, "${1}{port}").into_owned();
        }
        self.pattern.take_if(|_| has_placeholder(&self.command));
    }

    pub fn to_toml(&self, startup_timeout: Option<Duration>) -> String {
        let words: Vec<_> = self.command.iter().map(|word| quoted(word)).collect();
        let mut table = format!("[launch]\ncommand = [{}]\n", words.join(", "));
        if let Some(pattern) = &self.pattern {
            table += &format!(
                "# Finds the port in what it prints.\nport-pattern = {}\n",
                quoted(pattern)
            );
        }
        if self.needs_its_folder {
            table += "# Remove this if the server runs anywhere: the `launch` checks need a scratch folder.\n";
            table += &format!("cwd = {}\n", quoted(&self.here.replace('$', "$$")));
        }
        let bundled = self.bundled.as_ref().map(|(_, launch)| launch);
        if let Some(limit) = startup_timeout.or(bundled.and_then(|launch| launch.startup_timeout)) {
            table += &format!("startup-timeout = \"{}\"\n", humantime::format_duration(limit));
        }
        for (name, value) in bundled.iter().flat_map(|launch| &launch.env) {
            table += &format!("env.{name} = {}\n", quoted(value));
        }
        table
    }
}

fn has_placeholder(command: &[String]) -> bool {
    command.iter().any(|word| word.contains("{port}") || word.contains("{socket}"))
}

fn bundled_launch(program: &Path) -> Option<(String, Launch)> {
    let name = program.file_stem()?.to_str().filter(|name| !GENERAL_PROGRAMS.contains(name))?;
    Profile::bundled().find_map(|bundled| {
        let mut launches = Profile::load(bundled).ok()?.launch.into_iter();
        let launch = launches.find(|launch| launch.command.first().is_some_and(|it| it == name))?;
        Some((bundled.to_owned(), launch))
    })
}

/// `None` where the defaults find the port: in the usual banner, or in `.nrepl-port`.
fn pattern_for(output: &str, port: u16, scrub: impl Fn(&str) -> String) -> Option<String> {
    if output.contains(&format!("{USUAL_BANNER}{port}")) {
        return None;
    }
    let any = Regex::new(ANY_PORT_LINE).expect("a valid pattern");
    let (line, found) = output.lines().find_map(|line| Some((line, any.captures(line)?)))?;
    let lead = &line[found.get(0)?.start()..found.get(1)?.start()];
    if !scrub(line).contains(lead) {
        return Some(ANY_PORT_LINE.to_owned());
    }
    let lead = regex::escape(lead);
    let numbers = Regex::new("[0-9]+").expect("a valid pattern");
    let narrow = format!(r"{}(\d+)", numbers.replace_all(&lead, r"\d+"));
    let first_hit = Regex::new(&narrow).ok()?.captures(output).map(|hit| hit[1].to_owned());
    Some(if first_hit == Some(port.to_string()) { narrow } else { ANY_PORT_LINE.to_owned() })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_port_line_becomes_a_pattern() {
        for (output, pattern) in [
            ("nREPL server started on port 4567 on host ::1", None),
            ("server started at 12:30:45, on 2027-01-04", None),
            ("12:30:45 INFO Listening on 4567\r\n", Some(r"Listening on (\d+)")),
            ("db server on port 5432\nserving (port: 4567).", Some(r"serving \(port: (\d+)")),
            ("listening on 127.0.0.1:4567", Some(r"listening on \d+\.\d+\.\d+\.\d+:(\d+)")),
            (
                "Started nREPL server at [::1]:4567",
                Some(r"Started nREPL server at \[::\d+\]:(\d+)"),
            ),
        ] {
            assert_eq!(
                super::pattern_for(output, 4567, str::to_owned).as_deref(),
                pattern,
                "{output}"
            );
        }
    }
}
