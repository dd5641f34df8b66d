use crate::repo::{NONE, Repo, from_windows, pluck, strings};

const CORE: (&str, &str) = ("src/my_app/core.clj", "(ns my-app.core)\n");

#[test]
fn every_way_of_requiring_makes_an_edge() {
    let repo = Repo::new(&[
        CORE,
        (
            "test/a_test.clj",
            &from_windows("(ns ^:slow a-test \"Doc.\"\n (:require [my-app.core :as c]))"),
        ),
        ("test/b_test.clj", "(ns b-test (:use my-app.core))"),
        ("test/c_test.clj", "(ns c-test (:require (my-app other [core :refer [f]])))"),
        ("test/d_test.cljc", "(ns d-test (:require #?@(:clj [[my-app.core]] :cljs [])))"),
        ("test/e_test.bb", "(require '[my-app.core :as c] :reload)"),
        ("test/f_test.cljs", "(ns f-test (:require-macros [my-app.core :refer [m]]))"),
        ("test/g_test.clj", "((requiring-resolve 'my-app.core/f))"),
        ("test/h_test.clj", "(load \"../src/my_app/core\")"),
    ]);
    assert_eq!(repo.related(CORE.0).len(), 8);
}

#[test]
fn what_loads_nothing_makes_no_edge() {
    let repo = Repo::new(&[
        CORE,
        (
            "test/a_test.clj",
            "(ns a-test (:require #_[my-app.core] [x :refer [my-app.core]])) ; my-app.core",
        ),
        ("test/b_test.clj", "(comment (require 'my-app.core))"),
        ("test/c_test.cljs", "(ns c-test (:require [my-app.core]))"),
    ]);
    assert_eq!(repo.related(CORE.0), NONE);
}

#[test]
fn each_dialect_and_project_gets_its_own_file() {
    let test = "(ns m-test (:require m))";
    let repo = Repo::new(&[
        ("a/src/m.cljc", "(ns m)"),
        ("a/src/m.cljs", "(ns m)"),
        ("b/src/m.cljc", "(ns m)"),
        ("a/test/m_test.clj", test),
        ("a/test/m_test.cljs", test),
        ("a/test/m_test.lpy", test),
        ("test/undecided_test.clj", test),
    ]);
    assert_eq!(repo.related("a/src/m.cljc"), ["a/test/m_test.clj", "a/test/m_test.lpy"]);
    assert_eq!(repo.related("a/src/m.cljs"), ["a/test/m_test.cljs"]);
}

#[test]
fn changed_forms_are_named() {
    let source =
        |body| format!("(ns m)\n(defn- same [] 1)\n(defn ^:export valid? [x]\n  {body})\n");
    let repo = Repo::new(&[
        ("m.clj", &source("x")),
        ("m_test.clj", "(ns m-test (:require m)) (m/valid? 1)"),
    ]);
    repo.write("m.clj", source("(let [y 1] (str/blank? x))"));
    let report = repo.report(&[]);
    let file = report.file("m.clj");
    assert_eq!(pluck(&file["changedSymbols"], "name"), ["valid?"]);
    assert_eq!(pluck(&file["changedCalls"], "name"), ["str/blank?"]);
    assert_eq!(strings(&file["relationships"][0]["namedSymbols"]), ["valid?"]);
}

#[test]
fn test_commands_are_discovered() {
    for (name, text, want) in [
        ("deps.edn", "{:aliases {:test {:exec-fn t/run}}}", &["clojure -X:test"][..]),
        ("deps.edn", ";; x\n{:aliases {:test {:main-opts []}}}", &["clojure -M:test"]),
        ("deps.edn", "{:aliases {:test {:extra-paths []} :b {:main-opts []}}}", &[]),
        ("project.clj", "(defproject a \"1\")", &["lein test"]),
        ("bb.edn", "{:tasks {test (shell \"x\")}}", &["bb test"]),
    ] {
        assert_eq!(pluck(&Repo::new(&[(name, text)]).report(&[]).json["checks"], "label"), want);
    }
}
