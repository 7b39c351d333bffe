//! The methods of glam's matrices. A matrix is its scalars, column by column.

use ::glam::Vec3A;
use impel_core::glam::{Components, Matrix, Vector, join, rotate, scalars, transform};
use impel_core::trace::{Index, Traced, Val, lit, raise, select};
use impel_core::{Fault, Float};
use impel_macros::device_methods;

use super::quaternions::{axis, rotation};
use super::{Scalar, number, scaled};
use crate::lower::{Argument, Bundle};

/// The matrix whose scalars are `entry(column, row)`.
fn from_entries<M: Matrix>(entry: impl Fn(usize, usize) -> Scalar<M>) -> Val<M> {
    join((0..M::SIDE * M::SIDE).map(|n| entry(n / M::SIDE, n % M::SIDE)))
}

fn identity<S: Float>(column: usize, row: usize) -> Val<S> {
    number(if column == row { 1.0 } else { 0.0 })
}

/// The identity, with as much of the square matrix `corner` as fits in its top left.
fn embed<M: Matrix>(corner: &[Scalar<M>]) -> Val<M> {
    let side = corner.len().isqrt();
    from_entries(|column, row| match column < side && row < side {
        true => corner[column * side + row],
        false => identity(column, row),
    })
}

/// The identity, with `diagonal` at the start of its diagonal.
fn from_diagonal<M: Matrix>(diagonal: &[Scalar<M>]) -> Val<M> {
    from_entries(|column, row| match diagonal.get(column) {
        Some(&scalar) if column == row => scalar,
        _ => identity(column, row),
    })
}

/// `matrix`, with `shift` at the start of its last column.
fn translated<M: Matrix>(matrix: Val<M>, shift: Val<impl Vector>) -> Val<M> {
    let last_column = M::SIDE * (M::SIDE - 1);
    Val::from_value(Traced::value(matrix).with_leaves(last_column, Traced::value(shift)))
}

/// The 3 by 3 matrix of the rotation by a `quaternion`.
fn of_rotation<S: Float>(quaternion: &[Val<S>]) -> Vec<Val<S>> {
    (0..3).flat_map(|position| rotate(quaternion, &axis(position))).collect()
}

fn transposed<M: Matrix>(matrix: Val<M>) -> Val<M> {
    let scalars = scalars(matrix);
    from_entries(|column, row| scalars[row * M::SIDE + column])
}

/// A column, by a subscript that is checked.
fn column<M: Matrix>(matrix: Val<M>, index: Val<usize>) -> Val<M::Column> {
    let index = Index::saturating_from(Traced::value(index));
    raise(Fault::OutOfBounds, !index.lt(M::SIDE as u32));
    let columns = (0..).zip(Traced::value(matrix).parts(M::SIDE));
    columns.fold(crate::lower::never(), |other, (n, column)| {
        select(index.eq(n), join([column]), other)
    })
}

/// The signed determinant of what is left of a square matrix without one `column` and one `row`.
fn cofactor<S: Float>(matrix: &[Val<S>], column: usize, row: usize) -> Val<S> {
    let side = matrix.len().isqrt();
    let is_kept = |n: &usize| n / side != column && n % side != row;
    let minor: Vec<_> = (0..matrix.len()).filter(is_kept).map(|n| matrix[n]).collect();
    if (column + row).is_multiple_of(2) { determinant(&minor) } else { -determinant(&minor) }
}

fn determinant<S: Float>(matrix: &[Val<S>]) -> Val<S> {
    if let [only] = matrix {
        return *only;
    }
    let terms = (0..matrix.len().isqrt()).map(|row| matrix[row] * cofactor(matrix, 0, row));
    terms.reduce(|sum, term| sum + term).expect("a matrix has a row")
}

/// Whether the matrix has an inverse, and that.
fn inverse<M: Matrix>(matrix: Val<M>) -> (Val<bool>, Val<M>) {
    let scalars = scalars(matrix);
    let determinant = determinant(&scalars);
    let adjugate: Val<M> = from_entries(|column, row| cofactor(&scalars, row, column));
    (determinant.ne(number(0.0)), scaled(adjugate, determinant.recip()))
}

/// The matrix times `vector`, which is a scalar short unless it is as long as a column, and then gets `last`.
fn apply<M: Matrix>(matrix: Val<M>, vector: Val<impl Vector>, last: f64) -> Vec<Scalar<M>> {
    let given = Traced::value(vector);
    let given = given.parts(given.leaf_count()).into_iter().map(Val::from_value);
    let whole: Vec<_> = given.chain([number(last)]).take(M::SIDE).collect();
    transform(&scalars(matrix), &whole)
}

/// The first scalars of `all`, as many as a `V` has.
fn first<V: Components, S: Float>(all: Vec<Val<S>>) -> Val<V> {
    join(all.into_iter().take(V::LAYOUT.kinds().len()))
}

/// Defines the methods: first those that [`apply`] the matrix with a last scalar, and then `$own`.
macro_rules! methods {
    ([$($name:ident $Vector:ty, $last:literal;)*] $($own:item)*) => {
        #[device_methods(MatrixMethods)]
        impl<M: Matrix> M {
            $(fn $name(this: Val<M>, vector: Val<$Vector>) -> Val<$Vector> {
                first(apply(this, vector, $last))
            })*
            $($own)*
        }
    };
}

methods! {
    [
        mul_vec2 M::Two, 0.0;
        mul_vec3 M::Three, 0.0;
        mul_vec3a Vec3A, 0.0;
        mul_vec4 M::Four, 0.0;
        transform_point2 M::Two, 1.0;
        transform_point3 M::Three, 1.0;
        transform_point3a Vec3A, 1.0;
        transform_vector2 M::Two, 0.0;
        transform_vector3 M::Three, 0.0;
        transform_vector3a Vec3A, 0.0;
    ]

    fn project_point3(this: Val<M>, point: Val<M::Three>) -> Val<M::Three> {
        let image = apply(this, point, 1.0);
        join(image[..3].iter().map(|&scalar| scalar / image[3]))
    }

    fn from_cols(columns: impl Bundle<M::Tuple>) -> Val<M> {
        join([columns.bundle()])
    }

    fn from_cols_array(array: impl Argument<M::Array>) -> Val<M> {
        join([array.value()])
    }

    fn to_cols_array(this: Val<M>) -> Val<M::Array> {
        join([this])
    }

    fn from_diagonal(diagonal: Val<M::Diagonal>) -> Val<M> {
        from_diagonal(&scalars(diagonal))
    }

    fn from_scale(scale: Val<<M::Diagonal as Vector>::Shorter>) -> Val<M> {
        from_diagonal(&scalars(scale))
    }

    fn from_translation(shift: Val<<M::Diagonal as Vector>::Shorter>) -> Val<M> {
        translated(from_diagonal(&[]), shift)
    }

    fn from_angle(angle: Scalar<M>) -> Val<M> {
        let [sine, cosine] = [angle.sin(), angle.cos()];
        embed(&[cosine, sine, -sine, cosine])
    }

    fn from_quat(quaternion: Val<M::Rotation>) -> Val<M> {
        embed(&of_rotation(&scalars(quaternion)))
    }

    fn from_axis_angle(axis: Val<M::Three>, angle: Scalar<M>) -> Val<M> {
        embed(&of_rotation(&rotation(&scalars(axis), angle)))
    }

    fn from_rotation_x(angle: Scalar<M>) -> Val<M> {
        embed(&of_rotation(&rotation(&axis(0), angle)))
    }

    fn from_rotation_y(angle: Scalar<M>) -> Val<M> {
        embed(&of_rotation(&rotation(&axis(1), angle)))
    }

    fn from_rotation_z(angle: Scalar<M>) -> Val<M> {
        embed(&of_rotation(&rotation(&axis(2), angle)))
    }

    fn from_rotation_translation(quaternion: Val<M::Rotation>, shift: Val<M::Three>) -> Val<M> {
        translated(embed(&of_rotation(&scalars(quaternion))), shift)
    }

    fn from_scale_rotation_translation(
        scale: Val<M::Three>,
        quaternion: Val<M::Rotation>,
        shift: Val<M::Three>,
    ) -> Val<M> {
        let scale = scalars(scale);
        let entries = of_rotation(&scalars(quaternion)).into_iter().enumerate();
        translated(embed(&entries.map(|(n, entry)| entry * scale[n / 3]).collect::<Vec<_>>()), shift)
    }

    fn from_mat3<N: Matrix<Scalar = M::Scalar>>(other: Val<N>) -> Val<M> {
        embed(&scalars(other))
    }

    fn from_mat4<N: Matrix<Scalar = M::Scalar>>(other: Val<N>) -> Val<M> {
        embed(&scalars(other))
    }

    fn col(this: Val<M>, index: Val<usize>) -> Val<M::Column> {
        column(this, index)
    }

    fn row(this: Val<M>, index: Val<usize>) -> Val<M::Column> {
        column(transposed(this), index)
    }

    fn transpose(this: Val<M>) -> Val<M> {
        transposed(this)
    }

    fn determinant(this: Val<M>) -> Scalar<M> {
        determinant(&scalars(this))
    }

    fn inverse(this: Val<M>) -> Val<M> {
        inverse(this).1
    }

    fn try_inverse(this: Val<M>) -> Val<Option<M>> {
        let (exists, inverse) = inverse(this);
        Val::some_if(exists, inverse)
    }

    fn inverse_or_zero(this: Val<M>) -> Val<M> {
        let (exists, inverse) = inverse(this);
        select(exists, inverse, lit(M::zeroed()))
    }

    fn mul_scalar(this: Val<M>, factor: Scalar<M>) -> Val<M> {
        scaled(this, factor)
    }
}
