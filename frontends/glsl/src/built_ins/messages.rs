//! The functions that take a format string and any number of values.

use smallvec::{SmallVec, smallvec};
use spivot_ir::{Decorations, Member, Op, Struct, Symbol, Type, Value};

use super::call::Site;
use crate::check::lower_types::{Layout, Packing, round_up};
use crate::check::{Checked, Checker, Operand, ensure};
use crate::language::Extension::*;
use crate::language::Gate;
use crate::ty::{Basic, Size, Ty};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Print,
    Abort,
}

pub fn named(name: &str) -> Option<Kind> {
    match name {
        "debugPrintfEXT" => Some(Kind::Print),
        "abortEXT" => Some(Kind::Abort),
        _ => None,
    }
}

impl Kind {
    pub fn gate(self) -> Gate {
        Gate::any(if self == Kind::Print { &[EXT_debug_printf] } else { &[EXT_abort] })
    }
}

pub fn call(checker: &mut Checker, site: Site, kind: Kind) -> Checked<Operand> {
    let has_format = site.args.first().map_or(kind == Kind::Abort, |first| first.ty == Ty::String);
    ensure!(checker, has_format, site.span, "the first argument of `{}` must be a string", site.name);
    let mut values: SmallVec<[Value; 6]> = smallvec![];
    for (index, arg) in site.args.iter().enumerate() {
        let is_printable = index == 0 || arg.ty.basic().is_some();
        ensure!(checker, is_printable, arg.span, "a `{}` cannot be printed", checker.describe(arg.ty));
        values.push(checker.value(arg)?);
    }
    checker.b.span = site.span;
    if kind == Kind::Print {
        values.insert(0, checker.b.text("NonSemantic.DebugPrintf"));
        checker.b.builder.emit_with(Op::ExtInst, Type::VOID, &values, &[1]);
    } else {
        abort(checker, site, values);
    }
    Ok(Operand::void(site.span))
}

/// The message is a struct in scalar layout: the bytes of the format, then the values.
fn abort(checker: &mut Checker, site: Site, mut values: SmallVec<[Value; 6]>) {
    let text = if values.is_empty() { "" } else { checker.b.as_text(values.remove(0)).unwrap_or("") };
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    let words: Vec<u32> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let format = checker.array_of(Ty::Scalar(Basic::I8), Size::Fixed(bytes.len() as u32));
    let name = checker.b.symbol("AbortMessage");
    let (mut members, mut end) = (Vec::new(), 0);
    for ty in [format].into_iter().chain(site.args.iter().skip(1).map(|arg| arg.ty)) {
        let part = checker.lay_out(ty, Layout::packed(Packing::Scalar));
        let offset = round_up(end, part.alignment);
        members.push(Member { offset: Some(offset as u32), ..Member::new(Symbol::EMPTY, part.ty) });
        end = offset + part.size;
    }
    for (value, arg) in values.iter_mut().zip(site.args.iter().skip(1)) {
        if arg.ty.basic() == Some(Basic::Bool) {
            *value = checker.convert_value(*value, arg.ty, Basic::U32);
        }
    }
    let format = checker.lower(format);
    values.insert(0, checker.b.intern(Op::ConstantDataKHR, format, &[], &words));
    let laid_out = checker.b.intern_struct(Struct { name, members, decorations: Decorations::NONE });
    let message = checker.b.builder.emit(Op::CompositeConstruct, checker.b.types.plain(laid_out), &values);
    let laid_out = checker.b.type_ref(laid_out);
    checker.b.builder.emit(Op::AbortKHR, Type::VOID, &[laid_out, message]);
    checker.end_invocation();
}
