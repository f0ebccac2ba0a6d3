//! Metal takes each buffer as one argument. So an array of buffers becomes an argument for each element and a private
//! array of pointers to them, and buffers that share an index become views of one argument.

use rustc_hash::FxHashMap;
use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{Builder, EntitySet, Length, Module, Op, Result, Rewrite, Type, TypeData, Value, unsupported};
use spivot_passes::resource_name;

use crate::program::{Program, Role};
use crate::report::{Slot, SlotKind};

pub fn expand(module: &mut Module, program: &mut Program) -> Result<()> {
    let mut elements: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    let mut tables = Vec::new();
    for entry in 0..module.entry_points.len() {
        let mut first_at: FxHashMap<Slot, Value> = FxHashMap::default();
        for variable in std::mem::take(&mut program.bound[entry]) {
            let Some(Role::Resource { slot: first @ Slot { kind: SlotKind::Buffer, .. }, is_const }) =
                program.roles[variable]
            else {
                program.bound[entry].push(variable);
                continue;
            };
            let parts = split(module, variable);
            for (index, &buffer) in (first.index..).zip(parts.as_deref().unwrap_or(&[variable])) {
                let slot = Slot { index, ..first };
                let owner = *first_at.entry(slot).or_insert(buffer);
                let is_const = is_const && parts.is_none();
                program.bind(
                    entry,
                    buffer,
                    if owner == buffer { Role::Resource { slot, is_const } } else { Role::Alias(owner) },
                );
            }
            if let Some(parts) = parts {
                program.roles[variable] = None;
                elements.insert(variable, parts);
                tables.push((entry, variable));
            }
        }
    }
    if tables.is_empty() {
        return Ok(());
    }
    let used_tables = index_through_tables(module, &elements)?;
    for (entry, table) in tables.into_iter().filter(|&(_, table)| used_tables.contains(table)) {
        module.prepend(module.entry_points[entry].function, |builder| {
            let pointers = builder.construct(builder.pointee(table), &elements[&table]);
            builder.store(table, pointers);
        });
    }
    Ok(())
}

/// A variable for each element, if this is an array of buffers.
fn split(module: &mut Module, array: Value) -> Option<Vec<Value>> {
    let (space, name) = (module.space(array)?, resource_name(module, array).to_owned());
    let TypeData::Array { element, length: Length::Fixed(count), .. } = module.types[module.pointee(array)] else {
        return None;
    };
    module[array].name = module.symbol(&name);
    Some((0..count).map(|index| module.add_global(&format!("{name}_{index}"), space, element, None)).collect())
}

/// The type that takes the place of a pointer to an array of buffers.
fn table_type(module: &mut Module, pointer: Value) -> Option<Type> {
    let space =
        module.space(pointer).filter(|space| matches!(*space, StorageClass::Uniform | StorageClass::StorageBuffer))?;
    let TypeData::Array { element, length: Length::Fixed(count), .. } = module.types[module.pointee(pointer)] else {
        return None;
    };
    module
        .types
        .as_struct(element)
        .filter(|block| module.has(block.decorations, Decoration::Block) || module[pointer].op == Op::Variable)?;
    let entry = module.types.pointer(space, element);
    let table = module.types.array(entry, count);
    Some(module.types.pointer(StorageClass::Private, table))
}

/// Returns the tables that are still needed: a constant index goes straight to its buffer.
fn index_through_tables(module: &mut Module, elements: &FxHashMap<Value, Vec<Value>>) -> Result<EntitySet<Value>> {
    let params = module.function_order.iter().flat_map(|&function| module.functions[function].params.iter().copied());
    let candidates: Vec<Value> =
        module.globals.iter().copied().filter(|global| elements.contains_key(global)).chain(params).collect();
    let (mut tables, mut used) = (EntitySet::new(), EntitySet::new());
    for pointer in candidates {
        if let Some(ty) = table_type(module, pointer) {
            module[pointer].ty = ty;
            module[pointer].decorations = Default::default();
            tables.insert(pointer);
        }
    }
    module.rewrite(|builder, inst| {
        let args = builder.copy_args(inst);
        if builder[inst].op.is_access_chain() && args.len() > 1 && tables.contains(args[0]) {
            let known =
                builder.constant_u32(args[1]).and_then(|index| elements.get(&args[0])?.get(index as usize).copied());
            let buffer = known.unwrap_or_else(|| {
                used.insert(args[0]);
                let entry = builder.access(args[0], &args[1..2]);
                builder.load(entry)
            });
            return Ok(rebase(builder, inst, buffer, &args[2..]));
        }
        for &table in args.iter().filter(|&&arg| tables.contains(arg)) {
            if builder[inst].op != Op::FunctionCall {
                return Err(unsupported!(
                    builder.span,
                    "an array of buffers can be indexed and passed to a function, and nothing else"
                ));
            }
            used.insert(table);
        }
        Ok(Rewrite::Keep)
    })?;
    Ok(used)
}

fn rebase(builder: &mut Builder, chain: Value, buffer: Value, indices: &[Value]) -> Rewrite {
    if indices.is_empty() && builder[buffer].ty == builder[chain].ty {
        return Rewrite::Replace(buffer);
    }
    builder.set_args(chain, &[&[buffer], indices].concat());
    Rewrite::Keep
}
