//! The steps that install a server, and what it runs on, on GitHub's Ubuntu runner.

use std::path::Path;

pub(super) struct Runtime {
    /// Without a version at the end, as in `python3.12`.
    programs: &'static [&'static str],
    languages: &'static [&'static str],
    /// Steps of a workflow. Empty if the runner has it.
    pub setup: &'static str,
    /// A file, and the command that installs or builds a project that has it. The first one counts.
    projects: &'static [(&'static str, &'static str)],
}

const RUNTIMES: &[Runtime] = &[
    Runtime {
        programs: &["node", "npm", "npx", "pnpm", "yarn", "nbb", "squint"],
        languages: &["javascript"],
        setup: "- uses: actions/setup-node@v5\n  with:\n    node-version: 24\n    package-manager-cache: false\n- run: corepack enable\n",
        projects: &[
            ("package-lock.json", "npm ci"),
            ("pnpm-lock.yaml", "pnpm install"),
            ("yarn.lock", "yarn install"),
            ("package.json", "npm install"),
        ],
    },
    Runtime {
        programs: &["python", "basilisp", "hy", "hy-nrepl", "python-nrepl-server"],
        languages: &["python", "hy"],
        setup: "- uses: actions/setup-python@v6\n  with:\n    python-version: \"3.13\"\n",
        projects: &[
            ("requirements.txt", "pip install --requirement requirements.txt"),
            ("pyproject.toml", "pip install ."),
            ("setup.py", "pip install ."),
        ],
    },
    Runtime {
        programs: &["uv", "uvx"],
        languages: &[],
        setup: "- run: pipx install uv\n",
        projects: &[("pyproject.toml", "uv sync")],
    },
    // The language says nothing here: its dialects run on many hosts.
    Runtime {
        programs: &["java", "clojure", "clj", "lein", "bb"],
        languages: &[],
        setup: "- uses: actions/setup-java@v5\n  with:\n    distribution: temurin\n    java-version: 21\n\
                - uses: DeLaGuardo/setup-clojure@13.7.0\n  with:\n    cli: latest\n    lein: latest\n    bb: latest\n",
        projects: &[("deps.edn", "clojure -P"), ("project.clj", "lein deps")],
    },
    Runtime {
        programs: &["dotnet", "cljr"],
        languages: &[],
        setup: "- uses: actions/setup-dotnet@v5\n  with:\n    dotnet-version: 10.0.x\n",
        projects: &[],
    },
    Runtime {
        programs: &["ruby", "bundle"],
        languages: &["ruby"],
        setup: "- uses: ruby/setup-ruby@v1\n  with:\n    ruby-version: \"3.4\"\n",
        projects: &[("Gemfile", "bundle install")],
    },
    Runtime {
        programs: &["lua", "luajit"],
        languages: &["lua"],
        setup: "- run: sudo apt-get update && sudo apt-get install -y lua5.4 luajit lua-socket\n",
        projects: &[],
    },
    Runtime {
        programs: &["erl", "escript", "rebar", "elixir", "iex", "mix"],
        languages: &["erlang", "elixir"],
        setup: "- uses: erlef/setup-beam@v1\n  with:\n    otp-version: \"28\"\n    elixir-version: \"1.19\"\n    rebar3-version: \"3\"\n",
        projects: &[("mix.exs", "mix deps.get && mix compile"), ("rebar.config", "rebar3 compile")],
    },
    Runtime {
        programs: &["cargo"],
        languages: &[],
        setup: "",
        projects: &[("Cargo.toml", "cargo build")],
    },
];

/// A server's program, and the command that installs its latest release.
const PUBLISHED: &[(&str, &str)] = &[
    ("nbb", "npm install --global nbb"),
    ("squint", "npm install --global squint-cljs"),
    ("basilisp", "pip install basilisp"),
    ("hy", "pip install hy"),
    ("hy-nrepl", "pip install hy-nrepl"),
    // Its metadata requires a misspelt package that anyone could publish.
    (
        "python-nrepl-server",
        "pip install ipython fastbencode gevent && pip install --no-deps nrepl-python",
    ),
    (
        "cljr",
        "dotnet tool install --global Clojure.Main && dotnet tool install --global --prerelease Clojure.Cljr",
    ),
];

impl Runtime {
    pub fn of_program(program: &str) -> Option<&'static Self> {
        let name = Path::new(program).file_stem()?.to_str()?;
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit());
        RUNTIMES.iter().find(|runtime| runtime.programs.contains(&name))
    }

    pub fn of_language(language: &str) -> Option<&'static Self> {
        RUNTIMES.iter().find(|runtime| runtime.languages.contains(&language))
    }

    /// The command that installs or builds the project in `folder`, if there is one.
    pub fn project_command(&self, folder: &Path) -> Option<&'static str> {
        self.projects.iter().find(|(file, _)| folder.join(file).is_file()).map(|(_, it)| *it)
    }
}

pub(super) fn release_command(program: &str) -> Option<&'static str> {
    PUBLISHED.iter().find(|(name, _)| *name == program).map(|(_, command)| *command)
}
