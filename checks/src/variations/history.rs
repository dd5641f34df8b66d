//! What needs a history: the model behind `proof explore`, and checks of what it has found.

mod control;
mod evals;
mod model;
mod writer;
