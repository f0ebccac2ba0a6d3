//! Emulates cooperative matrices of any size: every invocation holds all of a matrix, in an array by rows.
//!
//! That is exact for operations on whole matrices, and slow, so it comes with a warning. How components are shared
//! out is not modelled, so access to them is refused.

use smallvec::SmallVec;
use spivot_ir::spirv::{Class, EnumKind, MemoryAccess, MemorySemantics, Scope};
use spivot_ir::{
    Builder, Contents, Effects, EntityRef, Member, MemoryOperands, Module, Op, Place, Pointer, Result, Rewrite, Scalar,
    SecondaryMap, Span, Struct, Substitution, Type, TypeData, Value, invalid, unsupported,
};
use spivot_passes::with_sign;

use crate::lower::convert;
use crate::report::Report;
use crate::support::address_space;

const MAX_COMPONENTS: u32 = 4096;

#[derive(Clone, Copy)]
struct Matrix {
    component: Type,
    rows: u32,
    columns: u32,
}

impl Matrix {
    fn of(module: &Module, ty: Type) -> Option<Matrix> {
        let TypeData::Other { declaration, element } = module.types[ty] else { return None };
        let (Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV, &[_, scope, rows, columns, ..]) =
            (module[declaration].op, module.args(declaration))
        else {
            return None;
        };
        let matrix =
            Matrix { component: element, rows: module.constant_u32(rows)?, columns: module.constant_u32(columns)? };
        let is_number = matches!(module.types[element], TypeData::Scalar(scalar) if scalar != Scalar::Bool);
        let is_small = (1..=MAX_COMPONENTS).contains(&matrix.rows.saturating_mul(matrix.columns));
        (is_number && is_small && module.constant_u32(scope) == Some(Scope::Subgroup.0)).then_some(matrix)
    }

    fn array(self, module: &mut Module) -> Type {
        module.types.array(self.component, self.rows * self.columns)
    }
}

/// Matrices of another scope, or of a specialised size, are left for `check_contents` to refuse.
pub fn emulate(module: &mut Module, report: &mut Report) -> Result<()> {
    let Some(first) = module.types.all().find(|&ty| Matrix::of(module, ty).is_some()) else { return Ok(()) };
    report.warn(
        module.types.span(first),
        "cooperative matrices are emulated: each invocation computes all of each matrix",
    );
    // The operations first, while types still tell the shapes. The arrays that they make have no matrices in them.
    let mut types = SecondaryMap::new();
    let constants = replace_constants(module, &mut types);
    let mut results = Substitution::default();
    module.rewrite(|builder, inst| {
        let as_array = |value: Value| results.get(value).or(constants.get(value)).unwrap_or(value);
        let Some(result) = lower(builder, inst, &as_array)? else { return Ok(Rewrite::Keep) };
        results.insert(inst, result);
        Ok(Rewrite::Remove)
    })?;
    results.apply_to_functions(module);
    constants.apply_to_functions(module);
    for value in (0..module.value_count()).map(Value::new) {
        if module[value].place != Place::Constant {
            module[value].ty = replaced_type(module, module[value].ty, &mut types);
            constants.apply(module.args_mut(value));
        }
    }
    for function in module.functions.keys() {
        module.functions[function].result = replaced_type(module, module.functions[function].result, &mut types);
    }
    // The validator has no rules for these operations, so what they became is checked instead.
    spivot_ir::validate(module)
}

/// The type with an array in place of each matrix.
fn replaced_type(module: &mut Module, ty: Type, known: &mut SecondaryMap<Type, Option<Type>>) -> Type {
    let held = module.types.as_pointer(ty).map_or(ty, |pointer| pointer.pointee);
    if let Some(replaced) = known[ty]
        .or((!module.types.contains(held, Contents::OTHER) || module.types.contains(held, Contents::LAYOUT))
            .then_some(ty))
    {
        return replaced;
    }
    let replaced = match module.types[ty] {
        TypeData::Pointer(pointer) => {
            let pointee = replaced_type(module, pointer.pointee, known);
            module.types.intern(TypeData::Pointer(Pointer { pointee, ..pointer }))
        }
        TypeData::Array { element, length, stride } => {
            let element = replaced_type(module, element, known);
            module.types.intern(TypeData::Array { element, length, stride })
        }
        TypeData::Struct(_) => {
            let old = module.types.as_struct(ty).cloned().unwrap_or_default();
            let members = old
                .members
                .iter()
                .map(|member| Member { ty: replaced_type(module, member.ty, known), ..*member })
                .collect();
            module.intern_struct(Struct { members, ..old })
        }
        _ => Matrix::of(module, ty).map_or(ty, |matrix| matrix.array(module)),
    };
    known[ty] = Some(replaced);
    replaced
}

/// A constant matrix has one operand, which is every component.
fn replace_constants(module: &mut Module, types: &mut SecondaryMap<Type, Option<Type>>) -> Substitution {
    let mut constants = Substitution::default();
    for value in (0..module.value_count()).map(Value::new) {
        let node = module[value];
        let ty = replaced_type(module, node.ty, types);
        if ty == node.ty || !matches!(node.place, Place::Constant | Place::Spec) || node.op == Op::TypeRef {
            continue;
        }
        let mut parts = module.args(value).to_vec();
        constants.apply(&mut parts);
        if let (Some(matrix), &[all]) = (Matrix::of(module, node.ty), &parts[..]) {
            parts = vec![all; (matrix.rows * matrix.columns) as usize];
        }
        match node.place {
            Place::Constant => constants.insert(
                value,
                module.intern(if parts.is_empty() { node.op } else { Op::ConstantComposite }, ty, &parts, &[]),
            ),
            _ => module.set_args(value, &parts),
        }
    }
    constants
}

/// An operand in a variable, so that it can be indexed.
#[derive(Clone, Copy)]
struct Operand {
    matrix: Matrix,
    variable: Value,
}

impl Operand {
    fn new(builder: &mut Builder, value: Value, as_array: &impl Fn(Value) -> Value) -> Result<Operand> {
        let matrix = Matrix::of(builder, builder[value].ty)
            .ok_or_else(|| invalid!(Span::NONE, "an operand is not a cooperative matrix"))?;
        let ty = matrix.array(builder);
        Ok(Operand { matrix, variable: builder.variable(ty, Some(as_array(value))) })
    }

    fn place(self, builder: &mut Builder, row: Value, column: Value) -> Value {
        let columns = builder.u32(self.matrix.columns);
        let start = builder.apply(Op::IMul, &[row, columns]);
        let index = builder.apply(Op::IAdd, &[start, column]);
        builder.access(self.variable, &[index])
    }

    fn get(self, builder: &mut Builder, row: Value, column: Value) -> Value {
        let place = self.place(builder, row, column);
        builder.load(place)
    }
}

fn for_each_component(builder: &mut Builder, matrix: Matrix, visit: impl FnOnce(&mut Builder, Value, Value)) {
    let (rows, columns) = (builder.u32(matrix.rows), builder.u32(matrix.columns));
    builder.for_each_index(rows, |builder, row| {
        builder.for_each_index(columns, |builder, column| visit(builder, row, column))
    });
}

/// The array whose component at each row and column is what `compute` gives.
fn generate(builder: &mut Builder, matrix: Matrix, compute: impl FnOnce(&mut Builder, Value, Value) -> Value) -> Value {
    let ty = matrix.array(builder);
    let result = Operand { matrix, variable: builder.variable(ty, None) };
    for_each_component(builder, matrix, |builder, row, column| {
        let (value, place) = (compute(builder, row, column), result.place(builder, row, column));
        builder.store(place, value);
    });
    builder.load(result.variable)
}

/// What takes the place of an operation on matrices, or `None` for one that only moves them.
fn lower(builder: &mut Builder, inst: Value, as_array: &impl Fn(Value) -> Value) -> Result<Option<Value>> {
    let (op, args) = (builder[inst].op, builder.copy_args(inst));
    let is_matrix = |builder: &Builder, ty| Matrix::of(builder, ty).is_some();
    if takes_component(builder, inst) {
        return Err(unsupported!(
            Span::NONE,
            "access to the components of a cooperative matrix is not supported for Metal"
        ));
    }
    Ok(Some(match (op, Matrix::of(builder, builder[inst].ty)) {
        (Op::CooperativeMatrixStoreKHR | Op::CooperativeMatrixStoreNV, _)
            if is_matrix(builder, builder[args[1]].ty) =>
        {
            let (source, memory) = (Operand::new(builder, args[1], as_array)?, Memory::new(builder, inst, &args[2..])?);
            // Every invocation stores all of it, so none may start while another still loads, or go on before all end.
            subgroup_barrier(builder);
            for_each_component(builder, source.matrix, |builder, row, column| {
                let (value, place) =
                    (source.get(builder, row, column), memory.place(builder, source.matrix, row, column));
                builder.emit_with(Op::Store, Type::VOID, &[place, value], &memory.mask);
            });
            subgroup_barrier(builder)
        }
        (Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixLoadNV, Some(matrix)) => {
            let memory = Memory::new(builder, inst, &args[1..])?;
            let loaded = generate(builder, matrix, |builder, row, column| {
                let place = memory.place(builder, matrix, row, column);
                builder.emit_with(Op::Load, matrix.component, &[place], &memory.mask)
            });
            subgroup_barrier(builder);
            loaded
        }
        (Op::CooperativeMatrixMulAddKHR | Op::CooperativeMatrixMulAddNV, Some(matrix)) => {
            multiply_add(builder, inst, matrix, as_array)?
        }
        (Op::CompositeConstruct | Op::CompositeConstructReplicateEXT, Some(matrix)) if args.len() == 1 => {
            generate(builder, matrix, |_, _, _| args[0])
        }
        (_, Some(matrix)) if op.class() == Class::Arithmetic && op != Op::Select => {
            let operand = |&arg: &Value| {
                is_matrix(builder, builder[arg].ty).then(|| Operand::new(builder, arg, as_array)).transpose()
            };
            let operands: SmallVec<[Option<Operand>; 2]> = args.iter().map(operand).collect::<Result<_>>()?;
            if operands
                .iter()
                .flatten()
                .any(|each| (each.matrix.rows, each.matrix.columns) != (matrix.rows, matrix.columns))
            {
                return Err(invalid!(Span::NONE, "the matrices have different sizes"));
            }
            let op = if op == Op::MatrixTimesScalar { arithmetic(builder, matrix)[0] } else { op };
            generate(builder, matrix, |builder, row, column| {
                let part = |(operand, &arg): (&Option<Operand>, &Value)| {
                    operand.map_or(arg, |operand| operand.get(builder, row, column))
                };
                let parts: SmallVec<[Value; 2]> = operands.iter().zip(&args).map(part).collect();
                builder.emit(op, matrix.component, &parts)
            })
        }
        _ => return Ok(None),
    }))
}

fn takes_component(module: &Module, inst: Value) -> bool {
    let (args, known) = (module.args(inst), |&index: &Value| module.constant_u32(index).unwrap_or(0));
    let (mut ty, indices): (Type, SmallVec<[u32; 4]>) = match module[inst].op {
        Op::AccessChain | Op::InBoundsAccessChain => (module.pointee(args[0]), args[1..].iter().map(known).collect()),
        Op::CompositeExtract | Op::CompositeInsert => (module[args[args.len() - 1]].ty, module.copy_literals(inst)),
        _ => return false,
    };
    indices.into_iter().any(|index| {
        let part = module.types.part(ty, index).unwrap_or(Type::VOID);
        Matrix::of(module, std::mem::replace(&mut ty, part)).is_some()
    })
}

/// Multiplication and addition of the matrix's components.
fn arithmetic(module: &Module, matrix: Matrix) -> [Op; 2] {
    if module.types.scalar_of(matrix.component).is_some_and(Scalar::is_float) {
        [Op::FMul, Op::FAdd]
    } else {
        [Op::IMul, Op::IAdd]
    }
}

fn subgroup_barrier(builder: &mut Builder) -> Value {
    let semantics = MemorySemantics::AcquireRelease | MemorySemantics::UniformMemory | MemorySemantics::WorkgroupMemory;
    let operands = [Scope::Subgroup.0, Scope::Subgroup.0, semantics.0].map(|operand| builder.u32(operand));
    builder.emit(Op::ControlBarrier, Type::VOID, &operands)
}

fn multiply_add(
    builder: &mut Builder,
    inst: Value,
    result: Matrix,
    as_array: &impl Fn(Value) -> Value,
) -> Result<Value> {
    let (args, flags) = (builder.copy_args(inst), builder.literals(inst).first().copied().unwrap_or(0));
    if EnumKind::CooperativeMatrixOperands.parse("SaturatingAccumulationKHR").is_some_and(|bit| flags & bit != 0) {
        return Err(unsupported!(
            Span::NONE,
            "saturating accumulation of cooperative matrices is not supported for Metal"
        ));
    }
    let [a, b, c] = [
        Operand::new(builder, args[0], as_array)?,
        Operand::new(builder, args[1], as_array)?,
        Operand::new(builder, args[2], as_array)?,
    ];
    if [a.matrix.rows, c.matrix.rows, b.matrix.columns, c.matrix.columns, a.matrix.columns]
        != [result.rows, result.rows, result.columns, result.columns, b.matrix.rows]
    {
        return Err(invalid!(Span::NONE, "the sizes of the matrices do not fit a product"));
    }
    // The KHR form says by one flag for each operand which are signed; the NV form goes by their types.
    let is_khr = builder[inst].op == Op::CooperativeMatrixMulAddKHR;
    let term = |builder: &mut Builder, (operand, position): (Operand, u32), row, column| {
        let value = operand.get(builder, row, column);
        let ty = if is_khr {
            with_sign(builder, operand.matrix.component, flags >> position & 1 != 0)
        } else {
            operand.matrix.component
        };
        let value = builder.bitcast(ty, value);
        convert(builder, result.component, value)
    };
    let ([multiply, add], depth) = (arithmetic(builder, result), builder.u32(a.matrix.columns));
    Ok(generate(builder, result, |builder, row, column| {
        let start = term(builder, (c, 2), row, column);
        let total = builder.variable(result.component, Some(start));
        builder.for_each_index(depth, |builder, step| {
            let factors = [term(builder, (a, 0), row, step), term(builder, (b, 1), step, column)];
            let terms = [builder.load(total), builder.apply(multiply, &factors)];
            let sum = builder.apply(add, &terms);
            builder.store(total, sum);
        });
        builder.load(total)
    }))
}

/// Where a matrix is loaded from or stored to.
struct Memory {
    start: Value,
    /// The bytes from one row to the next, or one column.
    stride: Value,
    is_column_major: bool,
    /// The memory access mask, without the bits that have operands.
    mask: SmallVec<[u32; 2]>,
}

impl Memory {
    /// `operands` are the layout and the stride, in the order of the instruction's form.
    fn new(builder: &mut Builder, inst: Value, operands: &[Value]) -> Result<Memory> {
        let is_khr = matches!(builder[inst].op, Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR);
        let (start, [layout, stride]) = (builder.args(inst)[0], if is_khr { [0, 1] } else { [1, 0] });
        let pointee = builder.pointee(start);
        let unit = builder.types.scalar_of(pointee).map(|scalar| scalar.bytes() * builder.types.width(pointee));
        let (Some(layout @ ..2), Some(&stride), Some(unit)) =
            (builder.constant_u32(operands[layout]), operands.get(stride), unit)
        else {
            return Err(unsupported!(
                Span::NONE,
                "a cooperative matrix in memory needs a stride, and must be by rows or by columns, for Metal"
            ));
        };
        let factors = [convert(builder, Type::U32, stride), builder.u32(unit)];
        let mask = MemoryAccess(builder.literals(inst).first().copied().unwrap_or(0));
        let mask = MemoryOperands { mask, ..MemoryOperands::default() }.encode().1;
        Ok(Memory { start, stride: builder.apply(Op::IMul, &factors), is_column_major: layout == 1, mask })
    }

    fn place(&self, builder: &mut Builder, matrix: Matrix, row: Value, column: Value) -> Value {
        let ((major, minor), space) = (
            if self.is_column_major { (column, row) } else { (row, column) },
            builder.space(self.start).unwrap_or_default(),
        );
        let (bytes, ty) =
            (builder.apply(Op::IMul, &[major, self.stride]), builder.types.pointer(space, matrix.component));
        let template =
            format!("(reinterpret_cast<$T>(({} char*)@0 + #1) + #2)", address_space(space).unwrap_or("device"));
        builder.native(&template, Effects::empty(), ty, &[self.start, bytes, minor])
    }
}
