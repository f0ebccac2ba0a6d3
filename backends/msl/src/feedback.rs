//! Transform feedback. Metal has no such stage, so the vertex function writes its own record to each buffer.

use spivot_ir::spirv::{BuiltIn, Decoration, ExecutionMode, StorageClass};
use spivot_ir::{
    Builder, Contents, Decorations, Effects, EntityRef, EntitySet, Module, Op, Result, SecondaryMap, Span, Stride,
    Type, TypeData, Value, invalid, unsupported,
};
use spivot_passes::{global_uses, split_accesses};

use crate::auxiliary::Auxiliary;
use crate::host_values;
use crate::interface::{built_in_variable, is_built_in_block, surround};
use crate::program::Program;

/// Vulkan's devices have at most this many buffers.
const BUFFERS: usize = 4;
/// More than Metal passes from one stage to the next.
const MAX_SCALARS: usize = 1024;

/// One scalar of an output, and where it goes in a record.
struct Captured {
    variable: Value,
    path: Vec<u32>,
    buffer: usize,
    offset: u32,
}

#[derive(Default)]
struct Records {
    scalars: Vec<Captured>,
    strides: [Option<u32>; BUFFERS],
}

pub fn write_records(module: &mut Module, program: &mut Program) -> Result<()> {
    if !module.entry_points.iter().any(|entry| entry.has_mode(ExecutionMode::Xfb)) {
        return Ok(());
    }
    let uses = global_uses(module);
    for index in 0..module.entry_points.len() {
        let entry = module.entry_points[index].clone();
        let mut outputs = [&uses[entry.function][..], &entry.interface].concat();
        outputs
            .retain(|&global| entry.has_mode(ExecutionMode::Xfb) && module.space(global) == Some(StorageClass::Output));
        outputs.sort_unstable();
        outputs.dedup();
        let mut records = Records::default();
        for output in outputs {
            records.add_output(module, output).map_err(|error| error.or_at(module[output].span))?;
        }
        if !records.scalars.is_empty() {
            let mut builder = Builder::new(module, entry.span);
            records.write(&mut builder, program, index).map_err(|error| error.or_at(entry.span))?;
            let epilogue = builder.statements;
            surround(module, index, Vec::new(), epilogue);
        }
    }
    module.order_functions()
}

/// The offsets in an output block say where it is captured, not where its members are. Some may have none, and two
/// may have the same in different buffers. An input may have the type of such a block.
pub fn drop_offsets(module: &mut Module) -> Result<()> {
    let has_offsets = |module: &Module, pointer: Value| {
        matches!(module.space(pointer), Some(StorageClass::Input | StorageClass::Output))
            && module.types.contains(module.pointee(pointer), Contents::LAYOUT)
            && !is_built_in_block(module, module.root(pointer))
    };
    if !module.globals.iter().any(|&global| has_offsets(module, global)) {
        return Ok(());
    }
    // The types of values stay, so no such block may be moved as a whole.
    let uses = global_uses(module);
    for entry in module.entry_points.clone() {
        let mut seen = EntitySet::new();
        for &output in uses[entry.function].iter().chain(&entry.interface).filter(|&&global| seen.insert(global)) {
            if let Some(&initial) = module.args(output).first().filter(|_| has_offsets(module, output)) {
                module.prepend(entry.function, |builder| builder.store(output, initial));
            }
        }
    }
    for global in module.globals.clone() {
        if has_offsets(module, global) {
            module.set_args(global, &[]);
        }
    }
    split_accesses(module, has_offsets)?;
    let mut known = SecondaryMap::new();
    for pointer in (0..module.value_count()).map(Value::new) {
        if has_offsets(module, pointer) {
            let pointee = without_offsets(module, module.pointee(pointer), &mut known);
            module[pointer].ty = module.types.pointer(module.space(pointer).unwrap_or_default(), pointee);
        }
    }
    Ok(())
}

/// Unlike the plain twin, it keeps the members' locations.
fn without_offsets(module: &mut Module, ty: Type, known: &mut SecondaryMap<Type, Option<Type>>) -> Type {
    let bare = match (known[ty], module.types[ty], module.types.as_struct(ty).cloned()) {
        (Some(bare), ..) => bare,
        _ if !module.types.contains(ty, Contents::LAYOUT) => ty,
        (_, TypeData::Array { element, length, .. }, _) => {
            let element = without_offsets(module, element, known);
            module.types.intern(TypeData::Array { element, length, stride: Stride::None })
        }
        (.., Some(mut block)) => {
            for member in &mut block.members {
                (member.ty, member.offset) = (without_offsets(module, member.ty, known), None);
            }
            module.intern_struct(block)
        }
        _ => module.types.plain(ty),
    };
    known[ty] = Some(bare);
    bare
}

impl Records {
    fn add_output(&mut self, module: &Module, variable: Value) -> Result<()> {
        let (own, ty) = (module[variable].decorations, module.pointee(variable));
        let members = module.types.members(module.types.innermost_element(ty));
        let buffer = self.buffer_of(module, [own, own])?;
        if let Some(mut offset) = module.decoration(own, Decoration::Offset) {
            return self.add(module, (variable, &mut Vec::new()), ty, buffer, &mut offset);
        }
        for (index, member) in (0..).zip(members) {
            let buffer = self.buffer_of(module, [member.decorations, own])?;
            let Some(mut offset) = member.offset else { continue };
            if module.types.as_struct(ty).is_none() {
                return Err(unsupported!(Span::NONE, "capturing an array of blocks is not supported for Metal"));
            }
            self.add(module, (variable, &mut vec![index]), member.ty, buffer, &mut offset)?;
        }
        Ok(())
    }

    /// The buffer that the first of the lists names, or else the second. Notes its stride.
    fn buffer_of(&mut self, module: &Module, lists: [Decorations; 2]) -> Result<Option<usize>> {
        let number = |kind| lists.iter().find_map(|&list| module.decoration(list, kind));
        let Some(buffer) = number(Decoration::XfbBuffer).map(|buffer| buffer as usize) else { return Ok(None) };
        let Some(stride) = self.strides.get_mut(buffer) else {
            return Err(unsupported!(Span::NONE, "outputs can be captured to buffers 0 to {}", BUFFERS - 1));
        };
        *stride = stride.or(number(Decoration::XfbStride));
        Ok(Some(buffer))
    }

    /// Scalars follow each other, each at a multiple of its size.
    fn add(
        &mut self,
        module: &Module,
        (variable, path): (Value, &mut Vec<u32>),
        ty: Type,
        buffer: Option<usize>,
        offset: &mut u32,
    ) -> Result<()> {
        if let Some(count) = module.types.part_count(ty) {
            for index in 0..count {
                path.push(index);
                self.add(module, (variable, path), module.types.part(ty, index).unwrap_or(Type::VOID), buffer, offset)?;
                path.pop();
            }
            return Ok(());
        }
        let size = module.types.scalar_of(ty).map(|scalar| scalar.bytes()).filter(|_| self.scalars.len() < MAX_SCALARS);
        let start = size.and_then(|size| offset.checked_next_multiple_of(size));
        let Some((start, end)) = start.zip(size).and_then(|(start, size)| Some((start, start.checked_add(size)?)))
        else {
            return Err(unsupported!(Span::NONE, "at most {MAX_SCALARS} numbers can be captured, at 32-bit offsets"));
        };
        let buffer = buffer.ok_or_else(|| invalid!(Span::NONE, "an output with an Offset needs an XfbBuffer"))?;
        self.scalars.push(Captured { variable, path: path.clone(), buffer, offset: start });
        *offset = end;
        Ok(())
    }

    fn write(&self, builder: &mut Builder, program: &mut Program, entry: usize) -> Result<()> {
        let [first, count, capacity] = host_values::read(builder, program, entry, Auxiliary::FeedbackRange)?;
        let [vertex, instance] = [BuiltIn::VertexId, BuiltIn::InstanceId].map(|built_in| {
            let variable = built_in_variable(builder, built_in, Type::U32);
            builder.load(variable)
        });
        let (vertex, earlier) =
            (builder.apply(Op::ISub, &[vertex, first]), builder.apply(Op::IMul, &[instance, count]));
        let record = builder.apply(Op::IAdd, &[earlier, vertex]);
        builder[record].name = builder.symbol("record");
        let tests = [builder.test(Op::ULessThan, &[vertex, count]), builder.test(Op::ULessThan, &[record, capacity])];
        let is_captured = builder.apply(Op::LogicalAnd, &tests);
        let mut targets = Vec::new();
        for scalar in &self.scalars {
            let stride = self.strides[scalar.buffer];
            let stride = stride.ok_or_else(|| invalid!(Span::NONE, "a buffer that captures needs an XfbStride"))?;
            let buffer = host_values::variable(builder, program, entry, Auxiliary::Feedback(scalar.buffer as u8))?;
            targets.push((buffer, stride));
        }
        builder.if_then(is_captured, |builder| {
            for (scalar, (buffer, stride)) in self.scalars.iter().zip(targets) {
                let indices: Vec<Value> = scalar.path.iter().map(|&index| builder.i32(index as i32)).collect();
                let source = builder.access(scalar.variable, &indices);
                let value = builder.load(source);
                let ty = builder.module.types.pointer(StorageClass::StorageBuffer, builder.module[value].ty);
                let template = format!("reinterpret_cast<$T>((device char*)@0 + #1 * {stride}u + {}u)", scalar.offset);
                let place = builder.native(&template, Effects::empty(), ty, &[buffer, record]);
                builder.store(place, value);
            }
            None
        });
        Ok(())
    }
}
