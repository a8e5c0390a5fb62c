//! Getting and setting variables.

use super::Instance;
use crate::state::Phase;
use crate::variables::{Key, Port, Type, Use, Value, Variable, to_integers};

/// What a master sets a variable to.
pub enum Given<'a> {
    Scalar(Value),
    Bytes(&'a [u8]),
}

impl Instance {
    /// The variable that a master means. `kind` is None for a type that no variable has.
    pub fn variable(&self, reference: u32, kind: Option<Type>) -> Result<Variable, String> {
        Variable::find(reference, &self.contents, self.fmi)
            .filter(|variable| Some(variable.key.row().kind) == kind)
            .ok_or_else(|| format!("there is no variable of this type with value reference {reference}"))
    }

    /// The content of a port. Of one that the master sets, only what was copied.
    pub fn bytes(&mut self, port: Port, sensor: usize) -> Result<&[u8], String> {
        Ok(match port.usage() {
            Use::Output => {
                // After a rollback this may be a scan that no step has lent.
                self.pools[sensor].lend(&self.state.outlets[sensor]);
                self.state.outlets[sensor].bytes(port)
            }
            Use::Calculated => self.request()?,
            _ => self.state.inlets.0[port as usize].copy(),
        })
    }

    /// Equal requests have one address, so that its three integers can be read one at a time.
    fn request(&mut self) -> Result<&[u8], String> {
        if self.state.request.is_none() && matches!(self.state.phase, Phase::Instantiated | Phase::Initialising) {
            self.state.request = Some(self.early_request()?);
        }
        let Some(request) = &self.state.request else { return Ok(&[]) };
        let index = self.requests.iter().rposition(|shown| shown == request).unwrap_or_else(|| {
            self.requests.push(request.clone());
            self.requests.len() - 1
        });
        Ok(&self.requests[index])
    }

    /// Of any variable but a Binary. A String stays where it is until it is set.
    pub fn get(&mut self, variable: Variable) -> Result<&Value, String> {
        let row = variable.key.row();
        let number = match (variable.key, row.usage) {
            (Key::Part(port, role), Use::Fixed | Use::Input) => {
                self.state.inlets.0[port as usize].integers[role].into()
            }
            (Key::Part(port, role), _) => to_integers(self.bytes(port, variable.sensor)?)[role].into(),
            (key, Use::Output) => self.state.outlets[variable.sensor].number(key),
            (_, Use::Independent) => self.state.time_s,
            _ => return Ok(&self.state.values[variable]),
        };
        self.output = Value::of_number(row.kind, number);
        Ok(&self.output)
    }

    /// Why a variable cannot change now.
    fn hindrance(&self, variable: Variable) -> Option<&'static str> {
        match variable.key.row().usage {
            Use::Output | Use::Calculated | Use::Independent => Some("is read-only"),
            Use::Fixed if self.state.phase == Phase::Stepping => Some("cannot change after initialisation"),
            _ => None,
        }
    }

    /// Comes before [`Self::set`], so that a call that is refused changes nothing.
    pub fn check_set(&mut self, variable: Variable, given: &Given) -> Result<(), String> {
        self.require(&[Phase::Instantiated, Phase::Initialising, Phase::Stepping])?;
        let Some(hindrance) = self.hindrance(variable) else { return Ok(()) };
        // Some masters write every value back, which is harmless.
        let is_same = match (variable.key, given) {
            (Key::Binary(port), Given::Bytes(bytes)) => self.bytes(port, variable.sensor)? == *bytes,
            (_, Given::Scalar(value)) => self.get(variable)? == value,
            _ => false,
        };
        if is_same { Ok(()) } else { Err(format!("{} {hindrance}", variable.name(&self.contents))) }
    }

    pub fn set(&mut self, variable: Variable, given: Given) {
        if self.hindrance(variable).is_some() {
            return;
        }
        let state = &mut self.state;
        match (variable.key, given) {
            (Key::Binary(port), Given::Bytes(bytes)) => state.inlets.0[port as usize].set_bytes(bytes),
            (Key::Part(port, role), Given::Scalar(Value::Integer(value))) => {
                state.inlets.0[port as usize].set_integer(role, value);
            }
            (_, Given::Scalar(value)) => {
                // Masters set every input at every step.
                self.overrides_are_stale |= state.values[variable].number().to_bits() != value.number().to_bits();
                state.values.set(variable, value);
            }
            (_, Given::Bytes(_)) => unreachable!("only a Binary is given bytes"),
        }
        if state.phase != Phase::Stepping && variable.key.row().usage != Use::Input {
            state.request = None;
        }
    }
}
