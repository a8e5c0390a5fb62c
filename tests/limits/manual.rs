//! The table of limits against the constants. A comment in each row names them: `<!-- NAME NAME -->`.

use std::fs;

/// The values of the constants of this name, each of which is a number or one number shifted by another.
fn constants(source: &str, name: &str) -> Vec<f64> {
    let value = |rest: &str| {
        let expression = rest.split(['=', ';']).nth(1).unwrap().replace(['_', ' '], "");
        let (number, shift) = expression.split_once("<<").unwrap_or((&expression, "0"));
        number.parse::<f64>().unwrap() * shift.parse::<f64>().unwrap().exp2()
    };
    source.split(&format!("const {name}:")).skip(1).map(value).collect()
}

/// The numbers in a cell, each with the factor of the word after it.
fn figures(cell: &str) -> Vec<f64> {
    let words = Vec::from_iter(cell.split_whitespace().map(|word| word.replace([',', ';'], "")).chain([String::new()]));
    let factor = |unit: &str| match unit {
        "KiB" => 1024.0,
        "MiB" => 1024.0 * 1024.0,
        "GiB" => 1024.0 * 1024.0 * 1024.0,
        "km" => 1e3,
        "million" => 1e6,
        _ => 1.0,
    };
    words.windows(2).filter_map(|pair| Some(pair[0].parse::<f64>().ok()? * factor(&pair[1]))).collect()
}

#[test]
fn the_manual_states_the_limits_that_the_code_has() {
    let manual = fs::read_to_string("docs/limits.md").unwrap();
    let files = ["src", "crates"]
        .into_iter()
        .flat_map(|top| glob::glob(&format!("{top}/**/*.rs")).unwrap())
        .map(|path| fs::read_to_string(path.unwrap()).unwrap());
    let source = String::from_iter(files);
    let rows = manual.lines().filter_map(|line| line.split('|').nth(2)?.split_once("<!--"));
    assert!(rows.clone().count() > 20);
    for (stated, comment) in rows {
        let (figures, names) =
            (figures(stated), Vec::from_iter(comment.split_whitespace().take_while(|&word| word != "-->")));
        assert_eq!(figures.len(), names.len(), "{stated}");
        for (figure, name) in figures.iter().zip(names) {
            assert_eq!(constants(&source, name), [*figure], "{name}");
        }
    }
}
