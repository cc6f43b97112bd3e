//! The symbols, radii and conventional colors of the chemical elements.

use std::sync::LazyLock;

/// The atomic number, or zero for an unknown element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChemicalElement(u8);

const SYMBOLS: &str = "? H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br \
    Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W Re \
    Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm Md No Lr";

/// The van der Waals radius (Bondi 1964, supplemented by Mantina et al. 2009), the covalent radius
/// (Cordero et al. 2008), and a color based on the CPK convention.
type ElementProperties = (f32, f32, u32);

/// For an element without a published van der Waals radius or a conventional color.
const DEFAULT_RADIUS: f32 = 2.0;
const DEFAULT_COLOR: u32 = 0xd98cc4;
const DEFAULT_PROPERTIES: ElementProperties = (DEFAULT_RADIUS, 1.5, DEFAULT_COLOR);

#[rustfmt::skip]
const PROPERTIES: &[(&str, ElementProperties)] = &[
    ("H", (1.20, 0.31, 0xf0f0f0)), ("He", (1.40, 0.28, 0xb8ecec)), ("Li", (1.82, 1.28, 0xbf85f0)),
    ("Be", (1.53, 0.96, 0xb4e04a)), ("B", (1.92, 0.84, 0xf0b0a8)), ("C", (1.70, 0.76, 0x9c9c9c)),
    ("N", (1.55, 0.71, 0x4468e8)), ("O", (1.52, 0.66, 0xe03830)), ("F", (1.47, 0.57, 0x9ade62)),
    ("Ne", (1.54, 0.58, 0xa8dcec)), ("Na", (2.27, 1.66, 0xa066e6)), ("Mg", (1.73, 1.41, 0x7ede3c)),
    ("Al", (1.84, 1.21, 0xb8a8a8)), ("Si", (2.10, 1.11, 0xe6c49c)), ("P", (1.80, 1.07, 0xf08c28)),
    ("S", (1.80, 1.05, 0xecd23c)), ("Cl", (1.75, 1.02, 0x3cd23c)), ("Ar", (1.88, 1.06, 0x84ccdc)),
    ("K", (2.75, 2.03, 0x8a48cc)), ("Ca", (2.31, 1.76, 0x52c060)), ("Sc", (DEFAULT_RADIUS, 1.70, DEFAULT_COLOR)),
    ("Ti", (DEFAULT_RADIUS, 1.60, DEFAULT_COLOR)), ("V", (DEFAULT_RADIUS, 1.53, DEFAULT_COLOR)), ("Cr", (DEFAULT_RADIUS, 1.39, DEFAULT_COLOR)),
    ("Mn", (DEFAULT_RADIUS, 1.39, 0x9c7cc4)), ("Fe", (DEFAULT_RADIUS, 1.32, 0xd86c34)), ("Co", (DEFAULT_RADIUS, 1.26, 0xe890a0)),
    ("Ni", (1.63, 1.24, 0x58c858)), ("Cu", (1.40, 1.32, 0xc48038)), ("Zn", (1.39, 1.22, 0x8084b0)),
    ("Ga", (1.87, 1.22, DEFAULT_COLOR)), ("Ge", (2.11, 1.20, DEFAULT_COLOR)), ("As", (1.85, 1.19, 0xb884dc)),
    ("Se", (1.90, 1.20, 0xf0a428)), ("Br", (1.85, 1.20, 0xa03028)), ("Kr", (2.02, 1.16, 0x60b4cc)),
    ("Rb", (3.03, 2.20, 0x7038ac)), ("Sr", (2.49, 1.95, 0x38c838)), ("Y", (DEFAULT_RADIUS, 1.90, DEFAULT_COLOR)),
    ("Zr", (DEFAULT_RADIUS, 1.75, DEFAULT_COLOR)), ("Nb", (DEFAULT_RADIUS, 1.64, DEFAULT_COLOR)), ("Mo", (DEFAULT_RADIUS, 1.54, 0x58b0b0)),
    ("Tc", (DEFAULT_RADIUS, 1.47, DEFAULT_COLOR)), ("Ru", (DEFAULT_RADIUS, 1.46, DEFAULT_COLOR)), ("Rh", (DEFAULT_RADIUS, 1.42, DEFAULT_COLOR)),
    ("Pd", (1.63, 1.39, DEFAULT_COLOR)), ("Ag", (1.72, 1.45, 0xc4c4c8)), ("Cd", (1.58, 1.44, 0xf0d490)),
    ("In", (1.93, 1.42, DEFAULT_COLOR)), ("Sn", (2.17, 1.39, DEFAULT_COLOR)), ("Sb", (2.06, 1.39, DEFAULT_COLOR)),
    ("Te", (2.06, 1.38, DEFAULT_COLOR)), ("I", (1.98, 1.39, 0x902c98)), ("Xe", (2.16, 1.40, 0x489cac)),
    ("Cs", (3.43, 2.44, DEFAULT_COLOR)), ("Ba", (2.68, 2.15, 0x28b030)), ("La", (DEFAULT_RADIUS, 2.07, DEFAULT_COLOR)),
    ("Ce", (DEFAULT_RADIUS, 2.04, DEFAULT_COLOR)), ("Pr", (DEFAULT_RADIUS, 2.03, DEFAULT_COLOR)), ("Nd", (DEFAULT_RADIUS, 2.01, DEFAULT_COLOR)),
    ("Pm", (DEFAULT_RADIUS, 1.99, DEFAULT_COLOR)), ("Sm", (DEFAULT_RADIUS, 1.98, DEFAULT_COLOR)), ("Eu", (DEFAULT_RADIUS, 1.98, DEFAULT_COLOR)),
    ("Gd", (DEFAULT_RADIUS, 1.96, DEFAULT_COLOR)), ("Tb", (DEFAULT_RADIUS, 1.94, DEFAULT_COLOR)), ("Dy", (DEFAULT_RADIUS, 1.92, DEFAULT_COLOR)),
    ("Ho", (DEFAULT_RADIUS, 1.92, DEFAULT_COLOR)), ("Er", (DEFAULT_RADIUS, 1.89, DEFAULT_COLOR)), ("Tm", (DEFAULT_RADIUS, 1.90, DEFAULT_COLOR)),
    ("Yb", (DEFAULT_RADIUS, 1.87, DEFAULT_COLOR)), ("Lu", (DEFAULT_RADIUS, 1.87, DEFAULT_COLOR)), ("Hf", (DEFAULT_RADIUS, 1.75, DEFAULT_COLOR)),
    ("Ta", (DEFAULT_RADIUS, 1.70, DEFAULT_COLOR)), ("W", (DEFAULT_RADIUS, 1.62, DEFAULT_COLOR)), ("Re", (DEFAULT_RADIUS, 1.51, DEFAULT_COLOR)),
    ("Os", (DEFAULT_RADIUS, 1.44, DEFAULT_COLOR)), ("Ir", (DEFAULT_RADIUS, 1.41, DEFAULT_COLOR)), ("Pt", (1.75, 1.36, 0xccccdc)),
    ("Au", (1.66, 1.36, 0xf0c830)), ("Hg", (1.55, 1.32, 0xb4b4cc)), ("Tl", (1.96, 1.45, DEFAULT_COLOR)),
    ("Pb", (2.02, 1.46, 0x5c5e66)), ("Bi", (2.07, 1.48, DEFAULT_COLOR)), ("Po", (1.97, 1.40, DEFAULT_COLOR)),
    ("At", (2.02, 1.50, DEFAULT_COLOR)), ("Rn", (2.20, 1.50, DEFAULT_COLOR)), ("Fr", (3.48, 2.60, DEFAULT_COLOR)),
    ("Ra", (2.83, 2.21, DEFAULT_COLOR)), ("Ac", (DEFAULT_RADIUS, 2.15, DEFAULT_COLOR)), ("Th", (DEFAULT_RADIUS, 2.06, DEFAULT_COLOR)),
    ("Pa", (DEFAULT_RADIUS, 2.00, DEFAULT_COLOR)), ("U", (1.86, 1.96, 0x308ce8)), ("Np", (DEFAULT_RADIUS, 1.90, DEFAULT_COLOR)),
    ("Pu", (DEFAULT_RADIUS, 1.87, DEFAULT_COLOR)), ("Am", (DEFAULT_RADIUS, 1.80, DEFAULT_COLOR)), ("Cm", (DEFAULT_RADIUS, 1.69, DEFAULT_COLOR)),
];

static TABLE: LazyLock<Vec<(&str, ElementProperties)>> = LazyLock::new(|| {
    let find_properties = |symbol| {
        PROPERTIES.iter().find(|(candidate, _)| *candidate == symbol).map_or(DEFAULT_PROPERTIES, |found| found.1)
    };
    SYMBOLS.split(' ').map(|symbol| (symbol, find_properties(symbol))).collect()
});

impl ChemicalElement {
    pub const HYDROGEN: Self = Self(1);
    pub const CARBON: Self = Self(6);

    /// Case-insensitive. Deuterium maps to hydrogen.
    pub fn from_symbol(symbol: &[u8]) -> Option<Self> {
        if symbol.eq_ignore_ascii_case(b"D") {
            return Some(Self::HYDROGEN);
        }
        let found = TABLE[1..].iter().position(|(candidate, _)| candidate.as_bytes().eq_ignore_ascii_case(symbol));
        found.map(|index| Self(index as u8 + 1))
    }

    pub fn symbol(self) -> &'static str {
        TABLE[usize::from(self.0)].0
    }

    pub fn van_der_waals_radius(self) -> f32 {
        self.properties().0
    }

    pub fn covalent_radius(self) -> f32 {
        self.properties().1
    }

    /// `0xrrggbb`, encoded as sRGB.
    pub fn color(self) -> u32 {
        self.properties().2
    }

    fn properties(self) -> ElementProperties {
        TABLE[usize::from(self.0)].1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn maps_symbols_to_atomic_numbers() {
        let numbers = ["c", "FE", "Br", "D", "W", "U", "Lr", "Q"]
            .map(|value| ChemicalElement::from_symbol(value.as_bytes()).map(|value| value.0));
        assert_eq!(numbers, [Some(6), Some(26), Some(35), Some(1), Some(74), Some(92), Some(103), None]);
        assert!(PROPERTIES.iter().all(|(symbol, _)| ChemicalElement::from_symbol(symbol.as_bytes()).is_some()));
    }
}
