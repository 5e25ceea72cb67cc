//! Which checks are on, and which kernels are exempt from them.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Checks {
    pub bounds: bool,
    pub freed: bool,
    pub uninitialised: bool,
    pub races: bool,
}

impl Checks {
    /// An empty list means all of them.
    pub fn parse(list: &str) -> Result<Self, String> {
        let names = Vec::from_iter(items(list).map(str::to_ascii_lowercase));
        let mut checks = Self::default();
        match names.as_slice() {
            [] => return Self::parse("bounds,freed,uninitialised,races"),
            [only] if only == "none" => return Ok(checks),
            _ => {}
        }
        for name in names {
            *match name.as_str() {
                "bounds" => &mut checks.bounds,
                "freed" => &mut checks.freed,
                "uninitialised" | "uninitialized" => &mut checks.uninitialised,
                "races" => &mut checks.races,
                _ => {
                    return Err(format!(
                        "`{name}` is not a check: list some of bounds, freed, uninitialised and \
                         races, or give `none` alone"
                    ))
                }
            } = true;
        }
        Ok(checks)
    }

    pub fn any(self) -> bool {
        self != Self::default()
    }
}

/// Names of kernels without their arguments. A `*` at the end stands for any text.
#[derive(Debug, Default, PartialEq)]
pub struct Exemptions(Vec<String>);

impl Exemptions {
    pub fn parse(list: &str) -> Result<Self, String> {
        let is_name = |name: &str| {
            let mut letters = name.strip_suffix('*').unwrap_or(name).chars();
            letters.all(|letter| letter.is_alphanumeric() || "_:$.".contains(letter))
        };
        match items(list).find(|name| !is_name(name)) {
            Some(name) => Err(format!(
                "`{name}` is not a kernel's name: leave out its arguments, as in `scale,reduce_*`"
            )),
            None => Ok(Self(items(list).map(str::to_owned).collect())),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `path` is a name with its namespaces, which an exemption may leave out.
    pub fn cover(&self, path: &str) -> bool {
        let inner = path.match_indices("::").map(|(at, _)| &path[at + 2..]);
        std::iter::once(path).chain(inner).any(|name| {
            self.0.iter().any(|wanted| match wanted.strip_suffix('*') {
                Some(start) => name.starts_with(start),
                None => name == wanted,
            })
        })
    }
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(|letter: char| letter == ',' || letter.is_whitespace())
        .filter(|item| !item.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_spelling_of_a_list_gives_its_checks() {
        let mut random = fastrand::Rng::with_seed(26);
        for _ in 0..500 {
            let on = [(); 4].map(|()| random.bool());
            let names = ["bounds", "Freed", "UNINITIALIZED", "races"];
            let chosen = names.into_iter().zip(on).filter(|&(_, is_on)| is_on);
            let mut names = Vec::from_iter(chosen.map(|(name, _)| name));
            names.extend(names.is_empty().then_some("None"));
            random.shuffle(&mut names);
            let separator = [",", ", ", " ", " ,,"][random.usize(..4)];
            let found = Checks::parse(&format!(" {}\r\n", names.join(separator))).unwrap();
            let found = [found.bounds, found.freed, found.uninitialised, found.races];
            assert_eq!(found, on, "{names:?}");
        }
    }

    #[test]
    fn none_beside_a_check_is_ambiguous() {
        assert!(Checks::parse("none,races").unwrap_err().contains("alone"));
    }

    #[test]
    fn an_exemption_covers_whole_names() {
        let exemptions = Exemptions::parse("scale, gpu::reduce_*").unwrap();
        for path in ["scale", "a::b::scale", "gpu::reduce_max"] {
            assert!(exemptions.cover(path), "{path}");
        }
        for path in ["rescale", "scale2", "scale::inner", "reduce_max"] {
            assert!(!exemptions.cover(path), "{path}");
        }
        assert!(Exemptions::parse("scale<float>").is_err());
    }
}
