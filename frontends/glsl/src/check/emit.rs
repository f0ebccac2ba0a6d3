//! Constants that operations need, and the precision and uniformity of their results.

use spivot_ir::spirv::{Capability, Decoration, MemoryModel, Scope};
use spivot_ir::{Decorations, Place, Span, Value};

use super::{Checked, Checker, Form, Operand, ensure, fail};
use crate::ty::{Basic, Precision, Ty};

impl Checker<'_> {
    /// The scalar or vector with a small whole number in every component.
    pub fn small_constant(&mut self, ty: Ty, number: u8) -> Value {
        let ty = self.lower(ty);
        self.b.number(ty, number.into())
    }

    /// The operand for a scope.
    pub fn scope(&mut self, scope: Scope) -> Value {
        if scope == Scope::Device && self.has_vulkan_memory_model() {
            self.declare_capability(Capability::VulkanMemoryModelDeviceScope);
        }
        self.b.u32(scope.0)
    }

    pub fn has_vulkan_memory_model(&self) -> bool {
        self.b.memory_model == MemoryModel::Vulkan
    }
}

/// Operands.
impl Checker<'_> {
    /// The operand for a value that was just computed. It gets the decorations of its qualities.
    pub fn result(&mut self, ty: Ty, value: Value, precision: Precision, is_non_uniform: bool, span: Span) -> Operand {
        let precision = if self.takes_precision(ty) { precision } else { Precision::None };
        self.mark(value, precision, is_non_uniform);
        Operand { ty, form: Form::Value(value), precision, is_non_uniform, span }
    }

    /// `result`, with the highest precision of some operands. It is non-uniform if any of them is.
    pub fn result_of<'o>(
        &mut self,
        ty: Ty,
        value: Value,
        from: impl IntoIterator<Item = &'o Operand>,
        span: Span,
    ) -> Operand {
        let (precision, is_non_uniform) = from.into_iter().fold((Precision::None, false), |so_far, operand| {
            (so_far.0.max(operand.precision), so_far.1 || operand.is_non_uniform)
        });
        self.result(ty, value, precision, is_non_uniform, span)
    }

    /// Decorates an instruction. A constant stays as it is.
    pub fn mark(&mut self, value: Value, precision: Precision, is_non_uniform: bool) {
        if !precision.is_relaxed() && !is_non_uniform || self.b[value].place != Place::Local {
            return;
        }
        if precision.is_relaxed() {
            self.relax(value);
        }
        if is_non_uniform {
            self.b.decorate(value, Decoration::NonUniform, &[]);
        }
    }

    pub fn relax(&mut self, value: Value) {
        if self.b[value].decorations == Decorations::NONE {
            self.b[value].decorations = self.relaxed;
        } else {
            self.b.decorate(value, Decoration::RelaxedPrecision, &[]);
        }
    }

    /// The value, if it is a constant or a specialisation constant.
    pub fn early_value(&self, operand: &Operand) -> Option<Value> {
        if let Form::Value(value) = operand.form { self.b.is_early(value).then_some(value) } else { None }
    }

    /// `what` is the subject of the message if it is no constant integer.
    pub fn constant_integer(&mut self, operand: &Operand, what: &str) -> Checked<i64> {
        ensure!(
            self,
            operand.ty.is_integer_scalar(),
            operand.span,
            "{what} must be an integer, not `{}`",
            self.describe(operand.ty)
        );
        match self.early_value(operand).map(|value| self.b.number_of(value)) {
            Some(Some(number)) => Ok(number),
            Some(None) => fail!(self, operand.span, "{what} cannot be a specialisation constant"),
            None => fail!(self, operand.span, "{what} must be a constant expression"),
        }
    }

    pub fn takes_precision(&self, ty: Ty) -> bool {
        match self.innermost(ty) {
            Ty::Image(_) => true,
            other => matches!(other.basic(), Some(Basic::F32 | Basic::I32 | Basic::U32)),
        }
    }
}
