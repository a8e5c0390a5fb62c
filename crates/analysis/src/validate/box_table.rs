//! Boxes as a table that [`read_boxes`](super::read_boxes) and spreadsheets read.

use super::LabelledBox;

/// The first line. A table of several scans has `frame` before these.
pub const BOX_COLUMNS: &str = "id,class,x,y,z,length,width,height,yaw,pitch,roll";

/// In quotes. A spreadsheet would run what starts like a formula, and an apostrophe makes it text.
fn text_cell(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<i64>().is_err();
    format!("\"{}{}\"", if is_formula { "'" } else { "" }, text.replace(char::is_control, " ").replace('"', "\"\""))
}

impl LabelledBox {
    /// The cells under [`BOX_COLUMNS`].
    pub fn row(&self) -> String {
        let angles_rad = [self.yaw_rad, self.pitch_rad, self.roll_rad].map(|angle| angle % std::f64::consts::TAU);
        let numbers = self.centre_m.iter().chain(&self.size_m).chain(&angles_rad).map(|value| format!("{value:.6}"));
        Vec::from_iter([text_cell(&self.name), text_cell(&self.class)].into_iter().chain(numbers)).join(",")
    }
}
