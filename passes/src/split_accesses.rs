//! Splits loads, stores and copies of composites into accesses to their parts.
//!
//! Values are plain and memory has layout, so a target that cannot convert between the two moves one part at a time.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spivot_ir::spirv::{Decoration, MemoryAccess};
use spivot_ir::{
    Builder, Contents, Decorations, EntitySet, MemoryOperands, Module, Op, OpSet, Result, Rewrite, Span, Substitution,
    Symbol, TypeData, Value, invalid,
};

use crate::expansion::{Budget, unrolled_parts};

/// Replaces each `Load`, `Store` and `CopyMemory` through a pointer for which `should_split` holds by accesses to the
/// members, elements, columns or components, asking again for the pointer to each of them.
///
/// A load that is only taken apart reads just the parts that are used. A long array is copied by a loop, through a
/// temporary variable that is itself loaded or initialised whole.
pub fn split_accesses(module: &mut Module, should_split: impl Fn(&Module, Value) -> bool) -> Result<()> {
    split_some(module, None, &should_split)
}

/// `split_accesses` where `should_split` never holds for a plain vector. It is quicker to find that nothing is to do.
pub fn split_accesses_but_to_vectors(module: &mut Module, should_split: impl Fn(&Module, Value) -> bool) -> Result<()> {
    split_some(module, Some(Contents::AGGREGATE | Contents::MATRIX | Contents::LAYOUT), &should_split)
}

fn split_some(
    module: &mut Module,
    only_to: Option<Contents>,
    should_split: &dyn Fn(&Module, Value) -> bool,
) -> Result<()> {
    static ACCESSES: OpSet = OpSet::of(&[Op::Load, Op::Store, Op::CopyMemory]);
    let may_split = |arg: Value| only_to.is_none_or(|contents| module.types.may_point_to(module[arg].ty, contents));
    let mut splitter = Splitter { should_split, budget: Budget::new(module), loaded: Decorations::NONE };
    let is_suspect = |inst: Value| {
        let (op, first) = (module[inst].op, module.args(inst).first().copied().unwrap_or(inst));
        ACCESSES.contains(op) & may_split(first) | (op == Op::CopyMemory)
    };
    if !module.any_inst(|inst| is_suspect(inst) && splitter.applies_to(module, inst)) {
        return Ok(());
    }
    let mut partial = PartialLoads::find(module, &splitter);
    module.rewrite(|builder, inst| {
        if partial.extracts.contains(inst) {
            return Ok(partial.results.get(inst).map_or(Rewrite::Remove, Rewrite::Replace));
        }
        if let Some(wanted) = partial.wanted.remove(&inst) {
            let source = splitter.begin_load(builder, inst);
            splitter.load_wanted(builder, source, &wanted, 0, &mut partial.results)?;
            return Ok(Rewrite::Remove);
        }
        if splitter.applies_to(builder, inst) { splitter.split(builder, inst) } else { Ok(Rewrite::Keep) }
    })
}

/// A part of a loaded value that is used as it is, and the `CompositeExtract` that gives it.
struct Wanted {
    path: SmallVec<[u32; 4]>,
    extract: Value,
}

/// The loads to be split that nothing but `CompositeExtract` uses.
#[derive(Default)]
struct PartialLoads {
    /// For each load, sorted by path.
    wanted: FxHashMap<Value, Vec<Wanted>>,
    /// Every extract from such a load, directly or through other extracts.
    extracts: EntitySet<Value>,
    results: Substitution,
}

impl PartialLoads {
    fn find(module: &Module, splitter: &Splitter) -> PartialLoads {
        let mut used_whole = EntitySet::new();
        module.bodies().for_each(|body| body.for_each_control_operand(&mut |operand| _ = used_whole.insert(operand)));
        module.for_each_inst(|inst| {
            if module[inst].op != Op::CompositeExtract {
                module.args(inst).iter().for_each(|&arg| _ = used_whole.insert(arg));
            }
        });
        let is_volatile = |load| module.memory_operands(load).mask.intersects(MemoryAccess::Volatile);
        let mut found = PartialLoads::default();
        // The values that are only taken apart: the load that each comes from, and its path there.
        let mut origins: FxHashMap<Value, (Value, SmallVec<[u32; 4]>)> = FxHashMap::default();
        module.for_each_inst(|inst| match (module[inst].op, module.args(inst)) {
            (Op::Load, _) if !used_whole.contains(inst) && splitter.applies_to(module, inst) && !is_volatile(inst) => {
                origins.insert(inst, (inst, SmallVec::new()));
                found.wanted.insert(inst, Vec::new());
            }
            (Op::CompositeExtract, [composite]) => {
                let Some((load, mut path)) = origins.get(composite).cloned() else { return };
                path.extend_from_slice(module.literals(inst));
                found.extracts.insert(inst);
                if used_whole.contains(inst) {
                    found.wanted.entry(load).or_default().push(Wanted { path, extract: inst });
                } else {
                    origins.insert(inst, (load, path));
                }
            }
            _ => {}
        });
        found.wanted.values_mut().for_each(|wanted| wanted.sort_by(|a, b| a.path.cmp(&b.path)));
        found
    }
}

/// A pointer, and how it is accessed.
#[derive(Clone, Copy)]
struct Location {
    pointer: Value,
    operands: MemoryOperands,
}

impl Location {
    fn temporary(pointer: Value) -> Location {
        Location { pointer, operands: MemoryOperands::default() }
    }

    fn part(self, builder: &mut Builder, index: u32) -> Location {
        Location { operands: self.operands_of_part(builder, index), pointer: builder.access_part(self.pointer, index) }
    }

    fn element(self, builder: &mut Builder, index: Value) -> Location {
        Location { operands: self.operands_of_part(builder, 1), pointer: builder.access(self.pointer, &[index]) }
    }

    fn operands_of_part(self, module: &Module, index: u32) -> MemoryOperands {
        match module.types.part_offset(module.pointee(self.pointer), index) {
            Some(offset) => self.operands.at_offset(offset),
            None => MemoryOperands { alignment: None, ..self.operands },
        }
    }
}

struct Splitter<'a> {
    should_split: &'a dyn Fn(&Module, Value) -> bool,
    budget: Budget,
    /// What each part inherits from the load that is being split.
    loaded: Decorations,
}

impl Splitter<'_> {
    fn splits(&self, module: &Module, pointer: Value) -> bool {
        use TypeData::{Array, Matrix, Struct, Vector};
        matches!(module.types[module.pointee(pointer)], Struct(_) | Array { .. } | Matrix { .. } | Vector { .. })
            && (self.should_split)(module, pointer)
    }

    #[inline(always)]
    fn applies_to(&self, module: &Module, inst: Value) -> bool {
        let pointer_count = match module[inst].op {
            Op::Load | Op::Store => 1,
            Op::CopyMemory => 2,
            _ => return false,
        };
        module.args(inst).iter().take(pointer_count).any(|&pointer| self.splits(module, pointer))
    }

    fn split(&mut self, builder: &mut Builder, inst: Value) -> Result<Rewrite> {
        self.loaded = Decorations::NONE;
        match (builder[inst].op, builder.args(inst)) {
            (Op::Store, &[pointer, value, ..]) => {
                self.store(builder, Location { pointer, operands: builder.memory_operands(inst) }, value)?;
            }
            (Op::CopyMemory, &[target, source, ..]) => {
                let (for_target, for_source) = builder.copy_operands(inst);
                let target = Location { pointer: target, operands: for_target };
                self.copy(builder, target, Location { pointer: source, operands: for_source })?;
            }
            _ => {
                let source = self.begin_load(builder, inst);
                return self.load(builder, source).map(Rewrite::Replace);
            }
        }
        Ok(Rewrite::Remove)
    }

    fn begin_load(&mut self, module: &mut Module, load: Value) -> Location {
        self.loaded = module.filter_decorations(module[load].decorations, |kind| kind == Decoration::NonUniform);
        Location { pointer: module.args(load)[0], operands: module.memory_operands(load) }
    }

    fn load(&mut self, builder: &mut Builder, source: Location) -> Result<Value> {
        self.budget.spend_part()?;
        if !self.splits(builder, source.pointer) {
            let value = builder.load_with(source.pointer, source.operands);
            builder[value].decorations = self.loaded;
            return Ok(value);
        }
        let ty = builder.types.plain(builder.pointee(source.pointer));
        let Some(count) = unrolled_parts(builder, ty) else {
            let temporary = builder.variable(ty, None);
            self.copy(builder, Location::temporary(temporary), source)?;
            return Ok(builder.load(temporary));
        };
        let mut parts = Vec::new();
        for index in 0..count {
            let part = source.part(builder, index);
            parts.push(self.load(builder, part)?);
        }
        Ok(builder.construct(ty, &parts))
    }

    /// Loads the `wanted` parts, whose paths all lead to `source` in their first `depth` steps.
    fn load_wanted(
        &mut self,
        builder: &mut Builder,
        source: Location,
        wanted: &[Wanted],
        depth: usize,
        results: &mut Substitution,
    ) -> Result<()> {
        if wanted.first().is_none_or(|shortest| shortest.path.len() > depth && self.splits(builder, source.pointer)) {
            for group in wanted.chunk_by(|a, b| a.path[depth] == b.path[depth]) {
                let part = source.part(builder, group[0].path[depth]);
                self.load_wanted(builder, part, group, depth + 1, results)?;
            }
            return Ok(());
        }
        let whole = self.load(builder, source)?;
        for Wanted { path, extract } in wanted {
            let value = path[depth..].iter().fold(whole, |value, &index| builder.extract(value, index));
            let old = builder[*extract];
            if builder[value].place == old.place && builder[value].name == Symbol::EMPTY {
                let added = builder.annotations(old.decorations).to_vec();
                builder[value].decorations = builder.module.with_decorations(builder[value].decorations, &added);
                builder[value].name = old.name;
            }
            results.insert(*extract, value);
        }
        Ok(())
    }

    fn store(&mut self, builder: &mut Builder, target: Location, value: Value) -> Result<()> {
        self.budget.spend_part()?;
        if !self.splits(builder, target.pointer) {
            builder.store_with(target.pointer, value, target.operands);
            return Ok(());
        }
        let ty = builder[value].ty;
        let Some(count) = unrolled_parts(builder, ty) else {
            let temporary = builder.variable(ty, Some(value));
            return self.copy(builder, target, Location::temporary(temporary));
        };
        (0..count).try_for_each(|index| {
            let (part, target) = (builder.extract(value, index), target.part(builder, index));
            self.store(builder, target, part)
        })
    }

    fn copy(&mut self, builder: &mut Builder, target: Location, source: Location) -> Result<()> {
        self.budget.spend_part()?;
        if !self.splits(builder, target.pointer) && !self.splits(builder, source.pointer) {
            let value = self.load(builder, source)?;
            return self.store(builder, target, value);
        }
        let ty = builder.pointee(target.pointer);
        if let Some(count) = unrolled_parts(builder, ty) {
            return (0..count).try_for_each(|index| {
                let (target, source) = (target.part(builder, index), source.part(builder, index));
                self.copy(builder, target, source)
            });
        }
        let length =
            builder.array_length(ty).ok_or_else(|| invalid!(Span::NONE, "a runtime array cannot be copied"))?;
        let mut outcome = Ok(());
        builder.for_each_index(length, |builder, index| {
            let (target, source) = (target.element(builder, index), source.element(builder, index));
            outcome = self.copy(builder, target, source);
        });
        outcome
    }
}

#[cfg(test)]
mod tests {
    use pretty_assertions::assert_eq;
    use spivot_ir::{ErrorKind, text};

    use super::*;

    const DATA: &str = "struct $Data { a: vec2<f32> offset 0, b: array<u32, 2, stride 4> offset 8 }
        global %data: ptr<StorageBuffer, $Data> = Variable
        global %long: ptr<Output, array<u32, 100, stride 8>> = Variable";

    fn split(globals: &str, body: &str) -> Result<String> {
        let mut module = text::parse(&format!("{globals}\nfn @f() {{\n{body}\nreturn\n}}"))?;
        split_accesses(&mut module, |module, pointer| {
            module.space(pointer) != Some(spivot_ir::spirv::StorageClass::Function)
                && module.types.is_aggregate(module.pointee(pointer))
        })?;
        spivot_ir::validate(&module)?;
        Ok(text::print_functions(&module))
    }

    /// Compares the lines that access memory.
    #[track_caller]
    fn check(body: &str, expected: &[&str]) {
        let text = split(DATA, body).unwrap();
        let is_access = |line: &&str| ["Load", "Store", "CopyMemory", "Variable"].iter().any(|op| line.contains(op));
        assert_eq!(text.lines().map(str::trim).filter(is_access).collect::<Vec<_>>(), expected, "{text}");
    }

    #[test]
    fn each_part_is_aligned_by_its_offset() {
        check(
            "Store %data, null<plain<$Data>>, Aligned, 16",
            &["Store %0, null<vec2<f32>>, Aligned, 16", "Store %2, 0u32, Aligned, 8", "Store %3, 0u32, Aligned, 4"],
        );
    }

    #[test]
    fn only_the_parts_in_use_are_loaded_and_before_later_stores() {
        let body = "%all: plain<$Data> = Load %data [NonUniform]
            %p: ptr<StorageBuffer, u32> = AccessChain %data, 1i32, 1i32
            Store %p, 0u32
            %b: array<u32, 2> = CompositeExtract %all, 1
            %last: u32 = CompositeExtract %b, 1
            Store %p, %last";
        check(body, &["%last: u32 = Load %1 [NonUniform]", "Store %p, 0u32", "Store %p, %last"]);
    }

    #[test]
    fn a_volatile_load_reads_every_part() {
        check(
            "%all: plain<$Data> = Load %data, Volatile",
            &["%1: vec2<f32> = Load %0, Volatile", "%4: u32 = Load %3, Volatile", "%6: u32 = Load %5, Volatile"],
        );
    }

    #[test]
    fn a_long_array_is_copied_by_a_loop() {
        check("CopyMemory %long, %long, Aligned, 16", &["%3: u32 = Load %2, Aligned, 8", "Store %1, %3, Aligned, 8"]);
        check(
            "Store %long, null<array<u32, 100>>",
            &[
                "%0: ptr<Function, array<u32, 100>> = Variable null<array<u32, 100>>",
                "%4: u32 = Load %3",
                "Store %2, %4",
            ],
        );
    }

    #[test]
    fn an_exponential_struct_is_refused() {
        let structs: String = (0..40).map(|n| format!("struct $S{} {{ a: $S{n}, b: $S{n} }}\n", n + 1)).collect();
        let globals = format!("struct $S0 {{ a: u32 }}\n{structs}global %g: ptr<StorageBuffer, $S40> = Variable");
        assert_eq!(split(&globals, "CopyMemory %g, %g").unwrap_err().kind, ErrorKind::Limit);
    }
}
