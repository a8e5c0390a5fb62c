//! A comparison as one HTML page that needs no other file.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::occupancy::Grids;
use super::range_image::RangeImage;
use super::tables::{Table, group_table};
use super::{Comparison, Level};
use crate::plot::{Axis, Drawn, GridPicture, Shading};

const STYLE: &str = "
body { background: #101218; color: #cdd2dc; font: 15px/1.45 system-ui, sans-serif; max-width: 1700px; margin: 2em auto; padding: 0 1em }
h1, h2 { color: #fff; font-weight: 600 }
dl { display: grid; grid-template-columns: max-content auto; gap: 0 1em }
dd { margin: 0 }
dd, th:first-child { overflow-wrap: anywhere }
table { border-collapse: collapse; margin: 1.2em 0; font-variant-numeric: tabular-nums }
th, td { padding: .2em .8em; text-align: right; border-bottom: 1px solid #2a2e38 }
th:first-child { text-align: left; padding-left: 0 }
tbody th { font-weight: normal }
.pictures { display: grid; grid-template-columns: repeat(3, 1fr) }
img { width: 100% }
";

const ALL_SCANS: &str = "All scans so far, around the sensor's last place.";

/// A grid of pairs of values, row by row from the bottom.
struct Pairs {
    x: Axis,
    y: Axis,
    cells: Vec<[Option<f64>; 2]>,
    height_px: u32,
    shading: Shading,
    difference: Shading,
}

/// The columns and the rows in which either side has a value; at least one of each.
fn observed_span(cells: &[[Option<f64>; 2]], columns: usize) -> [Range<usize>; 2] {
    let observed = (0..cells.len()).filter(|&at| cells[at] != [None; 2]).map(|at| [at % columns, at / columns]);
    [0, 1].map(|axis| {
        let places = observed.clone().map(|place| place[axis]);
        places.clone().min().unwrap_or(0)..places.max().unwrap_or(0) + 1
    })
}

/// The part of the sphere in which either side has returns, with the left on the left.
fn ranges([real, simulated]: &[RangeImage; 2]) -> Pairs {
    let all: Vec<[Option<f64>; 2]> = real.ranges_m().zip(simulated.ranges_m()).map(Into::into).collect();
    let [columns, rows] = observed_span(&all, real.columns);
    let edge_deg = |at: usize, count: usize| (at as f64 - (count / 2) as f64 - 0.5) * real.cell_deg;
    Pairs {
        x: Axis {
            label: "azimuth, degrees to the left",
            edges: [columns.end, columns.start].map(|at| edge_deg(at, real.columns)),
            cells: columns.len(),
        },
        y: Axis {
            label: "elevation, degrees",
            edges: [rows.start, rows.end].map(|at| edge_deg(at, real.rows)),
            cells: rows.len(),
        },
        cells: rows.flat_map(|row| all[row * real.columns..][columns.clone()].iter().rev().copied()).collect(),
        height_px: 330,
        shading: Shading::Range,
        difference: Shading::Difference { most: 2.0, unit: " m" },
    }
}

/// A square that holds all that either side observed.
fn occupancies(grids: &Grids) -> Pairs {
    let (window, all) = (grids.window, grids.leanings().collect::<Vec<_>>());
    let spans = observed_span(&all, window.side);
    let side = spans[0].len().max(spans[1].len());
    let [column, row] = spans.map(|span| ((span.start + span.end).saturating_sub(side) / 2).min(window.side - side));
    let axis = |label, first: i64| Axis {
        label,
        edges: [first, first + side as i64].map(|cell| cell as f64 * window.cell_m),
        cells: side,
    };
    Pairs {
        x: axis("x, m", window.corner[0] + column as i64),
        y: axis("y, m", window.corner[1] + row as i64),
        cells: (row..row + side).flat_map(|row| &all[row * window.side + column..][..side]).copied().collect(),
        height_px: GridPicture::SQUARE_HEIGHT_PX,
        shading: Shading::Occupancy,
        difference: Shading::Difference { most: 0.5, unit: "" },
    }
}

fn pictures(level: &str, pairs: &Pairs) -> Drawn<Markup> {
    let picture = |title: &str, shading, value: fn([Option<f64>; 2]) -> Option<f64>| -> Drawn<Markup> {
        let (mut png, values) = (Vec::new(), pairs.cells.iter().copied().map(value).collect::<Vec<_>>());
        let Pairs { x, y, height_px, .. } = *pairs;
        GridPicture { title, x, y, values: &values, shading, height_px }.write_png(&mut png)?;
        Ok(html! { img alt={ (level) ": " (title) } src={ "data:image/png;base64," (BASE64_STANDARD.encode(png)) }; })
    };
    let difference = |[real, simulated]: [Option<f64>; 2]| {
        real.or(simulated).map(|_| simulated.unwrap_or_default() - real.unwrap_or_default())
    };
    Ok(html! {
        div.pictures {
            (picture("Real", pairs.shading, |[real, _]| real)?)
            (picture("Simulated", pairs.shading, |[_, simulated]| simulated)?)
            (picture("Simulated minus real", pairs.difference, difference)?)
        }
    })
}

fn table(rows: &Table) -> Markup {
    html! {
        table {
            thead { tr { @for title in &rows[0] { th { (title) } } } }
            tbody { @for row in &rows[1..] { tr { th { (row[0]) } @for cell in &row[1..] { td { (cell) } } } } }
        }
    }
}

/// `names` are those of the real and the simulated side. `verdicts` say how the user's thresholds came out.
pub fn html(comparison: &Comparison, names: [&str; 2], verdicts: &[String]) -> Drawn<String> {
    let report = comparison.report();
    let latest = comparison.latest.as_ref().ok_or("there are no scans")?;
    let shown = [
        (ranges(&latest.images), "The range images of the last scan."),
        (occupancies(&latest.scan), "The last scan, from above."),
        (occupancies(&latest.occupancy), if report.is_set { "The last scan alone." } else { ALL_SCANS }),
    ];
    let objects = &report.point_cloud.objects.each;
    let each = objects.iter().map(|object| (format!("{} {}", object.class, object.name), (&object.figures, None)));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                title { (names[0]) " against " (names[1]) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                h1 { "Comparison of scans" }
                dl { dt { "Real" } dd { (names[0]) } dt { "Simulated" } dd { (names[1]) } }
                p { (report.summary()) " " (Level::CELL_SET) }
                @if !verdicts.is_empty() { ul { @for verdict in verdicts { li { (verdict) } } } }
                @for rows in report.tables() { (table(&rows)) }
                @for ((name, level), (pairs, caption)) in report.levels().into_iter().zip(&shown) {
                    h2 { (name) }
                    p { (caption) " A cell of " (level.cell_size) " " (level.cell_unit) " holds the " (level.cell_value) "." }
                    (pictures(name, pairs)?)
                }
                @if !objects.is_empty() { h2 { "Each object" } (table(&group_table("Object", each))) }
            }
        }
    };
    Ok(page.into_string())
}
