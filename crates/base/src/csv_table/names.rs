//! Finds fields by their names, however those are spelled.

/// The names that a field goes by, the preferred one first. Only their letters and digits count.
pub type Field = &'static [&'static str];

pub fn letters_and_digits(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).collect::<String>().to_lowercase()
}

#[derive(Clone, Copy)]
pub struct Wanted<const N: usize> {
    pub fields: [Field; N],
    pub required: usize,
}

impl<const N: usize> Wanted<N> {
    /// Where each field stands among `names`.
    pub fn places(&self, names: &[impl AsRef<str>]) -> super::Read<Places<N>> {
        let plain: Vec<String> = names.iter().map(|name| letters_and_digits(name.as_ref())).collect();
        let mut places = [None; N];
        for (index, field) in self.fields.iter().enumerate() {
            let Some(name) = field.iter().map(|name| letters_and_digits(name)).find(|name| plain.contains(name)) else {
                if index >= self.required {
                    continue;
                }
                let found: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
                return Err(format!("there is no field \"{}\" among: {:.300}", field[0], found.join(", ")).into());
            };
            places[index] = plain.iter().position(|found| *found == name);
            if places[index] != plain.iter().rposition(|found| *found == name) {
                return Err(format!("there are two fields \"{}\"", field[0]).into());
            }
        }
        Ok(Places(places))
    }
}

#[derive(Clone, Copy)]
pub struct Places<const N: usize>(pub [Option<usize>; N]);

impl<const N: usize> Places<N> {
    pub fn pick(&self, values: &[f64]) -> [f64; N] {
        self.0.map(|place| place.and_then(|place| values.get(place)).copied().unwrap_or(f64::NAN))
    }
}
