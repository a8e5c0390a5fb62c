//! The binary variables that the master sets: an address in FMI 2, a copy in FMI 3.

use std::sync::Arc;

use super::variables::Port;

/// An address and a size as the three integers of a binary variable.
pub fn to_integers(bytes: &[u8]) -> [i32; 3] {
    let address = if bytes.is_empty() { 0 } else { bytes.as_ptr().expose_provenance() as u64 };
    [address as u32 as i32, (address >> 32) as u32 as i32, bytes.len() as i32]
}

/// The bytes that the three integers of a binary variable point to. The error says why they can point to none.
///
/// # Safety
/// Unless the address or the size is 0, they must describe memory that stays readable for `'a`.
pub unsafe fn from_integers<'a>([low, high, size]: [i32; 3]) -> Result<&'a [u8], String> {
    /// No system maps its first page.
    const LOWEST_ADDRESS: usize = 4096;
    let address = u64::from(high as u32) << 32 | u64::from(low as u32);
    let size = usize::try_from(size).map_err(|_| format!("size is negative: {size}"))?;
    if address == 0 || size == 0 {
        return Ok(&[]);
    }
    let start = usize::try_from(address).ok().filter(|start| (LOWEST_ADDRESS..=usize::MAX - size).contains(start));
    let start = start.ok_or_else(|| format!("base is no address: {address:#x}"))?;
    // SAFETY: the caller's promise.
    Ok(unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(start), size) })
}

#[derive(Clone, Default)]
enum InletSource {
    #[default]
    Nothing,
    Copy(Arc<Vec<u8>>),
    /// The integers have been set for a step, or an initialisation, that is yet to come.
    NewAddress,
    /// They have been used, so the master may have freed its buffer. It has not if it steps again without setting them.
    UsedAddress,
}

#[derive(Clone, Default)]
pub struct Inlet {
    pub integers: [i32; 3],
    source: InletSource,
}

impl Inlet {
    pub fn set_integer(&mut self, role: usize, value: i32) {
        self.integers[role] = value;
        self.source = InletSource::NewAddress;
    }

    pub fn set_bytes(&mut self, bytes: &[u8]) {
        if let InletSource::Copy(copy) = &mut self.source
            && let Some(copy) = Arc::get_mut(copy)
        {
            bytes.clone_into(copy);
        } else {
            self.source =
                if bytes.is_empty() { InletSource::Nothing } else { InletSource::Copy(Arc::new(bytes.into())) };
        }
    }

    /// What it holds that is not the master's memory.
    pub fn copy(&self) -> &[u8] {
        if let InletSource::Copy(copy) = &self.source { copy } else { &[] }
    }

    fn bytes(&self) -> Result<&[u8], String> {
        match self.source {
            // SAFETY: OSMP binds the master to keep an input readable from when it sets it until the step returns,
            // and a parameter until initialisation ends. Ports are read at those times only.
            InletSource::NewAddress | InletSource::UsedAddress => unsafe { from_integers(self.integers) },
            _ => Ok(self.copy()),
        }
    }
}

/// One for each [`Port`].
#[derive(Clone, Default)]
pub struct Inlets(pub [Inlet; Port::ALL.len()]);

impl Inlets {
    /// What the master has given. It must not be kept beyond the current FMI call.
    pub fn received(&self, port: Port) -> Result<&[u8], String> {
        self.0[port as usize].bytes().map_err(|reason| format!("{}.{reason}", port.name()))
    }

    /// Whether the port has an address from a state, which is not read since its memory may be gone.
    pub fn is_forgotten(&self, port: Port) -> bool {
        matches!(self.0[port as usize], Inlet { source: InletSource::Nothing, integers: [_, _, 1..=i32::MAX] })
    }

    /// The master's promise to keep its buffers for these ports ends with this call.
    pub fn release(&mut self, ports: &[Port]) {
        for &port in ports {
            let source = &mut self.0[port as usize].source;
            if matches!(source, InletSource::NewAddress) {
                *source = InletSource::UsedAddress;
            }
        }
    }

    /// Lets go of the master's memory, copying what is yet to be used.
    pub fn detach(&mut self) {
        for inlet in &mut self.0 {
            match inlet.source {
                InletSource::NewAddress => {
                    inlet.source = InletSource::Copy(Arc::new(inlet.bytes().unwrap_or_default().into()))
                }
                InletSource::UsedAddress => inlet.source = InletSource::Nothing,
                InletSource::Nothing | InletSource::Copy(_) => {}
            }
        }
    }
}
