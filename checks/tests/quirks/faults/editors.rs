//! Faults in what one editor needs.

quirks! {}
