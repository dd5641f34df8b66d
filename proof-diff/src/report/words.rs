//! The report's vocabulary. Each word is its variant's name in kebab case, in JSON and in text.

use std::fmt;

use serde::Serialize;

macro_rules! words {
    ($($(#[$meta:meta])* $name:ident { $($(#[$word_meta:meta])* $word:ident),* $(,)? })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        $(#[$meta])*
        #[serde(rename_all = "kebab-case")]
        pub enum $name { $($(#[$word_meta])* $word),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$word),*];
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}

words! {
    Mode { WorkingTree, Staged, Base, Range }
    ChangeKind { Added, Modified, Deleted, Renamed }
    Language { Typescript, Javascript, Python, Clojure, Unknown }
    Confidence { High, Medium, Low }
    SymbolKind { Function, Method, Class, Variable, Type, Module }
    /// Worst first.
    Status { VerificationFailed, Unverified, Unknown, PartiallyVerified, Verified }
    /// What the checks say of the whole change.
    Overall {
        Passed,
        /// A check failed, and not only as it does on the base.
        Failed,
        /// Code changed, and `--run-checks` could run no test.
        NoTestRan,
        /// There was no `--run-checks`, or no change.
        NotRun,
    }
    ProbeOutcome { Noticed, Unnoticed, Inconclusive }
    Risk { Low, Medium, High, Critical }
    /// How one file depends on another, strongest first.
    Link {
        Import,
        DynamicImport,
        /// A `conftest.py` or plugin that pytest loads for the test.
        Fixture,
        /// The `__init__.py` that Python runs before the module.
        ParentPackage,
        /// From the test map.
        Declared,
        /// A file that a JavaScript runner loads before the test.
        Setup,
        /// A match of `import.meta.glob`.
        Glob,
        /// The test's stored output.
        Snapshot,
        /// An import of what is built from the file.
        BuildOutput,
        TypeImport,
    }
    #[derive(serde::Deserialize)]
    CheckKind { Test, Typecheck, Lint }
    CheckStatus { Passed, Failed, Error, TimedOut, NotRun }
    Runner { NodeTest, Jest, Vitest, Pytest, Unittest, Mocha }
    Basis { RunnerDefaultPattern, RunnerConfigPattern, RunnerExplicitPath, CompiledSourceMap }
    Outcome { Passed, Failed, ZeroTests, Skipped, NotObserved }
    EvidenceKind {
        FailingCheck, ExecutedTest, PassingCheck, CoverageArtifact, RelatedTest, StaticRelationship,
        Limitation,
    }
    Strongest {
        ChangeObserved, StaticRelationship, PassingCheck, RelatedTestFilePassed, ChangedLinesRan,
        VerificationFailure,
    }
    Stage {
        StaticRelationship, RunnerQualification, TargetInvocation, RuntimeObservation,
        FailureAttribution, ChangedCodeExecution,
    }
    StopReason {
        UnsupportedSemantics, NoRelatedTest, RunnerUnqualified, OpaquePassingCheck, ChecksNotRun,
        TargetNotInvoked, NoApplicableCheck, CheckFailed, TargetFailed, ZeroTests, AllSkipped,
        ObserverInconclusive, FailureUnattributed, ChangedCodeExecutionUnobserved, NotLoaded,
        NoExecutableLine, ChangedLinesNotRun, ChangedLinesRan,
    }
    ActionKind {
        InspectStaticLimitations, ReviewRunChecks, AddSupportedCheck, QualifyRelatedTest,
        InspectTargetSelection, InspectObserver, InspectFailure, AddTest,
    }
    Binding { DeclaredCommitMatched, CommitMismatch, UncommittedSelection }
    CoverageState { AllCovered, PartiallyCovered, Uncovered, Unmeasured, NotApplicable }
}

impl Status {
    pub fn label(self) -> &'static str {
        match self {
            Self::VerificationFailed => "Verification failed",
            Self::Unverified => "Unverified",
            Self::Unknown => "Unknown",
            Self::PartiallyVerified => "Partially verified",
            Self::Verified => "Verified",
        }
    }
}

impl Link {
    /// Whether following it at run time loads the source as it is now.
    pub fn loads_source(self) -> bool {
        !matches!(self, Self::BuildOutput | Self::TypeImport)
    }
}

impl Language {
    /// TypeScript and JavaScript share their tools.
    pub(crate) fn family(self) -> Self {
        if self == Self::Typescript { Self::Javascript } else { self }
    }
}
