//! What a TIS's file builds on, and what it refuses.

use osiray::config::TisConfig;

use super::*;

#[test]
fn a_file_with_tis_settings_builds_on_the_preset_which_has_no_errors() {
    let (own, preset) = (SensorConfig::load(r#"{"tis": {}}"#).unwrap(), SensorConfig::load("tis").unwrap());
    assert_eq!((&own, &preset.tis), (&preset, &Some(TisConfig::default())));
    assert_eq!(SensorConfig::load(r#"{"tis": null}"#), SensorConfig::load("generic-64"));
    let [first, later] = [0.0, 7.0].map(|time_s| scan(&mut tis(""), &common::truth(time_s, vec![wall(20.0)])));
    assert!(first == later && first[0][osiray_models::tis::Signal::Range] == 20.0);
}

#[test]
fn a_refusal_names_the_key_and_what_is_allowed() {
    for (assignments, expected) in [
        ("tis.max_targets=0", "tis.max_targets: must be from 1 to 100, not 0"),
        ("tis.max_targets=101", "tis.max_targets: must be from 1 to 100"),
        ("tis.max_target=1", "did you mean \"max_targets\"?"),
        ("tis.accuracy_percent=0.4", "tis.accuracy_percent: must be from 0.5 to 5"),
        ("range.max_m=1001", "range.max_m: must be from 0.01 to 1000"),
        ("scan.azimuth.fov_deg=361", "scan.azimuth.fov_deg: must be from 0 to 360"),
        (
            "beam.shape=cone beam.azimuth_width_deg=91",
            "beam.azimuth_width_deg: must be from 0 to 90, which is scan.azimuth.fov_deg",
        ),
        (
            "beam.shape=cone beam.azimuth_width_deg=11 scan.elevation.count=2",
            "must be from 0 to 10, which is scan.elevation.fov_deg",
        ),
        ("beam.shape=pyramid beam.elevation_width_deg=11", "beam.elevation_width_deg: must be from 0 to 10"),
        ("beam.azimuth_width_deg=2", "beam.azimuth_width_deg: must be 0 for a pencil beam"),
        (
            "beam.shape=cone beam.elevation_width_deg=2",
            "beam.elevation_width_deg: must be 0 or equal to azimuth_width_deg",
        ),
        (
            "beam.shape=cone beam.azimuth_width_deg=2 tis.cells.elevation_deg=3",
            "tis.cells.elevation_deg: must be from 0 to 2, the smallest",
        ),
        ("tis.cells.range_m=-1", "tis.cells.range_m: must be from 0 to 100"),
        ("tis.cells.range_m=1e-300", "tis.cells.range_m: must be 0 or at least"),
        ("tis.beams=[]", "tis.beams: is empty"),
        (r#"tis.beams=[{},{"elevation_deg":91}]"#, "tis.beams[1].elevation_deg: must be from -90 to 90"),
        (r#"tis.beams=[{"min_m":200}]"#, "tis.beams[0].min_m: must be from 0 to below 150"),
        (r#"tis.beams=[{"azimuth_width_deg":3}]"#, "tis.beams[0].azimuth_width_deg: must be 0 for a pencil"),
        ("tis.sort_beams=true", "tis.sort_beams: needs tis.beams"),
        ("scan.azimuth.count=20000 tis.max_targets=100", "over the limit of 1048576"),
        ("tis.noise.outgoing_percent=101", "tis.noise.outgoing_percent: must be from 0 to 100"),
        (
            "tis.noise.additive.range_m=1 tis.noise.multiplicative.range_percent=1",
            "cannot be used with tis.noise.additive.range_m",
        ),
        ("tis.drift.gaussian.azimuth_deg=-1", "tis.drift.gaussian.azimuth_deg: must be from 0 to 10"),
        ("tis.slots=random", "expected `closest-first` or `stable`"),
        ("tis.technology=sonar", "tis.responses: has no model for \"sonar\""),
        (
            "tis.response_model=false tis.threshold_db=-90",
            "tis.threshold_db: must be null while tis.response_model is false",
        ),
        (
            r#"tis.responses=[{"class":"lorry","rcs_dbsm":1}]"#,
            "tis.responses[0].class: unknown value `lorry`, expected one of `car`",
        ),
        (r#"tis.responses=[{"class":"car"}]"#, "tis.responses[0]: must have exactly one of rcs_dbsm"),
        (r#"tis.responses=[{"class":"car","id":1,"rcs_dbsm":1}]"#, "tis.responses[0]: must have at most one of id"),
        (
            r#"tis.responses=[{"table":{"alpha_deg":[0],"rcs_dbsm":[]}}]"#,
            "tis.responses[0].table.rcs_dbsm: must have a row",
        ),
        ("lidar.returns=dual", "lidar: is for lidars"),
        ("scan.channels=[1,2]", "scan.channels: is for lidars"),
        ("output.deskew=true", "output.deskew: is for lidars"),
    ] {
        let found =
            SensorConfig::load_with("tis", &assignments.split(' ').collect::<Vec<_>>()).unwrap_err().to_string();
        assert!(found.contains(expected), "{found}");
    }
}

#[test]
fn weather_draws_a_warning() {
    let mut sensor = tis("weather.rain_mm_h=5");
    scan(&mut sensor, &common::truth(0.0, vec![]));
    assert!(sensor.take_warnings().concat().contains("tis.attenuation_db_km"));
}
