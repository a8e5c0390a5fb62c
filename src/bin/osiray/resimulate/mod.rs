//! `osiray resimulate`.

mod beams;
mod rebuilt;
mod recording;
mod sensor_file;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use osiray::files::{Draft, Format, InFile, Output, has_ending, write_frame};
use osiray::{Sensor, SensorConfig};
use osiray_analysis::validate::{BOX_COLUMNS, GivenBeams, Masked, Simulation};
use osiray_world::Shapes;

use crate::failure::{Failure, Outcome, tell};
use crate::options::SensorOptions;
use crate::verdict::Scoring;
use rebuilt::Rebuilt;
use recording::{Frame, Source};

/// The sensor is measured in so many scans at the start.
const SAMPLE_SCANS: usize = 10;
const MOST_WARNINGS: usize = 50;

#[derive(clap::Args)]
#[command(after_help = "Writes report.html, and scene.osi and simulated.pcd of the last scan.")]
pub struct Resimulate {
    #[command(flatten)]
    source: Source,
    /// How far the boxes stand off their objects, at each side and at the top, in metres
    #[arg(long, default_value_t = 0.0, value_name = "M")]
    slack: f64,
    /// Move, turn and scale each box so that its shape fits its points, and write fitted-boxes.csv
    #[arg(long)]
    fit_boxes: bool,
    /// Simulate the sensor's own beams, also where the scan's rings show others
    #[arg(long)]
    keep_beams: bool,
    /// Also compare what has no box, such as buildings, though the scene lacks it
    #[arg(long)]
    keep_unlabelled: bool,
    /// Write a sensor file that extends --sensor with the beams, the range noise and the reach of the scans
    #[arg(long, value_name = "FILE")]
    write_sensor: Option<PathBuf>,
    #[command(flatten)]
    sensor: SensorOptions,
    #[command(flatten)]
    scoring: Scoring,
    /// The folder to write into
    #[arg(short, long, default_value = "osiray-resimulation", value_name = "FOLDER")]
    output: PathBuf,
}

impl Resimulate {
    pub fn execute(self) -> Outcome {
        self.check()?;
        let mut config = self.sensor.load()?;
        let mounting = std::mem::take(&mut config.mounting);
        if mounting != Default::default() {
            let cause = "the scan and its boxes are in the sensor's frame, and its ground gives the height and tilt";
            tell("warning", &format!("mounting is ignored: {cause}"));
        }
        let comparison = self.scoring.start()?;
        let mut recording = self.source.open(config.output.elevation_positive, self.write_sensor.is_none())?;
        let inputs = Vec::from_iter(self.sensor.inputs(None).into_iter().chain(recording.inputs()));
        let mut frames = std::iter::from_fn(|| recording.next_frame().transpose()).fuse();
        let sample = frames.by_ref().take(SAMPLE_SCANS).collect::<Outcome<Vec<_>>>()?;
        let beams = beams::settle(&mut config, sample.iter().map(|frame| &frame.cloud), self.keep_beams)?;
        let rebuild = |mut frame: Frame| {
            frame.cloud.points.iter_mut().for_each(|point| point.intensity *= self.scoring.intensity_scale);
            Rebuilt::new(frame, &config, beams.layout.as_ref(), self.slack, self.fit_boxes)
        };
        let sample = sample.into_iter().map(rebuild).collect::<Outcome<Vec<_>>>()?;
        let own_layout = GivenBeams::of(&config.scan)?.layout();

        // No file of an earlier run is replaced until all are written.
        let mut drafts = Vec::new();
        if let Some(path) = &self.write_sensor {
            let mut draft = Draft::create(path, &inputs)?;
            let measured = SensorConfig { mounting, ..sensor_file::measure(&config, &beams, &sample)? };
            draft.write_all(sensor_file::text(&measured, self.sensor.source(), path)?.as_bytes()).in_file(path)?;
            drafts.push(draft);
        }
        let [scene_path, cloud_path, page_path, table_path] =
            ["scene.osi", "simulated.pcd", "report.html", "fitted-boxes.csv"].map(|name| self.output.join(name));
        let mut scene = Draft::create(&scene_path, &inputs)?;
        let mut table = self.fit_boxes.then(|| Draft::create(&table_path, &inputs)).transpose()?;
        table.iter_mut().try_for_each(|table| writeln!(table, "frame,{BOX_COLUMNS}")).in_file(&table_path)?;

        let mut comparison = comparison.of_replicas(sample.len() > 1);
        let (mut masked, mut warnings) = (Masked::default(), BTreeSet::new());
        let mut scans = sample.into_iter().map(Ok).chain(frames.map(|frame| rebuild(frame?))).peekable();
        while let Some(rebuilt) = scans.next().transpose()? {
            let (replica, settings) = (&rebuilt.replica, rebuilt.settings(&config));
            let (view, mut shapes) = (replica.view(settings.scan.offset_ns()), Shapes::new(&settings.world)?);
            let mut sensor = Sensor::new(settings)?;
            let (mut scan, cloud) = rebuilt.scan(&mut sensor, &view)?;
            let layouts = [beams.layout.as_ref(), own_layout.as_ref()];
            let simulation = Simulation { cloud: &cloud, layouts, shapes: &mut shapes };
            comparison.add_replica(replica, simulation, (!self.keep_unlabelled).then_some(&mut masked));
            let rows = String::from_iter(replica.boxes.iter().map(|one| format!("{},{}\n", rebuilt.number, one.row())));
            table.iter_mut().try_for_each(|table| table.write_all(rows.as_bytes())).in_file(&table_path)?;

            if scans.peek().is_none() {
                write_frame(&mut scene, &view).in_file(&scene_path)?;
                let names = [&self.source.scan.to_string_lossy(), self.sensor.name()];
                drafts.push(self.scoring.page(&comparison, names, &page_path, &inputs)?);
                let mut output = Output::new(&cloud_path.to_string_lossy(), Format::Pcd, names[1], inputs.clone());
                output.write(&mut scan).and_then(|()| output.finish())?;
            }
            for warning in sensor.take_warnings() {
                if warnings.len() < MOST_WARNINGS && warnings.insert(warning.clone()) {
                    tell("warning", &warning);
                }
            }
        }
        drafts.into_iter().chain([scene]).chain(table).try_for_each(Draft::publish)?;
        if comparison.report().point_cloud.objects.all.real_points == 0 && self.write_sensor.is_none() {
            tell("warning", "no point of the scan lies in a box; both must be in the sensor's frame, in metres");
        }
        self.tell_of(&masked);
        self.scoring.finish(&comparison)?;
        let table = if self.fit_boxes { "fitted-boxes.csv, " } else { "" };
        tell("done", &format!("wrote {table}scene.osi, simulated.pcd and report.html to {}", self.output.display()));
        Ok(())
    }

    fn check(&self) -> Outcome {
        if !(0.0..=1.0).contains(&self.slack) {
            return Err(Failure::Usage("--slack: must be from 0 to 1".into()));
        }
        match self.write_sensor.as_ref().filter(|path| !has_ending(path, "json")) {
            Some(path) => Err(Failure::Usage(format!("--write-sensor: {} must end in .json", path.display()))),
            None => Ok(()),
        }
    }

    fn tell_of(&self, &Masked { unlabelled, cropped }: &Masked) {
        if !self.keep_unlabelled {
            let what = "are on things without a box, and are left out with what they hide";
            tell("note", &format!("{unlabelled} real points {what}"));
        }
        if cropped > 0 {
            tell("note", &format!("{cropped} simulated points are in sectors without a real one, and are left out"));
        }
        if let Some(path) = &self.write_sensor {
            tell("note", &format!("wrote {}; to score it, run again with it as --sensor", path.display()));
        }
    }
}
