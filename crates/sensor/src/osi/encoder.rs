//! Shares the writing of a lidar's detections among threads.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::detections::DetectionWriter;
use super::output::{Header, LIDAR_SENSOR_TAG, SensorDataBuffer};
use osiray_base::workers::Workers;
use osiray_models::lidar::Lidar;
use osiray_models::scan::Pattern;

/// Fewer beams are written faster than another thread wakes.
const MIN_BEAMS_PER_THREAD: usize = 8192;

pub struct Encoder {
    writer: DetectionWriter,
    /// The beams of each thread, and the length of their detections.
    shares: Vec<(Range<usize>, AtomicUsize)>,
}

impl Encoder {
    pub fn new(pattern: &Pattern, elevation_factor: f64, threads: usize) -> Self {
        let writer = DetectionWriter::new(pattern, elevation_factor);
        let beams = writer.beam_count();
        let count = threads.min(beams / MIN_BEAMS_PER_THREAD).max(1);
        let shares =
            (0..count).map(|share| (beams * share / count..beams * (share + 1) / count, AtomicUsize::new(0))).collect();
        Self { writer, shares }
    }

    pub fn encode(&mut self, header: &Header, lidar: &Lidar, workers: &Workers, buffer: &mut SensorDataBuffer) {
        let cloud = &lidar.cloud;
        self.writer.prepare(cloud);
        let writer = &self.writer;

        // Each share starts where the one before ends, so all but the last are measured first.
        let threads = &mut vec![(); self.shares.len()];
        let last = self.shares.len() - 1;
        self.shares.iter_mut().for_each(|(_, length)| *length.get_mut() = 0);
        let pieces = self.shares[..last].iter().flat_map(|(beams, length)| {
            let piece = move |start| (start..beams.end.min(start + MIN_BEAMS_PER_THREAD), length);
            beams.clone().step_by(MIN_BEAMS_PER_THREAD).map(piece)
        });
        workers.run(threads, pieces, |(), (beams, length)| {
            length.fetch_add(writer.length(cloud, beams), Relaxed);
        });
        let mut free = buffer.room(writer.longest(cloud.format));
        let jobs = self.shares.iter().enumerate().map_while(|(index, (beams, length))| {
            Some((beams.clone(), free.split_off_mut(..if index == last { free.len() } else { length.load(Relaxed) })?))
        });
        let (length, count) = (AtomicUsize::new(0), AtomicUsize::new(0));
        workers.run(threads, jobs, |(), (beams, out)| {
            let written = writer.write(lidar.level, cloud, beams, out);
            length.fetch_add(written.0, Relaxed);
            count.fetch_add(written.1, Relaxed);
        });
        buffer.complete(header, LIDAR_SENSOR_TAG, length.into_inner(), count.into_inner());
    }
}
