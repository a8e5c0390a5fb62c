//! The figures of a comparison as tables, for the terminal and the page.

use super::{CloudLevel, Figure, Figures, Group, Level, Report};

/// Rows of cells. The first is the header, and the first cell of each names it.
pub(super) type Table = Vec<Vec<String>>;

/// Figures, and their noise floor if there is one.
type Floored<'a, T> = (&'a T, Option<&'a T>);

fn figure(value: Option<f64>, decimals: usize, unit: &str) -> String {
    value.map_or("n/a".into(), |value| format!("{value:.decimals$}{unit}"))
}

fn score<T>((own, floor): Floored<T>, pick: fn(&T) -> Option<f64>, decimals: usize, unit: &str) -> String {
    let floor = floor.map(|floor| format!(" ({})", figure(pick(floor), decimals, "")));
    figure(pick(own), decimals, unit) + &floor.unwrap_or_default()
}

fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Table {
    [header.map(String::from)].into_iter().chain(rows).map(Vec::from).collect()
}

pub(super) fn group_table<'a>(title: &str, groups: impl IntoIterator<Item = (String, Floored<'a, Group>)>) -> Table {
    let header =
        [title, "Real points", "Simulated", "Count error", "Real intensity", "Simulated", "Median range error"];
    let row = |(name, scores @ (group, _)): (String, Floored<Group>)| {
        [
            name,
            group.real_points.to_string(),
            group.simulated_points.to_string(),
            score(scores, |group| group.count_error_percent, 1, " %"),
            figure(group.real_intensity, 1, ""),
            figure(group.simulated_intensity, 1, ""),
            score(scores, |group| group.median_range_error_m, 3, " m"),
        ]
    };
    table(header, groups.into_iter().map(row))
}

fn well_seen_table<'a>(groups: impl Iterator<Item = (String, Floored<'a, Group>)>) -> Table {
    let title = format!("With {} real points or more", Group::LEAST_POINTS);
    let row = |(name, scores): (String, Floored<Group>)| {
        [
            name,
            scores.0.well_seen_objects.to_string(),
            score(scores, |group| group.median_count_error_percent, 1, " %"),
            score(scores, |group| group.median_object_range_error_m, 3, " m"),
        ]
    };
    let well_seen = groups.filter(|(_, (group, _))| group.well_seen_objects > 0);
    table([&title, "Objects", "Median count error", "Median range error"], well_seen.map(row))
}

fn distribution_table(title: &str, Figures(figures): &Figures) -> Table {
    let row = |&Figure { ref title, real, simulated, noise_floor, .. }: &Figure| {
        [title.clone(), figure(real, 1, ""), figure(simulated, 1, ""), figure(noise_floor, 1, "")]
    };
    let known = figures.iter().filter(|figure| figure.real.or(figure.simulated).is_some());
    table([title, "Real", "Simulated", "Noise floor"], known.map(row))
}

impl Report {
    fn level_table(&self) -> Table {
        let row = |(at, (name, level)): (usize, (&str, &Level))| {
            let scores = (level, self.noise_floor.as_ref().map(|floor| floor.levels()[at].1));
            [
                name.into(),
                format!("{} {}", level.cell_size, level.cell_unit),
                level.cells.to_string(),
                level.observed_cells.to_string(),
                score(scores, |level| Some(level.overall_error), 1, ""),
                score(scores, |level| Some(level.mean_error), 5, ""),
                score(scores, |level| level.barons, 4, ""),
                score(scores, |level| level.pearson, 4, ""),
            ]
        };
        let header = ["Level", "Cell", "Cells", "Observed", "Overall error", "Per cell", "Baron's", "Pearson's"];
        table(header, self.levels().into_iter().enumerate().map(row))
    }

    pub(super) fn tables(&self) -> Vec<Table> {
        let cloud: Floored<CloudLevel> = (&self.point_cloud, self.noise_floor.as_ref().map(|floor| &floor.point_cloud));
        let (objects, floors) = (&cloud.0.objects, cloud.1.map(|floor| &floor.objects));
        let all = (&objects.all, floors.map(|floors| &floors.all));
        let mut figures = vec![
            ["Range-image error, median".into(), score(cloud, |cloud| cloud.median_range_error_m, 3, " m")],
            ["Range-image error, mean".into(), score(cloud, |cloud| cloud.mean_range_error_m, 3, " m")],
            ["Chamfer distance".into(), score(cloud, |cloud| cloud.chamfer_m, 3, " m")],
        ];
        if objects.all.well_seen_objects > 0 {
            figures.extend([
                [
                    format!("Objects with {} real points or more", Group::LEAST_POINTS),
                    all.0.well_seen_objects.to_string(),
                ],
                ["Their mean count error".into(), score(all, |all| all.mean_count_error_percent, 1, " %")],
                ["Their mean intensity error".into(), score(all, |all| all.mean_intensity_error_percent, 1, " %")],
            ]);
        }
        let mut tables = vec![self.level_table(), table(["Point cloud", "Value"], figures)];
        if objects.all.real_points + objects.all.simulated_points > 0 {
            let floor_of = |class| floors.and_then(|floors| floors.classes.get(class));
            let classes = objects.classes.iter().map(|(class, group)| (class.clone(), (group, floor_of(class))));
            let groups = classes.chain([("All".into(), all)]);
            tables.extend([group_table("Objects", groups.clone()), well_seen_table(groups)]);
        }
        if let Some(distributions) = &self.distributions {
            tables.extend(distributions.classes.iter().map(|(class, figures)| distribution_table(class, figures)));
            if distributions.classes.is_empty() {
                tables.push(distribution_table("Objects", &distributions.objects));
            }
            tables.push(distribution_table("Road ahead", &distributions.road));
        }
        tables.retain(|table| table.len() > 1);
        tables
    }
}
