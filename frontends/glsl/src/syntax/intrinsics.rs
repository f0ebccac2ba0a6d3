//! The qualifiers and the type specifier of `GL_EXT_spirv_intrinsics`. All have one form.

use spivot_ir::Span;
use spivot_preprocess::TokenKind as T;

use super::{ExprId, ExprList, Parser};
use crate::check::Checked;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntrinsicKind {
    Instruction,
    Mode(OperandsAs),
    Decoration(OperandsAs),
    StorageClass,
    Type,
}

/// What the ending of a keyword says of the operands after the number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandsAs {
    Literals,
    Ids,
    Strings,
}

/// Indexes `Tree::intrinsics`.
#[derive(Clone, Copy, Debug)]
pub struct IntrinsicId(pub usize);

/// `spirv_...(extensions = [...], capabilities = [...], set = "...", id = 1, operands)`.
#[derive(Debug)]
pub struct Intrinsic {
    pub kind: IntrinsicKind,
    pub extensions: Option<ExprList>,
    pub capabilities: Option<ExprList>,
    pub set: Option<ExprId>,
    pub id: Option<ExprId>,
    /// Each with whether it has `spirv_id` before it.
    pub operands: Vec<(ExprId, bool)>,
    pub span: Span,
}

impl Parser<'_> {
    pub(super) fn intrinsic(&mut self, kind: IntrinsicKind) -> Checked<IntrinsicId> {
        let (span, operands) = (self.advance().span, Vec::new());
        let mut read = Intrinsic { kind, extensions: None, capabilities: None, set: None, id: None, operands, span };
        self.expect(T::LeftParen)?;
        loop {
            if self.is(T::Identifier) && self.peek(1).kind == T::Equal && read.operands.is_empty() {
                self.named_operand(&mut read)?;
            } else {
                let is_id = self.is(T::Identifier) && self.names.get(self.token().text) == "spirv_id";
                if is_id {
                    self.advance();
                }
                read.operands.push((self.nested(Self::conditional)?, is_id));
            }
            if !self.eat(T::Comma) {
                break;
            }
        }
        self.expect(T::RightParen)?;
        self.tree.intrinsics.push(read);
        Ok(IntrinsicId(self.tree.intrinsics.len() - 1))
    }

    fn named_operand(&mut self, read: &mut Intrinsic) -> Checked<()> {
        let name = self.advance();
        self.advance();
        let (text, has_opcode) =
            (self.names.get(name.text), matches!(read.kind, IntrinsicKind::Instruction | IntrinsicKind::Type));
        let is_repeated = match text {
            "extensions" => read.extensions.replace(self.requirements()?).is_some(),
            "capabilities" => read.capabilities.replace(self.requirements()?).is_some(),
            "set" if has_opcode => read.set.replace(self.nested(Self::conditional)?).is_some(),
            "id" if has_opcode => read.id.replace(self.nested(Self::conditional)?).is_some(),
            _ => return Err(self.error(name.span, format_args!("this SPIR-V qualifier has no `{text}`"))),
        };
        if is_repeated { Err(self.error(name.span, format_args!("`{text}` is given twice"))) } else { Ok(()) }
    }

    fn requirements(&mut self) -> Checked<ExprList> {
        self.expect(T::LeftBracket)?;
        self.list(T::RightBracket, Self::conditional)
    }
}
