//! Getting and setting the FMU's state.

use super::Instance;
use crate::Status;
use crate::record::Recorder;
use crate::running::Running;
use crate::state::{Phase, Snapshot};
use crate::types::Outcome;
use crate::variables::Key;

impl Instance {
    pub fn snapshot(&self) -> Snapshot {
        let (mut state, memory) = (self.state.clone(), self.running.as_ref().map(Running::memory));
        state.inlets.detach();
        Snapshot { contents: self.contents.clone(), state, memory, serialised: Default::default() }
    }

    pub fn deserialise(&self, bytes: &[u8]) -> Result<Snapshot, String> {
        Snapshot::deserialise(bytes, &self.contents)
    }

    /// Takes a state of this instance or of any other with the same settings. An error changes nothing.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Outcome {
        snapshot.require_contents(&self.contents)?;
        let mut state = snapshot.state.clone();
        // The file is this instance's own: another that took the name with the state would overwrite it.
        state.values.set(Key::Record.of(0), self.state.values[Key::Record.of(0)].clone());

        let mut new = None;
        if let Some(memory) = &snapshot.memory {
            let running = match self.running.as_mut().filter(|_| state.values.has_config_of(&self.state.values)) {
                Some(running) => running,
                None => new.insert(Running::new(
                    state.values.config(&self.contents, self.resources.as_deref())?,
                    &self.contents,
                )?),
            };
            let before = running.rig.state();
            running.restore(memory)?;
            if self.recorders.is_empty() && state.phase == Phase::Stepping {
                let started = state.values.text(Key::Record).and_then(|to| Recorder::start_all(to, &running.config));
                self.recorders = started.inspect_err(|_| running.rig.restore(before))?;
            }
        }
        self.running = new.or(self.running.take()).filter(|_| snapshot.memory.is_some());
        self.recorders.iter_mut().for_each(|recorder| recorder.roll_back(state.steps));
        if !self.recorders.is_empty() && state.steps > self.state.steps {
            let (from, to) = (self.state.steps + 1, state.steps);
            self.logger.log(
                Status::Warning,
                &format!("record: a later state is set, so the scans of steps {from} to {to} are not recorded"),
            );
        }
        (self.state, self.overrides_are_stale) = (state, true);
        let status = self.pass_on_warnings();
        if matches!(self.state.phase, Phase::Instantiated | Phase::Initialising) {
            self.recorders.clear();
        }
        Ok(status)
    }
}
