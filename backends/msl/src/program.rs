//! What the passes find out for the printer, beside the module itself.

use rustc_hash::FxHashMap;
use spivot_ir::spirv::ExecutionModel;
use spivot_ir::{FunctionId, Module, Result, SecondaryMap, Type, Value};

use crate::auxiliary::Auxiliary;
use crate::choices::Choices;
use crate::helpers::Helpers;
use crate::indices::Indices;
use crate::report::{EntryReport, Report, Slot};
use crate::resources::{ArgumentBuffer, SizeIndex, View};
use crate::stages::Mesh;
use crate::target::Target;

/// How an entry point comes by a module-scope variable. Without a role, it declares the variable itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    Resource {
        slot: Slot,
        is_const: bool,
    },
    View(View),
    /// Another view of the memory of this variable.
    Alias(Value),
    Field(Field),
    /// What an object function gives to its mesh functions.
    Payload {
        is_const: bool,
    },
}

/// A stage input or output. Its variable is `Private`, and a scalar or a vector unless it holds the clip distances.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub group: Group,
    pub attributes: String,
    /// For an input that is interpolated on demand: `perspective` or `no_perspective`.
    pub interpolant: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    StageIn,
    Parameter,
    Output,
    /// An output of a mesh function that belongs to a primitive.
    Primitive,
}

/// By variable. A role is large, and few values have one.
pub struct Roles {
    /// One more than the index in `all`, or 0.
    links: SecondaryMap<Value, u32>,
    all: Vec<Option<Role>>,
}

impl std::ops::Index<Value> for Roles {
    type Output = Option<Role>;

    fn index(&self, variable: Value) -> &Option<Role> {
        self.links[variable].checked_sub(1).map_or(&None, |index| &self.all[index as usize])
    }
}

impl std::ops::IndexMut<Value> for Roles {
    fn index_mut(&mut self, variable: Value) -> &mut Option<Role> {
        if self.links[variable] == 0 {
            self.all.push(None);
            self.links[variable] = self.all.len() as u32;
        }
        &mut self.all[self.links[variable] as usize - 1]
    }
}

pub struct Program {
    pub target: Target,
    pub choices: Choices,
    pub roles: Roles,
    /// For each entry point, its variables that have a role, in the order to declare them.
    pub bound: Vec<Vec<Value>>,
    /// For each entry point.
    pub indices: Vec<Indices>,
    /// Those that the host has stated.
    pub auxiliary_indices: Vec<(Auxiliary, u32)>,
    /// The stage of each entry point as it was read. Several become compute shaders in the IR.
    pub stages: Vec<ExecutionModel>,
    /// By entry point.
    pub meshes: FxHashMap<usize, Mesh>,
    /// Each interface lists every descriptor, and those that are not used are declared too.
    pub keeps_unused: bool,
    pub argument_buffers: FxHashMap<Type, ArgumentBuffer>,
    pub size_indices: FxHashMap<Value, SizeIndex>,
    pub helpers: Helpers,
    pub forbids_contraction: bool,
    /// Every storage texture is declared coherent.
    pub has_coherent_textures: bool,
    pub report: Report,
}

impl Program {
    pub fn new(module: &Module, target: Target) -> Program {
        let count = module.entry_points.len();
        let mut links = SecondaryMap::with_capacity(2 * module.value_count());
        links.resize(module.value_count());
        Program {
            target,
            choices: Choices::default(),
            roles: Roles { links, all: Vec::with_capacity(module.globals.len()) },
            bound: vec![Vec::new(); count],
            indices: vec![Indices::default(); count],
            auxiliary_indices: Vec::new(),
            stages: module.entry_points.iter().map(|entry| entry.stage).collect(),
            meshes: FxHashMap::default(),
            keeps_unused: false,
            argument_buffers: FxHashMap::default(),
            size_indices: FxHashMap::default(),
            helpers: Helpers::empty(),
            forbids_contraction: false,
            has_coherent_textures: false,
            report: Report { entry_points: vec![EntryReport::default(); count], ..Report::default() },
        }
    }

    pub fn bind(&mut self, entry: usize, variable: Value, role: Role) {
        self.roles[variable] = Some(role);
        self.bound[entry].push(variable);
    }

    pub fn has_role(&self, variable: Value) -> bool {
        self.roles[variable].is_some()
    }

    pub fn slot(&self, variable: Value) -> Option<Slot> {
        if let Some(Role::Resource { slot, .. }) = self.roles[variable] { Some(slot) } else { None }
    }
}

/// The functions of one entry point, callees first.
pub fn functions_of(module: &Module, entry: usize) -> Result<Vec<FunctionId>> {
    if module.entry_points.len() == 1 {
        return Ok(module.function_order.clone());
    }
    module.reachable_functions([module.entry_points[entry].function])
}
