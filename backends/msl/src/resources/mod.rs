//! Gives each buffer, texture and sampler its Metal index, or its id in an argument buffer.
//!
//! `describe` says what each variable is. `places` joins the variables that can be one descriptor, and decides where
//! each descriptor goes. `numbering` gives them their indices, and `bind` tells the printer and the host. `arrays`
//! changes the types of the arrays that Metal cannot take as they are.

mod arrays;
mod bind;
mod describe;
mod numbering;
mod places;

use spivot_ir::spirv::StorageClass;
use spivot_ir::{Module, Result, Substitution, Type, Value};
use spivot_passes::{VariableUses, global_uses};

pub use arrays::{flatten_nested_arrays, is_table};
pub use describe::{is_in_raster_order, label, list_unused};

use crate::binding_map::BindingMap;
use crate::program::Program;

/// How many descriptors a variable or a member stands for. The greater can hold the less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    One,
    Array(u32),
    /// Any number. They lie in a buffer of their own, which is called a table.
    Unsized,
}

/// The struct of one set's descriptors. In the IR it has no members, since no layout of SPIR-V describes them.
#[derive(Clone, Debug)]
pub struct ArgumentBuffer {
    /// By id.
    pub members: Vec<ArgumentMember>,
    /// The ids that no member has are filled, so that id *n* lies at byte 8*n*.
    pub is_padded: bool,
}

#[derive(Clone, Debug)]
pub struct ArgumentMember {
    pub id: u32,
    pub name: String,
    pub descriptors: Descriptors,
    pub is_in_raster_order: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Descriptors {
    /// A texture, a sampler, or a pointer to a block.
    pub element: Type,
    pub extent: Extent,
    /// It is one pointer, to a storage buffer that is only read.
    pub is_const: bool,
}

/// How the entry point reaches a resource through an argument buffer, or through another resource's table.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub holder: Value,
    /// Of an argument buffer.
    pub member: Option<u32>,
    /// What is declared there, which an alias may take as another type.
    pub descriptors: Descriptors,
    /// The memory that the descriptors are in.
    pub space: StorageClass,
    /// Which of them a single resource is.
    pub element: u32,
    /// The table of dynamic offsets, and the index there.
    pub dynamic_offset: Option<(Value, u32)>,
}

/// Where the table of buffer sizes has those of a resource that has no buffer index.
#[derive(Clone, Copy, Debug)]
pub struct SizeIndex {
    pub index: u32,
    /// That entry holds no size, but the index of the first.
    pub is_indirect: bool,
}

/// `combined` pairs the two halves of each combined image and sampler.
pub fn assign(module: &mut Module, program: &mut Program, map: &BindingMap, combined: &[(Value, Value)]) -> Result<()> {
    let (globals, halves) = (global_uses(module), describe::Halves::new(combined));
    let has_storage = module.globals.iter().any(|&global| module.space(global) == Some(StorageClass::StorageBuffer));
    let uses = has_storage.then(|| VariableUses::new(module));
    let declared = numbering::Declared::new(module, map);
    let (mut merged, mut reshaped) = (Substitution::default(), Vec::new());
    for entry in 0..module.entry_points.len() {
        let used = &globals[module.entry_points[entry].function];
        let resources = describe::resources(module, program, map, entry, used, &halves, uses.as_ref())?;
        let mut places = places::choose(module, program, map, entry, resources)?;
        numbering::number(module, &mut program.indices[entry], map, entry, &declared, &mut places)?;
        reshaped.extend(places.iter().flat_map(places::Place::reshaped_arrays));
        bind::bind(module, program, map, entry, &places, &mut merged)?;
    }
    merged.apply_to_functions(module);
    arrays::reshape(module, &reshaped)
}
