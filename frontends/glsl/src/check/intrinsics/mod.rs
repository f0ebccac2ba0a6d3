//! `GL_EXT_spirv_intrinsics`: qualifiers that state execution modes, decorations and storage classes by their numbers.
//!
//! The IR keeps ids and literals apart and has the grammar put them in order again. So only what the grammar knows can
//! be used, and its operands are checked against it.

mod instructions;
mod operands;
mod types;

use spivot_ir::spirv::{Capability, Decoration, ExecutionMode, StorageClass};
use spivot_ir::{Annotation, Mode, Span, Value};

use super::layout_table::On;
use super::qualifiers::{Qualifiers, Storage};
use super::{Checked, Checker, ensure, fail};
use crate::syntax::{ExprId, ExprList, Intrinsic, IntrinsicId, IntrinsicKind, OperandsAs};
pub use instructions::Instruction;
use operands::{Given, split};

/// What the IR has as part of a type, and so only GLSL's own qualifiers can say.
#[rustfmt::skip]
const LAYOUT_DECORATIONS: [Decoration; 9] = [
    Decoration::Block, Decoration::BufferBlock, Decoration::RowMajor, Decoration::ColMajor, Decoration::ArrayStride,
    Decoration::MatrixStride, Decoration::Offset, Decoration::ArrayStrideIdEXT, Decoration::OffsetIdEXT,
];

/// Extensions, capabilities and execution modes are kept in lists, which are searched.
const MAX_LISTED: usize = 1000;

/// The extensions and capabilities that an intrinsic needs.
#[derive(Clone, Debug, Default)]
pub struct Requirements {
    extensions: Vec<String>,
    capabilities: Vec<Capability>,
}

impl Checker<'_> {
    pub fn intrinsic_qualifier(&mut self, id: IntrinsicId, on: On, read: &mut Qualifiers) -> Checked<()> {
        let syntax = &self.tree.intrinsics[id.0];
        let (requirements, span) = (self.requirements(syntax)?, syntax.span);
        let is_placed = match syntax.kind {
            IntrinsicKind::Instruction => on == On::PARAMETER,
            IntrinsicKind::Mode(_) => on == On::DEFAULT,
            IntrinsicKind::Decoration(OperandsAs::Ids) => !on.intersects(On::DEFAULT | On::POINTEE | On::MEMBER),
            IntrinsicKind::Decoration(_) => !on.intersects(On::DEFAULT | On::POINTEE),
            IntrinsicKind::StorageClass | IntrinsicKind::Type => on.intersects(On::VARIABLE | On::BLOCK),
        };
        ensure!(self, is_placed, span, "this SPIR-V qualifier cannot stand here");
        if syntax.kind == IntrinsicKind::Instruction {
            ensure!(self, read.instruction.is_none(), span, "a function can only be one instruction");
            read.instruction = Some(Box::new(self.instruction_qualifier(syntax, requirements)?));
            return Ok(());
        }
        self.meet(&requirements, span)?;
        let Some((&(number, _), rest)) = syntax.operands.split_first() else {
            return fail!(self, span, "this SPIR-V qualifier needs a number");
        };
        let number = self.literal_number(number)?;
        match syntax.kind {
            IntrinsicKind::Mode(form) => self.intrinsic_mode(ExecutionMode(number), form, rest, span),
            IntrinsicKind::Decoration(form) => {
                self.intrinsic_decoration(Decoration(number), form, rest, span).map(|it| read.decorations.push(it))
            }
            _ => {
                ensure!(self, rest.is_empty(), span, "a storage class has no operands");
                ensure!(self, read.storage.is_none(), span, "this has a storage qualifier already");
                read.storage = Some(self.intrinsic_storage(StorageClass(number), span)?);
                Ok(())
            }
        }
    }

    fn requirements(&mut self, syntax: &Intrinsic) -> Checked<Requirements> {
        let (mut found, tree) = (Requirements::default(), self.tree);
        let listed = |list: Option<ExprList>| tree.list(list.unwrap_or_default());
        self.check_listed(listed(syntax.extensions).len() + listed(syntax.capabilities).len(), syntax.span)?;
        for &id in listed(syntax.extensions) {
            found.extensions.push(self.literal_string(id)?);
        }
        for &id in listed(syntax.capabilities) {
            let capability = Capability(self.literal_number(id)?);
            self.known(capability.info(), "capability", capability.0, tree[id].span)?;
            found.capabilities.push(capability);
        }
        Ok(found)
    }

    fn check_listed(&mut self, count: usize, span: Span) -> Checked<()> {
        let text = format_args!("there are more than {MAX_LISTED} SPIR-V requirements and execution modes");
        if count > MAX_LISTED { Err(self.over_limit(span, text)) } else { Ok(()) }
    }

    fn meet(&mut self, requirements: &Requirements, span: Span) -> Checked<()> {
        self.check_listed(self.b.origin.extensions.len() + self.modes.list.len(), span)?;
        requirements.extensions.iter().for_each(|name| self.declare_extension(name));
        requirements.capabilities.iter().for_each(|&capability| self.declare_capability(capability));
        Ok(())
    }

    /// The grammar's row for a number.
    fn known<T>(&mut self, row: Option<T>, what: &str, number: u32, span: Span) -> Checked<T> {
        row.ok_or_else(|| {
            self.unsupported(span, format_args!("{what} {number} is not in the SPIR-V that spivot knows"))
        })
    }

    fn qualifier_operands(&mut self, form: OperandsAs, list: &[(ExprId, bool)]) -> Checked<Vec<Given>> {
        let operand = |&(id, is_id): &(ExprId, bool)| match form {
            OperandsAs::Literals if !is_id => self.expression(id).and_then(|operand| self.literal(&operand)),
            OperandsAs::Strings => self.literal_string(id).map(Given::String),
            _ => self.global_id(id).map(Given::Id),
        };
        list.iter().map(operand).collect()
    }

    /// A constant expression, or a whole global variable.
    fn global_id(&mut self, id: ExprId) -> Checked<Value> {
        let operand = self.expression(id)?;
        let is_global = |root: &Value| self.b[*root].place == spivot_ir::Place::Global;
        let variable = operand.place().filter(|place| place.path.is_empty() && place.swizzle.is_empty());
        let found = variable.map(|place| place.root).filter(is_global).or(self.early_value(&operand));
        found.ok_or_else(|| self.error(operand.span, "this must be a constant expression or a global variable"))
    }

    fn intrinsic_mode(
        &mut self,
        kind: ExecutionMode,
        form: OperandsAs,
        list: &[(ExprId, bool)],
        span: Span,
    ) -> Checked<()> {
        if matches!(kind, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId) {
            return Err(self.unsupported(span, "a workgroup's size must be stated by `layout(local_size_x = ...) in;`"));
        }
        let (row, given) =
            (self.known(kind.info(), "execution mode", kind.0, span)?, self.qualifier_operands(form, list)?);
        self.check_operands(row.operands(), &given, kind, span)?;
        let (args, literals) = split(&given);
        if !self.modes.list.iter().any(|old| (old.kind, &old.args, &old.literals) == (kind, &args, &literals)) {
            self.modes.list.push(Mode { kind, args, literals, span });
        }
        Ok(())
    }

    fn intrinsic_decoration(
        &mut self,
        kind: Decoration,
        form: OperandsAs,
        list: &[(ExprId, bool)],
        span: Span,
    ) -> Checked<Annotation> {
        if LAYOUT_DECORATIONS.contains(&kind) {
            return Err(self.unsupported(span, format_args!("the decoration {kind} must come from a layout qualifier")));
        }
        let (row, given) = (self.known(kind.info(), "decoration", kind.0, span)?, self.qualifier_operands(form, list)?);
        self.check_operands(row.operands(), &given, kind, span)?;
        let (args, literals) = split(&given);
        Ok(Annotation { kind, args: args.into(), literals: literals.into() })
    }

    fn intrinsic_storage(&mut self, space: StorageClass, span: Span) -> Checked<Storage> {
        let refusal = format_args!("the storage class {space} has no storage qualifier in GLSL to stand for");
        Storage::of_space(space).ok_or_else(|| self.unsupported(span, refusal))
    }
}
