//! Makes a vertex or fragment shader leave its outputs in a buffer, and makes the vertex stage for a fragment shader.
//!
//! The buffer is an array of words, the *table*: a header, a row for each corner of each tile, and a row for each
//! invocation. `tables.rs` is the host's side of it.

use std::collections::BTreeMap;

use spivot_ir::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};
use spivot_ir::{
    Annotation, Builder, Decorations, EntryPoint, Function, Length, Member, Module, Op, Origin, Place, Region, Scalar,
    Span, Stride, Struct, Symbol, Terminator, Type, TypeData, Value,
};

use crate::{Channel, Shader, Slot, Varying};

/// The header's words. An invocation's number is `(y - FIRST_Y) * WIDTH + x - FIRST_X`, where x and y are its pixel, or
/// its vertex and its instance.
pub const FIRST_X: u32 = 0;
pub const FIRST_Y: u32 = 1;
pub const WIDTH: u32 = 2;
pub const OUTPUTS_START: u32 = 3;
pub const HEADER_WORDS: u32 = 4;

/// 32 bits that the stage is given.
pub struct Word<'a> {
    pub source: &'a Varying,
    /// 1 for the high half of a 64-bit scalar.
    pub half: u32,
    pub ty: Type,
    variable: Value,
    path: &'a [u32],
}

/// A corner's row is its position and then the inputs.
pub fn corner_words(inputs: &[Word]) -> u32 {
    4 + inputs.len() as u32
}

/// An invocation's row is a 1 if it was not discarded, and then two words for each output.
pub fn output_words(shader: &Shader) -> u32 {
    1 + 2 * shader.interface.outputs.len() as u32
}

/// What a scalar travels as. Not every device passes narrow ones between stages.
pub fn widened(scalar: Scalar) -> Scalar {
    match scalar {
        _ if scalar.bits() >= 32 => scalar,
        Scalar::Float { .. } => Scalar::float(32),
        _ => Scalar::int(32, scalar.is_signed()),
    }
}

/// Gives the entry point a caller that fills in the table, which is at `binding`. Returns what the stage must be fed.
pub fn wrap<'a>(module: &mut Module, shader: &'a Shader, binding: u32) -> Vec<Word<'a>> {
    let (inputs, outputs) = (&shader.interface.inputs, &shader.interface.outputs);
    // An odd-sized input is put together from words. No output but a built-in has anywhere to go.
    let odd_inputs = inputs.iter().filter(|input| is_located(input) && input.scalar.bits() != 32);
    let hidden = odd_inputs.chain(outputs.iter().filter(|output| is_located(output)));
    make_private(module, hidden.map(|varying| varying.variable));
    drop_test_modes(module);

    let table = add_table(module, binding);
    let mut words = Vec::new();
    let main = define_main(module, |builder| {
        inputs.iter().filter(|it| is_located(it) || is_distance(it)).for_each(|input| feed(builder, input, &mut words));
        let row = output_row(builder, shader, table);
        builder.call(shader.entry().function, &[]);
        let mut row_words = vec![builder.u32(1)];
        row_words.extend(outputs.iter().flat_map(|output| output_as_words(builder, output)));
        for (offset, word) in (0..).zip(row_words) {
            let place = table_word(builder, table, Some(row), offset);
            builder.store(place, word);
        }
        if shader.entry().stage == ExecutionModel::Vertex {
            // Points are drawn, so that each vertex runs once. Vulkan asks for their size.
            let (size, one) =
                (built_in(builder, outputs, StorageClass::Output, BuiltIn::PointSize, 0), builder.f32(1.0));
            builder.store(size, one);
        }
    });
    module.entry_points[0].function = main;
    words
}

/// The vertex stage that passes each corner's row of the table to a wrapped fragment shader.
pub fn corner_stage(fragment: &Module, inputs: &[Word], binding: u32) -> Module {
    // A copy, so that each output has exactly the type of its input.
    let mut module = fragment.clone();
    module.origin = Origin::default();
    module.globals.retain(|&global| fragment[global].place == Place::Spec);
    let table = add_table(&mut module, binding);
    let function = define_main(&mut module, |builder| {
        let index = built_in(builder, &[], StorageClass::Input, BuiltIn::VertexIndex, 0);
        let factors = [load_as_word(builder, index), builder.u32(corner_words(inputs))];
        let row = builder.apply(Op::IMul, &factors);
        let position = add_built_in(builder, StorageClass::Output, BuiltIn::Position);
        let mut places: Vec<Value> = (0..4).map(|component| builder.access_part(position, component)).collect();
        let mut mirrors = BTreeMap::new();
        for word in inputs {
            let output = *mirrors.entry(word.variable).or_insert_with(|| mirror(builder, word.variable));
            places.push(access(builder, output, word.path));
        }
        for (offset, place) in (HEADER_WORDS..).zip(places) {
            let word = table_word(builder, table, Some(row), offset);
            let (word, ty) = (builder.load(word), builder.pointee(place));
            let value = builder.bitcast(ty, word);
            builder.store(place, value);
        }
    });
    let (stage, modes, interface) = (ExecutionModel::Vertex, Vec::new(), Vec::new());
    module.entry_points = vec![EntryPoint { stage, function, modes, interface, ..fragment.entry_points[0].clone() }];
    module.function_order = vec![function];
    module
}

fn is_located(varying: &Varying) -> bool {
    matches!(varying.channel.slot, Slot::Location { .. })
}

pub fn is_distance(varying: &Varying) -> bool {
    matches!(varying.channel.slot, Slot::BuiltIn(BuiltIn::ClipDistance | BuiltIn::CullDistance))
}

/// There is no depth or stencil test, so AMD's hints about their order mean nothing, and need not be supported.
fn drop_test_modes(module: &mut Module) {
    const TEST_ORDER: &str = "SPV_AMD_shader_early_and_late_fragment_tests";
    let is_hint = |kind: ExecutionMode| kind.info().is_some_and(|it| it.needs().extensions.contains(&TEST_ORDER));
    module.entry_points[0].modes.retain(|mode| !is_hint(mode.kind));
    let name = module.symbol(TEST_ORDER);
    module.origin.extensions.retain(|&each| each != name);
}

fn make_private(module: &mut Module, variables: impl Iterator<Item = Value>) {
    let retype = |module: &mut Module, pointer: Value| {
        module[pointer].ty = module.types.pointer(StorageClass::Private, module.pointee(pointer));
    };
    for variable in variables {
        retype(module, variable);
        module[variable].decorations = Decorations::NONE;
    }
    let mut derived = Vec::new();
    module.for_each_inst(|inst| {
        let is_of_stage = matches!(module.space(inst), Some(StorageClass::Input | StorageClass::Output));
        derived.extend((is_of_stage && module.space(module.root(inst)) == Some(StorageClass::Private)).then_some(inst));
    });
    derived.into_iter().for_each(|pointer| retype(module, pointer));
}

fn define_main(module: &mut Module, build: impl FnOnce(&mut Builder)) -> spivot_ir::FunctionId {
    let mut builder = Builder::new(module, Span::NONE);
    build(&mut builder);
    let body = Region { statements: builder.statements, end: Terminator::Return(None) };
    let function = module.functions.push(Function { body, ..Function::new(Symbol::EMPTY, Type::VOID, Span::NONE) });
    module.function_order.push(function);
    function
}

fn add_table(module: &mut Module, binding: u32) -> Value {
    let ty =
        module.types.intern(TypeData::Array { element: Type::U32, length: Length::Runtime, stride: Stride::Bytes(4) });
    let members = vec![Member { offset: Some(0), ..Member::new(Symbol::EMPTY, ty) }];
    let decorations = module.intern_decorations(&[Annotation::new(Decoration::Block, &[])]);
    let block = module.intern_struct(Struct { name: Symbol::EMPTY, members, decorations });
    let table = module.add_global("table", StorageClass::StorageBuffer, block, None);
    module.decorate(table, Decoration::DescriptorSet, &[0]);
    module.decorate(table, Decoration::Binding, &[binding]);
    table
}

fn table_word(builder: &mut Builder, table: Value, row: Option<Value>, offset: u32) -> Value {
    let (member, offset) = (builder.u32(0), builder.u32(offset));
    let index = row.map_or(offset, |row| builder.apply(Op::IAdd, &[row, offset]));
    builder.access(table, &[member, index])
}

fn access(builder: &mut Builder, variable: Value, path: &[u32]) -> Value {
    let indices: Vec<Value> = path.iter().map(|&index| builder.u32(index)).collect();
    builder.access(variable, &indices)
}

fn mirror(module: &mut Module, input: Value) -> Value {
    let output = module.add_global("", StorageClass::Output, module.pointee(input), None);
    let is_place = |kind| matches!(kind, Decoration::Location | Decoration::Component | Decoration::BuiltIn);
    module[output].decorations = module.filter_decorations(module[input].decorations, is_place);
    output
}

fn add_built_in(module: &mut Module, space: StorageClass, name: BuiltIn) -> Value {
    let ty = match name {
        BuiltIn::Position | BuiltIn::FragCoord => module.types.vector(Type::F32, 4),
        BuiltIn::PointSize => Type::F32,
        _ => Type::I32,
    };
    let variable = module.add_global("", space, ty, None);
    module.decorate(variable, Decoration::BuiltIn, &[name.0]);
    variable
}

/// A pointer to one scalar of a built-in. A stage may declare it only once.
fn built_in(builder: &mut Builder, known: &[Varying], space: StorageClass, name: BuiltIn, component: u32) -> Value {
    if let Some(found) = known.iter().find(|each| each.channel == Channel { slot: Slot::BuiltIn(name), component }) {
        return access(builder, found.variable, &found.path);
    }
    let added = builder.globals.iter().copied().find(|&each| builder.built_in(builder[each].decorations) == Some(name));
    let variable = added.unwrap_or_else(|| add_built_in(builder, space, name));
    if name == BuiltIn::FragCoord { builder.access_part(variable, component) } else { variable }
}

/// A float is rounded down.
fn load_as_word(builder: &mut Builder, pointer: Value) -> Value {
    let value = builder.load(pointer);
    match builder[value].ty {
        Type::F32 => builder.emit(Op::ConvertFToU, Type::U32, &[value]),
        _ => builder.bitcast(Type::U32, value),
    }
}

/// Where this invocation's row starts.
fn output_row(builder: &mut Builder, shader: &Shader, table: Value) -> Value {
    let axes = match shader.entry().stage {
        ExecutionModel::Vertex => [(BuiltIn::VertexIndex, 0), (BuiltIn::InstanceIndex, 0)],
        _ => [(BuiltIn::FragCoord, 0), (BuiltIn::FragCoord, 1)],
    };
    let [x, y] = axes.map(|(name, component)| {
        let pointer = built_in(builder, &shader.interface.inputs, StorageClass::Input, name, component);
        load_as_word(builder, pointer)
    });
    let [first_x, first_y, width, start] = [FIRST_X, FIRST_Y, WIDTH, OUTPUTS_START].map(|offset| {
        let pointer = table_word(builder, table, None, offset);
        builder.load(pointer)
    });
    let length = builder.u32(output_words(shader));
    let steps = [
        (Op::ISub, first_y),
        (Op::IMul, width),
        (Op::IAdd, x),
        (Op::ISub, first_x),
        (Op::IMul, length),
        (Op::IAdd, start),
    ];
    steps.into_iter().fold(y, |value, (op, operand)| builder.apply(op, &[value, operand]))
}

fn resize(builder: &mut Builder, value: Value, from: Scalar, to: Scalar) -> Value {
    let ty = builder.types.scalar(to);
    match from {
        _ if from == to => value,
        Scalar::Float { .. } => builder.emit(Op::FConvert, ty, &[value]),
        Scalar::Int { signed: true, .. } => builder.emit(Op::SConvert, ty, &[value]),
        _ => builder.emit(Op::UConvert, ty, &[value]),
    }
}

/// Notes the words of an input. One that was made private is filled from new inputs of 32 bits.
fn feed<'a>(builder: &mut Builder, input: &'a Varying, words: &mut Vec<Word<'a>>) {
    let (Slot::Location { location, .. }, Some(StorageClass::Private)) =
        (input.channel.slot, builder.space(input.variable))
    else {
        let ty = builder.types.scalar(input.scalar);
        return words.push(Word { source: input, half: 0, ty, variable: input.variable, path: &input.path });
    };
    let wide = widened(input.scalar);
    let ty = if wide.bits() == 64 { Type::U32 } else { builder.types.scalar(wide) };
    let how = input.interpolation;
    let qualifiers = [
        (how.is_flat, Decoration::Flat),
        (how.is_linear, Decoration::NoPerspective),
        (how.at_centroid, Decoration::Centroid),
        (how.at_sample, Decoration::Sample),
    ];
    let mut halves = Vec::new();
    for half in 0..wide.bits() / 32 {
        let variable = builder.add_global("", StorageClass::Input, ty, None);
        builder.decorate(variable, Decoration::Location, &[location]);
        builder.decorate(variable, Decoration::Component, &[input.channel.component + half]);
        qualifiers.iter().filter(|row| row.0).for_each(|row| builder.decorate(variable, row.1, &[]));
        words.push(Word { source: input, half, ty, variable, path: &[] });
        halves.push(builder.load(variable));
    }
    let place = access(builder, input.variable, &input.path);
    let value = if let [whole] = halves[..] {
        resize(builder, whole, wide, input.scalar)
    } else {
        let (pair, ty) = (builder.types.vector(Type::U32, 2), builder.pointee(place));
        let pair = builder.construct(pair, &halves);
        builder.bitcast(ty, pair)
    };
    builder.store(place, value);
}

fn output_as_words(builder: &mut Builder, output: &Varying) -> [Value; 2] {
    let place = access(builder, output.variable, &output.path);
    let (value, zero) = (builder.load(place), builder.u32(0));
    match output.scalar.bits() {
        1 => {
            let one = builder.u32(1);
            [builder.select(value, one, zero), zero]
        }
        64 => {
            let pair = builder.types.vector(Type::U32, 2);
            let pair = builder.bitcast(pair, value);
            [builder.extract(pair, 0), builder.extract(pair, 1)]
        }
        _ => {
            let wide = resize(builder, value, output.scalar, widened(output.scalar));
            [builder.bitcast(Type::U32, wide), zero]
        }
    }
}
