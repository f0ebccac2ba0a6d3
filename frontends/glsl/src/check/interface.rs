//! Inputs, outputs and the data of rays, and what must be remembered across the declarations of a shader's interface.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use spivot_ir::spirv::{Decoration, ExecutionMode};
use spivot_ir::{Annotation, Span};

use super::declarations::Declared;
use super::layout_table::{COMPONENT, INDEX, Key};
use super::locations::Slot;
use super::lower_types::{Layout, Packing};
use super::qualifiers::{Flags, Qualifiers, Storage};
use super::transform_feedback::Feedback;
use super::types::Holds;
use super::variables::VariableId;
use super::{Checked, Checker, Place, ensure, fail};
use crate::language::{Extension as E, Gate, NEVER, Stage};
use crate::syntax::Pragmas;
use crate::ty::{ImageKind, Size, Ty};

const MAX_PATCH_VERTICES: u32 = 32;
const MAX_MESH_VIEWS: u32 = 4;

#[derive(Default)]
pub struct Interface {
    /// What `layout(...) uniform;` and its kin have set: the packing, and whether matrices are row-major.
    pub defaults: FxHashMap<Storage, (Option<Packing>, bool)>,
    pub block_names: FxHashSet<(Storage, spivot_preprocess::Name)>,
    /// By storage, blending index and location.
    pub slots: FxHashMap<(Storage, u32, u32), Slot>,
    pub unlocated: Vec<(VariableId, Ty)>,
    /// With set and binding.
    pub bound: Vec<(VariableId, u32, u32)>,
    /// With their set.
    pub unbound: Vec<(VariableId, u32)>,
    /// For `Options::orders_by_use`: each use of a variable, with the function that it is in.
    pub mentions: Vec<(Option<usize>, spivot_ir::Value)>,
    pub constant_ids: FxHashSet<u32>,
    /// By binding, the offset of the next atomic counter.
    pub counter_offsets: FxHashMap<u32, u32>,
    /// By binding and offset, where each atomic counter ends.
    pub counters: BTreeMap<(u32, u32), u32>,
    /// The kinds of which a shader has at most one.
    pub singles: Vec<&'static str>,
    pub shared_blocks: Vec<VariableId>,
    pub has_shared_variable: bool,
    pub ray_locations: FxHashSet<(Storage, u32)>,
    /// The arrays that wait for a layout qualifier to give their size.
    pub arrayed: Vec<(VariableId, Arrayed)>,
    pub feedback: Feedback,
    /// The first name of each built-in variable or block that is declared, with its variable.
    pub built_ins: Vec<(BuiltInKey, VariableId)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BuiltInKey {
    Variable(spivot_ir::spirv::BuiltIn, Storage),
    /// Its index in `BLOCKS`.
    Block(usize),
}

/// What the outermost dimension of an input or output counts.
#[derive(Clone, Copy, PartialEq)]
pub enum Arrayed {
    Fixed(u32),
    InputVertices,
    OutputVertices,
    OutputPrimitives,
    /// The vertices of all primitives together.
    OutputIndices,
}

const PRIMITIVE_VERTICES: [(ExecutionMode, u32); 8] = [
    (ExecutionMode::InputPoints, 1),
    (ExecutionMode::InputLines, 2),
    (ExecutionMode::Triangles, 3),
    (ExecutionMode::InputLinesAdjacency, 4),
    (ExecutionMode::InputTrianglesAdjacency, 6),
    (ExecutionMode::OutputPoints, 1),
    (ExecutionMode::OutputLinesEXT, 2),
    (ExecutionMode::OutputTrianglesEXT, 3),
];

impl Checker<'_> {
    pub fn interface_variable(&mut self, declared: Declared) -> Checked<VariableId> {
        let Declared { name, storage, qualifiers, span, .. } = declared;
        let is_varying = matches!(storage, Storage::In | Storage::Out);
        let ty = if is_varying { self.with_view_count(declared.ty, qualifiers.flags, 1) } else { declared.ty };
        let id = self.add_global(self.text(name), ty, Layout::default(), storage, storage.space(), span);
        self.apply_qualities(id, declared);
        self.decorate_as_qualified(id, qualifiers);
        if !is_varying {
            self.check_open_sizes(ty, span)?;
            return self.stage_data(id, qualifiers, span).map(|()| id);
        }
        ensure!(self, !qualifiers.flags.contains(Flags::PER_TASK), span, "`taskNV` is for blocks");
        let own = self.without_vertices(id, qualifiers.flags, span)?;
        if qualifiers.stated(Decoration::BuiltIn).is_none() {
            self.check_varying(own, storage, qualifiers.flags, span)?;
            self.locate_varying(id, own, qualifiers, span)?;
        }
        self.capture_variable(id, qualifiers, span)?;
        self.apply_invariant_pragma(id);
        Ok(id)
    }

    pub fn apply_invariant_pragma(&mut self, id: VariableId) {
        if self.tree.pragmas.contains(Pragmas::INVARIANT_ALL) && self.variables[id].storage == Storage::Out {
            self.decorate_variable(id, &[Annotation::new(Decoration::Invariant, &[])]);
        }
    }

    /// An output with `perviewNV` has a dimension for views, `depth` levels in, that may be left open.
    pub fn with_view_count(&mut self, ty: Ty, flags: Flags, depth: u32) -> Ty {
        match self.as_array(ty).filter(|_| flags.contains(Flags::PER_VIEW)) {
            Some((element, Size::Open)) if depth == 0 => self.array_of(element, Size::Fixed(MAX_MESH_VIEWS)),
            Some((element, size)) if depth > 0 => {
                let element = self.with_view_count(element, flags, depth - 1);
                self.array_of(element, size)
            }
            _ => ty,
        }
    }

    /// All views share their locations.
    pub fn without_views(&self, ty: Ty, is_per_view: bool) -> Ty {
        self.as_array(ty).filter(|_| is_per_view).map_or(ty, |(element, _)| element)
    }

    pub fn locate_varying(&mut self, id: VariableId, own: Ty, qualifiers: &Qualifiers, span: Span) -> Checked<()> {
        let own = self.without_views(own, qualifiers.flags.contains(Flags::PER_VIEW));
        let Some(location) = qualifiers.get(Key::Location).or(qualifiers.stated(Decoration::Location)) else {
            ensure!(
                self,
                !qualifiers.has(COMPONENT) && !qualifiers.has(INDEX),
                span,
                "`component` and `index` need a `location`"
            );
            self.locate_later(id, own, span);
            return Ok(());
        };
        self.set_location(id, location);
        self.occupy(location, own, self.variables[id].storage, qualifiers, span)
    }

    /// What an input or output, or a member of such a block, may be.
    pub fn check_varying(&mut self, ty: Ty, storage: Storage, flags: Flags, span: Span) -> Checked<()> {
        let (holds, stage, element) = (self.holds(ty), self.language.stage, self.innermost(ty));
        let what = if storage == Storage::In { "an input" } else { "an output" };
        let is_barred =
            holds.intersects(Holds::BOOL | Holds::ENCODED | Holds::HANDLE | Holds::COOPERATIVE | Holds::POINTER);
        ensure!(self, !is_barred, span, "{what} cannot be or hold a `{}`", self.describe(element));
        ensure!(self, !self.is_long_vector(element), span, "{what} cannot be a long vector");
        let is_whole = holds.intersects(Holds::INTEGER | Holds::DOUBLE | Holds::REFERENCE);
        match (stage, storage) {
            (Stage::Vertex, Storage::In) => {
                ensure!(self, !matches!(element, Ty::Struct(_)), span, "a vertex input cannot be a struct");
                if element != ty {
                    self.require(Gate::since(150, NEVER), "an array as a vertex input", span)?;
                }
                if holds.contains(Holds::DOUBLE) {
                    self.require(
                        Gate::since(410, NEVER).or(&[E::ARB_vertex_attrib_64bit]),
                        "a `double` vertex input",
                        span,
                    )?;
                }
            }
            (Stage::Fragment, Storage::In) => {
                let is_flat = flags.intersects(Flags::FLAT | Flags::EXPLICIT | Flags::PER_VERTEX);
                ensure!(
                    self,
                    is_flat || !is_whole,
                    span,
                    "a fragment input that holds integers or doubles must be `flat`"
                );
            }
            (Stage::Fragment, _) => {
                let is_allowed = element.width().is_some() && !holds.contains(Holds::WIDE);
                ensure!(self, is_allowed, span, "a fragment output cannot be a `{}`", self.describe(element));
            }
            (Stage::Mesh | Stage::Task, Storage::In) | (Stage::Task, Storage::Out)
                if !flags.contains(Flags::PER_TASK) =>
            {
                return fail!(self, span, "a {} shader cannot have {what} of its own", stage.name());
            }
            _ => {}
        }
        if matches!(element, Ty::Struct(_)) {
            self.require(Gate::since(150, 300), format_args!("a struct as {what}"), span)?;
        }
        Ok(())
    }

    /// What the outermost dimension counts, for an input or output that has one for each vertex or primitive.
    pub fn arrayed(&self, storage: Storage, flags: Flags) -> Option<Arrayed> {
        Some(match (self.language.stage, storage) {
            _ if flags.intersects(Flags::PATCH | Flags::PER_TASK) => return None,
            (Stage::TessControl | Stage::TessEvaluation, Storage::In) => Arrayed::Fixed(MAX_PATCH_VERTICES),
            (Stage::Geometry, Storage::In) => Arrayed::InputVertices,
            (Stage::Fragment, Storage::In) if flags.contains(Flags::PER_VERTEX) => Arrayed::Fixed(3),
            (Stage::Mesh, Storage::Out) if flags.contains(Flags::PER_PRIMITIVE) => Arrayed::OutputPrimitives,
            (Stage::TessControl | Stage::Mesh, Storage::Out) => Arrayed::OutputVertices,
            _ => return None,
        })
    }

    /// The type of an input or output for one vertex or primitive.
    pub fn without_vertices(&mut self, id: VariableId, flags: Flags, span: Span) -> Checked<Ty> {
        let (ty, storage) = (self.variables[id].ty, self.variables[id].storage);
        let Some(arrayed) = self.arrayed(storage, flags) else { return self.check_open_sizes(ty, span).map(|()| ty) };
        let Some((element, _)) = self.as_array(ty) else {
            if self.b.has(self.b[self.variables[id].value].decorations, Decoration::PassthroughNV) {
                return Ok(ty);
            }
            return fail!(
                self,
                span,
                "this `{}` of a {} shader must be an array, with an element for each vertex or primitive",
                storage.name(),
                self.language.stage.name()
            );
        };
        ensure!(
            self,
            self.sizes(element).all(|size| size != Size::Open),
            span,
            "only the outermost dimension of an array can be without a size"
        );
        self.size_arrayed(id, arrayed, span).map(|()| element)
    }

    fn count_of(&self, arrayed: Arrayed) -> Option<u32> {
        let vertices = |rows: &[(ExecutionMode, u32)]| rows.iter().find(|row| self.modes.has(row.0)).map(|row| row.1);
        let count = match arrayed {
            Arrayed::Fixed(count) => count,
            Arrayed::InputVertices => vertices(&PRIMITIVE_VERTICES[..5])?,
            Arrayed::OutputVertices => self.modes.number(ExecutionMode::OutputVertices)?,
            Arrayed::OutputPrimitives => self.modes.number(ExecutionMode::OutputPrimitivesEXT)?,
            Arrayed::OutputIndices => self.count_of(Arrayed::OutputPrimitives)? * vertices(&PRIMITIVE_VERTICES[5..])?,
        };
        Some(count.max(1))
    }

    /// Sets or checks the size now if the layout qualifiers tell it, and else when they do.
    pub fn size_arrayed(&mut self, id: VariableId, arrayed: Arrayed, span: Span) -> Checked<()> {
        let Some(count) = self.count_of(arrayed) else {
            self.interface.arrayed.push((id, arrayed));
            return Ok(());
        };
        match self.as_array(self.variables[id].ty) {
            Some((_, Size::Open)) => self.resize(id, Size::Fixed(count), span),
            Some((_, Size::Fixed(stated)))
                if stated == count || stated < count && self.language.stage == Stage::Fragment =>
            {
                Ok(())
            }
            _ => fail!(
                self,
                span,
                "`{}` must have {count} elements, or no stated size",
                self.b.name(self.variables[id].value)
            ),
        }
    }

    /// The variables that pass data to or from another shader without being inputs or outputs.
    pub fn stage_data(&mut self, id: VariableId, qualifiers: &Qualifiers, span: Span) -> Checked<()> {
        let (ty, storage) = (self.variables[id].ty, self.variables[id].storage);
        let is_attachment = matches!(self.innermost(ty), Ty::Image(image) if image.kind == ImageKind::Attachment);
        ensure!(self, is_attachment == (storage == Storage::TileImage), span, "`tileImageEXT` is for attachments");
        if matches!(
            storage,
            Storage::RayPayloadIn | Storage::CallableDataIn | Storage::HitAttribute | Storage::TaskPayload
        ) {
            self.note_single(storage.name(), span)?;
        }
        let Some(location) = qualifiers.get(Key::Location) else {
            ensure!(self, !is_attachment, span, "a tile image needs `layout(location = ...)`");
            return Ok(());
        };
        // Both kinds are found by one number.
        let twin = match storage {
            Storage::RayPayload => Storage::RayPayloadIn,
            Storage::RayPayloadIn => Storage::RayPayload,
            Storage::CallableData => Storage::CallableDataIn,
            Storage::CallableDataIn => Storage::CallableData,
            other => other,
        };
        let is_free = !self.interface.ray_locations.contains(&(twin, location))
            && self.interface.ray_locations.insert((storage, location));
        ensure!(self, is_free, span, "location {location} is taken");
        self.set_location(id, location);
        if is_attachment {
            return self.occupy(location, ty, storage, qualifiers, span);
        }
        Ok(())
    }

    pub fn note_single(&mut self, what: &'static str, span: Span) -> Checked<()> {
        ensure!(self, !self.interface.singles.contains(&what), span, "a shader can have only one `{what}`");
        self.interface.singles.push(what);
        Ok(())
    }

    pub fn note_shared(&mut self, id: VariableId, is_block: bool, span: Span) -> Checked<()> {
        self.interface.shared_blocks.extend(is_block.then_some(id));
        self.interface.has_shared_variable |= !is_block;
        let is_mixed = self.interface.has_shared_variable && !self.interface.shared_blocks.is_empty();
        ensure!(self, !is_mixed, span, "shared blocks and other shared variables cannot be used together");
        Ok(())
    }

    /// The source writes to this place.
    pub fn note_write(&mut self, place: &Place, span: Span) -> Checked<()> {
        let Some(id) = place.variable else { return Ok(()) };
        let variable = &mut self.variables[id];
        variable.is_written = true;
        let (value, is_output) = (variable.value, variable.storage == Storage::Out);
        if is_output
            && self.language.stage == Stage::TessControl
            && !self.b.has(self.b[value].decorations, Decoration::Patch)
        {
            let is_own = self.paths.indices(place.path).first().is_some_and(|&index| {
                let is_load = self.b[index].op == spivot_ir::Op::Load;
                is_load
                    && self.b.built_in(self.b[self.b.args(index)[0]].decorations)
                        == Some(spivot_ir::spirv::BuiltIn::InvocationId)
            });
            ensure!(self, is_own, span, "a tessellation control shader can write only the vertex at `gl_InvocationID`");
        }
        Ok(())
    }
}
