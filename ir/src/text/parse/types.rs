//! Parses types.

use super::{Declared, Parser};
use crate::spirv::{Dim, FPEncoding, ImageFormat, StorageClass};
use crate::{
    Image, Length, MAX_TYPE_DEPTH, MatrixLayout, Member, Pointer, Result, Scalar, Span, Stride, Struct, Symbol, Type,
    TypeData, over_limit,
};

/// The scalar that a word such as `u32` names.
pub fn scalar_named(word: &str) -> Option<Scalar> {
    let (letter, digits) = word.split_at_checked(1)?;
    let bits = digits.parse().ok().filter(|bits| (1..=64).contains(bits))?;
    match letter {
        "i" | "u" => Some(Scalar::int(bits, letter == "i")),
        "f" => Some(Scalar::float(bits)),
        _ => None,
    }
}

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Result<Type> {
        if self.cursor.peek() == Some('$') {
            let declared = self.types.get(&self.cursor.name('$')?)?;
            self.reach(declared.height)?;
            return Ok(declared.thing);
        }
        let span = self.cursor.span();
        if self.cursor.eat_word("plain") {
            return self.nested(Self::type_in_angles).map(|ty| self.module.types.plain(ty));
        }
        let data = self.nested(Self::type_data)?;
        let ty = self.module.types.intern(data);
        self.accept_type(ty, span)
    }

    pub(super) fn type_in_angles(&mut self) -> Result<Type> {
        self.cursor.expect('<')?;
        let ty = self.ty()?;
        self.cursor.expect('>').map(|()| ty)
    }

    fn accept_type(&mut self, ty: Type, span: Span) -> Result<Type> {
        if self.module.types.depth(ty) > MAX_TYPE_DEPTH {
            return Err(over_limit!(span, "types may nest {MAX_TYPE_DEPTH} deep"));
        }
        self.module.types.note_span(ty, span);
        Ok(ty)
    }

    /// Reads the `<Encoding>` that may follow a float's name.
    pub(super) fn with_encoding(&mut self, scalar: Scalar) -> Result<Scalar> {
        match scalar {
            Scalar::Float { bits, .. } if self.cursor.eat('<') => {
                let encoding = Some(FPEncoding(self.cursor.enumerant(FPEncoding::KIND)?));
                self.cursor.expect('>').map(|()| Scalar::Float { bits, encoding })
            }
            _ => Ok(scalar),
        }
    }

    fn type_data(&mut self) -> Result<TypeData> {
        if let Some(scalar) = self.cursor.try_word(scalar_named) {
            return self.with_encoding(scalar).map(TypeData::Scalar);
        }
        let start = self.cursor;
        let word = self.cursor.word("a type", Some)?;
        let parts: fn(&mut Self, &str) -> Result<Option<TypeData>> = match word {
            "void" => return Ok(TypeData::Void),
            "bool" => return Ok(TypeData::Scalar(Scalar::Bool)),
            "sampler" => return Ok(TypeData::Sampler),
            "sampled" => return self.type_in_angles().map(TypeData::SampledImage),
            "array" => |parser, _| parser.array().map(Some),
            "ptr" => |parser, _| parser.pointer().map(Some),
            "image" => |parser, _| parser.image().map(Some),
            _ => Self::vector_or_matrix,
        };
        let data = if self.cursor.eat('<') { parts(self, word)? } else { None };
        let data = data.ok_or_else(|| start.expected("a type"))?;
        self.cursor.expect('>').map(|()| data)
    }

    /// Takes `, keyword` if that comes next.
    fn flag(&mut self, keyword: &str) -> bool {
        let mut ahead = self.cursor;
        let is_next = ahead.eat(',') && ahead.eat_word(keyword);
        if is_next {
            self.cursor = ahead;
        }
        is_next
    }

    fn option<T: TryFrom<u64>>(&mut self, keyword: &str) -> Result<Option<T>> {
        self.flag(keyword).then(|| self.cursor.number()).transpose()
    }

    fn vector_or_matrix(&mut self, word: &str) -> Result<Option<TypeData>> {
        let number = |digits: &str| digits.parse::<u32>().ok();
        let (element, stride) = (self.ty()?, self.option("stride")?);
        if let Some(count) = word.strip_prefix("vec").and_then(number) {
            return Ok(Some(TypeData::Vector { element, count, stride }));
        }
        let layout = stride.map(|stride| MatrixLayout { stride, row_major: self.flag("row_major") });
        Ok(word.strip_prefix("mat").and_then(|shape| shape.split_once('x')).and_then(|(columns, rows)| {
            let column = self.module.types.vector(element, number(rows)?);
            Some(TypeData::Matrix { column, count: number(columns)?, layout })
        }))
    }

    fn array(&mut self) -> Result<TypeData> {
        let element = self.ty()?;
        let (mut length, mut stride) = (Length::Runtime, Stride::None);
        let mut has_stride = self.flag("stride");
        if !has_stride && self.cursor.eat(',') {
            length = self.number_or_value(Length::Fixed, Length::Spec)?;
            has_stride = self.flag("stride");
        }
        if has_stride {
            stride = self.number_or_value(Stride::Bytes, Stride::Spec)?;
        }
        Ok(TypeData::Array { element, length, stride })
    }

    fn number_or_value<T>(&mut self, of_number: fn(u32) -> T, of_value: fn(crate::Value) -> T) -> Result<T> {
        match self.cursor.try_number() {
            Some(number) => Ok(of_number(number)),
            None => self.value().map(of_value),
        }
    }

    fn pointer(&mut self) -> Result<TypeData> {
        let space = StorageClass(self.cursor.enumerant(StorageClass::KIND)?);
        self.cursor.expect(',')?;
        Ok(TypeData::Pointer(Pointer { space, pointee: self.ty()?, stride: self.option("stride")? }))
    }

    fn image(&mut self) -> Result<TypeData> {
        let texel = self.ty()?;
        self.cursor.expect(',')?;
        Ok(TypeData::Image(Image {
            texel,
            dim: Dim(self.cursor.enumerant(Dim::KIND)?),
            depth: self.option("depth")?.unwrap_or(0),
            arrayed: self.flag("arrayed"),
            multisampled: self.flag("multisampled"),
            sampled: self.option("sampled")?.unwrap_or(0),
            format: ImageFormat(if self.flag("format") { self.cursor.enumerant(ImageFormat::KIND)? } else { 0 }),
            access: self.option("access")?,
        }))
    }

    pub(super) fn type_declaration(&mut self) -> Result<()> {
        let name = self.cursor.name('$')?;
        let element = if self.cursor.eat_word("of") { self.ty()? } else { Type::VOID };
        let declaration = self.interned_operation(Type::VOID)?;
        let ty = self.module.types.intern(TypeData::Other { declaration, element });
        let thing = self.accept_type(ty, name.span)?;
        self.types.define(&name, Declared { thing, height: self.deepest + 1 }).map(drop)
    }

    pub(super) fn struct_declaration(&mut self) -> Result<()> {
        let name = self.cursor.name('$')?;
        if !matches!(self.cursor.peek(), Some('[' | '{')) {
            self.types.mention(&name, || Declared { thing: self.module.types.reserve_struct(), height: 0 });
            return Ok(());
        }
        let (decorations, members) = (self.decorations()?, self.list('{', '}', Self::member)?);
        let definition = Struct { name: self.module.symbol(&name.text), members, decorations };
        let ty = match self.types.find(&name) {
            Some(Declared { thing: reserved, height: 0 }) => {
                self.module.define_struct(reserved, definition);
                reserved
            }
            _ => self.module.intern_struct(definition),
        };
        let thing = self.accept_type(ty, name.span)?;
        self.types.define(&name, Declared { thing, height: self.deepest + 1 }).map(drop)
    }

    fn member(&mut self) -> Result<Member> {
        let (mut ahead, mut name) = (self.cursor, Symbol::EMPTY);
        let text = if ahead.peek() == Some('"') { ahead.string()? } else { ahead.word("a member", Some)?.into() };
        if ahead.eat(':') {
            (self.cursor, name) = (ahead, self.module.symbol(&text));
        }
        let start = self.cursor;
        let ty = self.ty()?;
        // A struct without a definition has depth 0, and holding one would allow a struct that holds itself.
        let held = self.module.types.innermost_element(ty);
        if self.module.types.as_struct(held).is_some() && self.module.types.depth(held) == 0 {
            return Err(start.expected("a type whose definition is complete"));
        }
        let offset = self.cursor.eat_word("offset").then(|| self.cursor.number()).transpose()?;
        Ok(Member { name, ty, offset, decorations: self.decorations()? })
    }
}
