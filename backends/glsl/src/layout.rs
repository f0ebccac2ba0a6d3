//! Finds a way to declare each block so that GLSL lays it out as the module does.
//!
//! A block can state its packing, and the offset and matrix order of its own members. What lies deeper follows from
//! those. If no choice gives the module's layout, the nested types are declared with padding, and are then not the
//! types of values any more.

use rustc_hash::FxHashMap;
use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{Contents, Length, Member, Module, Place, Scalar, Stride, Symbol, Type, TypeData, Value};

/// The size of an array whose length is not known, which leaves room for nothing after it.
const OPEN: u64 = 1 << 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    Std140,
    Std430,
    Scalar,
}

impl Packing {
    pub fn name(self) -> &'static str {
        ["std140", "std430", "scalar"][self as usize]
    }
}

/// What a block's member passes on to all that is in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rules {
    pub packing: Packing,
    pub row_major: bool,
}

/// How GLSL lays out a type under some rules.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub size: u64,
    pub alignment: u64,
    /// It is declared as the type of its values. A matrix that is not is an array of its columns or rows.
    pub is_plain: bool,
    /// For an array or a matrix: each element is wrapped in a struct that pads it from the first size to the second.
    pub padded: Option<(u64, u64)>,
    pub largest_scalar: u32,
    /// A member at some depth is decorated so.
    pub is_coherent: bool,
    pub is_volatile: bool,
}

impl Form {
    pub fn is_open(self) -> bool {
        self.size >= OPEN
    }
}

pub struct BlockLayout {
    pub packing: Packing,
    /// For each member.
    pub row_major: Vec<bool>,
}

impl BlockLayout {
    pub fn rules(&self, member: usize) -> Rules {
        Rules { packing: self.packing, row_major: self.row_major[member] }
    }
}

#[derive(Default)]
pub struct Layouts {
    forms: FxHashMap<(Type, Rules), Option<Form>>,
    /// By the block's type, and whether it is a uniform buffer.
    blocks: FxHashMap<(Type, bool), Option<BlockLayout>>,
    /// Some block has a member that is not plain.
    pub has_padding: bool,
}

/// The members of a block. What a physical pointer points to is the only member of one, unless it is a struct.
pub fn block_members(module: &Module, ty: Type) -> std::borrow::Cow<'_, [Member]> {
    match module.types.as_struct(ty) {
        Some(definition) => (&definition.members).into(),
        None => vec![Member { offset: Some(0), ..Member::new(Symbol::EMPTY, ty) }].into(),
    }
}

/// The block with a layout that a variable or a physical pointer is, or is an array of.
pub fn block_type(module: &Module, root: Value) -> Option<Type> {
    use StorageClass as Space;
    let pointer = module.pointer_type(root)?;
    let element = || module.types.innermost_element(pointer.pointee);
    let has = |decoration| module.types.as_struct(element()).is_some_and(|it| module.has(it.decorations, decoration));
    match pointer.space {
        Space::PhysicalStorageBuffer => Some(pointer.pointee),
        Space::Uniform | Space::StorageBuffer | Space::PushConstant | Space::ShaderRecordBufferKHR => Some(element()),
        Space::Workgroup if has(Decoration::Block) => Some(element()),
        _ => None,
    }
}

impl Layouts {
    pub fn new(module: &Module) -> Layouts {
        let mut layouts = Layouts::default();
        if module.types.may_contain(Contents::LAYOUT) {
            layouts.forms.reserve(module.types.all().len() / 2);
        }
        let variables = module.globals.iter().filter(|&&global| module[global].place == Place::Global);
        let of_variables = variables.filter_map(|&global| Some((block_type(module, global)?, module.space(global)?)));
        let physical = module.types.all().filter(|&ty| module.types.contains(ty, Contents::PHYSICAL_POINTER));
        let references = physical.filter_map(|ty| module.types.as_pointer(ty));
        for (ty, space) in of_variables.chain(references.map(|pointer| (pointer.pointee, pointer.space))) {
            let key = (ty, space == StorageClass::Uniform);
            if !layouts.blocks.contains_key(&key) {
                let layout = layouts.choose(module, &block_members(module, ty), key.1);
                layouts.blocks.insert(key, layout);
            }
        }
        layouts
    }

    /// For what a kept pointer points to: the packing that lays it out so, and the stride of an array of it, if it can
    /// be in one. It needs `measure_pointees`.
    pub fn pointee(&self, ty: Type) -> Option<(Packing, Option<u64>)> {
        [Packing::Std430, Packing::Std140, Packing::Scalar].into_iter().find_map(|packing| {
            let form = self.form(ty, Rules { packing, row_major: false }).filter(|form| form.is_plain)?;
            let stride = form.size.next_multiple_of(aggregate_alignment(form.alignment, packing));
            Some((packing, (!form.is_open()).then_some(stride)))
        })
    }

    pub fn measure_pointees(&mut self, module: &Module) {
        let pointers = module.types.all().filter_map(|ty| module.types.as_pointer(ty));
        for pointer in pointers.filter(|pointer| pointer.space == StorageClass::StorageBuffer) {
            for packing in [Packing::Std430, Packing::Std140, Packing::Scalar] {
                self.measure(module, pointer.pointee, Rules { packing, row_major: false });
            }
        }
    }

    /// `None` if GLSL cannot have the layout.
    pub fn block(&self, ty: Type, space: StorageClass) -> Option<&BlockLayout> {
        self.blocks.get(&(ty, space == StorageClass::Uniform))?.as_ref()
    }

    /// Known for all that is in a block, under the rules that were chosen for it.
    pub fn form(&self, ty: Type, rules: Rules) -> Option<Form> {
        *self.forms.get(&(ty, rules))?
    }

    /// The size in a uniform block, with any padding at the end.
    pub fn padded_size(&mut self, module: &Module, ty: Type) -> Option<u64> {
        let mut packings = [Packing::Std140, Packing::Scalar].into_iter();
        packings.find_map(|packing| self.measure(module, ty, Rules { packing, row_major: false })).map(|form| form.size)
    }

    /// Whether what the pointer points to is a block, or is declared as another type than that of its values.
    pub fn needs_split(&self, module: &Module, pointer: Value) -> bool {
        let pointee = module.pointee(pointer);
        if !module.types.contains(pointee, Contents::LAYOUT) {
            return false;
        }
        let (root, indices) = module.path(pointer);
        let Some((block, space)) = block_type(module, root).zip(module.space(root)) else { return false };
        let Some(layout) = self.block(block, space) else { return false };
        let (mut ty, mut rules) = (module.pointee(root), None);
        if ty == block && module.types.as_struct(block).is_none() {
            rules = Some(layout.rules(0));
        }
        for index in indices {
            let number = module.constant_u32(index).unwrap_or(0);
            match module.types[ty] {
                // A column of a matrix that is declared as its rows.
                TypeData::Matrix { .. } => break,
                TypeData::Struct(_) if rules.is_none() => rules = Some(layout.rules(number as usize)),
                _ => {}
            }
            ty = module.types.part(ty, number).unwrap_or(Type::VOID);
        }
        rules.is_none_or(|rules| self.form(ty, rules).is_some_and(|form| !form.is_plain))
    }

    /// Any packing without padding is better than any with it.
    fn choose(&mut self, module: &Module, members: &[Member], is_uniform: bool) -> Option<BlockLayout> {
        use Packing::*;
        let packings = if is_uniform { [Std140, Std430, Scalar] } else { [Std430, Std140, Scalar] };
        let mut choices = [false, true].into_iter().flat_map(|may_pad| packings.map(|packing| (packing, may_pad)));
        choices.find_map(|(packing, may_pad)| {
            self.fit(module, members, packing, may_pad).inspect(|_| self.has_padding |= may_pad)
        })
    }

    fn fit(&mut self, module: &Module, members: &[Member], packing: Packing, may_pad: bool) -> Option<BlockLayout> {
        let (mut row_major, mut end) = (vec![false; members.len()], 0);
        for index in by_offset(members) {
            let (ty, offset) = (members[index].ty, u64::from(members[index].offset?));
            let orders = if module.types.contains(ty, Contents::MATRIX) { &[false, true][..] } else { &[false] };
            let forms = orders.iter().filter_map(|&row_major| {
                let form = self.measure(module, ty, Rules { packing, row_major })?;
                (offset.is_multiple_of(form.alignment) && (may_pad || form.is_plain)).then_some((row_major, form))
            });
            let (order, form) = forms.min_by_key(|(_, form)| !form.is_plain).filter(|_| offset >= end)?;
            (row_major[index], end) = (order, if form.is_open() { offset + 1 } else { offset + form.size });
        }
        Some(BlockLayout { packing, row_major })
    }

    fn measure(&mut self, module: &Module, ty: Type, rules: Rules) -> Option<Form> {
        if let Some(&known) = self.forms.get(&(ty, rules)) {
            return known;
        }
        let form = self.measure_anew(module, ty, rules);
        self.forms.insert((ty, rules), form);
        form
    }

    fn measure_anew(&mut self, module: &Module, ty: Type, rules: Rules) -> Option<Form> {
        let (types, packing) = (&module.types, rules.packing);
        match types[ty] {
            TypeData::Scalar(scalar) if scalar != Scalar::Bool => Some(vector(scalar, 1, packing)),
            TypeData::Pointer(_) => Some(vector(Scalar::int(64, false), 1, packing)),
            TypeData::Vector { count, stride: None, .. } => Some(vector(types.scalar_of(ty)?, count, packing)),
            TypeData::Matrix { column, count, layout } => {
                let (layout, rows) = (layout?, types.width(column));
                let (width, count) = if layout.row_major { (count, rows) } else { (rows, count) };
                let form = array(vector(types.scalar_of(ty)?, width, packing), Some(count), layout.stride, packing)?;
                Some(Form { is_plain: form.is_plain && layout.row_major == rules.row_major, ..form })
            }
            TypeData::Array { element, length, stride: Stride::Bytes(stride) } => {
                let count = match length {
                    Length::Fixed(count) => Some(count),
                    Length::Spec(count) => module.default_bits(count).and_then(|count| count.try_into().ok()),
                    Length::Runtime => None,
                };
                array(self.measure(module, element, rules)?, count, stride, packing)
            }
            TypeData::Struct(_) => self.measure_struct(module, types.members(ty), rules),
            _ => None,
        }
    }

    fn measure_struct(&mut self, module: &Module, members: &[Member], rules: Rules) -> Option<Form> {
        // An empty struct is declared with one `int`.
        let mut whole = vector(Scalar::int(if members.is_empty() { 32 } else { 8 }, true), 1, rules.packing);
        let mut end = if members.is_empty() { whole.size } else { 0 };
        for (position, index) in by_offset(members).into_iter().enumerate() {
            let (member, offset) = (members[index], u64::from(members[index].offset?));
            let form = self.measure(module, member.ty, rules)?;
            if offset < end || !offset.is_multiple_of(form.alignment) {
                return None;
            }
            whole.is_plain &= form.is_plain && position == index && offset == end.next_multiple_of(form.alignment);
            whole.alignment = whole.alignment.max(form.alignment);
            whole.largest_scalar = whole.largest_scalar.max(form.largest_scalar);
            whole.is_coherent |= form.is_coherent || module.has(member.decorations, Decoration::Coherent);
            whole.is_volatile |= form.is_volatile || module.has(member.decorations, Decoration::Volatile);
            end = offset + form.size;
        }
        whole.alignment = aggregate_alignment(whole.alignment, rules.packing);
        whole.size = if rules.packing == Packing::Scalar { end } else { end.next_multiple_of(whole.alignment) };
        Some(whole)
    }
}

/// The indices of the members, from the lowest offset to the highest.
pub fn by_offset(members: &[Member]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..members.len()).collect();
    order.sort_by_key(|&index| members[index].offset);
    order
}

fn aggregate_alignment(of_parts: u64, packing: Packing) -> u64 {
    if packing == Packing::Std140 { of_parts.max(16) } else { of_parts }
}

fn vector(scalar: Scalar, count: u32, packing: Packing) -> Form {
    let bytes = u64::from(scalar.bytes());
    let aligned_count = if packing == Packing::Scalar { 1 } else { count.min(4).next_power_of_two() };
    Form {
        size: bytes * u64::from(count),
        alignment: bytes * u64::from(aligned_count),
        is_plain: true,
        padded: None,
        largest_scalar: scalar.bytes(),
        is_coherent: false,
        is_volatile: false,
    }
}

fn array(element: Form, count: Option<u32>, stride: u32, packing: Packing) -> Option<Form> {
    let (alignment, stride) = (aggregate_alignment(element.alignment, packing), u64::from(stride));
    let natural = element.size.next_multiple_of(alignment);
    if stride < natural || !stride.is_multiple_of(alignment) {
        return None;
    }
    let padded = (stride > natural).then_some((element.size, stride));
    let last = if packing == Packing::Scalar && padded.is_none() { element.size } else { stride };
    let size = count.map_or(OPEN, |count| (stride * u64::from(count.saturating_sub(1))).min(OPEN) + last);
    Some(Form { size, alignment, is_plain: element.is_plain && padded.is_none(), padded, ..element })
}
