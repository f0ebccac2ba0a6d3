//! Operators, swizzles and templates, with no more parentheses than a reader needs.

use std::fmt::Write;

use spivot_ir::{Contents, Decorations, Module, Op, OpSet, Place, Scalar, Type, TypeData, Value, unsupported};

use crate::plan::written_operands;
use crate::{Dialect, Form, Name, Writer};

/// How tightly an expression binds. An expression gets parentheses in a context that is higher than its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Any,
    Conditional,
    Or,
    And,
    Bitwise,
    Comparison,
    Shift,
    Sum,
    Product,
    Unary,
    Postfix,
}

/// An operator, its precedence, and that of its left and right operands. Compilers warn of `a && b || c` and
/// `a + b << c`, and people misread them, so those get parentheses too.
type Binary = (&'static str, Precedence, Precedence, Precedence);

#[rustfmt::skip]
pub(crate) fn binary_operator(op: Op) -> Option<Binary> {
    use Precedence::*;
    let sum = |symbol| (symbol, Sum, Sum, Product);
    let product = |symbol| (symbol, Product, Product, Unary);
    let comparison = |symbol| (symbol, Comparison, Sum, Sum);
    let bitwise = |symbol, own| (symbol, own, Unary, Unary);
    Some(match op {
        Op::IAdd | Op::FAdd => sum("+"),
        Op::ISub | Op::FSub => sum("-"),
        Op::IMul | Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar | Op::VectorTimesMatrix
        | Op::MatrixTimesVector | Op::MatrixTimesMatrix => product("*"),
        Op::UDiv | Op::SDiv | Op::FDiv => product("/"),
        // The sign of `%` is that of `SRem` in C++ and that of `SMod` in GLSL. Each backend lowers the other.
        Op::UMod | Op::SRem | Op::SMod => product("%"),
        Op::ShiftLeftLogical => bitwise("<<", Shift),
        Op::ShiftRightLogical | Op::ShiftRightArithmetic => bitwise(">>", Shift),
        Op::BitwiseAnd => bitwise("&", Bitwise),
        Op::BitwiseOr => bitwise("|", Bitwise),
        Op::BitwiseXor => bitwise("^", Bitwise),
        Op::LogicalAnd => ("&&", And, And, Comparison),
        Op::LogicalOr => ("||", Or, Comparison, Comparison),
        Op::IEqual | Op::FOrdEqual | Op::LogicalEqual | Op::PtrEqual => comparison("=="),
        Op::INotEqual | Op::FUnordNotEqual | Op::LogicalNotEqual | Op::PtrNotEqual => comparison("!="),
        Op::SLessThan | Op::ULessThan | Op::FOrdLessThan => comparison("<"),
        Op::SLessThanEqual | Op::ULessThanEqual | Op::FOrdLessThanEqual => comparison("<="),
        Op::SGreaterThan | Op::UGreaterThan | Op::FOrdGreaterThan => comparison(">"),
        Op::SGreaterThanEqual | Op::UGreaterThanEqual | Op::FOrdGreaterThanEqual => comparison(">="),
        _ => return None,
    })
}

fn unary_operator(op: Op) -> Option<&'static str> {
    match op {
        Op::SNegate | Op::FNegate => Some("-"),
        Op::Not => Some("~"),
        Op::LogicalNot => Some("!"),
        _ => None,
    }
}

/// Whether `Writer::common_operation` writes this opcode as a unary or binary operator.
pub fn has_operator(op: Op) -> bool {
    binary_operator(op).is_some() || unary_operator(op).is_some()
}

/// Whether every C-like language writes the instruction as it is. That is most of a shader, so lowering asks this first.
#[inline]
pub fn is_plain_instruction(module: &Module, inst: Value) -> bool {
    static ALWAYS: OpSet = OpSet::of(&[Op::Variable, Op::Load, Op::AccessChain]);
    #[rustfmt::skip]
    static ON_COMMON_NUMBERS: OpSet = OpSet::of(&[
        Op::Store, Op::CompositeExtract, Op::CompositeConstruct, Op::VectorShuffle, Op::FAdd, Op::FSub, Op::FMul, Op::FDiv,
        Op::FNegate, Op::IAdd, Op::ISub, Op::IMul, Op::VectorTimesScalar, Op::MatrixTimesVector, Op::VectorTimesMatrix,
        Op::MatrixTimesMatrix, Op::Dot, Op::ConvertSToF, Op::ConvertUToF, Op::ConvertFToS, Op::ConvertFToU, Op::GlslFMin,
        Op::GlslFMax, Op::GlslFClamp, Op::GlslFMix, Op::GlslPow, Op::GlslSqrt, Op::GlslSin, Op::GlslCos,
    ]);
    let uncommon =
        Contents::AGGREGATE | Contents::UNCOMMON_SCALAR | Contents::LONG_VECTOR | Contents::ROW_MAJOR | Contents::OTHER;
    let (node, first) = (&module[inst], module.args(inst).first().copied().unwrap_or(inst));
    let is_uncommon = module.types.contains(node.ty, uncommon) | module.types.may_reach(module[first].ty, uncommon);
    ALWAYS.contains(node.op)
        | ON_COMMON_NUMBERS.contains(node.op) & !is_uncommon & (node.decorations == Decorations::NONE)
}

/// The comparison that holds exactly when this one does not. With NaNs, only equality of floats has one.
fn opposite(op: Op) -> Option<Op> {
    const PAIRS: [(Op, Op); 8] = [
        (Op::IEqual, Op::INotEqual),
        (Op::FOrdEqual, Op::FUnordNotEqual),
        (Op::LogicalEqual, Op::LogicalNotEqual),
        (Op::PtrEqual, Op::PtrNotEqual),
        (Op::SLessThan, Op::SGreaterThanEqual),
        (Op::ULessThan, Op::UGreaterThanEqual),
        (Op::SGreaterThan, Op::SLessThanEqual),
        (Op::UGreaterThan, Op::ULessThanEqual),
    ];
    PAIRS.iter().find_map(|&(a, b)| if op == a { Some(b) } else { (op == b).then_some(a) })
}

impl<D: Dialect> Writer<'_, D> {
    #[inline]
    pub fn is_inlined(&self, value: Value) -> bool {
        self.plan.form(value) == Form::Inlined
    }

    /// A value as an operand.
    #[inline]
    pub fn value(&mut self, value: Value, context: Precedence) {
        // An expression of specialisation constants that has no name of its own is part of the one that uses it.
        if self.is_inlined(value) || self.module[value].place == Place::Spec && self.name_of(value) == Name::None {
            D::write_operation(self, value, context)
        } else {
            D::write_atom(self, value, context)
        }
    }

    pub fn arguments(&mut self, args: &[Value]) {
        self.list(args, |writer, &arg| writer.value(arg, Precedence::Any));
    }

    /// Runs `write`, inside parentheses if an expression of this precedence needs them here.
    #[inline]
    pub fn grouped(&mut self, own: Precedence, context: Precedence, write: impl FnOnce(&mut Self)) {
        if own >= context {
            return write(self);
        }
        self.out.push('(');
        write(self);
        self.out.push(')');
    }

    /// A boolean, or its opposite.
    pub fn condition(&mut self, condition: Value, is_negated: bool, context: Precedence) {
        let (op, args) = (self.module[condition].op, self.module.args(condition));
        match opposite(op).and_then(binary_operator) {
            _ if !is_negated => self.value(condition, context),
            _ if op == Op::LogicalNot && self.is_inlined(condition) => self.value(args[0], context),
            Some(operator) if self.is_inlined(condition) => self.binary(op, operator, args, context),
            _ => self.unary("!", condition, context),
        }
    }

    fn unary(&mut self, symbol: &str, operand: Value, context: Precedence) {
        // The operand is postfix so that two minus signs never meet.
        self.grouped(Precedence::Unary, context, |writer| {
            writer.text(symbol);
            writer.value(operand, Precedence::Postfix);
        });
    }

    fn binary(&mut self, op: Op, (symbol, own, left, right): Binary, args: &[Value], context: Precedence) {
        let is_chain = matches!(own, Precedence::Bitwise | Precedence::Or) && self.module[args[0]].op == op;
        self.grouped(own, context, |writer| {
            writer.value(args[0], if is_chain { own } else { left });
            writer.out.push(' ');
            // So short a text is not worth a call of `memcpy`.
            symbol.bytes().for_each(|byte| writer.out.push(char::from(byte)));
            writer.out.push(' ');
            writer.value(args[1], right);
        });
    }

    pub fn conditional(&mut self, condition: Value, chosen: Value, other: Value, context: Precedence) {
        self.grouped(Precedence::Conditional, context, |writer| {
            writer.value(condition, Precedence::Or);
            writer.text(" ? ");
            writer.value(chosen, Precedence::Or);
            writer.text(" : ");
            writer.value(other, Precedence::Conditional);
        });
    }

    #[inline]
    pub fn swizzle(&mut self, components: &[u32]) {
        self.out.push('.');
        components.iter().for_each(|&index| self.out.push(char::from(b"xyzw"[index as usize % 4])));
    }

    pub fn subscript(&mut self, index: Value) {
        self.out.push('[');
        match self.module.constant_signed(index).filter(|number| (0..=i64::from(i32::MAX)).contains(number)) {
            Some(number) => self.number(number),
            None => self.value(index, Precedence::Any),
        }
        self.out.push(']');
    }

    /// A `CompositeExtract`. `member_name` is given a struct and the index of a member.
    pub fn extract(&mut self, inst: Value, member_name: fn(&mut Self, Type, u32)) {
        let (module, composite) = (self.module, self.module.args(inst)[0]);
        let mut ty = module[composite].ty;
        self.value(composite, Precedence::Postfix);
        for &index in module.literals(inst) {
            match module.types[ty] {
                TypeData::Vector { count: 2..=4, .. } => self.swizzle(&[index]),
                TypeData::Struct(_) => {
                    self.out.push('.');
                    member_name(self, ty, index);
                }
                _ => {
                    self.out.push('[');
                    self.number(index);
                    self.out.push(']');
                }
            }
            ty = module.types.part(ty, index).unwrap_or(ty);
        }
    }

    /// `T(parts)`, with a single scalar for a vector whose components are all the same.
    pub fn constructor(&mut self, value: Value) {
        D::write_type(self, self.module[value].ty);
        self.out.push('(');
        self.arguments(written_operands(self.module, value));
        self.out.push(')');
    }

    /// Fills in a template that is itself a postfix expression, such as `#0.sample($1, $2)`. `$n` is operand `n`;
    /// `@n` is the same as a unary expression and `#n` as a postfix one; `%n` is what operand `n` points to; `$*` is
    /// all operands, and `$T` the type of the result. Operands from 10 on are lowercase letters.
    pub fn template(&mut self, template: &str, inst: Value) {
        let (args, mut rest) = (self.module.args(inst), template);
        while let Some(start) = rest.bytes().position(|byte| matches!(byte, b'$' | b'@' | b'#' | b'%')) {
            self.text(&rest[..start]);
            let sigil = rest.as_bytes()[start];
            let mut following = rest[start + 1..].chars();
            match following.next() {
                Some('*') => self.arguments(args),
                Some('T') => D::write_type(self, self.module[inst].ty),
                key => match key.and_then(|key| args.get(key.to_digit(36)? as usize)) {
                    Some(&arg) if sigil == b'%' => D::write_place(self, arg),
                    Some(&arg) if sigil == b'@' => self.value(arg, Precedence::Unary),
                    Some(&arg) if sigil == b'#' => self.value(arg, Precedence::Postfix),
                    Some(&arg) => self.value(arg, Precedence::Any),
                    None => {
                        self.fail(unsupported!(self.module[inst].span, "the template `{template}` lacks an operand"))
                    }
                },
            }
            rest = following.as_str();
        }
        self.text(rest);
    }

    /// Writes an operation that is the same in every C-like language, or fails for any other.
    pub fn common_operation(&mut self, inst: Value, context: Precedence) {
        let module = self.module;
        let (op, args) = (module[inst].op, module.args(inst));
        if let Some(operator) = binary_operator(op) {
            return self.binary(op, operator, args, context);
        }
        match (op, args) {
            (Op::LogicalNot, &[operand]) if module.types.width(module[inst].ty) == 1 => {
                self.condition(operand, true, context)
            }
            (Op::CopyObject, &[source]) => self.value(source, context),
            (Op::Select, &[condition, chosen, other]) => self.conditional(condition, chosen, other, context),
            (Op::VectorShuffle, &[vector, _]) => {
                self.value(vector, Precedence::Postfix);
                self.swizzle(module.literals(inst));
            }
            (Op::VectorExtractDynamic, _) => self.template("#0[$1]", inst),
            (Op::Native, _) => self.template(module.as_text(inst).unwrap_or(""), inst),
            (Op::CompositeConstruct | Op::SpecConstantComposite, _)
                if !matches!(module.type_data(inst), TypeData::Array { .. }) =>
            {
                self.constructor(inst);
            }
            _ => match unary_operator(op) {
                Some(symbol) => self.unary(symbol, args[0], context),
                None => self.fail(unsupported!(module[inst].span, "{op} is not supported for this target")),
            },
        }
    }
}

impl<D: Dialect> Writer<'_, D> {
    /// An integer literal, which is a unary expression if it is negative. One narrower than 32 bits has the type `int`.
    pub fn integer(&mut self, bits: u64, scalar: Scalar) {
        let spare = 64 - scalar.bits();
        let (signed, suffix) = ((bits << spare) as i64 >> spare, if scalar.bits() == 64 { "l" } else { "" });
        if !scalar.is_signed() {
            // Masks read better in hexadecimal.
            if bits > 0xFFFF && (bits.trailing_zeros() >= 8 || bits.trailing_ones() >= 8) {
                _ = write!(self.out, "{bits:#x}");
            } else {
                self.number(bits);
            }
            self.text(if scalar.bits() >= 32 { "u" } else { "" });
        } else if scalar.bits() >= 32 && signed == i64::MIN >> spare {
            // The magnitude of the most negative number has a wider type.
            _ = write!(self.out, "({}{suffix} - 1)", signed + 1);
            return;
        } else {
            self.number(signed);
        }
        self.text(suffix);
    }
}
