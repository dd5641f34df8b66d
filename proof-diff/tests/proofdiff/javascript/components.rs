use serde_json::json;

use crate::repo::{NONE, Repo, from_windows, pluck, strings};

#[test]
fn imports_lead_through_every_script_of_a_component() {
    let vue = "<template>\n<p>é {{ '<script>' }}</p>\n</template>\n\
               <!--\n<script>import './unused.js'</script>\n-->\n\
               <script src='./outer.js' />\n\
               <script setup lang=\"ts\" generic=\"T extends A<B>\">\n\
               import Inner from '@/Inner.svelte'\nconst n = <number>x\n</script>\n";
    let svelte = "<script module>import './first.js'</script><script>import './second.js'</script>\n\
                  <svelte:head>\n<script src=\"./unused.js\"></script>\n</svelte:head>\n";
    let repo = Repo::new(&[
        ("tsconfig.json", r#"{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}"#),
        ("src/My Page.vue", &from_windows(vue)),
        ("src/Inner.svelte", svelte),
        ("tests/Wrapper.vue", "<script>import '../src/My Page.vue'</script>"),
        ("tests/Unused.vue", "<script>import '../src/My Page.vue'</script>"),
        ("tests/page.test.ts", "import './Wrapper.vue'"),
    ]);
    for path in ["src/outer.js", "src/first.js", "src/second.js", "src/unused.js"] {
        repo.write(path, "");
    }
    for path in ["src/outer.js", "src/first.js", "src/second.js"] {
        assert_eq!(repo.related(path), ["tests/page.test.ts"], "{path}");
    }
    assert_eq!(repo.related("src/unused.js"), NONE);
    assert_eq!(repo.report(&[]).notes(), "");
}

#[test]
fn a_components_symbols_and_errors_have_the_files_lines() {
    let source = "<template>\n  <p>é</p>\n</template>\n<script>\nconst same = 0\n</script>\n\
                  <script setup>\nfunction add() {\n  return one()\n}\n</script>\n";
    let repo = Repo::new(&[("A.vue", &from_windows(source))]);
    repo.write("A.vue", from_windows(&source.replace("one", "two")));
    let report = repo.report(&[]);
    let file = report.file("A.vue");
    assert_eq!(pluck(&file["changedSymbols"], "name"), ["add"]);
    assert_eq!(file["changedSymbols"][0]["range"], json!({"start": 8, "end": 10}));
    assert_eq!(file["changedCalls"][0]["line"], 9);

    repo.write("A.vue", source.replace("= 0", "= ;"));
    let limitations = strings(&repo.report(&[]).file("A.vue")["limitations"]);
    assert!(limitations[0].starts_with("Syntax error at line 5"), "{limitations:?}");
}
