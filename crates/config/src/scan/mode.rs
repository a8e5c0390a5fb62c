//! The mode that an Ouster's metadata states. It becomes settings, since the clock and the FMU need the rate too.

use serde_json::Value;

use super::{ScanConfig, Window};
use crate::{ConfigError, MAX_BEAMS};
use osiray_base::csv_table::{Parsed, bounded, text};

#[derive(Default)]
struct Mode {
    /// Of a whole turn.
    columns: Option<u32>,
    rate_hz: Option<f64>,
    /// Opposite the first column.
    center_deg: f64,
    window: Option<Window>,
    warning: Option<String>,
}

impl ScanConfig {
    /// Takes from the calibration file what it states and the user has not typed. May give a warning.
    pub(crate) fn adopt_mode(&mut self, typed: &Value) -> Result<Option<String>, ConfigError> {
        let is_ouster = |ending: &std::ffi::OsStr| ending.eq_ignore_ascii_case("json");
        let Some(path) = self.calibration.as_deref().filter(|path| path.extension().is_some_and(is_ouster)) else {
            return Ok(None);
        };
        // A file that cannot be read is refused when its beams are wanted.
        let Some(metadata) = text(path).ok().and_then(|text| serde_json::from_str(&text).ok()) else { return Ok(None) };
        let in_file = |reason| format!("{}: {reason}", path.display());
        let mode = Mode::of(&metadata).map_err(|reason| ConfigError::setting("scan.calibration", in_file(reason)))?;

        let is_open = |key: &str| typed.pointer(&format!("/scan/{key}")).is_none();
        if let Some(rate_hz) = mode.rate_hz.filter(|_| is_open("rate_hz")) {
            self.rate_hz = rate_hz;
        }
        if let Some(columns) = mode.columns {
            self.azimuth.count = if is_open("azimuth/count") { columns } else { self.azimuth.count };
        }
        // A user who says where the sensor looks has replaced the file's word on that.
        if is_open("azimuth/fov_deg") && is_open("azimuth/center_deg") && is_open("window") {
            self.window = mode.window;
        }
        if is_open("azimuth/fov_deg") && mode.columns.is_some() {
            self.azimuth.fov_deg = 360.0;
            self.azimuth.center_deg =
                if is_open("azimuth/center_deg") { mode.center_deg } else { self.azimuth.center_deg };
        }
        Ok(mode.warning.map(in_file))
    }
}

impl Mode {
    fn of(metadata: &Value) -> Parsed<Self> {
        // Old firmware leaves the text of an error in place of a section that it does not know.
        let field = |sections: &[&str], name: &str| {
            let nested = sections.iter().map(|&section| &metadata[section][name]);
            nested.chain([&metadata[name]]).find(|value| !value.is_null())
        };
        let format = |name| field(&["lidar_data_format", "data_format"], name);
        let config = |name| field(&["config_params"], name);

        let named = config("lidar_mode").filter(|&name| name != "UNKNOWN").map(columns_and_rate).transpose()?;
        let framed =
            format("columns_per_frame").map(|value| columns("columns_per_frame", value.as_f64())).transpose()?;
        let mut mode = Self { columns: named.map(|named| named.0).or(framed), ..Self::default() };
        mode.rate_hz = match named {
            Some((_, rate_hz)) => Some(rate_hz),
            // The maker's software writes 0 for a rate that it does not know.
            None => format("fps").filter(|&fps| fps != 0).map(|fps| rate("fps", fps.as_f64())).transpose()?,
        };
        if let Some((columns, framed)) = mode.columns.zip(framed).filter(|(columns, framed)| columns != framed) {
            mode.warning =
                Some(format!("lidar_mode has {columns} columns and columns_per_frame {framed}; the mode counts"));
        }

        // The first column lies along the x axis of the lidar's frame, which as a rule points backwards.
        let transform = field(&["lidar_intrinsics"], "lidar_to_sensor_transform");
        let x_axis = transform.and_then(|rows| rows[0].as_f64().zip(rows[4].as_f64()));
        let first_deg = x_axis.map_or(180.0, |(x, y)| libm::atan2(y + 0.0, x).to_degrees());
        mode.center_deg = first_deg - 180.0;
        let window = match (format("column_window"), config("azimuth_window")) {
            (Some(window), _) => Some(column_window(window, framed.or(mode.columns))?),
            (None, window) => window.map(azimuth_window).transpose()?,
        };
        mode.window = window.filter(|window| window.fov_deg < 360.0).map(|window| Window {
            center_deg: (first_deg + window.center_deg + 180.0).rem_euclid(360.0) - 180.0,
            ..window
        });
        Ok(mode)
    }
}

fn columns(name: &str, count: Option<f64>) -> Parsed<u32> {
    let count = count.filter(|count| count.fract() == 0.0).ok_or_else(|| format!("{name} must be a whole number"))?;
    bounded(name, count, 1.0, MAX_BEAMS as f64).map(|count| count as u32)
}

fn rate(name: &str, rate_hz: Option<f64>) -> Parsed<f64> {
    bounded(name, rate_hz.ok_or_else(|| format!("{name} must be a number"))?, 0.1, 100_000.0)
}

fn columns_and_rate(name: &Value) -> Parsed<(u32, f64)> {
    let numbers = name
        .as_str()
        .and_then(|name| name.split_once(['x', 'X']))
        .and_then(|(columns, rate)| Some((columns.trim().parse::<f64>().ok()?, rate.trim().parse::<f64>().ok()?)));
    let (count, rate_hz) =
        numbers.ok_or_else(|| format!("lidar_mode must be such as \"1024x10\", not {:.40}", name.to_string()))?;
    Ok((columns("lidar_mode's columns", Some(count))?, rate("lidar_mode's rate", Some(rate_hz))?))
}

fn ends(name: &str, window: &Value, limit: f64) -> Parsed<[f64; 2]> {
    let [first, last]: [f64; 2] =
        serde_json::from_value(window.clone()).map_err(|_| format!("{name} must be a list of two numbers"))?;
    Ok([bounded(name, first, 0.0, limit)?, bounded(name, last, 0.0, limit)?])
}

/// In the lidar's frame. Columns count clockwise, both ends are included, and the last may come before the first.
fn column_window(window: &Value, columns: Option<u32>) -> Parsed<Window> {
    let columns = f64::from(columns.ok_or("column_window needs lidar_mode or columns_per_frame")?);
    let [first, last] = ends("column_window", window, columns - 1.0)?;
    let steps = (last - first).rem_euclid(columns);
    Ok(Window { fov_deg: 360.0 * (steps + 1.0) / columns, center_deg: -360.0 * (first + steps / 2.0) / columns })
}

/// In the lidar's frame, counter-clockwise. Firmware 1.13 counts hundredths of a degree, and later ones thousandths.
fn azimuth_window(window: &Value) -> Parsed<Window> {
    let [first, last] = ends("azimuth_window", window, 360_000.0)?;
    let per_degree = if first.max(last) <= 36_000.0 { 100.0 } else { 1000.0 };
    let fov_deg = (last - first) / per_degree + if last > first { 0.0 } else { 360.0 };
    Ok(Window { fov_deg, center_deg: first / per_degree + fov_deg / 2.0 })
}
