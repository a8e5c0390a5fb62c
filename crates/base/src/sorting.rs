//! Sorting by a real number.

/// Sorts stably in the order of [`f64::total_cmp`], and asks for each key once.
///
/// The standard sorts are compiled anew for each closure, at some ten kilobytes of machine code each. This is one for all.
pub fn sort_by_number<T>(items: &mut [T], key: impl FnMut(&T) -> f64) {
    let mut sources = order(items.iter().map(key).collect());
    // Follow each cycle of the permutation once.
    for start in 0..items.len() {
        let mut place = start;
        loop {
            let source = std::mem::replace(&mut sources[place], place);
            if source == start || source == place {
                break;
            }
            items.swap(place, source);
            place = source;
        }
    }
}

/// For each place, the index of the key that belongs there.
#[inline(never)]
fn order(keys: Vec<f64>) -> Vec<usize> {
    let mut numbered = Vec::from_iter(keys.into_iter().enumerate());
    numbered.sort_by(|a, b| a.1.total_cmp(&b.1));
    numbered.into_iter().map(|(index, _)| index).collect()
}

#[test]
fn it_agrees_with_the_standard_sort() {
    for count in 0..60 {
        let mut items = Vec::from_iter((0..count).map(|index| (f64::from((index * 37 + count) % 11) - 5.0, index)));
        let mut expected = items.clone();
        expected.sort_by(|a, b| a.0.total_cmp(&b.0));
        sort_by_number(&mut items, |item| item.0);
        assert_eq!(items, expected);
    }
}
