//! Calls of the functions in the tables. The arguments settle a family's shape, so only its scalar type is searched.

use smallvec::SmallVec;
use spivot_ir::{Op, Value};

use super::call::{Call, Site};
use super::function::{Component, Function, Lowering, Param, Passing, Pattern, ResultPrecision};
use super::signature::{Signature, choose};
use super::subgroups;
use crate::check::generics::Generic;
use crate::check::{Checked, Checker, Operand, ensure};
use crate::language::type_names::gate_of_basic;
use crate::syntax::GenericKind;
use crate::ty::{Basic, Size, Ty};

/// The width of a family's vectors, and the columns of its matrices, whose rows are that width.
#[derive(Clone, Copy)]
struct Shape {
    width: u32,
    columns: u32,
    /// A vector with parameters, whose length takes the place of the width.
    model: Option<Ty>,
}

/// The shape that the arguments ask for, or the nearest that the row has.
fn shape_of(checker: &Checker, row: &Function, args: &[Operand]) -> Shape {
    let (mut width, mut columns, mut least, mut model) = (None, None, 1, None);
    for (index, param) in row.params.iter().enumerate() {
        let ty = args.get(index).map_or(Ty::Void, |arg| arg.ty);
        match (param.pattern, ty) {
            (Pattern::Generic(_) | Pattern::Vector(_), _) if checker.as_generic(ty).is_some_and(Generic::is_vector) => {
                model = model.or(Some(ty));
            }
            (Pattern::Generic(_), _) => width = width.or(ty.width()),
            (Pattern::Vector(_), _) => (width, least) = (width.or(ty.width()), 2),
            (Pattern::Column, _) => (width, least) = (ty.width().map(|it| it.min(4)), 2),
            (Pattern::Row, _) => columns = ty.width().map(|it| it.min(4)),
            (Pattern::Matrix | Pattern::SquareMatrix, Ty::Matrix { columns: count, rows, .. }) => {
                (width, columns) = (width.or(Some(rows.into())), columns.or(Some(count.into())));
            }
            (Pattern::Matrix | Pattern::SquareMatrix, _) => least = 2,
            _ => {}
        }
    }
    Shape { width: width.unwrap_or(1).max(least), columns: columns.unwrap_or(2).max(2), model }
}

fn component_type(component: Component, basic: Basic) -> Basic {
    let by_width = |choices: [Basic; 4]| choices[(basic.bits() / 8).max(1).ilog2() as usize];
    match component {
        Component::Same => basic,
        Component::Is(fixed) => fixed,
        Component::Signed => by_width([Basic::I8, Basic::I16, Basic::I32, Basic::I64]),
        Component::Unsigned => by_width([Basic::U8, Basic::U16, Basic::U32, Basic::U64]),
    }
}

fn settle(checker: &mut Checker, pattern: Pattern, basic: Basic, Shape { width, columns, model }: Shape) -> Ty {
    let matrix = |columns: u32, rows: u32| Ty::Matrix { basic, columns: columns as u8, rows: rows as u8 };
    match pattern {
        Pattern::Generic(component) | Pattern::Vector(component) => {
            let basic = component_type(component, basic);
            model.map_or(Ty::vector(basic, width), |model| checker.with_component(model, basic))
        }
        Pattern::Sized(component, count) => Ty::vector(component_type(component, basic), count),
        Pattern::Matrix => matrix(columns, width),
        Pattern::SquareMatrix => matrix(width, width),
        Pattern::TransposedMatrix => matrix(width, columns),
        Pattern::Column => Ty::vector(basic, width),
        Pattern::Row => Ty::vector(basic, columns),
        Pattern::Exact(ty) => ty,
        Pattern::Array(element, count) => checker.array_of(element, Size::Fixed(count)),
    }
}

fn instantiate(checker: &mut Checker, row: &Function, basic: Basic, args: &[Operand]) -> Signature {
    let shape = shape_of(checker, row, args);
    let params = row.params.iter().map(|param| (settle(checker, param.pattern, basic, shape), param.passing)).collect();
    Signature { result: settle(checker, row.result, basic, shape), params }
}

type Overload<'r> = (&'r Function, Basic, Signature);

/// Nearly every call needs no conversion, and then one of its arguments has the family's type.
fn find_exact<'r>(checker: &mut Checker, rows: &'r [Function], args: &[Operand]) -> Option<Overload<'r>> {
    rows.iter().filter(|row| row.params.len() == args.len()).find_map(|row| {
        let own = args.iter().filter_map(|arg| checker.component_of(arg.ty)).find(|&basic| row.family.contains(basic));
        let basic = own.or_else(|| row.family.iter().next())?;
        let signature = instantiate(checker, row, basic, args);
        signature.params.iter().zip(args).all(|(param, arg)| param.0 == arg.ty).then_some((row, basic, signature))
    })
}

/// A quick test that most of a family fails, before any signature is made.
fn may_fit(checker: &Checker, row: &Function, basic: Basic, args: &[Operand]) -> bool {
    let may_convert = |(param, arg): (&Param, &Operand)| match (param.pattern, arg.ty.basic()) {
        (Pattern::Generic(Component::Same) | Pattern::Vector(Component::Same), Some(from)) => {
            param.passing == Passing::Out || checker.basic_conversion(from, basic).is_some()
        }
        _ => true,
    };
    row.params.len() == args.len() && row.params.iter().zip(args).all(may_convert)
}

/// The overloads that the shader has and that `is_wanted`: where each comes from, and its signature.
fn expand<'r>(
    checker: &mut Checker,
    rows: &'r [Function],
    args: &[Operand],
    is_wanted: impl Fn(&Checker, &Function, Basic) -> bool,
) -> (Vec<(&'r Function, Basic)>, Vec<Signature>) {
    let (mut origins, mut signatures) = (Vec::new(), Vec::new());
    for row in rows {
        for basic in row.family.iter() {
            if is_wanted(checker, row, basic)
                && checker.language.allows(row.gate)
                && checker.language.allows(gate_of_basic(basic))
            {
                let signature = instantiate(checker, row, basic, args);
                if !signatures.contains(&signature) {
                    origins.push((row, basic));
                    signatures.push(signature);
                }
            }
        }
    }
    (origins, signatures)
}

fn resolve<'r>(checker: &mut Checker, site: Site, rows: &'r [Function]) -> Checked<Overload<'r>> {
    let closed = match find_exact(checker, rows, site.args) {
        Some(found) if checker.language.allows(found.0.gate) => return Ok(found),
        other => other.map(|found| found.0.gate),
    };
    let fits = |checker: &Checker, row: &Function, basic| may_fit(checker, row, basic, site.args);
    let (mut origins, mut candidates) = expand(checker, rows, site.args, fits);
    if candidates.iter().all(|each| each.conversions(checker, site).is_none()) {
        closed.map_or(Ok(()), |gate| site.require_overload(checker, gate))?;
        // The message lists them all.
        (origins, candidates) = expand(checker, rows, site.args, |_, _, _| true);
    }
    let index = choose(checker, site, &candidates)?;
    Ok((origins[index].0, origins[index].1, candidates.swap_remove(index)))
}

/// The functions that `GL_NV_cooperative_vector` overloads.
const ON_COOPERATIVE_VECTORS: [&str; 9] = ["fma", "exp", "log", "tanh", "atan", "min", "max", "clamp", "step"];

/// Long and cooperative vectors add overloads, but no conversions to choose among them by.
fn check_extended_vectors(checker: &mut Checker, site: Site, row: &Function, signature: &Signature) -> Checked<()> {
    let is_extended = |arg: &&Operand| matches!(arg.ty, Ty::Vector(_, 5..) | Ty::Generic(_));
    let Some(vector) = site.args.iter().find(is_extended) else { return Ok(()) };
    let is_cooperative = checker.as_generic(vector.ty).is_some_and(|generic| generic.kind == GenericKind::VectorNv);
    let mut pairs = row.params.iter().zip(&signature.params).zip(site.args);
    let fits = pairs.all(|((param, &(ty, _)), arg)| matches!(param.pattern, Pattern::Exact(_)) || ty == arg.ty)
        && (!is_cooperative || ON_COOPERATIVE_VECTORS.contains(&site.name));
    ensure!(checker, fits, site.span, "no overload of `{}` takes `({})`", site.name, site.describe_args(checker));
    Ok(())
}

pub fn call(checker: &mut Checker, site: Site, rows: &[Function]) -> Checked<Operand> {
    let (row, basic, signature) = resolve(checker, site, rows)?;
    check_extended_vectors(checker, site, row, &signature)?;
    let mut call = Call::new(checker, site, signature)?;
    let value = match row.lowering {
        Lowering::Plain(ops) => call.emit_plain(ops.pick(basic))?,
        Lowering::Pair(ops) => emit_pair(&mut call, ops.pick(basic))?,
        Lowering::Subgroup(ops, operation) => subgroups::emit(&mut call, ops.pick(basic), operation)?,
        Lowering::Extended(set, numbers) => call.emit_extended(set, numbers.pick(basic)),
        Lowering::With(lower, op) => lower(&mut call, op)?,
    };
    Ok(match row.precision {
        ResultPrecision::Arguments(count) => call.finish(value, count),
        ResultPrecision::Fixed(precision) => call.finish_as(value, precision),
    })
}

fn emit_pair(call: &mut Call, op: Op) -> Checked<Value> {
    let params = &call.signature.params;
    let outs: SmallVec<[usize; 2]> = (0..params.len()).rev().filter(|&index| params[index].1 == Passing::Out).collect();
    let has_result = outs.len() == 1;
    let first = if has_result { call.signature.result } else { params[outs[0]].0 };
    let types = [first, params[outs[outs.len() - 1]].0].map(|ty| call.checker.lower(ty));
    let pair = call.struct_of(&types);
    let both = call.checker.b.emit(op, pair, &call.values);
    for (&index, part) in outs.iter().zip(u32::from(has_result)..) {
        let part = call.checker.b.extract(both, part);
        call.write(index, part)?;
    }
    Ok(if has_result { call.checker.b.extract(both, 0) } else { both })
}
