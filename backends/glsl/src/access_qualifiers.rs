//! SPIR-V can make one access volatile, visible or aligned; GLSL says that of a whole variable or reference type.
//! So each declaration gets the strongest ordering, and the weakest alignment, among its accesses.

use spivot_ir::spirv::{Decoration, EnumKind, ImageOperands, Kind, MemoryAccess, OperandWalk, Scope, StorageClass};
use spivot_ir::{Module, Op, OpSet, Type, Value, ops_where};

use crate::physical::is_physical;
use crate::pointers::is_followed;
use crate::program::Program;

/// From the narrowest scope to the widest.
const COHERENCE: [(Scope, &str); 5] = [
    (Scope::Subgroup, "subgroupcoherent"),
    (Scope::ShaderCallKHR, "shadercallcoherent"),
    (Scope::Workgroup, "workgroupcoherent"),
    (Scope::QueueFamily, "queuefamilycoherent"),
    (Scope::Device, "devicecoherent"),
];

#[derive(Clone, Copy, Debug, Default)]
pub struct Access {
    pub is_volatile: bool,
    is_non_private: bool,
    /// An index into `COHERENCE`.
    coherence: Option<usize>,
    /// The most that may be promised of the start of a reference.
    pub alignment: Option<u32>,
}

impl Access {
    /// A qualifier of the Vulkan memory model.
    pub fn visibility(self) -> Option<&'static str> {
        self.coherence.map(|rank| COHERENCE[rank].1).or(self.is_non_private.then_some("nonprivate"))
    }

    fn add_scope(&mut self, module: &Module, scope: Value) {
        let scope = module.constant_u32(scope).map_or(Scope::Device, Scope);
        self.coherence = self.coherence.max(COHERENCE.iter().position(|&(each, _)| each == scope));
    }
}

pub fn gather(module: &Module, program: &mut Program) {
    let has_promises = module.may_have_any(&[Decoration::NonReadable, Decoration::NonWritable]);
    static MAY_QUALIFY: OpSet = ops_where!(|op| !matches!(
        op,
        Op::CompositeExtract | Op::VectorShuffle | Op::Constant | Op::SpecConstant | Op::FunctionRef
    ));
    let mut visit = |inst: Value| {
        let op = module[inst].op;
        if has_promises && let Some((block, member, promise)) = belied_promise(module, inst) {
            program.belied.entry(block).or_default().insert((member, promise));
        }
        if module.literals(inst).is_empty() | !MAY_QUALIFY.contains(op) {
            return;
        }
        for &pointer in module.args(inst).iter().take(if op == Op::CopyMemory { 2 } else { 1 }) {
            let is_image = module.types.as_image(module[pointer].ty).is_some() && module[pointer].op == Op::Load;
            let pointer = if is_image { module.args(pointer)[0] } else { pointer };
            if module.space(pointer).is_none() {
                continue;
            }
            let root = module.root(pointer);
            let access = if is_physical(module, root) {
                program.reference_accesses.entry(module.pointee(root)).or_default()
            } else if is_shared_with_pointers(module, program, root) {
                &mut program.pointers.access
            } else {
                program.variable_accesses.entry(root).or_default()
            };
            add_operands(module, inst, pointer, access);
        }
    };
    if has_promises || module.ops_with_literals().intersects(&MAY_QUALIFY) {
        module.for_each_inst(&mut visit);
    }
    let buffers = module.globals.iter().filter(|&&global| program.pointers.buffers.contains(global));
    program.variable_accesses.extend(buffers.map(|&buffer| (buffer, program.pointers.access)));
}

/// The block, the member and its decoration, if this reads what is `NonReadable` or writes what is `NonWritable`.
fn belied_promise(module: &Module, inst: Value) -> Option<(Type, usize, Decoration)> {
    let promise = match module[inst].op {
        Op::Load => Decoration::NonReadable,
        Op::Store => Decoration::NonWritable,
        _ => return None,
    };
    let pointer = module.args(inst)[0];
    module
        .space(pointer)
        .filter(|&it| matches!(it, StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer))?;
    let (root, indices) = module.path(pointer);
    let (block, depth) =
        (module.types.innermost_element(module.pointee(root)), module.types.array_levels(module.pointee(root)).count());
    let member = module.constant_u32(*indices.get(depth)?)? as usize;
    let places = [module[root].decorations, module.types.members(block).get(member)?.decorations];
    places.into_iter().any(|it| module.has(it, promise)).then_some((block, member, promise))
}

/// Kept pointers, and the buffers that they may point into, all have the same qualifiers.
fn is_shared_with_pointers(module: &Module, program: &Program, root: Value) -> bool {
    let is_in_buffer = module.space(root) == Some(StorageClass::StorageBuffer);
    is_in_buffer && (is_followed(module, root) || program.pointers.buffers.contains(root))
}

/// Reads the memory or image operands of any instruction by its grammar.
fn add_operands(module: &Module, inst: Value, pointer: Value, access: &mut Access) -> Option<()> {
    let (mut args, mut literals) = (module.args(inst).iter(), module.literals(inst).iter());
    for slot in OperandWalk::new(module[inst].op.info()?.operands()) {
        match slot.kind {
            Kind::Id => _ = args.next()?,
            Kind::Enum(EnumKind::MemoryAccess) => {
                let mask = MemoryAccess(*literals.next()?);
                access.is_volatile |= mask.intersects(MemoryAccess::Volatile);
                access.is_non_private |= mask.intersects(MemoryAccess::NonPrivatePointer);
                if mask.intersects(MemoryAccess::Aligned) {
                    let stated = *literals.next()?;
                    // The path to the place may by itself promise no more than the access does.
                    if path_alignment(module, pointer) > u64::from(stated) {
                        access.alignment = Some(access.alignment.map_or(stated, |known| known.min(stated)));
                    }
                }
                let scopes = mask.0 & (MemoryAccess::MakePointerAvailable | MemoryAccess::MakePointerVisible).0;
                args.by_ref().take(scopes.count_ones() as usize).for_each(|&scope| access.add_scope(module, scope));
            }
            Kind::Enum(EnumKind::ImageOperands) => {
                let mask = ImageOperands(*literals.next()?);
                access.is_volatile |= mask.intersects(ImageOperands::VolatileTexel);
                access.is_non_private |= mask.intersects(ImageOperands::NonPrivateTexel);
                if mask.intersects(ImageOperands::MakeTexelAvailable | ImageOperands::MakeTexelVisible) {
                    access.add_scope(module, *args.next_back()?);
                }
                break;
            }
            _ => _ = literals.next()?,
        }
    }
    Some(())
}

/// The largest power of two that divides every offset and stride on the way to a place.
fn path_alignment(module: &Module, pointer: Value) -> u64 {
    let (root, indices) = module.path(pointer);
    let (mut ty, mut steps) = (module.pointee(root), 1 << 32);
    for index in indices {
        let member = module.constant_u32(index).filter(|_| module.types.as_struct(ty).is_some()).unwrap_or(1);
        steps |= module.types.part_offset(ty, member).unwrap_or(0);
        ty = module.types.part(ty, member).unwrap_or(Type::VOID);
    }
    1 << steps.trailing_zeros()
}
