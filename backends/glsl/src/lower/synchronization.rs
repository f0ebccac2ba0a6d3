//! Barriers, interlocks, and the scopes and semantics that atomic operations have too.

use spivot_ir::spirv::{ExecutionModel as Stage, MemorySemantics as Semantics, Scope};
use spivot_ir::{
    Builder, Effects, EntitySet, Module, Op, Result, Span, Statement, Terminator, Type, Value, unsupported,
};

use super::{Call, Lowering, known_number};
use crate::features as has;

const STORAGE: [(Semantics, &str); 4] = [
    (Semantics::UniformMemory, "gl_StorageSemanticsBuffer"),
    (Semantics::WorkgroupMemory, "gl_StorageSemanticsShared"),
    (Semantics::ImageMemory, "gl_StorageSemanticsImage"),
    (Semantics::OutputMemory, "gl_StorageSemanticsOutput"),
];
const ORDER: [(Semantics, &str); 6] = [
    (Semantics::Acquire, "gl_SemanticsAcquire"),
    (Semantics::Release, "gl_SemanticsRelease"),
    (Semantics::AcquireRelease, "gl_SemanticsAcquireRelease"),
    (Semantics::MakeAvailable, "gl_SemanticsMakeAvailable"),
    (Semantics::MakeVisible, "gl_SemanticsMakeVisible"),
    (Semantics::Volatile, "gl_SemanticsVolatile"),
];
const BUFFERS: u32 = Semantics::UniformMemory.0;
const SHARED: u32 = Semantics::WorkgroupMemory.0;
const IMAGES: u32 = Semantics::ImageMemory.0;
const ALL: u32 = BUFFERS | SHARED | IMAGES;
const STORAGE_BITS: u32 = ALL | Semantics::OutputMemory.0;
const ORDER_BITS: u32 = Semantics::Acquire.0 | Semantics::Release.0 | Semantics::AcquireRelease.0;

/// The semantics as GLSL takes them: with both an order and some storage, or with neither. `strongest` is the order
/// that sequential consistency amounts to for the operation.
pub(super) fn semantics(module: &Module, value: Value, strongest: Semantics) -> Result<Semantics> {
    let mut bits = known_number(module, value, "memory semantics")?;
    if bits & Semantics::SequentiallyConsistent.0 != 0 {
        bits = bits & !ORDER_BITS | strongest.0;
    }
    let kept = if bits & ORDER_BITS == 0 || bits & STORAGE_BITS == 0 {
        Semantics::Volatile.0
    } else {
        STORAGE.iter().chain(&ORDER).fold(0, |mask, (bit, _)| mask | bit.0)
    };
    Ok(Semantics(bits & kept))
}

pub(super) fn add_semantics(call: &mut Call, semantics: Semantics) {
    for (names, none) in [(&STORAGE[..], "gl_StorageSemanticsNone"), (&ORDER[..], "gl_SemanticsRelaxed")] {
        let set: Vec<&str> =
            names.iter().filter(|(bit, _)| semantics.intersects(*bit)).map(|(_, name)| *name).collect();
        call.text(&if set.is_empty() { none.into() } else { set.join(" | ") });
    }
}

pub(super) fn scope(module: &Module, value: Value) -> Result<Scope> {
    known_number(module, value, "a scope").map(Scope)
}

pub(super) fn add_scope(call: &mut Call, scope: Scope) -> Result<()> {
    call.text(match scope {
        Scope::Device => "gl_ScopeDevice",
        Scope::Workgroup => "gl_ScopeWorkgroup",
        Scope::Subgroup => "gl_ScopeSubgroup",
        Scope::Invocation => "gl_ScopeInvocation",
        Scope::QueueFamily => "gl_ScopeQueueFamily",
        Scope::ShaderCallKHR => "gl_ScopeShaderCallEXT",
        _ => return Err(unsupported!(Span::NONE, "GLSL has no scope {scope}")),
    });
    Ok(())
}

/// GLSL allows an interlock, and the barrier of a tessellation shader, only in these places.
pub(super) fn unconditional_instructions(module: &Module) -> EntitySet<Value> {
    let (entry, mut found) = (&module.entry_points[0], EntitySet::new());
    if entry.stage != Stage::TessellationControl && !module.may_use(Op::BeginInvocationInterlockEXT) {
        return found;
    }
    let (mut may_have_returned, mut interlocks) = (false, Vec::new());
    for statement in &module.functions[entry.function].body.statements {
        match statement {
            Statement::Inst(inst) if !may_have_returned => _ = found.insert(*inst),
            Statement::Inst(_) => break,
            Statement::Construct(construct) => construct.regions().for_each(|region| {
                region.for_each_region(&mut |inner| may_have_returned |= matches!(inner.end, Terminator::Return(_)))
            }),
        }
    }
    let pair = [Op::BeginInvocationInterlockEXT, Op::EndInvocationInterlockEXT];
    module.for_each_inst(|inst| interlocks.extend(pair.contains(&module[inst].op).then_some(inst)));
    if !interlocks.iter().map(|&inst| (module[inst].op, found.contains(inst))).eq(pair.map(|op| (op, true))) {
        interlocks.into_iter().for_each(|inst| _ = found.remove(inst));
    }
    found
}

impl Lowering<'_> {
    pub(super) fn interlock(&mut self, builder: &mut Builder, inst: Value) -> Result<Value> {
        if !self.unconditional.contains(inst) {
            return self.intrinsic(builder, inst);
        }
        self.require(&has::INTERLOCK)?;
        let is_start = builder[inst].op == Op::BeginInvocationInterlockEXT;
        let template = if is_start { "beginInvocationInterlockARB()" } else { "endInvocationInterlockARB()" };
        Ok(builder.native(template, Effects::all(), Type::VOID, &[]))
    }

    pub(super) fn barrier(&mut self, builder: &mut Builder, inst: Value) -> Result<()> {
        let (execution, memory, stated) = match *builder.args(inst) {
            [execution, memory, stated] => (Some(scope(builder, execution)?), scope(builder, memory)?, stated),
            [memory, stated] => (None, scope(builder, memory)?, stated),
            _ => return Err(unsupported!(Span::NONE, "this barrier has too many operands")),
        };
        // Older compilers name the storage of a barrier and no order.
        let mut bits = known_number(builder, stated, "memory semantics")?;
        bits |= if bits & ORDER_BITS == 0 { Semantics::SequentiallyConsistent.0 } else { 0 };
        let stated = builder.u32(bits);
        let semantics = semantics(builder, stated, Semantics::AcquireRelease)?;
        let is_tessellation = self.program.stage == Stage::TessellationControl;
        if execution.is_some() && is_tessellation && !self.unconditional.contains(inst) {
            return self.intrinsic(builder, inst).map(drop);
        }
        let plain =
            if self.program.has_vulkan_memory_model { None } else { self.plain_barriers(execution, memory, semantics) };
        if let Some(names) = plain {
            for name in names {
                let feature = match name {
                    "barrier" => &has::ALWAYS,
                    _ if name.starts_with("subgroup") => &has::SUBGROUPS,
                    "memoryBarrier" => &has::BARRIERS,
                    _ => &has::NARROW_BARRIERS,
                };
                self.require(feature)?;
                Call::default().emit(builder, name, Effects::all(), Type::VOID);
            }
            return Ok(());
        }
        self.require(&has::MEMORY_SCOPES)?;
        let mut call = Call::default();
        execution.into_iter().chain([memory]).try_for_each(|scope| add_scope(&mut call, scope))?;
        add_semantics(&mut call, semantics);
        call.emit(
            builder,
            if execution.is_some() { "controlBarrier" } else { "memoryBarrier" },
            Effects::all(),
            Type::VOID,
        );
        Ok(())
    }

    /// The functions of core GLSL that do at least as much, if there are any.
    fn plain_barriers(
        &self,
        execution: Option<Scope>,
        memory: Scope,
        semantics: Semantics,
    ) -> Option<Vec<&'static str>> {
        let (has_workgroups, mut storage) = (self.program.has_workgroups(), semantics.0 & STORAGE_BITS);
        let control = match execution {
            None => None,
            Some(Scope::Subgroup) if storage == 0 || memory == Scope::Subgroup => return Some(vec!["subgroupBarrier"]),
            Some(Scope::Workgroup) if has_workgroups || self.program.stage == Stage::TessellationControl => {
                // It orders shared memory, or the outputs of a patch.
                storage &= !(SHARED | Semantics::OutputMemory.0);
                Some("barrier")
            }
            _ => return None,
        };
        let fences: &[&str] = match (memory, storage) {
            (_, 0) => &[],
            (Scope::Subgroup, BUFFERS) => &["subgroupMemoryBarrierBuffer"],
            (Scope::Subgroup, IMAGES) => &["subgroupMemoryBarrierImage"],
            (Scope::Subgroup, SHARED) if has_workgroups => &["subgroupMemoryBarrierShared"],
            (Scope::Subgroup, ..=ALL) => &["subgroupMemoryBarrier"],
            (Scope::Device | Scope::Workgroup, SHARED) if has_workgroups => &["memoryBarrierShared"],
            (Scope::Workgroup, ..=ALL) if has_workgroups => &["groupMemoryBarrier"],
            (Scope::Device, BUFFERS) => &["memoryBarrierBuffer"],
            (Scope::Device, IMAGES) => &["memoryBarrierImage"],
            (Scope::Device, ..=ALL) => &["memoryBarrier"],
            _ => return None,
        };
        // A fence before the barrier releases. Acquiring more than shared memory after it needs the general form.
        let is_exact =
            control.is_none() || fences.is_empty() || !self.program.requirements.target.has(&has::MEMORY_SCOPES);
        is_exact.then(|| fences.iter().copied().chain(control).collect())
    }
}
