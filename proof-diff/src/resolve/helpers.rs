//! Which files that are named or placed like tests only serve them.

use crate::lang::Facts;
use crate::paths;
use crate::report::Language;

const SUPPORT_DIRS: &[&str] =
    &["fixture", "fixtures", "__fixtures__", "helpers", "__helpers__", "__mocks__", "support"];

/// `is_loaded` if another file imports it, or a runner loads it as a setup file.
pub fn is_helper(path: &str, facts: Option<&Facts>, is_loaded: bool) -> bool {
    if paths::language(path) == Language::Python {
        // No runner collects any other name unless it is configured to.
        return !paths::is_test_name(path) && !paths::name(path).starts_with("test");
    }
    // A prefix says less than a suffix: `test-utils.js` is seldom a test.
    let has_suffix = paths::is_test_name(path) && !paths::stem(path).starts_with("test");
    let mut dirs = paths::parent(path).rsplit('/').take_while(|it| !paths::is_test_dir(it));
    let is_aside = !paths::is_test_name(path) && dirs.any(|it| SUPPORT_DIRS.contains(&it));
    !has_suffix
        && (is_loaded || is_aside || paths::configures(path).is_some())
        && facts.is_some_and(|it| !it.declares_tests)
}
