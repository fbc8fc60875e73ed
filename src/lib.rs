//! Brink's engine.
