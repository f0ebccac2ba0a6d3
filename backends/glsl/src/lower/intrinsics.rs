//! An instruction that GLSL has no function for is declared as one, with `GL_EXT_spirv_intrinsics`.

use std::fmt::Write;

use spivot_ir::spirv::{Capability, EnumKind, ExtendedSet, Kind, Needs, OperandWalk, Version};
use spivot_ir::{Builder, Contents, Module, Op, Result, Span, Type, TypeData, Value, unsupported};

use super::{Call, Lowering};
use crate::features as has;

/// A template can name no more operands.
const MAX_OPERANDS: usize = 36;

/// Capabilities that an instruction can need because of its operands, of which the grammar says nothing, each with
/// the start of the names of such instructions.
const BY_OPERANDS: &[(&[&str], &[Capability])] = &[
    (
        &["SDot", "UDot", "SUDot"],
        &[Capability::DotProductInputAll, Capability::DotProductInput4x8Bit, Capability::DotProductInput4x8BitPacked],
    ),
    (&["Dot"], &[Capability::BFloat16DotProductKHR]),
    (&["Atomic"], &[Capability::Int64Atomics]),
    (&["CooperativeMatrix"], &[Capability::CooperativeMatrixLayoutsARM]),
    (&["Image"], &[Capability::StorageImageReadWithoutFormat, Capability::StorageImageWriteWithoutFormat]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Passing {
    Value,
    Reference,
    Literal,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Intrinsic {
    /// The arguments of `spirv_instruction`.
    pub qualifier: String,
    pub result: Type,
    pub params: Vec<(Passing, Type)>,
}

/// The `extensions` and `capabilities` arguments of a qualifier, each with a comma after it. Where there is a choice,
/// the input's own declarations decide.
pub fn requirement_arguments(module: &Module, needs: &[&'static Needs], mut capabilities: Vec<Capability>) -> String {
    let origin = &module.origin;
    for choices in needs.iter().map(|needs| needs.capabilities) {
        let count = capabilities.len();
        capabilities.extend(choices.iter().filter(|choice| origin.capabilities.contains(choice)));
        capabilities.extend(choices.first().filter(|_| capabilities.len() == count));
    }
    capabilities.retain(|&capability| !matches!(capability, Capability::Shader | Capability::Kernel));
    capabilities.sort_unstable();
    capabilities.dedup();
    let of_capabilities = capabilities.iter().filter_map(|capability| Some(capability.info()?.needs()));
    let extension = |needs: &'static Needs| {
        let is_declared = |name: &&&str| origin.extensions.iter().any(|&declared| module.str(declared) == **name);
        needs.extensions.iter().find(is_declared).or(needs.extensions.first().filter(|_| needs.since > Version(1, 3)))
    };
    let mut extensions: Vec<&&str> = needs.iter().copied().chain(of_capabilities).filter_map(extension).collect();
    extensions.sort_unstable();
    extensions.dedup();
    let mut text = String::new();
    if !extensions.is_empty() {
        _ = write!(text, "extensions = {extensions:?}, ");
    }
    if !capabilities.is_empty() {
        _ = write!(
            text,
            "capabilities = {:?}, ",
            capabilities.iter().map(|capability| capability.0).collect::<Vec<_>>()
        );
    }
    text
}

impl Lowering<'_> {
    pub(super) fn intrinsic(&mut self, builder: &mut Builder, inst: Value) -> Result<Value> {
        let (op, result) = (builder[inst].op, builder[inst].ty);
        let refusal = || unsupported!(Span::NONE, "{op} is not supported for GLSL");
        let is_possible = self.program.requirements.target.has(&has::INTRINSICS)
            && builder.args(inst).len() <= MAX_OPERANDS
            && !op.is_abort()
            && !builder.args(inst).iter().chain([&inst]).any(|&value| is_long_vector(builder, builder[value].ty))
            && !builder.types.contains(result, Contents::LOGICAL_POINTER | Contents::HANDLE);
        let info = op.info().filter(|_| is_possible).ok_or_else(refusal)?;
        let (mut args, mut literals) = (builder.copy_args(inst).into_iter(), builder.copy_literals(inst).into_iter());
        let (mut name, mut operands, mut needs) = (info.name(), info.operands(), vec![info.needs()]);
        let identity = match op.glsl_number() {
            Some(number) => format!("set = \"{}\", id = {number}", ExtendedSet::GLSL),
            None if op == Op::ExtInst => {
                let (set, number) =
                    args.next().and_then(|set| builder.as_text(set)).zip(literals.next()).ok_or_else(refusal)?;
                let found = ExtendedSet::named(set).and_then(|known| known.by_number(number)).ok_or_else(refusal)?;
                (name, operands) = (found.name(), found.operands());
                let extension = if set.starts_with("NonSemantic.") { "SPV_KHR_non_semantic_info" } else { set };
                format!("extensions = [{extension:?}], set = {set:?}, id = {number}")
            }
            None => format!("id = {}", op.0),
        };

        let (mut call, mut params, mut walk) = (Call::default(), Vec::new(), OperandWalk::new(operands));
        while let Some(slot) = walk.next() {
            if slot.kind == Kind::Id {
                let Some(arg) = args.next() else { break };
                params.push(self.add_operand(builder, &mut call, arg)?.ok_or_else(refusal)?);
                continue;
            }
            let Some(word) = literals.next() else { break };
            if let Kind::Enum(kind) = slot.kind {
                walk.enter(kind, word).then_some(()).ok_or_else(refusal)?;
                needs.extend(enumerant_needs(kind, word));
            }
            call.text(&format!("{word}u"));
            params.push((Passing::Literal, Type::U32));
        }
        if args.next().is_some() || literals.next().is_some() {
            return Err(refusal());
        }

        self.require(&has::INTRINSICS)?;
        let implied = BY_OPERANDS.iter().filter(|(starts, _)| starts.iter().any(|start| name.starts_with(start)));
        let implied =
            implied.flat_map(|(_, all)| *all).filter(|&capability| builder.origin.capabilities.contains(capability));
        let qualifier = requirement_arguments(builder, &needs, implied.copied().collect()) + &identity;
        let (intrinsic, count) = (Intrinsic { qualifier, result, params }, self.declared.len());
        let function =
            *self.declared.entry(intrinsic.clone()).or_insert_with(|| builder.symbol(&format!("spv_{name}{count}")));
        let function = builder.str(function).to_owned();
        let native = call.emit(builder, &function, op.effects(), result);
        self.program.intrinsics.insert(spivot_ir::Symbol(builder.literals(native)[0]), intrinsic);
        Ok(native)
    }

    /// `None` for what cannot be an argument in GLSL.
    fn add_operand(&mut self, builder: &mut Builder, call: &mut Call, arg: Value) -> Result<Option<(Passing, Type)>> {
        let node = builder[arg];
        Ok(match builder.types[node.ty] {
            _ if matches!(node.op, Op::TypeRef | Op::FunctionRef | Op::Text | Op::ImageTexelPointer) => None,
            TypeData::Pointer(pointer)
                if pointer.pointee == Type::VOID
                    || builder.types.contains(pointer.pointee, Contents::RUNTIME_ARRAY) =>
            {
                None
            }
            TypeData::Pointer(pointer) => {
                call.place(arg);
                Some((Passing::Reference, builder.types.plain(pointer.pointee)))
            }
            TypeData::Image(_) => {
                call.value(self.separate_image(builder, arg)?);
                Some((Passing::Value, node.ty))
            }
            TypeData::SampledImage(_) => {
                self.add_handle(builder, call, arg, None)?;
                Some((Passing::Value, node.ty))
            }
            _ => {
                call.value(arg);
                Some((Passing::Value, node.ty))
            }
        })
    }
}

/// glslang matches no declared function to such an argument.
fn is_long_vector(module: &Module, ty: Type) -> bool {
    match module.types[ty] {
        TypeData::Vector { count, .. } => !(2..=4).contains(&count),
        TypeData::Other { declaration, .. } => {
            module[declaration].op == Op::TypeVectorIdEXT
                && !module.origin.capabilities.contains(&Capability::CooperativeVectorNV)
        }
        _ => false,
    }
}

fn enumerant_needs(kind: EnumKind, word: u32) -> impl Iterator<Item = &'static Needs> {
    let values: Vec<u32> = if kind.info().is_mask { spivot_ir::spirv::bits(word).collect() } else { vec![word] };
    values.into_iter().filter_map(move |value| Some(kind.enumerant(value)?.needs()))
}
