//! Straight-line code. Indices are masked and steps stay within a pointer's room, so every access is in bounds
//! whatever the buffers hold.

use crate::generator::Kind::{self, *};
use crate::generator::{Generator, ROOM, Value};

/// Arrays have at least 32 elements, and an index starts between 14 and 17.
const FRESH_ROOM: u32 = 12;

const BUFFERS: [&str; 3] = ["%a", "%b", "%c"];

#[derive(Clone, Copy)]
enum Index {
    Member(usize),
    /// The first of so many neighbours, a power of two. They are few, so that pointers often meet.
    Near(usize, usize),
}
use Index::{Member, Near};

/// The access chains that lead from one kind of pointer to another.
const CHAINS: [(Kind, Kind, &[Index]); 15] = [
    (Block, Cell, &[Member(1), Near(126, 4)]),
    (Block, Cell, &[Member(3), Near(0, 2), Near(14, 4)]),
    (Block, Cell, &[Member(4), Near(14, 4)]),
    (Block, Wide, &[Member(1), Near(126, 4)]),
    (Block, Wide, &[Member(2), Near(14, 4), Member(0)]),
    (Block, Item, &[Member(2), Near(14, 4)]),
    (Block, Lanes, &[Member(2), Near(14, 4), Member(2)]),
    (Item, Lanes, &[Member(2)]),
    (Block, Word, &[Member(0)]),
    (Block, Word, &[Member(1), Near(126, 4)]),
    (Item, Word, &[Member(0)]),
    (Item, Word, &[Member(1), Near(1, 2)]),
    (Item, Word, &[Member(2), Near(0, 4)]),
    (Lanes, Word, &[Near(0, 4)]),
    (Cell, Word, &[]),
];

/// Each kind of pointer that is kept in memory: its local variable, its private one and its member in a `BundleSlot`.
pub const KEPT: [(Kind, Kind, &str, usize); 3] =
    [(Cell, CellSlot, "%kept_cell", 0), (Word, WordSlot, "%kept_word", 1), (Item, ItemSlot, "%kept_item", 2)];

/// Making values.
impl Generator {
    /// A new value, last in the scope. There is none for a variable.
    pub fn fresh(&mut self, kind: Kind) -> Option<Value> {
        Some(match kind {
            Number | Vector | Record => {
                let pointer = self.pointer_to(kind);
                self.define("Load", kind, &[&pointer])
            }
            Block => {
                let id = self.random.pick(&BUFFERS);
                self.keep(id.into(), Block, ROOM)
            }
            Maybe => {
                let id = if self.random.one_in(3) { "%null".into() } else { self.any(Word) };
                self.keep(id, Maybe, ROOM)
            }
            Cell | Wide | Word | Lanes | Item => {
                let chains: Vec<_> = CHAINS.into_iter().filter(|chain| chain.1 == kind).collect();
                let (from, _, path) = self.random.pick(&chains);
                let mut operands = vec![self.value(from, 0).id];
                operands.extend(path.iter().map(|&index| self.index(index)));
                let id = self.emit("AccessChain", &kind.ty(), &[&operands.join(" ")]);
                self.keep(id, kind, FRESH_ROOM)
            }
            Counter | CellSlot | WordSlot | ItemSlot | BundleSlot => return None,
        })
    }

    fn index(&mut self, index: Index) -> String {
        match index {
            Member(number) => self.constant(number),
            Near(first, count) if self.random.one_in(2) || !self.scope.iter().any(|value| value.kind == Number) => {
                let offset = self.random.below(count);
                self.constant(first + offset)
            }
            Near(first, count) => {
                let (offset, first) = (self.below(count), self.constant(first));
                self.emit("IAdd", "%Number", &[&offset, &first])
            }
        }
    }

    /// A number below `limit`, a power of two, that depends on the data.
    pub fn below(&mut self, limit: usize) -> String {
        let (number, mask) = (self.any(Number), self.constant(limit - 1));
        self.emit("BitwiseAnd", "%Number", &[&number, &mask])
    }

    pub fn condition(&mut self) -> String {
        if self.random.one_in(4) {
            let kind = self.random.pick(&[Cell, Wide, Word, Maybe, Lanes, Item, Block]);
            let (first, second) = (self.value(kind, 0).id, self.value(kind, 0).id);
            let op = self.random.pick(&["PtrEqual", "PtrNotEqual"]);
            return self.emit(op, "%bool", &[&first, &second]);
        }
        let (bit, zero) = (self.below(2), self.constant(0));
        self.emit("IEqual", "%bool", &[&bit, &zero])
    }

    /// Moves by -1, 0 or 1. The step is signed, even if its type is not.
    pub fn step(&mut self, pointer: &Value) -> String {
        let step = if self.random.one_in(2) {
            let step = self.random.pick(&[1, u32::MAX as usize]);
            self.constant(step)
        } else {
            let (forward, back) = (self.below(2), self.below(2));
            let step = self.emit("ISub", "%Number", &[&forward, &back]);
            if self.random.one_in(2) { self.emit("Bitcast", "%int", &[&step]) } else { step }
        };
        self.emit("PtrAccessChain", &pointer.kind.ty(), &[&pointer.id, &step])
    }

    fn pointer_to(&mut self, kind: Kind) -> String {
        let has_counter = self.scope.iter().any(|value| value.kind == Counter);
        let pointer = match kind {
            Vector => Lanes,
            Record => Item,
            _ if has_counter && self.random.one_in(6) => Counter,
            _ => self.random.pick(&[Cell, Wide, Word]),
        };
        self.value(pointer, 0).id
    }

    /// Gives a new variable its first value.
    pub fn initialise(&mut self, variable: &str, kind: Kind) {
        let parts: &[(Kind, Kind, &[usize])] = match kind {
            Counter => &[(Number, Counter, &[])],
            BundleSlot => {
                &[(Cell, CellSlot, &[0, 0]), (Cell, CellSlot, &[0, 1]), (Word, WordSlot, &[1]), (Item, ItemSlot, &[2])]
            }
            _ => &[(KEPT.iter().find(|kept| kept.1 == kind).unwrap().0, kind, &[])],
        };
        for &(held, slot, path) in parts {
            let path: Vec<String> = path.iter().map(|&index| self.constant(index)).collect();
            let place = if path.is_empty() {
                variable.into()
            } else {
                self.emit("AccessChain", &slot.ty(), &[variable, &path.join(" ")])
            };
            let value = self.any(held);
            self.line(format!("OpStore {place} {value}"));
        }
    }

    /// A place in memory that holds a pointer, and the kind of that pointer.
    fn slot(&mut self) -> (String, Kind) {
        let (kind, slot, private, member) = self.random.pick(&KEPT);
        let place = match self.random.below(4) {
            0 => private.into(),
            1 => {
                let mut operands = vec![self.any(BundleSlot), self.constant(member)];
                operands.extend((kind == Cell).then(|| self.index(Near(0, 2))));
                self.emit("AccessChain", &slot.ty(), &[&operands.join(" ")])
            }
            _ => self.any(slot),
        };
        (place, kind)
    }
}

/// Statements.
impl Generator {
    pub fn load(&mut self) {
        let kind = self.random.pick(&[Number, Number, Number, Vector, Record]);
        self.fresh(kind);
    }

    pub fn store(&mut self) {
        let kind = self.random.pick(&[Number, Number, Number, Number, Vector, Record]);
        let (pointer, value) = (self.pointer_to(kind), self.any(kind));
        self.line(format!("OpStore {pointer} {value}"));
    }

    pub fn copy(&mut self) {
        let kind = self.random.pick(&[Number, Vector, Record]);
        let (target, source) = (self.pointer_to(kind), self.pointer_to(kind));
        self.line(format!("OpCopyMemory {target} {source}"));
    }

    pub fn atomic(&mut self) {
        let (op, kind) =
            (self.random.pick(&["AtomicIAdd", "AtomicExchange", "AtomicUMax"]), self.random.pick(&[Cell, Wide, Word]));
        let (pointer, value) = (self.value(kind, 0).id, self.any(Number));
        let (device, relaxed) = (self.constant(1), self.constant(0));
        self.define(op, Number, &[&pointer, &device, &relaxed, &value]);
    }

    pub fn compute(&mut self) {
        let (first, second, factor) = (self.any(Number), self.any(Number), self.constant(31));
        let scaled = self.emit("IMul", "%Number", &[&first, &factor]);
        self.define("IAdd", Number, &[&scaled, &second]);
    }

    pub fn extract(&mut self) {
        let (whole, part, path) = self.random.pick(&[
            (Vector, Number, "1"),
            (Vector, Number, "3"),
            (Record, Number, "0"),
            (Record, Number, "1 2"),
            (Record, Vector, "2"),
        ]);
        let whole = self.any(whole);
        self.define("CompositeExtract", part, &[&whole, path]);
    }

    pub fn insert(&mut self) {
        let (whole, part, path) = self.random.pick(&[(Vector, Number, "2"), (Record, Number, "1 1")]);
        let (part, old) = (self.any(part), self.any(whole));
        self.define("CompositeInsert", whole, &[&part, &old, path]);
    }

    pub fn select(&mut self) {
        let kind = self.random.pick(&[Number, Cell, Wide, Word, Maybe, Lanes, Item, Block]);
        let (condition, chosen, other) = (self.condition(), self.value(kind, 0), self.value(kind, 0));
        let id = self.emit("Select", &kind.ty(), &[&condition, &chosen.id, &other.id]);
        self.keep(id, kind, chosen.room.min(other.room));
    }

    pub fn walk(&mut self) {
        let kind = self.random.pick(&[Cell, Wide, Item]);
        let pointer = self.value(kind, 1);
        let id = self.step(&pointer);
        // Drivers disagree on the unit of a difference when the stride is not the array's.
        if kind != Wide && self.random.one_in(3) {
            self.define("PtrDiff", Number, &[&id, &pointer.id]);
        }
        self.keep(id, kind, pointer.room - 1);
    }

    pub fn measure(&mut self) {
        // SPIR-V does not allow this through a variable pointer.
        let block = self.random.pick(&BUFFERS);
        self.define("ArrayLength", Number, &[block, "4"]);
    }

    pub fn use_slot(&mut self) {
        let (place, kind) = self.slot();
        if self.random.one_in(2) {
            self.define("Load", kind, &[&place]);
        } else {
            let value = self.any(kind);
            self.line(format!("OpStore {place} {value}"));
        }
    }

    /// Makes the unused values from `start` on matter, long after they were made, and takes them out of scope.
    pub fn close_scope(&mut self, start: usize) {
        let unused: Vec<Value> = self.scope[start..].iter().filter(|value| !value.is_used).cloned().collect();
        for value in unused {
            match value.kind {
                Number | Vector | Record => {
                    let pointer = self.pointer_to(value.kind);
                    self.line(format!("OpStore {pointer} {}", value.id));
                }
                Cell | Wide | Word => {
                    let mark = self.constant(1000 + self.lines.len());
                    self.line(format!("OpStore {} {mark}", value.id));
                }
                _ => {}
            }
        }
        self.scope.truncate(start);
    }
}
