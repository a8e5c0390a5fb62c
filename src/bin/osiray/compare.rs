//! `osiray compare`.

use std::path::{Path, PathBuf};

use osiray::config::ElevationSign;
use osiray::files::FileError;
use osiray::files::clouds::{LoadedCloud, Scans};
use osiray_analysis::validate::{Calibration, LabelledBox, Poses, label, read_boxes};
use osiray_world::Vec3;

use crate::failure::{Failure, Outcome, tell};
use crate::options::require_ending;
use crate::verdict::Scoring;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Side {
    Real,
    Simulated,
}

#[derive(clap::Args)]
#[command(after_help = "A side is a .pcd, .ply, .las, .laz, .bin or .csv file, a trace of SensorData, a folder of \
                        clouds, or a name with {frame} in it. Scans are paired in order.")]
pub struct Compare {
    /// The recorded scans
    real: PathBuf,
    /// The simulated scans
    simulated: PathBuf,
    /// The topic to read from an MCAP file that has several of SensorData
    #[arg(long, value_name = "TOPIC")]
    channel: Option<String>,
    /// The topic of the simulated scans, where it is not that of the real ones
    #[arg(long, value_name = "TOPIC")]
    simulated_channel: Option<String>,
    /// The sensor's pose for each scan: TUM or KITTI rows, or a table with a header
    #[arg(long, value_name = "FILE")]
    poses: Option<PathBuf>,
    /// The poses of the simulated scans, where they are not those of the real ones
    #[arg(long, value_name = "FILE", requires = "poses")]
    simulated_poses: Option<PathBuf>,
    /// The real points are in the world's frame and not in the sensor's
    #[arg(long, requires = "poses")]
    real_in_world: bool,
    /// The objects to compare, in the sensor's frame: a CSV file, or KITTI labels in a .txt file
    #[arg(long, value_name = "FILE")]
    boxes: Option<PathBuf>,
    /// The KITTI calibration that labels and poses refer to
    #[arg(long, value_name = "FILE")]
    calibration: Option<PathBuf>,
    /// This side is SensorData whose elevations are positive up, and not down as in OSI; may be repeated
    #[arg(long, value_name = "SIDE")]
    elevation_up: Vec<Side>,
    #[command(flatten)]
    scoring: Scoring,
    /// Also write a report with pictures, as one .html file
    #[arg(short, long, visible_alias = "html", alias = "report", value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Compare {
    pub fn execute(self) -> Outcome {
        self.output.iter().try_for_each(|output| require_ending(output, "html"))?;
        let mut comparison = self.scoring.start()?;
        let calibration = self.calibration.as_deref().map(Calibration::read).transpose()?;
        let boxes = self.boxes.as_deref().map(|path| read_boxes(path, calibration.as_ref())).transpose()?;
        let open =
            |path: &Option<PathBuf>| path.as_deref().map(|path| Poses::open(path, calibration.as_ref())).transpose();
        let mut poses = [open(&self.poses)?, open(&self.simulated_poses)?];
        let paths = [self.real.as_path(), &self.simulated];
        let sign = |side| if self.elevation_up.contains(&side) { ElevationSign::Up } else { ElevationSign::Down };
        let mut sides = [
            Scans::open(paths[0], sign(Side::Real))?.with_channel(self.channel.clone()),
            Scans::open(paths[1], sign(Side::Simulated))?
                .with_channel(self.simulated_channel.clone().or(self.channel.clone())),
        ];

        let (mut frame, mut map_centre_m) = (0, None);
        while let Some(mut clouds) = next_pair(&mut sides, paths, frame)? {
            self.place(&mut clouds, &mut poses)?;
            if frame == 0 {
                map_centre_m = map_centre(&clouds, paths)?;
            }
            if let Some(centre_m) = map_centre_m {
                clouds.iter_mut().for_each(|cloud| cloud.move_into(&centre_m.into()));
            }
            clouds[0].points.iter_mut().for_each(|point| point.intensity *= self.scoring.intensity_scale);
            if let Some(boxes) = &boxes {
                let present = boxes_of_frame(boxes, frame);
                clouds.iter_mut().for_each(|cloud| label(cloud, &present));
                comparison.name_objects(&present);
            }
            comparison.add(clouds.each_ref());
            frame += 1;
        }
        poses.into_iter().flatten().try_for_each(Poses::finish)?;
        if map_centre_m.is_some() {
            tell(
                "warning",
                "the clouds are in map coordinates, so the sensor is taken to be in the middle of the real one",
            );
        }
        let cloud = comparison.report().point_cloud;
        if let Some(side) = [cloud.real_points, cloud.simulated_points].iter().position(|&points| points == 0) {
            return Err(FileError::new(paths[side], "holds no points").into());
        }

        let others = [&self.poses, &self.simulated_poses, &self.boxes, &self.calibration].into_iter().flatten();
        let inputs: Vec<PathBuf> = sides.iter().flat_map(Scans::files).chain(others).cloned().collect();
        let names = paths.map(Path::to_string_lossy);
        if let Some(path) = &self.output {
            self.scoring.page(&comparison, [&names[0], &names[1]], path, &inputs)?.publish()?;
        }
        self.scoring.finish(&comparison)
    }

    /// Poses from a file win. Those of two traces may be in different worlds, so only one trace's are used.
    fn place(&self, [real, simulated]: &mut [LoadedCloud; 2], poses: &mut [Option<Poses>; 2]) -> Outcome {
        let [of_real, of_simulated] = poses.each_mut().map(|poses| poses.as_mut().map(Poses::next_pose).transpose());
        real.pose = of_real?.or(real.pose).or(simulated.pose);
        simulated.pose = of_simulated?;
        if let Some(pose) = real.pose.filter(|_| self.real_in_world) {
            real.move_into(&pose);
        }
        Ok(())
    }
}

pub fn boxes_of_frame(boxes: &[LabelledBox], frame: u64) -> Vec<LabelledBox> {
    boxes.iter().filter(|labelled| labelled.frame.is_none_or(|own| own == frame)).cloned().collect()
}

/// The middle of the real cloud, if both are in map coordinates.
fn map_centre(clouds: &[LoadedCloud; 2], paths: [&Path; 2]) -> Result<Option<Vec3>, FileError> {
    let centres_m = clouds.each_ref().map(LoadedCloud::far_centre_m);
    let is_alone = |side: usize| centres_m[side].is_some() && centres_m[1 - side].is_none();
    match (0..2).find(|&side| is_alone(side) && !clouds[1 - side].points.is_empty()) {
        Some(side) => Err(FileError::new(
            paths[side],
            "is in map coordinates or not in metres, unlike the other side; see --poses and --real-in-world",
        )),
        None => Ok(centres_m[0]),
    }
}

fn next_pair(sides: &mut [Scans; 2], paths: [&Path; 2], paired: u64) -> Outcome<Option<[LoadedCloud; 2]>> {
    match (sides[0].next_scan()?, sides[1].next_scan()?) {
        (Some(real), Some(simulated)) => Ok(Some([real, simulated])),
        (None, None) => Ok(None),
        (real, _) => {
            let [shorter, longer] = if real.is_none() { paths } else { [paths[1], paths[0]] }.map(Path::display);
            let scans = if paired == 1 { "scan" } else { "scans" };
            Err(Failure::Data(format!(
                "{shorter} has {paired} {scans}, but {longer} has more; scans are paired in order"
            )))
        }
    }
}
