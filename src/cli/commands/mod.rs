//! One file for each command, or for a few that belong together.

mod apply;
mod check;
mod client_config;
mod compat;
mod destination;
mod explain;
mod graph;
mod import;
mod init;
mod lock;
mod manual;
mod plan;
mod scaffold;
mod serve;
mod subjects;
mod validate;

use super::Ending;
use super::args::{Cli, Command};
use super::output::Output;

pub fn run(cli: &Cli, output: &mut Output<'_>) -> Ending {
    let global = &cli.global;
    match &cli.command {
        Command::Init(args) => init::run(global, args, output),
        Command::Validate(args) => validate::run(global, args, output),
        Command::Subjects(args) => subjects::run(global, args, output),
        Command::Plan(args) => plan::run(global, args, output),
        Command::Apply(args) => apply::run(global, args, output),
        Command::Show(args) => plan::show(args, output),
        Command::Check(args) => check::run(global, args, output),
        Command::Compat(args) => compat::run(global, args, output),
        Command::Import(args) => import::run(global, args, output),
        Command::Lock(args) => lock::run(global, args, output),
        Command::Graph(args) => graph::run(global, args, output),
        Command::ClientConfig(args) => client_config::run(global, args, output),
        Command::Explain { code } => explain::run(code.as_deref(), output),
        Command::Serve(args) => serve::run(args, output),
        Command::Completions { shell } => Ok(manual::completions(*shell, output)),
        Command::Man { command } => manual::man(command.as_deref(), output),
    }
}
