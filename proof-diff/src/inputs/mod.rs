//! Evidence that the user supplies. It is read as data, and any defect in it is an error.

mod lcov;
mod test_map;

pub use lcov::Coverage;
pub use test_map::TestMap;
