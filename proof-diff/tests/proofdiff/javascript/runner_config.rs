use crate::repo::{NONE, Repo, from_windows, strings};

/// The tests of `my app/src/m.ts`, where one imports `specifier` under this configuration.
fn related_through(name: &str, config: &str, specifier: &str) -> Vec<String> {
    Repo::new(&[
        (&format!("my app/{name}"), &from_windows(config)),
        ("my app/src/m.ts", ""),
        ("my app/test/m.test.ts", &format!("import '{specifier}'")),
        ("other/m.test.ts", &format!("import '{specifier}'")),
    ])
    .related("my app/src/m.ts")
}

const FOUND: [&str; 1] = ["my app/test/m.test.ts"];

#[test]
fn vite_aliases_are_read_in_every_literal_form() {
    for alias in [
        "{ '~': '/src' }",
        "{ '~': './src' }",
        "{ '~': path.resolve(__dirname, 'test', '../src') }",
        "{ '~': resolve('src') }",
        "{ '~': join(dirname(fileURLToPath(import.meta.url)), 'src') }",
        "{ '~': fileURLToPath(new URL('./src', import.meta.url)) }",
        "{ '~/': new URL('src/', import.meta.url).pathname }",
        "{ '~/m': `${import.meta.dirname}/src/m.ts`, '~': '/elsewhere' }",
        "{ ...unknown, '~': here('src') }",
        "[{ find: '~', replacement: source }]",
        r"[{ find: /^~\/(.*)$/, replacement: source + '/$1.ts' }]",
    ] {
        let config = format!(
            "const here = (p: string) => resolve(__dirname, p)\nconst source = here('src')\n\
             export default defineConfig(() => ({{ resolve: {{ alias: {alias} }} }}))"
        );
        assert_eq!(related_through("vite.config.ts", &config, "~/m"), FOUND, "{alias}");
    }
    let config =
        "module.exports = { resolve: { alias: { m: '/no' } }, test: { alias: { m: '/src/m' } } }";
    assert_eq!(related_through("vitest.config.cjs", config, "m"), FOUND);
}

#[test]
fn an_alias_in_doubt_makes_no_edge() {
    for alias in [
        "{ '~': process.env.SOURCE }",
        "{ '~': fast ? '/src' : '/lib' }",
        "{ '~': resolve(somewhere, 'src') }",
        "{ '~': resolve('/src') }",
        "{ '~': resolve(__dirname, '../../my app/src') }",
        "{ '~/m': computed(), '~': '/src' }",
        "{ '~': circle }",
        "{ '~': twice('a') }",
    ] {
        let config = format!(
            "const circle = [circle, circle]\nconst twice = (a) => twice(a + a) + twice(a + a)\n\
             export default {{ resolve: {{ alias: {alias} }} }}"
        );
        assert_eq!(related_through("vite.config.js", &config, "~/m"), NONE, "{alias}");
    }
    let config = "export default { resolve: { alias: { '~': '/src/' } } }";
    assert_eq!(related_through("vite.config.js", config, "~m"), NONE);
}

#[test]
fn a_configuration_is_followed_into_those_that_it_merges() {
    let repo = Repo::new(&[
        ("tools/shared.ts", "export const alias = { '@': resolve(__dirname, '../src') }"),
        (
            "vite.config.ts",
            "import { alias } from './tools/shared'\nexport default { resolve: { alias } }",
        ),
        (
            "vitest.config.ts",
            "import base from './vite.config'\n\
             export default mergeConfig(base, { resolve: { alias: [{ find: '@/db', replacement: '/fake' }] } })",
        ),
        ("src/m.ts", ""),
        ("src/db.ts", ""),
        ("fake.ts", ""),
        ("a.test.ts", "import '@/m'; import '@/db'"),
        ("nested/vitest.config.ts", "export default {}"),
        ("nested/b.test.ts", "import '@/m'"),
    ]);
    assert_eq!(repo.related("src/m.ts"), ["a.test.ts"]);
    assert_eq!(repo.related("fake.ts"), ["a.test.ts"]);
    assert_eq!(repo.related("src/db.ts"), NONE);
}

#[test]
fn jest_maps_module_names() {
    let mapper = r#""moduleNameMapper": {"\\.css$": "stub", "^app/(.*)$": ["<rootDir>/no/$1", "<rootDir>/$1"]}"#;
    let config = format!(r#"{{"rootDir": ".", {}}}"#, mapper.replace("Dir>/$1", "Dir>/src/$1"));
    for (name, text) in [
        ("jest.config.json", config.clone()),
        ("jest.config.js", format!("module.exports = {config}")),
        ("jest.config.ts", format!("const config: Config = {config}\nexport default config")),
        ("package.json", format!(r#"{{"jest": {config}}}"#)),
    ] {
        assert_eq!(related_through(name, &text, "app/m"), FOUND, "{name}");
    }
}

#[test]
fn every_test_of_a_project_depends_on_its_setup_files() {
    for (name, config) in [
        ("jest.config.js", "module.exports = { setupFiles: ['<rootDir>/test/boot.js'] }"),
        ("jest.config.js", "module.exports = { globalSetup: require.resolve('./test/boot') }"),
        ("package.json", r#"{"jest": {"setupFilesAfterEnv": ["dotenv/config", "./test/boot"]}}"#),
        ("vitest.config.ts", "export default { test: { setupFiles: 'test/boot.js' } }"),
        ("vite.config.ts", "export default { test: { globalSetup: ['./test/boot.js'] } }"),
        (".mocharc.yml", "require:\n  - test/boot\n"),
        (".mocharc.jsonc", "// A comment\n{\"file\": [\"./test/boot.js\"]}"),
        ("package.json", r#"{"mocha": {"require": "test/boot.js"}}"#),
        ("package.json", r#"{"scripts": {"test": "tsc && c8 mocha --require=test/boot test/"}}"#),
        ("package.json", r#"{"scripts": {"test:unit": "jest -c test/unit.json"}}"#),
    ] {
        let repo = Repo::new(&[
            (&format!("app/{name}"), &from_windows(config)),
            ("app/test/unit.json", r#"{"rootDir": "..", "setupFiles": ["./test/boot.js"]}"#),
            ("app/m.js", ""),
            ("app/test/boot.js", "require('../m.js')"),
            ("app/test/a.js", ""),
            ("other/b.test.js", ""),
        ]);
        let report = repo.touch(&["app/m.js"]).report(&[]);
        assert_eq!(
            strings(&report.file("app/m.js")["relatedTests"]),
            ["app/test/a.js"],
            "{config}"
        );
        let chain = report.chain("app/m.js", "app/test/a.js");
        assert_eq!(chain, ["setup app/test/boot.js", "import app/m.js"]);
    }
}

#[test]
fn an_inline_project_keeps_its_setup_to_its_own_tests() {
    let config = "export default { test: { setupFiles: ['./all.js'], projects: [\
                  { extends: true, test: { include: ['ui/**'], setupFiles: ['./dom.js'] } },\
                  { test: { include: ['api/**'] } }] } }";
    let repo = Repo::new(&[
        ("vitest.config.js", config),
        ("all.js", ""),
        ("dom.js", ""),
        ("ui/a.test.js", ""),
        ("api/b.test.js", ""),
    ]);
    assert_eq!(repo.related("all.js"), ["ui/a.test.js"]);
    assert_eq!(repo.related("dom.js"), ["ui/a.test.js"]);
}

#[test]
fn a_glob_imports_what_it_matches() {
    let repo = Repo::new(&[
        ("vite.config.js", "export default { resolve: { alias: { '@': '/src' } } }"),
        (
            "src/[id]/all.js",
            "import.meta.glob(['./pages/*.{js,md}', '!**/draft.js'], { eager: true })",
        ),
        ("src/[id]/pages/a.js", "export const a = 1"),
        ("src/[id]/pages/draft.js", ""),
        ("src/[id]/pages/.hidden.js", ""),
        ("src/[id]/pages/deep/b.js", ""),
        ("src/data/c.json", ""),
        ("a.test.js", "import './src/[id]/all.js'"),
        ("t/alias.test.js", "import.meta.glob('@/data/*.json')"),
        ("t/base.test.js", "import.meta.glob('./*.json', { base: '../src/data' })"),
        ("t/root.test.js", "import.meta.glob('/src/**/*.json')"),
    ]);
    assert_eq!(
        repo.related("src/data/c.json"),
        ["t/alias.test.js", "t/base.test.js", "t/root.test.js"]
    );
    for name in ["draft.js", ".hidden.js", "deep/b.js"] {
        assert_eq!(repo.related(&format!("src/[id]/pages/{name}")), NONE, "{name}");
    }
    // Removing a match changes the importer, and breaks no import.
    repo.git(&["rm", "-q", "src/[[]id]/pages/a.js"]);
    let report = repo.report(&[]);
    let file = report.file("src/[id]/pages/a.js");
    assert_eq!(strings(&file["relatedTests"]), ["a.test.js"]);
    assert!(!strings(&file["reasons"]).concat().contains("still imported"));
}

#[test]
fn a_snapshot_belongs_to_its_test() {
    let snapshots = ["test/__snapshots__/a.test.js.snap", "test/a.test.js.snapshot"];
    let repo = Repo::new(&[("test/a.test.js", ""), ("test/b.test.js", "")]);
    for path in snapshots {
        repo.write(path, "");
        assert_eq!(repo.related(path), ["test/a.test.js"], "{path}");
    }
    repo.write("test/__snapshots__/output.js", "");
    assert_eq!(repo.related("test/__snapshots__/output.js"), NONE);
}

#[test]
fn helpers_carry_edges_and_are_not_related_tests() {
    let repo = Repo::new(&[
        ("m.js", ""),
        ("test-utils.js", "import './m.js'\nexport const it = test.extend({})"),
        ("test/vitest.config.js", "import '../m.js'"),
        ("test/fixtures/app.js", "import '../../m.js'"),
        ("test/shared.js", "import '../test-utils.js'\nexport const suite = () => it('a', f)"),
        ("test/a.js", "import './shared.js'\ndescribe.each([])('a', f)"),
        ("test/index.js", "import './a.js'"),
    ]);
    assert_eq!(repo.related("m.js"), ["test/a.js", "test/index.js"]);
}
