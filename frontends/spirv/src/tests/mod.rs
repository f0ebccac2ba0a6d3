//! Assembly text in, validated IR out.

mod control_flow;
mod declarations;
mod refusals;

use pretty_assertions::assert_eq;
use spivot_ir::{ErrorKind, Module, Result, text};

/// What a test adds to a compute shader that has the common types and constants, the unknown conditions `%a` and
/// `%b`, the unknown number `%n`, and the variable `%out`.
#[derive(Clone, Copy, Default)]
struct Shader<'a> {
    /// Everything that precedes the types.
    header: &'a str,
    declarations: &'a str,
    /// The blocks of `%main`, after the label `%entry`.
    body: &'a str,
    functions: &'a str,
}

impl<'a> From<&'a str> for Shader<'a> {
    fn from(body: &'a str) -> Shader<'a> {
        Shader { body, ..Shader::default() }
    }
}

impl Shader<'_> {
    fn text(self) -> String {
        let Shader { header, declarations, body, functions } = self;
        let body = if body.is_empty() { "OpReturn" } else { body };
        format!(
            r#"OpCapability Shader OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
            OpName %main "main" OpName %a "a" OpName %b "b" OpName %n "n" OpName %out "out"
            {header}
            %void = OpTypeVoid %bool = OpTypeBool %u32 = OpTypeInt 32 0 %f32 = OpTypeFloat 32
            %vec2 = OpTypeVector %f32 2 %mat2 = OpTypeMatrix %vec2 2 %action = OpTypeFunction %void
            %0 = OpConstant %u32 0 %1 = OpConstant %u32 1 %2 = OpConstant %u32 2
            %a = OpSpecConstantTrue %bool %b = OpSpecConstantTrue %bool %n = OpSpecConstant %u32 1
            %private = OpTypePointer Private %u32 %out = OpVariable %private Private
            {declarations}
            %main = OpFunction %void None %action %entry = OpLabel
            {body}
            OpFunctionEnd
            {functions}"#
        )
    }

    fn words(self) -> Vec<u32> {
        crate::assemble(&self.text()).unwrap().words
    }

    fn read(self) -> Result<Module> {
        read(&self.words())
    }
}

fn read(words: &[u32]) -> Result<Module> {
    let module = crate::read(words, &mut Vec::new())?;
    spivot_ir::validate(&module).map(|()| module)
}

fn lines(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect()
}

/// Compares the functions, whatever their indentation.
#[track_caller]
fn check<'a>(shader: impl Into<Shader<'a>>, expected: &str) {
    let functions = text::print_functions(&shader.into().read().unwrap());
    assert_eq!(lines(&functions), lines(expected));
}

/// Compares the whole module, less the declarations that every test's shader has.
#[track_caller]
fn check_added(shader: Shader, expected: &str) {
    let [empty, full] = [Shader::default(), shader].map(|shader| text::print(&shader.read().unwrap()));
    let (common, mut added) = (lines(&empty), lines(&full));
    added.retain(|line| !common.iter().take_while(|each| !each.starts_with("fn ")).any(|each| each == line));
    assert_eq!(added, lines(expected));
}

/// `place` is how the refused instruction starts in the text.
#[track_caller]
fn check_refused<'a>(shader: impl Into<Shader<'a>>, kind: ErrorKind, place: &str, message: &str) {
    let text = shader.into().text();
    let assembly = crate::assemble(&text).unwrap();
    let error = read(&assembly.words).map(drop).unwrap_err();
    let position = assembly.positions.iter().find(|&&(in_binary, _)| in_binary == error.span.0);
    let found = &text[position.unwrap().1 as usize..];
    assert!(found.starts_with(place), "{error}, at {found:.40}");
    assert!(error.message.contains(message) && error.kind == kind, "{error:?}");
}
