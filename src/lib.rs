//! subjectctl keeps a Confluent-compatible schema registry in step with a git repository.
//!
//! The public interface is the command line and the file formats. This library exists so that the binary is thin.

#![forbid(unsafe_code)]

mod adopt;
mod apply;
mod cli;
mod client_settings;
mod desired;
mod diagnostic;
mod entry;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod gate;
#[cfg(test)]
mod generated;
mod level;
mod limits;
mod live;
mod load;
mod manifest;
mod plan;
mod progress;
mod protocol;
mod quoting;
mod registry;
mod report;
mod sandbox;
mod schema;
mod source;
mod stored;
mod subject;
mod text;

pub use cli::run;
