//! A sensor's outputs, and the buffers that they lie in.

use std::{collections::VecDeque, sync::Arc};

use super::variables::{Key, Port};
use super::{Contents, sectors, slots};
use osiray_sensor::Scan;
use osiray_sensor::osi::SensorDataBuffer;

/// One scan in every form that the master can ask for. Saved states share it, so it is not changed while shared.
#[derive(Default)]
pub struct Published {
    pub buffer: SensorDataBuffer,
    /// Stands for the buffer in a scan that was deserialised.
    pub loaded: Option<Vec<u8>>,
    pub count: u32,
    pub table: Vec<u8>,
    /// The outputs of each slot, up to the last that is filled.
    pub slots: Vec<f64>,
    pub sectors_m: Vec<f64>,
}

impl Published {
    /// `half_angle_rad` is how far the sectors reach to each side.
    pub fn fill(&mut self, scan: &mut Scan, contents: &Contents, field: Option<&sectors::Field>) {
        scan.encode(&mut self.buffer);
        (self.loaded, self.count) = (None, self.buffer.detection_count() as u32);
        scan.encode_table(&mut self.table);
        self.slots.clear();
        self.slots.extend(scan.readings().iter().take(contents.slots as usize).flat_map(slots::values));
        self.sectors_m.resize(contents.sectors as usize, 0.0);
        field.into_iter().for_each(|field| sectors::nearest_ranges(scan, field, &mut self.sectors_m));
    }

    pub fn data(&self) -> &[u8] {
        self.loaded.as_deref().unwrap_or_else(|| self.buffer.bytes())
    }
}

#[derive(Clone, Default)]
pub struct Outlet {
    /// The newest scan. It outlasts a step in which it is not valid.
    pub held: Option<Arc<Published>>,
    pub is_valid: bool,
    pub is_fresh: bool,
}

impl Outlet {
    fn shown(&self) -> Option<&Published> {
        self.held.as_deref().filter(|_| self.is_valid)
    }

    pub fn bytes(&self, port: Port) -> &[u8] {
        self.shown().map_or(&[], |scan| if port == Port::TisDataOut { &scan.table } else { scan.data() })
    }

    /// A plain output. All are 0 while there is no valid scan.
    pub fn number(&self, key: Key) -> f64 {
        let number = self.shown().and_then(|scan| match key {
            Key::Valid => Some(1.0),
            Key::Fresh => Some(self.is_fresh.into()),
            Key::Count => Some(scan.count.into()),
            Key::Slot(slot, field) => scan.slots.get(slot * slots::FIELDS + field).copied(),
            Key::Sector(sector) => scan.sectors_m.get(sector).copied(),
            _ => None,
        });
        number.unwrap_or(0.0)
    }
}

/// Keeps buffers for as long as OSMP lets the master read them, and then for reuse. No rollback or reset touches it.
#[derive(Default)]
pub struct Pool {
    steps: u64,
    /// Each with the first step in which it may be overwritten.
    buffers: VecDeque<(Arc<Published>, u64)>,
}

impl Pool {
    /// So that a master that keeps its last few states causes no allocation.
    const KEPT: usize = 8;

    pub fn begin_step(&mut self) {
        self.steps += 1;
        while self.buffers.len() > Self::KEPT && self.buffers[0].1 <= self.steps {
            self.buffers.pop_front();
        }
    }

    /// The master may read what `outlet` shows until the second step from now begins.
    pub fn lend(&mut self, outlet: &Outlet) {
        let Some(scan) = &outlet.held else { return };
        match self.buffers.iter_mut().rfind(|(buffer, _)| Arc::ptr_eq(buffer, scan)) {
            Some((_, free_from)) => *free_from = self.steps + 2,
            None => self.buffers.push_back((scan.clone(), self.steps + 2)),
        }
    }

    /// Fills a buffer that neither the master nor a state holds.
    pub fn publish(&mut self, fill: impl FnOnce(&mut Published)) -> Arc<Published> {
        let is_free = |(buffer, free_from): &(Arc<_>, u64)| *free_from <= self.steps && Arc::strong_count(buffer) == 1;
        let free = self.buffers.iter().position(is_free).and_then(|index| self.buffers.remove(index));
        let mut buffer = free.map(|(buffer, _)| buffer).unwrap_or_default();
        fill(Arc::get_mut(&mut buffer).expect("not shared"));
        buffer
    }
}
