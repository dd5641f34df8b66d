//! Shows that time and memory grow in step with the size of a repository.
//!
//! `cargo bench -p proof-diff` generates repositories of 2,000 to 20,000 sources, in three
//! languages, and fails if the cost per file at the largest is half as much again as at the smallest.
//! Then it changes every module of each, as a formatter does.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;

use proofdiff::{Options, Selection, analyze};

const SIZES: [usize; 4] = [2_000, 5_000, 10_000, 20_000];
const ROUNDS: usize = 5;
const TOLERANCE: f64 = 1.5;
const PER_PACKAGE: usize = 50;
/// The path of a module and of its test, an import, and a function. `P` and `N` are numbers.
const LANGUAGES: [[&str; 4]; 3] = [
    [
        "js/p{P}/m{N}.ts",
        "js/p{P}/m{N}.test.ts",
        "import '@/p{P}/m{N}'\n",
        "export function f{N}(a: number) {\n  return g(a) + {P}\n}\n",
    ],
    [
        "py/p{P}/m{N}.py",
        "py/tests/test_m{N}.py",
        "from p{P} import m{N}\n",
        "def f{N}(a):\n    return g(a) + {P}\n",
    ],
    [
        "clj/p{P}/m{N}.clj",
        "clj/p{P}/m{N}_test.clj",
        "(require 'p{P}.m{N})\n",
        "(defn f{N} [a]\n  (+ (g a) {P}))\n",
    ],
];

fn fill(template: &str, number: usize) -> String {
    template.replace("{P}", &(number / PER_PACKAGE).to_string()).replace("{N}", &number.to_string())
}

/// Every module depends on the first, which the second commit changes.
fn generate(dir: &Path, files: usize) {
    let mut stream = String::new();
    let commit = "commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\ndata 0\n";
    let entry =
        |path: &str, text: &str| format!("M 644 inline {path}\ndata {}\n{text}\n", text.len());
    stream += commit;
    stream += &entry("tsconfig.json", r#"{"compilerOptions": {"paths": {"@/*": ["./js/*"]}}}"#);
    stream += &entry("package.json", r#"{"scripts": {"test": "vitest"}}"#);
    let mut change = String::from(commit);
    for index in 0..files / 2 {
        let ([module, test, import, function], number) = (LANGUAGES[index % 3], index / 3);
        let mut text =
            if module.ends_with("clj") { fill("(ns p{P}.m{N})\n", number) } else { String::new() };
        text.extend([2, 3, 7].map(|divisor| fill(import, number / divisor)));
        text.extend((0..20).map(|n| fill(function, n)));
        write!(
            stream,
            "{}{}",
            entry(&fill(module, number), &text),
            entry(&fill(test, number), &fill(import, number))
        )
        .unwrap();
        if number == 0 {
            change += &entry(&fill(module, 0), &(text + &fill(function, 99)));
        }
    }
    fs::write(dir.join("stream"), stream + &change).unwrap();
    for args in
        [&["init", "-q", "-b", "main"][..], &["fast-import", "--quiet"], &["reset", "-q", "--hard"]]
    {
        let input = File::open(dir.join("stream")).unwrap();
        assert!(
            Command::new("git")
                .args(args)
                .current_dir(dir)
                .stdin(input)
                .status()
                .unwrap()
                .success()
        );
    }
}

fn forget_peak_memory() {
    let _ = fs::write("/proc/self/clear_refs", "5");
}

/// This process's peak resident memory in MB, where the system tells it.
fn peak_memory() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.split("VmHWM:").nth(1)?.split_whitespace().next()?;
    Some(kilobytes.parse::<f64>().ok()? / 1e3)
}

/// The report has each pair of a changed file and a related test, so it grows faster than the files.
fn sweep(dir: &Path, files: usize) {
    for index in 0..files / 2 {
        let [module, _, _, function] = LANGUAGES[index % 3];
        let path = dir.join(fill(module, index / 3));
        fs::write(&path, fs::read_to_string(&path).unwrap() + &fill(function, 98)).unwrap();
    }
    forget_peak_memory();
    let started = Instant::now();
    let report = analyze(&Options { repo: dir.into(), ..Options::default() }).unwrap();
    let (seconds, memory) = (started.elapsed().as_secs_f64(), peak_memory().unwrap_or(f64::NAN));
    let related: usize = report.assessments.iter().map(|it| it.related_tests.len()).sum();
    println!(
        "{files:>7} {:>8} {related:>8} {seconds:>8.2} {memory:>8.0}",
        report.assessments.len()
    );
}

fn main() -> ExitCode {
    let repositories = SIZES.map(|files| {
        let dir = tempfile::tempdir().unwrap();
        generate(dir.path(), files);
        dir
    });
    println!("  files    edges  seconds  µs a file  peak MB");
    let mut costs = Vec::new();
    for (files, dir) in SIZES.into_iter().zip(&repositories) {
        forget_peak_memory();
        let selection = Selection::Range("HEAD~1..HEAD".into());
        let options = Options { repo: dir.path().into(), selection, ..Options::default() };
        let (mut seconds, mut edges) = (f64::MAX, 0);
        for _ in 0..ROUNDS {
            let started = Instant::now();
            let report = analyze(&options).unwrap();
            seconds = seconds.min(started.elapsed().as_secs_f64());
            let related: usize = report.assessments.iter().map(|it| it.related_tests.len()).sum();
            assert_eq!((report.summary.files_analyzed, related), (files, files / 2));
            edges = report.summary.import_edges;
        }
        let (each, memory) = (seconds / files as f64, peak_memory().unwrap_or(f64::NAN));
        println!("{files:>7} {edges:>8} {seconds:>8.3} {:>10.1} {memory:>8.0}", each * 1e6);
        costs.push([each, memory / files as f64]);
    }
    let [time, memory] = [0, 1].map(|kind| costs[costs.len() - 1][kind] / costs[0][kind]);
    println!(
        "Per file, the largest takes {time:.2} times the time of the smallest and {memory:.2} times the memory."
    );
    println!("\n  files  changed  related  seconds  peak MB");
    for (files, dir) in SIZES.into_iter().zip(&repositories) {
        sweep(dir.path(), files);
    }
    if time > TOLERANCE || memory > TOLERANCE { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
