//! Operations on whole vectors and matrices.

use smallvec::{SmallVec, smallvec};
use spivot_ir::Op;
use spivot_ir::spirv::float_bits;

use super::{Components, Number, Operand, Shape};

type Floats = SmallVec<[f64; 16]>;

pub fn evaluate(op: Op, result: Shape, operands: &[Operand]) -> Option<Components> {
    let floats = |operand: &Operand| operand.numbers().map(Number::float).collect::<Floats>();
    let values: Floats = match (op, operands) {
        (Op::Any, [x]) => return Some(smallvec![x.components.contains(&1).into()]),
        (Op::All, [x]) => return Some(smallvec![(!x.components.contains(&0)).into()]),
        (Op::Transpose, [m]) => {
            return Some(grid(result, |column, row| m.at(row * result.columns + column).bits).collect());
        }
        (Op::Dot | Op::VectorTimesMatrix, [v, m]) => product(&floats(v), &floats(m), v.shape.rows),
        (Op::MatrixTimesVector | Op::MatrixTimesMatrix, [a, b]) => product(&floats(a), &floats(b), a.shape.columns),
        (Op::OuterProduct, [a, b]) => product(&floats(a), &floats(b), 1),
        (Op::GlslDeterminant, [m]) if is_square(m) => smallvec![determinant(&floats(m), m.shape.rows)],
        (Op::GlslMatrixInverse, [m]) if is_square(m) => inverse(&floats(m), m.shape),
        (Op::GlslLength, [x]) => smallvec![length(&floats(x))],
        (Op::GlslDistance, [x, y]) => smallvec![length(&combine(1.0, &floats(x), -1.0, &floats(y)))],
        (Op::GlslNormalize, [x]) => normalize(floats(x)),
        (Op::GlslCross, [x, y]) => {
            let term = |i: usize, j: usize| x.at(i).float() * y.at(j).float();
            (0..3).map(|i| term(i + 1, i + 2) - term(i + 2, i + 1)).collect()
        }
        (Op::GlslFaceForward, [normal, incident, reference]) => {
            let sign = if dot(&floats(reference), &floats(incident)) < 0.0 { 1.0 } else { -1.0 };
            floats(normal).iter().map(|x| sign * x).collect()
        }
        (Op::GlslReflect, [incident, normal]) => {
            let (incident, normal) = (floats(incident), floats(normal));
            combine(1.0, &incident, -2.0 * dot(&normal, &incident), &normal)
        }
        (Op::GlslRefract, [incident, normal, eta]) => refract(&floats(incident), &floats(normal), eta.at(0).float()),
        _ => return None,
    };
    Some(values.iter().map(|&value| float_bits(value, result.scalar)).collect())
}

fn is_square(matrix: &Operand) -> bool {
    matrix.shape.rows == matrix.shape.columns && matrix.shape.rows <= 4
}

/// What `element` gives for each column and row.
fn grid<T>(shape: Shape, element: impl Fn(usize, usize) -> T) -> impl Iterator<Item = T> {
    (0..shape.count()).map(move |index| element(index / shape.rows, index % shape.rows))
}

/// `left` has `inner` columns, and `right` as many rows.
fn product(left: &[f64], right: &[f64], inner: usize) -> Floats {
    let rows = left.len() / inner;
    let element =
        |column: &[f64], row: usize| left[row..].iter().step_by(rows).zip(column).map(|(a, b)| a * b).sum::<f64>();
    right.chunks(inner).flat_map(|column| (0..rows).map(move |row| element(column, row))).collect()
}

fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

fn length(x: &[f64]) -> f64 {
    libm::sqrt(dot(x, x))
}

fn normalize(x: Floats) -> Floats {
    let length = length(&x);
    x.iter().map(|component| component / length).collect()
}

/// `a * x + b * y`.
fn combine(a: f64, x: &[f64], b: f64, y: &[f64]) -> Floats {
    x.iter().zip(y).map(|(x, y)| a * x + b * y).collect()
}

fn refract(incident: &[f64], normal: &[f64], eta: f64) -> Floats {
    let cosine = dot(normal, incident);
    let k = 1.0 - eta * eta * (1.0 - cosine * cosine);
    if k < 0.0 {
        smallvec![0.0; incident.len()]
    } else {
        combine(eta, incident, -(eta * cosine + libm::sqrt(k)), normal)
    }
}

fn determinant(matrix: &[f64], size: usize) -> f64 {
    if size == 0 { 1.0 } else { (0..size).map(|row| matrix[row] * cofactor(matrix, size, 0, row)).sum() }
}

fn cofactor(matrix: &[f64], size: usize, column: usize, row: usize) -> f64 {
    let kept = (0..matrix.len()).filter(|index| index / size != column && index % size != row);
    let minor = determinant(&kept.map(|index| matrix[index]).collect::<Floats>(), size - 1);
    if (column + row).is_multiple_of(2) { minor } else { 0.0 - minor }
}

fn inverse(matrix: &[f64], shape: Shape) -> Floats {
    let determinant = determinant(matrix, shape.rows);
    grid(shape, |column, row| cofactor(matrix, shape.rows, row, column) / determinant).collect()
}
