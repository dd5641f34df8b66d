//! proofdiff as its users run it: the binary, on throwaway repositories.
#![cfg(unix)]

mod action;
mod checks;
mod clojure;
mod config;
mod gate;
mod inputs;
mod javascript;
mod python;
mod real_javascript;
mod real_python;
mod repo;
mod reports;
mod selection;
mod symbols;
mod trust;
