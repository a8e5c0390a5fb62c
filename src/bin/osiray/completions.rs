//! `osiray completions`.

use clap_complete::{Shell, generate};

use crate::failure::{Outcome, print};

#[derive(clap::Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn execute(self, program: &clap::Command) -> Outcome {
        // The generators would offer hidden commands too.
        let shown = program.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
        let mut program = clap::Command::new("osiray").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
        // In memory, since they panic at a closed pipe.
        let mut script = Vec::new();
        generate(self.shell, &mut program, "osiray", &mut script);
        print(String::from_utf8_lossy(&script))
    }
}
