use std::sync::Mutex;

use futures::FutureExt;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[derive(Default)]
struct Terminal {
    output: Mutex<Vec<(Stream, String)>>,
    input: Mutex<Vec<String>>,
    deferred: Mutex<Vec<BoxFuture<'static, ()>>>,
}

impl Host for Terminal {
    fn write(&self, stream: Stream, text: &str) {
        self.output.lock().unwrap().push((stream, text.into()));
    }

    fn read_line(&self) -> BoxFuture<'_, Option<String>> {
        Box::pin(async { self.input.lock().unwrap().pop() })
    }

    fn defer(&self, work: BoxFuture<'static, ()>) {
        self.deferred.lock().unwrap().push(work);
    }
}

#[derive(Default)]
struct Repl {
    world: World,
    terminal: Arc<Terminal>,
    bindings: Bindings,
}

impl Repl {
    async fn run(&mut self, code: &str) -> Vec<Result<Value, Exception>> {
        let source = Source { code, file: Some("src/a.clj"), line: 3, column: 5 };
        let mut evaluation = Evaluation::new(self.world.clone(), self.terminal.clone(), source);
        let mut results = Vec::new();
        while let Some(result) = evaluation.next(&mut self.bindings).boxed().await {
            results.push(result);
        }
        results
    }

    /// The last value printed, or the class of the last exception.
    async fn last(&mut self, code: &str) -> String {
        match self.run(code).await.pop().unwrap() {
            Ok(value) => value.print(&self.bindings),
            Err(exception) => exception.class,
        }
    }
}

#[tokio::test(start_paused = true)]
async fn evaluates_as_clojure_does() {
    for (code, wanted) in [
        ("[(+ 1 2) (- 1) (/ 2 4) (* 2 1.5) (dec 0)]", "[3 -1 1/2 3.0 -1]"),
        ("(/ 1 0)", "java.lang.ArithmeticException"),
        ("(- -9223372036854775808)", "java.lang.ArithmeticException"),
        (r#""\u00e9\ud83d\ude00\n→""#, r#""é😀\n→""#),
        ("[#_1 #?(:cljs 2) #?(:bb 3 :clj 4) #_#_5 6]", "[4]"),
        ("1 2 3 [*1 *2 *3]", "[3 2 1]"),
        (r#"(throw (ex-info "a" {:b 1})) [(ex-message *e) (ex-data *e)]"#, r#"["a" {:b 1}]"#),
        ("(ns a.b (:require c)) [(str *ns*) (ns-name *ns*) (def x)]", r#"["a.b" a.b #'a.b/x]"#),
        ("(defn f ([] 0) ([a & b] b)) [(f) (f 1) (f 1 2)]", "[0 nil (2)]"),
        ("(let [n 2] (map (fn [x] (* n x)) (range 3)))", "(0 2 4)"),
        ("(loop [n 0] (if (< n 5000) (recur (inc n)) n))", "5000"),
        ("[(:a {:a 1}) (get [1] 1 2) (= {1 2 3 4} {3 4 1 2})]", "[1 2 true]"),
        ("(set! *print-length* 2) (range 5)", "(0 1 ...)"),
        ("(set! *print-level* 1) [1 [2]]", "[1 #]"),
        ("(def ^:private x 1) (:private (meta #'x))", "true"),
        ("(assert (and 1 nil))", "java.lang.AssertionError"),
        ("(Thread/sleep 70) (System/currentTimeMillis)", "70"),
        (r#"(count (apply str (repeat 100000 "x")))"#, "100000"),
    ] {
        assert_eq!(Repl::default().last(code).await, wanted, "{code}");
    }
}

#[tokio::test]
async fn reports_errors_and_stops_at_a_read_error() {
    let results = Repl::default().run("(/ 1 0)\n nope ) 1").await;
    let errors = results.into_iter().map(|it| it.err().unwrap());
    let errors: Vec<_> = errors.map(|it| (it.report, it.unreadable)).collect();
    let wanted = [
        ("Execution error (ArithmeticException) at user/eval (a.clj:3).\nDivide by zero\n", false),
        (
            "Syntax error compiling at (a.clj:4:2).\nUnable to resolve symbol: nope in this context\n",
            false,
        ),
        ("Syntax error reading source at (a.clj:4:8).\nUnmatched delimiter: )\n", true),
    ];
    assert_eq!(errors, wanted.map(|(text, flag)| (text.to_owned(), flag)));
}

#[tokio::test]
async fn input_output_and_futures_go_through_the_host() {
    let mut repl = Repl::default();
    *repl.terminal.input.lock().unwrap() = vec!["c".into(), "b".into(), "a".into()];
    let code = "(future (prn 3)) (binding [*out* *err*] (print 1)) (println 2 :x)
                [(read-line) (slurp *in*) (read-line)]";
    assert_eq!(repl.last(code).await, r#"["a" "b\nc" nil]"#);
    let work = repl.terminal.deferred.lock().unwrap().remove(0);
    work.await;
    let wanted = [(Stream::Err, "1"), (Stream::Out, "2 :x\n"), (Stream::Out, "3\n")];
    assert_eq!(
        *repl.terminal.output.lock().unwrap(),
        wanted.map(|(stream, text)| (stream, text.to_owned()))
    );
}

#[tokio::test]
async fn describes_definitions() {
    let mut repl = Repl::default();
    repl.run(r#"(defn printle "Doc." {:a 1} [{:keys [a]} & b])"#).await;
    let wanted = Symbol {
        name: "printle".into(),
        ns: "user".into(),
        kind: "function",
        doc: Some("Doc.".into()),
        arglists: vec![vec!["{:keys [a]}".into(), "&".into(), "b".into()]],
        file: Some("src/a.clj".into()),
        line: Some(3),
        column: Some(5),
    };
    assert_eq!(repl.world.lookup("user", "printle"), Some(wanted));
    let candidates = repl.world.complete("user", "printl");
    let names: Vec<_> = candidates.iter().map(|it| &it.name).collect();
    assert_eq!(names, ["printle", "println"]);
}

#[tokio::test]
async fn pretty_breaks_only_what_is_too_wide() {
    let mut repl = Repl::default();
    let value = repl.run("{:a [1 2] :b [1000 2000 3000]}").await.remove(0);
    let pretty = value.ok().unwrap().pretty(&repl.bindings, 12);
    assert_eq!(pretty, "{:a [1 2],\n :b\n [1000\n  2000\n  3000]}");
}

#[tokio::test]
async fn endless_loops_yield_and_leave_no_trace_when_dropped() {
    for endless in ["(while true)", "(loop [] (recur))", "(dotimes [_ 9000000000])"] {
        let mut repl = Repl::default();
        let code = format!("(binding [*print-length* 1] {endless})");
        assert!(repl.run(&code).now_or_never().is_none());
        assert_eq!(repl.last("[1 2]").await, "[1 2]");
    }
}

#[tokio::test]
async fn runaway_code_throws() {
    let (stack, heap) = ("java.lang.StackOverflowError", "java.lang.OutOfMemoryError");
    let nested = |opener: &str| opener.repeat(100_000);
    for (code, wanted) in [
        ("(defn f [] (f)) (f)", stack),
        ("(defn f [x] (map f [x])) (f 1)", stack),
        ("(def f #'inc) (def f #'f) (f)", stack),
        (&format!("(defn f [] {}(f){}) (f)", "(loop [a ".repeat(25), "])".repeat(25)), stack),
        (&format!("(defn f [] {}(f){}) (f)", "(defn g {:a ".repeat(25), "} [])".repeat(25)), stack),
        ("(loop [x 1] (recur [x]))", stack),
        ("(loop [x 1] (recur (fn [] x)))", stack),
        ("(loop [x 1] (recur [x x]))", heap),
        (r#"(loop [x "x"] (recur (str x x)))"#, heap),
        ("(range 9000000000)", heap),
        ("(while true (future))", heap),
        (&nested("("), "clojure.lang.ExceptionInfo"),
        (&nested("#_"), "clojure.lang.ExceptionInfo"),
        (&nested("^"), "clojure.lang.ExceptionInfo"),
    ] {
        assert_eq!(Repl::default().last(code).await, wanted, "{code:.60}");
    }
}

fn forms() -> impl Strategy<Value = String> {
    let names = || {
        let core = World::default().complete("user", "");
        prop::sample::select(core.into_iter().map(|it| it.name).collect::<Vec<_>>())
    };
    let literal = r#"-?[0-9]|-9223372036854775808|1\.5|nil|x|&|:k|"é"|\[\]|\{\}|\[x 1\]|\PC"#;
    let operators = names().boxed();
    prop_oneof![1 => names(), 4 => literal].prop_recursive(3, 16, 4, move |operand| {
        (operators.clone(), prop::collection::vec(operand, 0..4))
            .prop_map(|(operator, operands)| format!("({operator} {})", operands.join(" ")))
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_code_panics(code in forms()) {
        // Polled once, since the code may never end.
        Repl::default().run(&code).now_or_never();
    }
}
