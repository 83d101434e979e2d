//! Tests of the public interface. The expected values are gc's.

mod constants;
mod declare;
mod export;
mod inference;
mod layout;
mod members;
mod printing;
mod relations;
