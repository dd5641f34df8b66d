//! Telling a runner's flags from its choice of files.

/// Flags that choose how results are shown or kept, or when to stop. The observer sets its own.
const DROPPED: &[&str] = &[
    "--watch",
    "--watchAll",
    "-w",
    "--no-watch",
    "--run",
    "--ui",
    "--open",
    "--bail",
    "-b",
    "-u",
    "--update",
    "--updateSnapshot",
    "--json",
    "--reporter",
    "--reporters",
    "--outputFile",
    "--coverage",
    "--collectCoverage",
    "--passWithNoTests",
    "--onlyChanged",
    "-o",
    "--changed",
    "--changedSince",
    "--shard",
    "--test",
    "--test-reporter",
    "--test-reporter-destination",
    "--experimental-test-coverage",
    "--test-update-snapshots",
    "--test-shard",
];
const TAKES_VALUE: &[&str] = &[
    "--config",
    "-c",
    "--root",
    "-r",
    "--rootDir",
    "--dir",
    "--env",
    "--environment",
    "--mode",
    "--testEnvironment",
    "--project",
    "--pool",
    "--maxWorkers",
    "--testTimeout",
    "--exclude",
    "-t",
    "--testNamePattern",
    "--reporter",
    "--outputFile",
    "--changedSince",
    "--shard",
    "--retry",
    "--import",
    "--require",
    "--loader",
    "--experimental-loader",
    "--env-file",
    "-C",
    "--conditions",
    "--test-reporter",
    "--test-reporter-destination",
    "--test-concurrency",
    "--test-name-pattern",
    "--test-skip-pattern",
    "--test-timeout",
    "--test-shard",
    "--test-isolation",
    "--experimental-test-isolation",
    "--test-coverage-include",
    "--test-coverage-exclude",
    "--coverage.provider",
    "--coverage.reporter",
    "--coverage.reportsDirectory",
    "--coverage.include",
    "--coverage.exclude",
];
/// Jest reads every word up to the next flag as a value of these.
const TAKES_SEVERAL: &[&str] = &["--reporters"];
/// Their values are filters like any other, which Jest would add to the files that it is given.
const NAMES_FILTERS: &[&str] = &["--testPathPattern", "--testPathPatterns"];
const TAKES_NONE: &[&str] = &[
    "--ci",
    "--runInBand",
    "-i",
    "--silent",
    "--verbose",
    "--globals",
    "--forceExit",
    "--no-cache",
    "--detectOpenHandles",
    "--typecheck",
    "--no-warnings",
    "--enable-source-maps",
    "--expose-gc",
    "--test-force-exit",
    "--test-only",
];

const MOCHA_TAKES_VALUE: &str = "-r --require -R --reporter -O --reporter-option \
    --reporter-options -t --timeout --timeouts -s --slow -u --ui -g --grep -f --fgrep -j --jobs \
    --retries --file --ignore --exclude --extension --config --package --global --globals -n \
    --node-option --import --loader --experimental-loader --conditions --watch-files \
    --watch-extensions --watch-ignore --project";
const MOCHA_TAKES_NONE: &str = "--recursive --check-leaks --exit -b --bail -p --parallel -c \
    --color --colors -C --forbid-only --forbid-pending --fail-zero --full-trace --inline-diffs \
    --diff -S --sort -i --invert -A --async-only --allow-uncaught --delay -w --watch --expose-gc \
    --enable-source-maps --throw-deprecation --trace-deprecation --trace-warnings --paths";
const MOCHA_DROPPED: &str =
    "-R --reporter -O --reporter-option --reporter-options -b --bail -w --watch";

/// Adds the flags worth keeping to `flags` and returns the file filters. `None` if a word could be
/// either a filter or the value of a flag that is unknown here.
pub fn sort(words: &[&str], flags: &mut Vec<String>) -> Option<Vec<String>> {
    let mut filters = Vec::new();
    let mut words = words.iter().copied().peekable();
    while let Some(word) = words.next() {
        if !word.starts_with('-') {
            filters.push(word.to_owned());
            continue;
        }
        let name = word.split(['=', '.']).next()?;
        if NAMES_FILTERS.contains(&name) {
            filters.extend(word.split_once('=').map(|(_, filter)| filter.to_owned()));
            continue;
        }
        while TAKES_SEVERAL.contains(&name) && words.next_if(|it| !it.starts_with('-')).is_some() {}
        let takes_value = TAKES_VALUE.contains(&name) || TAKES_VALUE.contains(&word);
        let is_dropped = DROPPED.contains(&name) || name.starts_with("--test-coverage-");
        let is_literal = |it: &&str| {
            it.parse::<bool>().is_ok() || it.trim_end_matches('%').parse::<u32>().is_ok()
        };
        let value = match words.peek().filter(|next| !next.starts_with('-') && !word.contains('='))
        {
            Some(next) if takes_value || is_literal(next) => words.next(),
            Some(_)
                if !is_dropped
                    && !TAKES_NONE.contains(&name)
                    && !name.starts_with("--experimental-") =>
            {
                return None;
            }
            _ => None,
        };
        if !is_dropped {
            flags.extend([word].into_iter().chain(value).map(str::to_owned));
        }
    }
    Some(filters)
}

/// As `sort`, for mocha, whose short flags mean other things.
pub fn sort_for_mocha(words: &[&str], flags: &mut Vec<String>) -> Option<Vec<String>> {
    let mut specs = Vec::new();
    let mut words = words.iter().copied().filter(|it| *it != "--").peekable();
    while let Some(word) = words.next() {
        let (name, joined) = word.split_once('=').map_or((word, None), |it| (it.0, Some(it.1)));
        let is_in = |list: &str| list.split(' ').any(|it| it == name);
        if !word.starts_with('-') {
            specs.push(word.to_owned());
            continue;
        }
        if name == "--spec" {
            specs.push(joined.or_else(|| words.next())?.to_owned());
            continue;
        }
        let is_switch = is_in(MOCHA_TAKES_NONE)
            || ["--no-", "--experimental-"].iter().any(|it| name.starts_with(it));
        let value = match words.peek().filter(|next| !next.starts_with('-') && joined.is_none()) {
            // This one is ts-mocha's project, and otherwise `--parallel`.
            Some(next) if name == "-p" && next.ends_with(".json") => words.next(),
            Some(_) if is_in(MOCHA_TAKES_VALUE) => words.next(),
            Some(_) if !is_switch => return None,
            _ => None,
        };
        if !is_in(MOCHA_DROPPED) {
            flags.extend([word].into_iter().chain(value).map(str::to_owned));
        }
    }
    Some(specs)
}
