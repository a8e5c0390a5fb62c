//! `osiray resimulate`.

use std::path::PathBuf;

use osiray::Sensor;
use osiray::files::clouds::{LoadedCloud, Scans};
use osiray::files::{Draft, FileError, Format, InFile, Output, write_frame};
use osiray::osi::{InputKind, Message};
use osiray_analysis::validate::{
    BOX_COLUMNS, BoxFitter, Calibration, Ground, Scene, drop_what_the_scene_lacks, label, read_boxes,
};
use osiray_world::{NO_OBJECT, Pose, Vec3};

use crate::compare::boxes_of_frame;
use crate::failure::{Failure, Outcome, tell};
use crate::options::SensorOptions;
use crate::verdict::Scoring;

#[derive(clap::Args)]
#[command(after_help = "Writes scene.osi, simulated.pcd and report.html.")]
pub struct Resimulate {
    /// A recorded scan, in the sensor's frame
    scan: PathBuf,
    /// Its objects, in the sensor's frame: a CSV file, or KITTI labels in a .txt file
    #[arg(long, value_name = "FILE")]
    boxes: PathBuf,
    /// The KITTI calibration that the labels refer to
    #[arg(long, value_name = "FILE")]
    calibration: Option<PathBuf>,
    /// The topic to read from an MCAP file that has several of SensorData
    #[arg(long, value_name = "TOPIC")]
    channel: Option<String>,
    /// Which scan of a sequence to take, counted from 0
    #[arg(long, default_value_t = 0, value_name = "N")]
    frame: u64,
    /// How far the boxes stand off their objects, at each side and at the top, in metres
    #[arg(long, default_value_t = 0.0, value_name = "M")]
    slack: f64,
    /// Move, turn and scale each box so that its shape fits its points, and write fitted-boxes.csv
    #[arg(long)]
    fit_boxes: bool,
    /// Also compare what has no box, such as buildings, though the scene lacks it
    #[arg(long)]
    keep_unlabelled: bool,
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
        if !(0.0..=1.0).contains(&self.slack) {
            return Err(Failure::Usage("--slack: must be from 0 to 1".into()));
        }
        let mut config = self.sensor.load()?;
        if config.mounting != Default::default() {
            config.mounting = Default::default();
            let cause = "the scan and its boxes are in the sensor's frame, and its ground gives the height and tilt";
            tell("warning", &format!("mounting is ignored: {cause}"));
        }
        let mut comparison = self.scoring.start()?;
        let calibration = self.calibration.as_deref().map(Calibration::read).transpose()?;
        let boxes = boxes_of_frame(&read_boxes(&self.boxes, calibration.as_ref())?, self.frame);
        let mut scans = Scans::open(&self.scan, config.output.elevation_positive)?.with_channel(self.channel.clone());
        let mut real = LoadedCloud { pose: None, ..scans.frame(self.frame)? };
        real.points.iter_mut().for_each(|point| point.intensity *= self.scoring.intensity_scale);
        label(&mut real, &boxes);
        if real.points.iter().all(|point| point.object_id == NO_OBJECT) {
            tell("warning", "no point of the scan lies in a box; both must be in the sensor's frame, in metres");
        }
        let ground = self.fit_ground(&real)?;

        let mut inputs = self.sensor.inputs(Some(&self.boxes));
        inputs.extend(scans.files().iter().chain(&self.calibration).cloned());
        let [scene_path, cloud_path, page_path] =
            ["scene.osi", "simulated.pcd", "report.html"].map(|name| self.output.join(name));
        let mut tight: Vec<_> = boxes.iter().map(|labelled| labelled.tightened(self.slack)).collect();
        let mut table = None;
        if self.fit_boxes {
            let mut fitter = BoxFitter::new(&config.world)?;
            tight = tight.into_iter().map(|loose| fitter.fit(&loose, &real, &ground).unwrap_or(loose)).collect();
            let rows: String = tight.iter().map(|fitted| fitted.row() + "\n").collect();
            let path = self.output.join("fitted-boxes.csv");
            table = Some(Draft::of(format!("{BOX_COLUMNS}\n{rows}").as_bytes(), &path, &inputs)?);
        }
        let scene = Scene { boxes: &tight, ground: &ground };
        let view = scene.sensor_view(&Pose::identity(), config.scan.offset_ns()).encode_to_vec();
        let mut sensor = Sensor::new(config)?;
        let mut scene = Draft::create(&scene_path, &inputs)?;
        write_frame(&mut scene, &view).in_file(&scene_path)?;
        sensor.feed(InputKind::SensorView, &view, 0).in_file(&scene_path)?;
        let mut scan = sensor.next_scan().ok_or_else(|| FileError::new(&scene_path, "gives no scan"))?;
        let mut simulated: LoadedCloud = scan.points().collect();

        label(&mut simulated, &boxes);
        if !self.keep_unlabelled {
            let is_high: Vec<bool> = real.points.iter().map(|point| ground.is_cleared_by(point.position_m)).collect();
            drop_what_the_scene_lacks([&mut real, &mut simulated], &is_high);
            let dropped = is_high.len() - real.points.len();
            tell(
                "note",
                &format!("{dropped} real points are on things without a box, and are left out with what they hide"),
            );
        }
        comparison.name_objects(&boxes);
        comparison.add([&real, &simulated]);
        let names = [&self.scan.to_string_lossy(), self.sensor.name()];
        let page = self.scoring.page(&comparison, names, &page_path, &inputs)?;
        // Last, so that no file of an earlier run is replaced until all three are written.
        let mut output = Output::new(&cloud_path.to_string_lossy(), Format::Pcd, self.sensor.name(), inputs);
        output.write(&mut scan).and_then(|()| output.finish())?;
        [scene, page].into_iter().chain(table).try_for_each(Draft::publish)?;
        sensor.take_warnings().iter().for_each(|warning| tell("warning", warning));
        self.scoring.finish(&comparison)?;
        tell("done", &format!("wrote scene.osi, simulated.pcd and report.html to {}", self.output.display()));
        Ok(())
    }

    fn fit_ground(&self, real: &LoadedCloud) -> Result<Ground, FileError> {
        let unlabelled = real.points.iter().filter(|point| point.object_id == NO_OBJECT);
        let ground = Ground::fit(unlabelled.map(|point| point.position_m));
        ground.filter(|ground| ground.clearance_m(Vec3::zeros()) > 0.1).ok_or_else(|| {
            FileError::new(&self.scan, "shows no ground below the sensor; it must be in the sensor's frame, with z up")
        })
    }
}
