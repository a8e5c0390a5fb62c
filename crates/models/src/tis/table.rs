//! Tables of cross-sections: reading them, and looking a direction up.

use std::path::Path;

use osiray_base::csv_table::{Column, CsvTable, Parsed, at_line, text};
use osiray_base::sorting::sort_by_number;
use osiray_config::ResponseTable;

const ALPHA: Column = Column { names: &["alpha_deg", "alpha"], limits: ResponseTable::ALPHA_DEG };
const BETA: Column = Column { names: &["beta_deg", "beta"], limits: ResponseTable::BETA_DEG };
const RCS: Column = Column { names: &["rcs_dbsm", "rcs"], limits: ResponseTable::RCS_DBSM };

pub fn read(path: &Path) -> Parsed<ResponseTable> {
    let table: ResponseTable = match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "csv" | "tsv" => from_sheet(&CsvTable::new(&text(path)?, &["alpha"], "alpha_deg")?)?,
        "json" => serde_json::from_str(&text(path)?).map_err(|error| error.to_string())?,
        _ => return Err("the name must end in .csv or .json".into()),
    };
    table.check("").map_err(|error| error.to_string())?;
    Ok(table)
}

/// A row for each pair of angles, in any order. Without betas, the table holds at every elevation.
fn from_sheet(csv: &CsvTable) -> Parsed<ResponseTable> {
    let mut rows = if csv.has(&BETA) || csv.width() > 2 {
        csv.rows([&BETA, &ALPHA, &RCS])?
    } else {
        csv.rows([&ALPHA, &RCS])?.into_iter().map(|(line, [alpha, rcs])| (line, [0.0, alpha, rcs])).collect()
    };
    // Adding zero turns -0 into 0.
    rows.sort_by(|(_, a), (_, b)| (a[0] + 0.0).total_cmp(&(b[0] + 0.0)).then((a[1] + 0.0).total_cmp(&(b[1] + 0.0))));
    if let Some([_, (line, [beta, alpha, _])]) = rows.windows(2).find(|pair| pair[0].1[..2] == pair[1].1[..2]) {
        return Err(at_line(*line, format_args!("alpha {alpha} at beta {beta} is listed twice")));
    }
    let [beta_deg, alpha_deg] = [0, 1].map(|axis| {
        let mut angles_deg: Vec<f64> = rows.iter().map(|(_, row)| row[axis]).collect();
        sort_by_number(&mut angles_deg, |&angle_deg| angle_deg);
        angles_deg.dedup();
        angles_deg
    });
    let row = |rows: &[(u64, [f64; 3])]| {
        let (line, [beta, ..]) = rows[0];
        match alpha_deg.iter().enumerate().find(|&(index, &alpha)| rows.get(index).is_none_or(|row| row.1[1] != alpha))
        {
            Some((_, alpha)) => Err(at_line(
                line,
                format_args!("beta {beta} has no row for alpha {alpha}; every beta needs every alpha"),
            )),
            None => Ok(rows.iter().map(|(_, row)| row[2]).collect()),
        }
    };
    let rcs_dbsm = rows.chunk_by(|a, b| a.1[0] == b.1[0]).map(row).collect::<Parsed<_>>()?;
    Ok(ResponseTable { alpha_deg, beta_deg, rcs_dbsm })
}

/// Linear in dBsm between the four neighbours. Alpha goes round the circle, and the outer betas hold beyond the table.
pub fn look_up(table: &ResponseTable, alpha_deg: f64, beta_deg: f64) -> f64 {
    let (alphas, betas) = (&table.alpha_deg, &table.beta_deg);
    let alpha_deg = alpha_deg - 360.0 * ((alpha_deg - alphas[0]) / 360.0).floor();
    let before = |angles: &[f64], angle: f64| angles.partition_point(|&known| known <= angle).saturating_sub(1);
    let share = |angle: f64, from: f64, to: f64| if to > from { ((angle - from) / (to - from)).max(0.0) } else { 0.0 };
    let (column, row) = (before(alphas, alpha_deg), before(betas, beta_deg));
    let (next_column, next_row) = ((column + 1) % alphas.len(), (row + 1).min(betas.len() - 1));
    let across = share(alpha_deg, alphas[column], alphas[next_column] + if next_column == 0 { 360.0 } else { 0.0 });
    let mix = |from: f64, to: f64, share: f64| from + (to - from) * share;
    let [low, high] =
        [row, next_row].map(|row| mix(table.rcs_dbsm[row][column], table.rcs_dbsm[row][next_column], across));
    mix(low, high, share(beta_deg, betas[row], betas[next_row]))
}
