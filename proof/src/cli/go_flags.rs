//! The Go proof's one-dash spellings of long flags, which its users' scripts rely on.

use std::ffi::OsString;

use clap::CommandFactory;

/// Turns `-json` and `-json=F` into their two-dash forms, up to a `--`.
pub(super) fn with_two_dashes<C: CommandFactory>(
    arguments: impl IntoIterator<Item = OsString>,
) -> Vec<OsString> {
    let command = C::command();
    let flags = command
        .get_subcommands()
        .flat_map(clap::Command::get_arguments)
        .filter_map(clap::Arg::get_long);
    let flags: Vec<_> = flags.chain(["help", "version"]).collect();
    let mut options_ended = false;
    let respell = |argument: OsString| {
        options_ended |= argument == "--";
        let text = argument.to_string_lossy();
        let name = text.strip_prefix('-').and_then(|flag| flag.split('=').next());
        if options_ended || !name.is_some_and(|name| flags.contains(&name)) {
            return argument;
        }
        let mut respelt = OsString::from("-");
        respelt.push(argument);
        respelt
    };
    arguments.into_iter().map(respell).collect()
}
