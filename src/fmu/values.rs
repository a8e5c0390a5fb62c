//! The current value of every variable.

use std::mem::discriminant;

use super::variables::{Key, Port, Value, Variable, from_integers, table, to_integers};

pub struct Values {
    variables: Vec<Variable>,
    current: Vec<Value>,
}

impl Default for Values {
    fn default() -> Self {
        let variables = table();
        Self { current: variables.iter().map(|variable| variable.start.clone()).collect(), variables }
    }
}

impl Values {
    /// The variable that a master means by a reference and the type of `like`, and its value.
    pub fn find(&mut self, reference: u32, like: &Value) -> Result<(&Variable, &mut Value), String> {
        let found = self.variables.iter().zip(&mut self.current).nth(reference as usize);
        found
            .filter(|(variable, _)| discriminant(&variable.start) == discriminant(like))
            .ok_or_else(|| format!("there is no {} variable with value reference {reference}", like.type_name()))
    }

    fn index(&self, key: Key) -> usize {
        self.variables.iter().position(|variable| variable.key == key).expect("every key is in the table")
    }

    pub fn set(&mut self, key: Key, value: Value) {
        let index = self.index(key);
        self.current[index] = value;
    }

    pub fn is_at_start(&self, key: Key) -> bool {
        let index = self.index(key);
        self.current[index] == self.variables[index].start
    }

    /// The value of a Real or an Integer.
    pub fn number(&self, key: Key) -> f64 {
        match self.current[self.index(key)] {
            Value::Real(value) => value,
            Value::Integer(value) => value.into(),
            _ => unreachable!("{key:?} is not a number"),
        }
    }

    pub fn is_true(&self, key: Key) -> bool {
        self.current[self.index(key)] == Value::Boolean(true)
    }

    pub fn text(&self, key: Key) -> String {
        match &self.current[self.index(key)] {
            Value::String(text) => text.to_string_lossy().into(),
            _ => unreachable!("{key:?} is not a string"),
        }
    }

    /// Points a binary variable at `bytes`.
    pub fn publish(&mut self, port: Port, bytes: &[u8]) {
        for (role, integer) in to_integers(bytes).into_iter().enumerate() {
            self.set(Key::Binary(port, role), Value::Integer(integer));
        }
    }

    /// What the master has pointed a binary variable at. It must not be kept beyond the current FMI call.
    pub fn received(&self, port: Port) -> Result<&[u8], String> {
        let integers = [0, 1, 2].map(|role| self.number(Key::Binary(port, role)) as i32);
        // SAFETY: OSMP binds the master to keep an input readable until the step returns, and a parameter until
        // initialisation ends. Ports are read at those times only.
        unsafe { from_integers(integers) }.ok_or_else(|| format!("{}.size is negative: {}", port.name(), integers[2]))
    }
}
