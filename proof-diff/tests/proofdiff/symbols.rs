mod page;
mod risk;

use crate::repo::{Repo, Report, from_windows, pluck, stdout, strings};

fn edit(path: &str, before: &str, after: &str) -> Report {
    let repo = Repo::new(&[(path, &from_windows(before))]);
    repo.write(path, from_windows(after));
    repo.report(&[])
}

#[test]
fn a_hunk_that_only_deletes_names_its_symbol_and_hides_no_other() {
    let before = "def f():\n    a()\n    b()\n\ndef same():\n    pass\n\ndef g():\n    c()\n\ndef gone():\n    pass\n";
    let after = "def f():\n    a()\n\ndef same():\n    pass\n\ndef g():\n    x.d()\n";
    let report = edit("m.py", before, after);
    let file = report.file("m.py");
    assert_eq!(pluck(&file["changedSymbols"], "name"), ["f", "g"]);
    assert_eq!(pluck(&file["changedCalls"], "name"), ["x.d"]);
    assert_eq!(strings(&file["file"]["deletedSymbolHints"]), ["gone"]);
}

#[test]
fn the_innermost_definition_is_the_one_that_changed() {
    let source = "import 'N'\nexport class A {\n  same() {}\n  run() {\n    const local = N\n  }\n}\n\
                  export const arrow = () => N\nconst LIMIT = N\ninterface I { a: N }\n\
                  export default function () { N }\nexports.old = function () { N }\n";
    let report = edit("m.ts", source, &source.replace('N', "M"));
    let symbols = &report.file("m.ts")["changedSymbols"];
    assert_eq!(
        pluck(symbols, "name"),
        ["run", "arrow", "LIMIT", "I", "default", "old", "(module scope)"]
    );
    assert_eq!(pluck(symbols, "kind")[..4], ["method", "function", "variable", "type"]);
    assert_eq!(symbols[0]["range"], serde_json::json!({"start": 4, "end": 6}));
    assert_eq!([&symbols[1]["exported"], &symbols[2]["exported"]], [true, false]);
}

#[test]
fn related_is_told_apart_from_named() {
    let source = |f, g| format!("def f():\n    def inner():\n        {f}\ndef g():\n    {g}\n");
    let repo = Repo::new(&[
        ("m.py", &source("pass", "pass")),
        ("api.py", "from m import *\n"),
        ("test_m.py", "import api\ndef test_f():\n    api.f('g')  # g\n"),
    ]);
    repo.write("m.py", source("pass", "raise"));
    assert_eq!(repo.report(&[]).file("m.py")["changedSymbolNamed"], false);
    let shown = stdout(&repo.run(&[]));
    assert!(shown.contains("No related test names a changed symbol (g)."), "{shown}");
    assert!(shown.contains("test_m.py → api.py → m.py"), "{shown}");

    repo.write("m.py", source("raise", "pass"));
    assert_eq!(repo.report(&[]).file("m.py")["changedSymbolNamed"], true);
}

#[test]
fn a_syntax_error_is_placed() {
    for (path, broken) in [
        ("m.py", "x = 1\ndef f(:\n"),
        ("m.ts", "let x\nlet y = ;\n"),
        ("m.clj", "(ns m)\n(defn f [)\n"),
    ] {
        let report = edit(path, "", broken);
        let limitations = strings(&report.file(path)["limitations"]);
        assert!(limitations[0].starts_with("Syntax error at line 2"), "{limitations:?}");
    }
}

#[test]
fn deep_nesting_overflows_no_stack() {
    let repo = Repo::new(&[]);
    let deep =
        |open: &str, middle, close: &str, depth| open.repeat(depth) + middle + &close.repeat(depth);
    for extension in ["ts", "py", "clj"] {
        repo.write(&format!("beyond.{extension}"), deep("(", "1", ")", 100_000));
        repo.write(&format!("within.{extension}"), deep("([", "1", "])", 999));
    }
    for (path, unit, last) in [
        ("generic.ts", "a<", "x"),
        ("not.ts", "! ", "x"),
        ("arrow.ts", "a=>", "x"),
        ("member.ts", "a.", "x()"),
        ("element.jsx", "<a>", ""),
        ("hidden.ts", "(//)\n", ""),
        ("minus.py", "-", "x"),
        ("sum.py", "1+", "1"),
        ("quote.clj", "' ", "x"),
    ] {
        repo.write(path, deep(unit, last, "", 40_000));
    }
    repo.write("chain.ts", deep("a=>", "x", "", 300_000));
    repo.write("tsconfig.json", deep("{\"a\":", "1", "}", 40_000));
    repo.write("pyproject.toml", "a=".to_owned() + &deep("[", "1", "]", 40_000));
    repo.write("pnpm-workspace.yaml", deep("[", "1", "]", 40_000));
    let report = repo.report(&[]);
    let limit = &report.json["limitsReached"][0];
    assert_eq!(limit["limit"], "nesting");
    assert_eq!(
        strings(&limit["subjects"]),
        ["beyond.clj", "beyond.py", "beyond.ts", "chain.ts", "generic.ts", "minus.py"]
    );
    assert_eq!(report.json["summary"]["filesAnalyzed"], 10);
}

#[test]
fn a_class_is_not_named_for_a_change_to_its_members() {
    let python = "class App(Base):\n    'Version 1'\n    limit = 1\n    def __init__(self):\n        a(1)\n\
                  \x20   # Step 1\n    def run(self):\n        b(1)\n";
    let typescript = "export class App extends Base {\n  limit = 1\n  constructor() {\n    a(1)\n  }\n\
                      /** Step 1 */\n  run() {\n    b(1)\n  }\n}\n";
    for (path, source, test, uses) in [
        ("m.py", python, "test_m.py", "from m import App\nApp().run()\n"),
        ("m.ts", typescript, "m.test.ts", "import { App } from './m'\nnew App().run()\n"),
    ] {
        let repo = Repo::new(&[(path, source), (test, uses)]);
        let named = |edited: String| {
            repo.write(path, edited);
            strings(&repo.report(&[]).file(path)["relationships"][0]["namedSymbols"])
        };
        assert_eq!(named(source.replace('1', "2")), ["run"], "{path}");
        assert_eq!(named(source.replace("Base", "Other")), ["App"], "{path}");
    }
}
