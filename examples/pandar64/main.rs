//! The model against a real Pandar64 frame. `docs/validation-studies.md` has the method and the results.

mod frame;

use std::{fs, path::Path, path::PathBuf, process::ExitCode};

use clap::Parser;
use frame::{Frame, Outcome, Return};
use osiray::SensorConfig;
use osiray::files::clouds::LoadedCloud;
use osiray_analysis::validate::{Comparison, Group, Report, drop_what_the_scene_lacks, html};

/// One plane covers this much well.
const SECTOR_DEG: f64 = 120.0;

/// Compares the model with frame 00 of PandaSet's sequence 001, by Hesai and Scale AI.
#[derive(Parser)]
struct Study {
    /// Holds 001_00.pcd, 001_00_cuboids.csv and poses.json
    folder: PathBuf,
    /// The development kit's pandar64_channel_distribution.csv
    beam_table: PathBuf,
    /// Score the half that is for tuning, and not the other
    #[arg(long)]
    tuning: bool,
    /// How far the labelled boxes stand off their objects, in metres; the default is from the tuning half
    #[arg(long, default_value_t = 0.1, value_name = "M")]
    slack: f64,
    /// Change one setting of the sensor; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Write the report of the beam table with tightened class shapes to this .html file
    #[arg(short, long)]
    output: Option<PathBuf>,
}

/// One way to simulate, scored.
struct Row {
    name: &'static str,
    /// Of the odd columns, which the ground was not fitted to.
    held_out: Report,
    all_columns: Comparison,
    /// With what the scene lacks left in.
    unmasked: Report,
}

impl Row {
    fn cars(&self) -> Group {
        self.all_columns.report().point_cloud.objects.classes.remove("Car").unwrap_or_default()
    }
}

fn compare(frame: &Frame, sides: [&[Return]; 2], is_masked: bool) -> Comparison {
    let [mut real, mut simulated] =
        sides.map(|side| LoadedCloud { points: side.iter().map(|one| one.point).collect(), pose: None });
    if is_masked {
        let is_high: Vec<bool> = sides[0].iter().map(|one| frame.ground.is_cleared_by(one.place_m)).collect();
        drop_what_the_scene_lacks([&mut real, &mut simulated], &is_high);
    }
    let mut comparison = Comparison::default();
    comparison.name_objects(&frame.boxes);
    comparison.add([&real, &simulated]);
    comparison
}

fn those(returns: &[Return], keep: impl Fn(&Return) -> bool) -> Vec<Return> {
    returns.iter().copied().filter(keep).collect()
}

fn score(frame: &Frame, name: &'static str, sides: [&[Return]; 2]) -> Row {
    let [real, simulated] = sides.map(|side| those(side, |one| !one.is_in_even_column()));
    Row {
        name,
        held_out: compare(frame, [&real, &simulated], true).report(),
        all_columns: compare(frame, sides, true),
        unmasked: compare(frame, sides, false).report(),
    }
}

/// The odd columns against the even ones, with the same things left out of both.
fn noise_floor(frame: &Frame, real: &[Return]) -> Row {
    let is_kept =
        |one: &Return| one.point.object_id != osiray_world::NO_OBJECT || !frame.ground.is_cleared_by(one.place_m);
    let halves = |real: &[Return]| {
        let [odd, even] = [false, true].map(|is_even| those(real, |one| one.is_in_even_column() == is_even));
        compare(frame, [&odd, &even], false)
    };
    let masked = halves(&those(real, is_kept));
    Row { name: "Real against real", held_out: masked.report(), all_columns: masked, unmasked: halves(real).report() }
}

impl Study {
    fn simulate(&self, frame: &Frame, settings: &[String], slack_m: f64) -> Outcome<Vec<Return>> {
        frame.simulate(SensorConfig::load_with("hesai-pandar64", &[settings, &self.set].concat())?, slack_m)
    }

    /// The rows of the whole half, and those of its sector.
    fn rows(&self) -> Outcome<[Vec<Row>; 2]> {
        let frame = Frame::read(&self.folder)?;
        let table = format!("scan.calibration={}", self.beam_table.display());
        let loose = self.simulate(&frame, std::slice::from_ref(&table), 0.0)?;
        let shaped = self.simulate(&frame, std::slice::from_ref(&table), self.slack)?;
        let boxed = |slack_m| self.simulate(&frame, &[table.clone(), "world.shapes=box".into()], slack_m);
        let half = |returns: &[Return]| those(returns, |one| frame.is_in_scored_half(one) != self.tuning);
        let real = half(&frame.real);
        let shapes = vec![
            score(&frame, "Boxes", [&real, &half(&boxed(0.0)?)]),
            score(&frame, "Boxes, tightened", [&real, &half(&boxed(self.slack)?)]),
            score(&frame, "Class shapes", [&real, &half(&loose)]),
            score(&frame, "Class shapes, tightened", [&real, &half(&shaped)]),
            noise_floor(&frame, &real),
        ];

        let centre_deg = if self.tuning { 90.0 } else { -90.0 };
        let sector = |returns: &[Return]| {
            those(&half(returns), |one| (one.azimuth_deg() - centre_deg).abs() <= SECTOR_DEG / 2.0)
        };
        let even_grid = |grid: &str| {
            let azimuth =
                format!(r#"scan.azimuth={{"fov_deg": {SECTOR_DEG}, "center_deg": {centre_deg}, "count": 600}}"#);
            self.simulate(&frame, &["scan.channels=null".into(), format!("scan.grid={grid}"), azimuth], self.slack)
        };
        let real = sector(&frame.real);
        let grids = vec![
            score(&frame, "Cartesian", [&real, &sector(&even_grid("cartesian")?)]),
            score(&frame, "Spherical", [&real, &sector(&even_grid("spherical")?)]),
            score(&frame, "Beam table", [&real, &sector(&shaped)]),
            noise_floor(&frame, &real),
        ];
        Ok([shapes, grids])
    }

    fn run(&self) -> Outcome {
        let [shapes, grids] = self.rows()?;
        print_tables("The whole half, with the beam table", &shapes);
        print_tables("Its sector, with tightened class shapes", &grids);
        self.output.as_deref().map_or(Ok(()), |path| write_report(path, &shapes[3]))
    }
}

fn write_report(path: &Path, row: &Row) -> Outcome {
    Ok(fs::write(path, html(&row.all_columns, ["PandaSet 001/00, by Hesai and Scale AI", "hesai-pandar64"], &[])?)?)
}

fn print_tables(title: &str, rows: &[Row]) {
    let number = |value: Option<f64>| value.unwrap_or(f64::NAN);
    let surplus = |group: &Group| 100.0 * (group.simulated_points as f64 / group.real_points as f64 - 1.0);
    let (objects, cars) = (rows[0].all_columns.report().point_cloud.objects.all, rows[0].cars());
    println!(
        "\n{title}: {} real points on objects, {} of them on cars; {} objects have {} or more.\n",
        objects.real_points,
        cars.real_points,
        objects.well_seen_objects,
        Group::LEAST_POINTS
    );
    println!(
        "| | Range error on cars | Points on cars | Points on objects | The same, unmasked | Count error per object | Intensity error per object |"
    );
    println!("|---|---|---|---|---|---|---|");
    for row in rows {
        let (objects, cars) = (row.all_columns.report().point_cloud.objects.all, row.cars());
        println!(
            "| {} | {:.3} m | {:+.1} % | {:+.1} % | {:+.1} % | {:.1} % | {:.0} % |",
            row.name,
            number(cars.median_range_error_m),
            surplus(&cars),
            surplus(&objects),
            surplus(&row.unmasked.point_cloud.objects.all),
            number(objects.mean_count_error_percent),
            number(objects.mean_intensity_error_percent),
        );
    }
    println!(
        "\n| | Chamfer | Range image: overall error | Baron's | Pearson's | Scan grid: overall error | Baron's | Pearson's |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for Row { name, held_out, .. } in rows {
        print!("| {name} | {:.3} m |", number(held_out.point_cloud.chamfer_m));
        for level in [&held_out.point_cloud.image, &held_out.scan_grid] {
            print!(" {:.0} | {:.3} | {:.3} |", level.overall_error, number(level.barons), number(level.pearson));
        }
        println!();
    }
}

fn main() -> ExitCode {
    Study::parse()
        .run()
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[test]
#[ignore = "needs OSIRAY_TEST_DATA"]
fn the_model_stays_as_close_to_the_real_frame_as_the_manual_says() {
    let data = PathBuf::from(std::env::var_os("OSIRAY_TEST_DATA").expect("the folder of outside data"));
    let paths =
        ["", "scans/pandaset", "beams/hesai/pandaset_pandar64_channel_distribution.csv"].map(|path| data.join(path));
    let [shapes, grids] = Study::parse_from(paths).rows().unwrap();
    let errors_m: Vec<f64> = shapes.iter().map(|row| row.cars().median_range_error_m.unwrap()).collect();
    let [boxes_m, tight_boxes_m, shapes_m, tight_shapes_m, floor_m] = errors_m[..] else { panic!("five rows") };
    assert!(shapes_m < 0.6 * boxes_m && tight_shapes_m < 0.6 * tight_boxes_m, "{errors_m:?}");
    assert!(floor_m < tight_shapes_m && tight_shapes_m < 0.15, "{errors_m:?}");
    assert!(shapes[3].all_columns.report().point_cloud.objects.all.count_error_percent.unwrap() < 10.0);
    let image_error = |row: &Row| row.held_out.point_cloud.image.overall_error;
    assert!(image_error(&grids[2]) < image_error(&grids[0]).min(image_error(&grids[1])));
}
