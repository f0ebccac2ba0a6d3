//! GLSL switches only on 32-bit integers.

use spivot_ir::{Builder, Case, ConstructKind, Contents, Module, Op, Scalar, Statement, Type, Value};
use spivot_passes::{convert, with_sign};

pub fn narrow_selectors(module: &mut Module) {
    if !module.types.may_contain(Contents::UNCOMMON_SCALAR)
        || !module.types.all().any(|ty| module.types.scalar_of(ty).is_some_and(is_odd_integer))
    {
        return;
    }
    module.for_each_body(|module, _, body| {
        body.for_each_region_mut(&mut |region| {
            let mut builder = Builder::new(module, spivot_ir::Span::NONE);
            for mut statement in std::mem::take(&mut region.statements) {
                if let Statement::Construct(construct) = &mut statement
                    && let ConstructKind::Switch { selector, cases } = &mut construct.kind
                    && builder.types.scalar_of(builder[*selector].ty).is_some_and(is_odd_integer)
                {
                    builder.span = construct.span;
                    *selector = narrow(&mut builder, *selector, cases);
                }
                builder.statements.push(statement);
            }
            region.statements = builder.statements;
        })
    });
}

fn is_odd_integer(scalar: Scalar) -> bool {
    scalar.is_int() && scalar.bits() != 32
}

fn narrow(builder: &mut Builder, selector: Value, cases: &mut [Case]) -> Value {
    let ty = builder[selector].ty;
    if builder.types.scalar_of(ty).is_some_and(|scalar| scalar.bits() < 32) {
        // The cases' values are extended with zeros already.
        let unsigned = with_sign(builder, ty, false);
        let bits = builder.bitcast(unsigned, selector);
        return convert(builder, Type::U32, bits);
    }
    // The values are numbered from 1, which leaves 0 for the default.
    let mut chosen = builder.u32(0);
    for (value, number) in cases.iter_mut().flat_map(|case| &mut case.values).zip(1..) {
        let (wanted, numbered) = (builder.constant(ty, *value), builder.u32(number));
        let is_chosen = builder.test(Op::IEqual, &[selector, wanted]);
        chosen = builder.select(is_chosen, numbered, chosen);
        *value = number.into();
    }
    chosen
}
