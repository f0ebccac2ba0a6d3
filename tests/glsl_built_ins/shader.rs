//! Compiles one statement at a time, and shows the last instruction that it became as an expression.
//!
//! A constant is shown as its value, and a load of a variable as the variable's name. `*` after an opcode stands for
//! `NonUniform`, and `~` for `RelaxedPrecision`.

use std::collections::HashMap;

use pretty_assertions::assert_eq;
use spivot::{Input, Options, translate};

#[derive(Clone, Copy)]
pub struct Shader {
    pub target: &'static str,
    pub stage: &'static str,
    pub version: &'static str,
    /// Without `GL_`.
    pub extensions: &'static str,
    pub declarations: &'static str,
}

pub const FRAGMENT: Shader =
    Shader { target: "vulkan1.3", stage: "frag", version: "460", extensions: "", declarations: "" };
pub const COMPUTE: Shader = Shader { stage: "comp", ..FRAGMENT };

const VARIABLES: &str = "bool b; bvec2 b2; int i; ivec2 i2; ivec3 i3; ivec4 i4; uint u; uvec2 u2; uvec4 u4;
    float f; vec2 f2; vec3 f3; vec4 f4; mat2 m2;";

impl Shader {
    fn compile(self, statement: &str) -> Result<String, String> {
        let Shader { version, declarations, .. } = self;
        let extensions: String =
            self.extensions.split_whitespace().map(|name| format!("#extension GL_{name} : require\n")).collect();
        let source = format!(
            "#version {version}\n{extensions}precision highp float; precision highp int;\n{VARIABLES}\n{declarations}
            void main() {{ {statement}; }}"
        );
        let mut options = Options::new(self.target.parse().unwrap());
        (options.assembly, options.auto_bind) = (true, true);
        let name = format!("test.{}", self.stage);
        let translation = translate(Input::from(source.as_str()).named(&name), &options);
        translation
            .map(|it| it.output.as_text().unwrap().to_string())
            .map_err(|error| error.diagnostics()[0].render(false))
    }

    #[track_caller]
    pub fn assembly(self, statement: &str) -> String {
        self.compile(statement).unwrap_or_else(|error| panic!("{statement}\n{error}"))
    }

    /// Each line is a statement, ` => `, and its last instruction or `error: ` and a part of the message.
    #[track_caller]
    pub fn check(self, cases: &str) {
        let cases = cases.lines().filter_map(|line| line.trim().split_once(" => "));
        let (mut found, mut wanted) = (String::new(), String::new());
        for (statement, expected) in cases {
            let outcome = match self.compile(statement) {
                Ok(assembly) => Listing::new(&assembly).last(),
                Err(error) if expected.strip_prefix("error: ").is_some_and(|it| error.contains(it)) => expected.into(),
                Err(error) => error,
            };
            found += &format!("{statement} => {outcome}\n");
            wanted += &format!("{statement} => {expected}\n");
        }
        assert!(!wanted.is_empty());
        assert_eq!(found, wanted);
    }

    /// Each line is a statement, ` => `, and an instruction or a part of one that the module must have.
    #[track_caller]
    pub fn check_declared(self, cases: &str) {
        for (statement, expected) in cases.lines().filter_map(|line| line.trim().split_once(" => ")) {
            let assembly = self.assembly(statement);
            assert!(assembly.contains(expected), "{statement} lacks {expected}:\n{assembly}");
        }
    }
}

struct Listing<'a> {
    /// The opcode and operands of each instruction.
    instructions: Vec<Vec<&'a str>>,
    by_id: HashMap<&'a str, usize>,
}

impl<'a> Listing<'a> {
    fn new(assembly: &'a str) -> Self {
        let mut listing = Listing { instructions: Vec::new(), by_id: HashMap::new() };
        for line in assembly.lines().filter(|line| line.contains("Op")) {
            let mut words: Vec<&str> = line.split_whitespace().collect();
            if words.get(1) == Some(&"=") {
                listing.by_id.insert(words.drain(..2).next().unwrap(), listing.instructions.len());
            }
            listing.instructions.push(words);
        }
        listing
    }

    fn last(&self) -> String {
        let is_shown = |index: &usize| !matches!(self.instructions[*index][0], "OpReturn" | "OpFunctionEnd");
        let index = (0..self.instructions.len()).rfind(is_shown).unwrap();
        self.show(index, self.by_id.iter().find(|entry| *entry.1 == index).map_or("", |entry| entry.0))
    }

    fn has(&self, id: &str, decoration: &str) -> bool {
        self.instructions.iter().any(|words| words[..] == ["OpDecorate", id, decoration])
    }

    fn show_operand(&self, word: &str) -> Option<String> {
        let Some(&index) = self.by_id.get(word) else { return Some(word.into()) };
        let op = self.instructions[index][0];
        (!op.starts_with("OpType") && op != "OpExtInstImport").then(|| self.show(index, word))
    }

    fn show(&self, index: usize, id: &str) -> String {
        let words = &self.instructions[index];
        let mut operands: Vec<String> = words[1..].iter().filter_map(|word| self.show_operand(word)).collect();
        let op = match &words[0]["Op".len()..] {
            "Variable" => return id.trim_start_matches('%').into(),
            "Constant" => return operands[0].trim_end_matches(".0").into(),
            "String" => return operands.join(" "),
            "Load" if !operands[0].contains('(') => return operands.remove(0),
            "ConstantComposite" => return format!("[{}]", operands.join(" ")),
            "ExtInst" => operands.remove(0),
            op => op.trim_start_matches("GroupNonUniform").into(),
        };
        let marks =
            [("NonUniform", "*"), ("RelaxedPrecision", "~")].map(|(it, mark)| if self.has(id, it) { mark } else { "" });
        format!("{op}{}({})", marks.concat(), operands.join(", "))
    }
}
