//! Where the scans of a rig go.

use super::{Rig, Scan};

/// Anything that takes the scans of a rig, such as files, a socket or memory.
pub trait ScanOutput {
    /// Why a scan could not be taken.
    type Error;

    /// Takes one scan of the sensor that has this index in the rig.
    fn write(&mut self, sensor: usize, scan: &mut Scan) -> Result<(), Self::Error>;

    /// Is called when all scans that have ended by the latest frame have been written.
    fn end_frame(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}

impl Rig {
    /// Writes every scan that has ended and has not been taken, sensor by sensor. Gives their number.
    pub fn write_scans<O: ScanOutput + ?Sized>(&mut self, output: &mut O) -> Result<u64, O::Error> {
        let mut count = 0;
        for (index, sensor) in self.sensors_mut().iter_mut().enumerate() {
            while let Some(mut scan) = sensor.next_scan() {
                output.write(index, &mut scan)?;
                count += 1;
            }
        }
        output.end_frame().map(|()| count)
    }
}
