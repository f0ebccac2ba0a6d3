//! Metal takes each buffer as one argument. So an array of buffers becomes an argument for each element and a private
//! array of pointers to them, and buffers that share an index become views of one argument. In an argument buffer or a
//! table, it is an array of pointers already.

use rustc_hash::FxHashMap;
use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{
    Builder, EntitySet, Length, Module, Op, Result, Rewrite, Stride, Struct, Type, TypeData, Value, unsupported,
};
use spivot_passes::resource_name;

use crate::program::{Program, Role};
use crate::report::Slot;
use crate::resources::View;

pub fn expand(module: &mut Module, program: &mut Program) -> Result<()> {
    let mut elements: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    let (mut tables, mut in_memory) = (Vec::new(), Vec::new());
    for entry in 0..module.entry_points.len() {
        let mut first_at: FxHashMap<Slot, Value> = FxHashMap::default();
        for variable in std::mem::take(&mut program.bound[entry]) {
            let is_block = matches!(
                module.space(variable),
                Some(StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant)
            );
            let length = if let TypeData::Array { length, .. } = module.types[module.pointee(variable)] {
                Some(length)
            } else {
                None
            };
            let parts = match (program.roles[variable].clone().filter(|_| is_block), length) {
                (Some(Role::Resource { slot: first, is_const }), None | Some(Length::Fixed(_))) => {
                    let parts = split(module, variable);
                    for (index, &buffer) in (first.index..).zip(parts.as_deref().unwrap_or(&[variable])) {
                        let (slot, is_const) = (Slot { index, ..first }, is_const && parts.is_none());
                        let owner = *first_at.entry(slot).or_insert(buffer);
                        let role = if owner == buffer { Role::Resource { slot, is_const } } else { Role::Alias(owner) };
                        program.bind(entry, buffer, role);
                    }
                    parts
                }
                // Each element has an offset of its own.
                (Some(Role::View(view @ View { dynamic_offset: Some((table, first)), .. })), Some(_)) => {
                    let parts = split(module, variable);
                    for (element, &buffer) in (0..).zip(parts.iter().flatten()) {
                        let dynamic_offset = Some((table, first + element));
                        program.bind(entry, buffer, Role::View(View { element, dynamic_offset, ..view }));
                    }
                    parts
                }
                (role, length) => {
                    in_memory.extend(role.and(length).map(|_| variable));
                    program.bound[entry].push(variable);
                    None
                }
            };
            if let Some(parts) = parts {
                program.roles[variable] = None;
                elements.insert(variable, parts);
                tables.push((entry, variable));
            }
        }
    }
    if tables.is_empty() && in_memory.is_empty() {
        return Ok(());
    }
    let used_tables = index_through_tables(module, &elements, &in_memory)?;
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
    let TypeData::Array { element, length: Length::Fixed(count), .. } = module.types[module.pointee(array)] else {
        return None;
    };
    let (space, name) = (module.space(array)?, resource_name(module, array).to_owned());
    module[array].name = module.symbol(&name);
    Some((0..count).map(|index| module.add_global(&format!("{name}_{index}"), space, element, None)).collect())
}

/// The type that takes the place of a pointer to an array of buffers. The pointers are in the space `home`.
fn table_type(module: &mut Module, pointer: Value, home: StorageClass) -> Option<Type> {
    let space =
        module.space(pointer).filter(|space| matches!(*space, StorageClass::Uniform | StorageClass::StorageBuffer))?;
    let TypeData::Array { element, length, .. } = module.types[module.pointee(pointer)] else { return None };
    let is_variable = module[pointer].op == Op::Variable;
    let is_block =
        |block: &&Struct| module.has(block.decorations, Decoration::Block) && matches!(length, Length::Fixed(_));
    module.types.as_struct(element).filter(|block| is_variable || is_block(block))?;
    let element = module.types.pointer(space, element);
    let table = module.types.intern(TypeData::Array { element, length, stride: Stride::None });
    Some(module.types.pointer(home, table))
}

/// Returns the tables that are still needed: a constant index goes straight to its buffer.
fn index_through_tables(
    module: &mut Module,
    elements: &FxHashMap<Value, Vec<Value>>,
    in_memory: &[Value],
) -> Result<EntitySet<Value>> {
    let params = module.function_order.iter().flat_map(|&function| module.functions[function].params.iter().copied());
    let candidates: Vec<Value> =
        module.globals.iter().copied().filter(|global| elements.contains_key(global)).chain(params).collect();
    let (mut tables, mut used) = (EntitySet::new(), EntitySet::new());
    let private = candidates.into_iter().map(|pointer| (pointer, StorageClass::Private));
    for (pointer, home) in private.chain(in_memory.iter().map(|&variable| (variable, StorageClass::UniformConstant))) {
        if let Some(ty) = table_type(module, pointer, home) {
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
