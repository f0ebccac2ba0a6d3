//! Groups of words that can stand for each other. In `dictionaries/` a group is a line, and `~` is a space.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use spivot_ir::Op;
use spivot_ir::spirv::Kind;

use crate::Parser;

pub struct Dictionary {
    pub groups: Vec<Vec<Vec<u8>>>,
    /// The groups that have a word.
    pub groups_of: FxHashMap<Vec<u8>, Vec<usize>>,
}

const NUMBERS: &str = include_str!("../../dictionaries/numbers.txt");
const C: &str = include_str!("../../dictionaries/c.txt");

/// A process has one target.
pub fn of(parser: Parser) -> &'static Dictionary {
    static DICTIONARY: OnceLock<Dictionary> = OnceLock::new();
    DICTIONARY.get_or_init(|| {
        let words = match parser {
            Parser::Spirv | Parser::Spvasm => grammar("Op"),
            Parser::Ir => grammar("") + include_str!("../../dictionaries/ir.txt"),
            Parser::Preprocess => [C, include_str!("../../dictionaries/preprocess.txt")].concat(),
            Parser::Glsl => [C, include_str!("../../dictionaries/glsl.txt")].concat(),
            Parser::Metal => [C, include_str!("../../dictionaries/metal.txt")].concat(),
        };
        let spell = |word: &str| word.replace('~', " ").replace("\\n", "\n").replace("\\f", "\x0c").into_bytes();
        let lines = NUMBERS.lines().chain(words.lines());
        let groups: Vec<Vec<_>> = lines.map(|line| line.split(' ').map(spell).collect()).collect();
        let mut groups_of = FxHashMap::<_, Vec<_>>::default();
        for (index, group) in groups.iter().enumerate() {
            group.iter().for_each(|word| groups_of.entry(word.clone()).or_default().push(index));
        }
        Dictionary { groups, groups_of }
    })
}

/// A line for the operations of each class and shape, and one for each enumeration.
fn grammar(prefix: &str) -> String {
    let mut groups = BTreeMap::<String, Vec<String>>::new();
    for info in Op::all() {
        let shape = format!("{:?}", (info.class, info.yields, info.operands().len()));
        groups.entry(shape).or_default().push(format!("{prefix}{}", info.name()));
        let mut operands = info.operands().to_vec();
        while let Some(operand) = operands.pop() {
            if let Kind::Enum(kind) = operand.kind
                && !groups.contains_key(kind.info().name)
            {
                let enumerants = kind.info().enumerants;
                groups.insert(kind.info().name.into(), enumerants.iter().map(|each| each.name().into()).collect());
                operands.extend(enumerants.iter().flat_map(|each| each.operands()));
            }
        }
    }
    groups.values().map(|group| group.join(" ") + "\n").collect()
}
