//! The directives that the preprocessor leaves to the language: `#version`, `#extension` and `#pragma`.

use smallvec::SmallVec;
use spivot_ir::ErrorKind;
use spivot_preprocess::{Message, Names, Token, TokenKind, Tokens};

use super::{Parser, Pragmas};
use crate::language::{Extension as E, Gate, Language, Options, Stage};

const DESKTOP_VERSIONS: [u16; 13] = [110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460];
const ES_VERSIONS: [u16; 4] = [100, 300, 310, 320];

/// `use_variable_pointers` needs no row: the capability is declared wherever it is needed.
const PRAGMAS: [(&[&str], Pragmas); 3] = [
    (&["use_vulkan_memory_model"], Pragmas::VULKAN_MEMORY_MODEL),
    (&["shader_64bit_indexing"], Pragmas::INDEXING_64_BIT),
    (&["STDGL", "invariant", "(", "all", ")"], Pragmas::INVARIANT_ALL),
];

/// The spellings of the tokens after the directive that starts `tokens`.
fn operands<'a>(tokens: &[Token], names: &'a Names) -> SmallVec<[&'a str; 5]> {
    let spell = |token: &Token| match token.kind {
        TokenKind::Identifier | TokenKind::Number | TokenKind::String => names.get(token.text),
        kind => kind.spelling(),
    };
    let is_inside = |token: &&Token| !matches!(token.kind, TokenKind::DirectiveEnd | TokenKind::End);
    tokens[1..].iter().take_while(is_inside).map(spell).collect()
}

/// The language, and the position after `#version`.
pub fn read_version(tokens: &Tokens, options: &Options, messages: &mut Vec<Message>) -> Option<(Language, usize)> {
    let first = tokens.tokens.first()?;
    let words = (first.kind == TokenKind::Version).then(|| operands(&tokens.tokens, &tokens.names));
    let position = words.as_ref().map_or(0, |words| (words.len() + 2).min(tokens.tokens.len() - 1));
    match language_of(words.as_deref(), options) {
        Ok(language) => Some((language, position)),
        Err(text) => {
            messages.push(Message { kind: Some(ErrorKind::Invalid), span: first.span, text, notes: Vec::new() });
            None
        }
    }
}

fn language_of(words: Option<&[&str]>, options: &Options) -> Result<Language, String> {
    let (number, profile) = match words {
        // WebGL's shaders need not state one.
        None if options.auto_bind => ("100", None),
        None => {
            return Err(
                "the shader needs a `#version` line, such as `#version 450`; or use --auto-bind for a WebGL shader"
                    .into(),
            );
        }
        Some(&[number]) => (number, None),
        Some(&[number, profile]) => (number, Some(profile)),
        Some(_) => return Err("`#version` takes a number, and then perhaps `core`, `compatibility` or `es`".into()),
    };
    let version =
        number.parse().ok().filter(|version| DESKTOP_VERSIONS.contains(version) || ES_VERSIONS.contains(version));
    let version = version.ok_or_else(|| format!("there is no GLSL version `{number}`"))?;
    let is_es = ES_VERSIONS.contains(&version);
    match (profile, is_es && version != 100) {
        (None, false) | (Some("es"), true) => {}
        (Some("core" | "compatibility"), false) if version >= 150 => {}
        (_, true) => return Err(format!("version {version} must be followed by `es`")),
        (Some(profile), false) => return Err(format!("version {version} has no profile `{profile}`")),
    }
    let mut language = Language::new(options, version, is_es);
    language.is_compatibility = profile == Some("compatibility");
    let is_readable = language.since(if options.is_vulkan { 140 } else { 330 }, 310);
    language.is_legacy = options.auto_bind && (!is_readable || version == 330);
    if !is_readable && !language.is_legacy {
        return Err(format!(
            "version {version} is too old for SPIR-V; use --auto-bind to read it as an OpenGL or WebGL shader"
        ));
    }

    let gate = match options.stage {
        Stage::Vertex | Stage::Fragment => Gate::ALWAYS,
        Stage::Geometry | Stage::TessControl | Stage::TessEvaluation => Gate::since(150, 310),
        Stage::Compute => Gate::since(420, 310),
        Stage::Task | Stage::Mesh => Gate::since(450, 320),
        _ => Gate::since(460, u16::MAX),
    };
    if language.allows(gate) {
        Ok(language)
    } else {
        Err(format!("a {} shader {}", options.stage.name(), language.missing(gate)))
    }
}

impl Parser<'_> {
    #[cold]
    pub(super) fn read_directives(&mut self) {
        while let token @ Token { kind: TokenKind::Extension | TokenKind::Pragma | TokenKind::Version, .. } =
            self.token()
        {
            let words = operands(&self.tokens[self.position..], self.names);
            self.position = (self.position + words.len() + 2).min(self.tokens.len() - 1);
            match (token.kind, &words[..]) {
                (TokenKind::Extension, &[name, ":", behaviour]) => self.extension(token, name, behaviour),
                (TokenKind::Extension, _) => _ = self.error(token.span, "expected `#extension NAME : BEHAVIOUR`"),
                (TokenKind::Pragma, words) => self.pragma(token, words),
                _ => _ = self.error(token.span, "`#version` must come before everything else"),
            }
        }
    }

    fn extension(&mut self, token: Token, name: &str, behaviour: &str) {
        match self.language.set_extension(name, behaviour) {
            Ok(None) => {}
            Ok(Some(warning)) => _ = self.report(None, token.span, warning),
            Err(error) => _ = self.error(token.span, error),
        }
        self.has_new_language = true;
        for name in self.classified.drain(..) {
            self.words[name.0 as usize] = None;
        }
    }

    /// The specification has an unknown pragma ignored.
    fn pragma(&mut self, token: Token, words: &[&str]) {
        let Some(&(_, pragma)) = PRAGMAS.iter().find(|row| row.0 == words) else { return };
        if pragma.contains(Pragmas::INDEXING_64_BIT) && !self.language.has(E::EXT_shader_64bit_indexing) {
            self.error(token.span, "this pragma needs the extension GL_EXT_shader_64bit_indexing");
        }
        self.tree.pragmas |= pragma;
    }
}
