//! The scans of a recording or a data set, each with its boxes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use osiray::config::ElevationSign;
use osiray::files::clouds::{LoadedCloud, Scans};
use osiray::files::{FileError, has_ending};
use osiray_analysis::validate::{Calibration, LabelledBox, number_rings_by_order, read_boxes};

use crate::compare::boxes_of_frame;
use crate::failure::{Failure, Outcome, tell};

#[derive(clap::Args)]
pub struct Source {
    /// Recorded scans in the sensor's frame: a file, a folder, a name with {frame} in it, or KITTI's folder
    pub scan: PathBuf,
    /// Their objects, in the sensor's frame: a CSV file, KITTI labels in a .txt file, or a folder with a file for each
    /// scan [default: NAME.boxes.csv beside each scan, or KITTI's label_2]
    #[arg(long, value_name = "PATH")]
    boxes: Option<PathBuf>,
    /// The KITTI calibration that the labels refer to, or a folder with one for each scan [default: KITTI's calib]
    #[arg(long, value_name = "PATH")]
    calibration: Option<PathBuf>,
    /// The topic to read from an MCAP file that has several of SensorData
    #[arg(long, value_name = "TOPIC")]
    channel: Option<String>,
    /// Take only this scan, counted from 0
    #[arg(long, value_name = "N")]
    frame: Option<u64>,
}

pub struct Frame {
    /// Its place in the recording, from 0.
    pub number: u64,
    pub file: PathBuf,
    pub cloud: LoadedCloud,
    /// Their ids count from 1.
    pub labels: Vec<LabelledBox>,
}

/// The boxes of one file of scans, and their calibration.
#[derive(Clone, PartialEq)]
struct Labels {
    boxes: PathBuf,
    calibration: Option<PathBuf>,
}

pub struct Recording<'a> {
    source: &'a Source,
    scans: Scans,
    /// For each file of scans.
    labels: BTreeMap<PathBuf, Labels>,
    /// The latest that were read.
    read: Option<(Labels, Vec<LabelledBox>)>,
    next_number: u64,
    /// The file of the latest scan, and the number of its first.
    file: (PathBuf, u64),
}

fn named_after(scan: &Path, folder: &Path, ending: &str) -> PathBuf {
    let mut name = scan.file_stem().unwrap_or_default().to_owned();
    name.push(ending);
    folder.join(name)
}

impl Source {
    fn labels_of(&self, scan: &Path) -> Option<Labels> {
        let beside = scan.parent().unwrap_or(Path::new(""));
        let kitti = |folder: &str| named_after(scan, &beside.join("..").join(folder), ".txt");
        let places = match &self.boxes {
            Some(folder) if folder.is_dir() => {
                [".boxes.csv", ".csv", ".txt"].map(|ending| named_after(scan, folder, ending)).into()
            }
            Some(_) => Vec::new(),
            None => vec![named_after(scan, beside, ".boxes.csv"), kitti("label_2")],
        };
        let boxes = self.one_table().cloned().or(places.into_iter().find(|place| place.is_file() && place != scan))?;
        let calibration = match &self.calibration {
            Some(folder) if folder.is_dir() => Some(named_after(scan, folder, ".txt")),
            Some(file) => Some(file.clone()),
            None => Some(kitti("calib")).filter(|file| has_ending(&boxes, "txt") && file.is_file()),
        };
        Some(Labels { boxes, calibration })
    }

    /// The file that has the boxes of all scans.
    fn one_table(&self) -> Option<&PathBuf> {
        self.boxes.as_ref().filter(|path| !path.is_dir())
    }

    /// A recording may lack all boxes unless it `needs_boxes`, but never only some.
    pub fn open(&self, elevation_positive: ElevationSign, needs_boxes: bool) -> Outcome<Recording<'_>> {
        let velodyne = self.scan.join("velodyne");
        let scans = Scans::open(if velodyne.is_dir() { &velodyne } else { &self.scan }, elevation_positive)?;
        let found = scans.files().iter().filter_map(|scan| Some((scan.clone(), self.labels_of(scan)?)));
        let labels: BTreeMap<PathBuf, Labels> = found.collect();
        match scans.files().iter().find(|&scan| !labels.contains_key(scan)) {
            Some(_) if labels.is_empty() && self.boxes.is_none() && !needs_boxes => {
                tell("note", "there are no boxes, so the scene is only the ground");
            }
            // Of a set, one scan may be wanted. It is looked at when it is read.
            Some(scan) if self.frame.is_none() || labels.is_empty() => return Err(self.no_boxes(scan)),
            _ => {}
        }
        let scans = scans.with_channel(self.channel.clone());
        Ok(Recording { source: self, scans, labels, read: None, next_number: 0, file: Default::default() })
    }

    fn no_boxes(&self, scan: &Path) -> Failure {
        let folder = self.boxes.as_deref().or(scan.parent()).unwrap_or(Path::new(""));
        let wanted = named_after(scan, folder, ".boxes.csv");
        let cause = format_args!("has no boxes: there is no {}, nor a file of KITTI's; see --boxes", wanted.display());
        FileError::new(scan, cause).into()
    }
}

impl Recording<'_> {
    /// All files that it may read.
    pub fn inputs(&self) -> impl Iterator<Item = PathBuf> {
        let of_labels = self.labels.values().flat_map(|labels| labels.calibration.iter().chain([&labels.boxes]));
        self.scans.files().iter().chain(of_labels).cloned()
    }

    pub fn next_frame(&mut self) -> Outcome<Option<Frame>> {
        let wanted = self.source.frame;
        while wanted.is_none_or(|wanted| self.next_number <= wanted) {
            let number = self.next_number;
            let Some(cloud) = self.scans.next_scan()? else {
                self.warn_of_unused_boxes();
                let lacking = wanted.or((number == 0).then_some(0));
                return lacking
                    .map_or(Ok(None), |frame| Err(FileError::no_frame(&self.source.scan, number, frame).into()));
            };
            self.next_number += 1;
            if self.file.0 != self.scans.latest_file() {
                self.file = (self.scans.latest_file().into(), number);
            }
            if wanted.is_none_or(|wanted| wanted == number) {
                let (file, mut cloud) = (self.file.0.clone(), LoadedCloud { pose: None, ..cloud });
                if has_ending(&file, "bin") {
                    number_rings_by_order(&mut cloud);
                }
                return Ok(Some(Frame { number, file, cloud, labels: self.boxes(number)? }));
            }
        }
        Ok(None)
    }

    /// At the end of a set.
    fn warn_of_unused_boxes(&self) {
        let table = self.read.as_ref().filter(|_| self.source.one_table().is_some() && self.next_number > 1);
        let last = table.and_then(|(_, boxes)| boxes.iter().filter_map(|labelled| labelled.frame).max());
        if let Some(last) = last.filter(|&last| last >= self.next_number) {
            let rule = "frame is a scan's place in the set, from 0, whatever its name is";
            tell("warning", &format!("there are boxes of frame {last}, but only {} scans; {rule}", self.next_number));
        }
    }

    fn boxes(&mut self, number: u64) -> Outcome<Vec<LabelledBox>> {
        let (file, first_number) = &self.file;
        let Some(labels) = self.labels.get(file) else {
            return if self.labels.is_empty() { Ok(Vec::new()) } else { Err(self.source.no_boxes(file)) };
        };
        let all = match &mut self.read {
            Some((read, boxes)) if read == labels => boxes,
            other => {
                let calibration = labels.calibration.as_deref().map(Calibration::read).transpose()?;
                &other.insert((labels.clone(), read_boxes(&labels.boxes, calibration.as_ref())?)).1
            }
        };
        let is_shared = self.source.one_table().is_some();
        // A scan's own file may also state the number in its name.
        let named = file.file_stem().and_then(|stem| stem.to_str()?.parse().ok());
        let named = named.filter(|_| number == *first_number && all.iter().all(|labelled| labelled.frame == named));
        let mut boxes = boxes_of_frame(all, if is_shared { number } else { named.unwrap_or(number - first_number) });
        let mut ids = BTreeMap::new();
        for (labelled, id) in boxes.iter_mut().zip(1..) {
            labelled.id = *ids.entry(labelled.id).or_insert(id);
        }
        Ok(boxes)
    }
}
