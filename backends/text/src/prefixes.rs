//! Lists of prefixes that every name is tried against.

pub struct Prefixes {
    all: &'static [&'static str],
    /// For each of the first three places, a bit for each byte that a prefix allows there. That rules most names out.
    allowed: [u64; 3],
}

impl Prefixes {
    pub const fn new(all: &'static [&'static str]) -> Prefixes {
        let (mut allowed, mut step) = ([0; 3], 0);
        while step < 3 * all.len() {
            let (prefix, place) = (all[step / 3].as_bytes(), step % 3);
            allowed[place] |= if place < prefix.len() { bit(prefix[place]) } else { u64::MAX };
            step += 1;
        }
        Prefixes { all, allowed }
    }

    /// What follows the first of them that the name starts with.
    #[inline]
    pub fn strip<'a>(&self, name: &'a str) -> Option<&'a str> {
        if self.may_start(name.as_bytes()) {
            self.all.iter().find_map(|prefix| name.strip_prefix(prefix))
        } else {
            None
        }
    }

    #[inline]
    pub fn start(&self, name: &str) -> bool {
        self.strip(name).is_some()
    }

    /// False only if none of them starts the name.
    #[inline]
    pub fn may_start(&self, name: &[u8]) -> bool {
        let Some(first) = name.first_chunk::<3>() else { return true };
        first.iter().zip(self.allowed).fold(true, |may, (&byte, allowed)| may & (allowed & bit(byte) != 0))
    }
}

const fn bit(byte: u8) -> u64 {
    1 << (byte % 64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefixes_of_any_length_are_found() {
        let prefixes = Prefixes::new(&["M_", "gl_", "webgl_"]);
        let rests = ["M_", "M_PI", "gl_x", "webgl_", "webgl", "ge_", "M", ""].map(|name| prefixes.strip(name));
        assert_eq!(rests, [Some(""), Some("PI"), Some("x"), Some(""), None, None, None, None]);
    }
}
