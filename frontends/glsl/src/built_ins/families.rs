//! Calls of the functions in the tables. The arguments settle a family's shape, so only its scalar type is searched.

use smallvec::SmallVec;
use spivot_ir::{Op, Value};

use super::call::{Call, Site};
use super::function::{Component, Function, Lowering, Passing, Pattern, ResultPrecision};
use super::signature::{Signature, choose};
use super::subgroups;
use crate::check::{Checked, Checker, Operand};
use crate::language::type_names::gate_of_basic;
use crate::ty::{Basic, Size, Ty};

/// The width of a family's vectors, and the columns of its matrices, whose rows are that width.
#[derive(Clone, Copy)]
struct Shape {
    width: u32,
    columns: u32,
}

/// The shape that the arguments ask for, or the nearest that the row has.
fn shape_of(row: &Function, args: &[Operand]) -> Shape {
    let (mut width, mut columns, mut least) = (None, None, 1);
    for (index, param) in row.params.iter().enumerate() {
        let ty = args.get(index).map_or(Ty::Void, |arg| arg.ty);
        match (param.pattern, ty) {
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
    Shape { width: width.unwrap_or(1).max(least), columns: columns.unwrap_or(2).max(2) }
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

fn settle(checker: &mut Checker, pattern: Pattern, basic: Basic, Shape { width, columns }: Shape) -> Ty {
    let matrix = |columns: u32, rows: u32| Ty::Matrix { basic, columns: columns as u8, rows: rows as u8 };
    match pattern {
        Pattern::Generic(component) | Pattern::Vector(component) => Ty::vector(component_type(component, basic), width),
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
    let shape = shape_of(row, args);
    let params = row.params.iter().map(|param| (settle(checker, param.pattern, basic, shape), param.passing)).collect();
    Signature { result: settle(checker, row.result, basic, shape), params }
}

type Overload<'r> = (&'r Function, Basic, Signature);

/// Nearly every call needs no conversion, and then one of its arguments has the family's type.
fn find_exact<'r>(checker: &mut Checker, rows: &'r [Function], args: &[Operand]) -> Option<Overload<'r>> {
    rows.iter().filter(|row| row.params.len() == args.len()).find_map(|row| {
        let own = args.iter().filter_map(|arg| arg.ty.basic()).find(|&basic| row.family.contains(basic));
        let basic = own.or_else(|| row.family.iter().next())?;
        let signature = instantiate(checker, row, basic, args);
        signature.params.iter().zip(args).all(|(param, arg)| param.0 == arg.ty).then_some((row, basic, signature))
    })
}

fn resolve<'r>(checker: &mut Checker, site: Site, rows: &'r [Function]) -> Checked<Overload<'r>> {
    let exact = find_exact(checker, rows, site.args);
    let closed = match exact {
        Some(found) if checker.language.allows(found.0.gate) => return Ok(found),
        other => other.map(|found| found.0.gate),
    };
    let (mut origins, mut candidates) = (Vec::new(), Vec::new());
    for row in rows {
        for basic in row.family.iter() {
            if checker.language.allows(row.gate) && checker.language.allows(gate_of_basic(basic)) {
                let signature = instantiate(checker, row, basic, site.args);
                if !candidates.contains(&signature) {
                    origins.push((row, basic));
                    candidates.push(signature);
                }
            }
        }
    }
    if let Some(gate) = closed.filter(|_| candidates.iter().all(|each| each.conversions(checker, site).is_none())) {
        site.require_overload(checker, gate)?;
    }
    let index = choose(checker, site, &candidates)?;
    Ok((origins[index].0, origins[index].1, candidates.swap_remove(index)))
}

pub fn call(checker: &mut Checker, site: Site, rows: &[Function]) -> Checked<Operand> {
    let (row, basic, signature) = resolve(checker, site, rows)?;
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
    let both = call.checker.emit(op, pair, &call.values);
    for (&index, part) in outs.iter().zip(u32::from(has_result)..) {
        let part = call.checker.extract(both, part);
        call.write(index, part)?;
    }
    Ok(if has_result { call.checker.extract(both, 0) } else { both })
}
