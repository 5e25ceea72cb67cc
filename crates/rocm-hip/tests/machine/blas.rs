//! Matrix products beside the same sums on the host. The values are small integers, so all are exact.

use rocm_hip::blas::{hipblas, Blas, Element, Matrix, MatrixMut, Output};
use rocm_hip::half::{bf16, f16};
use rocm_hip::{ErrorKind, Result, Stream};

use crate::support::{gpu, refused, Outcome};

fn values(len: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| f32::from(random.i8(-3..=3))).collect()
}

fn product(a: &[f32], b: &[f32], [m, k, n]: [usize; 3]) -> Vec<f32> {
    let element = |index: usize| {
        (0..k)
            .map(|inner| a[index / n * k + inner] * b[inner * n + index % n])
            .sum()
    };
    (0..m * n).map(element).collect()
}

fn transpose(matrix: &[f32], rows: usize, columns: usize) -> Vec<f32> {
    (0..rows * columns)
        .map(|index| matrix[index % rows * columns + index / rows])
        .collect()
}

fn check_type<T: Element, O: Output<T> + Into<f64>>(
    (stream, blas): (&Stream, &Blas),
    input: fn(f32) -> T,
    output: fn(f32) -> O,
    [flips_a, flips_b]: [bool; 2],
) -> Result<()> {
    let [m, k, n] = [3, 5, 4];
    let (a, b, c) = (values(m * k, 1), values(k * n, 2), values(m * n, 3));
    let upload = |matrix: &[f32], rows, columns, flips| {
        let stored = if flips {
            transpose(matrix, rows, columns)
        } else {
            matrix.to_vec()
        };
        stream.upload(&Vec::from_iter(stored.into_iter().map(input)))
    };
    let (on_gpu_a, on_gpu_b) = (upload(&a, m, k, flips_a)?, upload(&b, k, n, flips_b)?);
    let view = |buffer, rows, columns, flips| {
        if flips {
            Matrix::new(buffer, columns, rows).map(Matrix::transposed)
        } else {
            Matrix::new(buffer, rows, columns)
        }
    };
    let mut result = stream.upload(&Vec::from_iter(c.iter().copied().map(output)))?;
    let (first, second) = (
        view(&on_gpu_a, m, k, flips_a)?,
        view(&on_gpu_b, k, n, flips_b)?,
    );
    blas.matmul_scaled(
        2.0.into(),
        first,
        second,
        (-1.0).into(),
        MatrixMut::new(&mut result, m, n)?,
    )?;
    let expected = product(&a, &b, [m, k, n])
        .into_iter()
        .zip(c)
        .map(|(sum, c)| f64::from(2.0 * sum - c));
    let actual = stream.download(&result)?.into_iter().map(O::into);
    assert_eq!(
        Vec::from_iter(actual),
        Vec::from_iter(expected),
        "{result:?}, {flips_a}, {flips_b}"
    );
    Ok(())
}

pub fn every_type_and_transposition() -> Outcome {
    let stream = gpu()?.stream()?;
    let on = (&stream, &Blas::new(&stream)?);
    for flips in [[false, false], [false, true], [true, false], [true, true]] {
        check_type(on, f32::from, f32::from, flips)?;
    }
    check_type(on, f64::from, f64::from, [false, true])?;
    check_type(on, f16::from_f32, f16::from_f32, [false, true])?;
    check_type(on, f16::from_f32, f32::from, [false, true])?;
    check_type(on, bf16::from_f32, bf16::from_f32, [false, true])?;
    check_type(on, bf16::from_f32, f32::from, [false, true])?;
    Ok(())
}

pub fn batches_vectors_and_empty_shapes() -> Outcome {
    let stream = gpu()?.stream()?;
    let blas = Blas::new(&stream)?;
    let (host_a, host_b) = (values(2 * 6, 4), values(2 * 12, 5));
    let (a, b) = (stream.upload(&host_a)?, stream.upload(&host_b)?);
    let mut c = stream.upload(&[f32::NAN; 16])?;
    let sum =
        |a_start: usize, b_start: usize| product(&host_a[a_start..], &host_b[b_start..], [2, 3, 4]);

    let batch = Matrix::batch(&a, 2, 2, 3)?;
    blas.matmul(
        batch,
        Matrix::batch(&b, 2, 3, 4)?,
        MatrixMut::batch(&mut c, 2, 2, 4)?,
    )?;
    assert_eq!(stream.download(&c)?, [sum(0, 0), sum(6, 12)].concat());
    blas.matmul(
        batch,
        Matrix::new(&b.slice(12..), 3, 4)?,
        MatrixMut::batch(&mut c, 2, 2, 4)?,
    )?;
    assert_eq!(stream.download(&c)?, [sum(0, 12), sum(6, 12)].concat());

    blas.matvec(
        Matrix::new(&a, 4, 3)?,
        &b.slice(1..4),
        &mut c.slice_mut(..4),
    )?;
    blas.matvec(
        Matrix::new(&a, 4, 3)?.transposed(),
        &b.slice(..4),
        &mut c.slice_mut(4..7),
    )?;
    let expected = [
        product(&host_a, &host_b[1..], [4, 3, 1]),
        product(&host_b, &host_a, [1, 4, 3]),
    ];
    assert_eq!(stream.download(&c.slice(..7))?, expected.concat());

    let empty = stream.zeros::<f32>(0)?;
    blas.matmul(
        Matrix::new(&empty, 4, 0)?,
        Matrix::new(&empty, 0, 4)?,
        MatrixMut::new(&mut c, 4, 4)?,
    )?;
    blas.matmul(
        Matrix::new(&empty, 0, 3)?,
        Matrix::new(&a, 3, 4)?,
        MatrixMut::new(&mut c.slice_mut(..0), 0, 4)?,
    )?;
    assert_eq!(stream.download(&c)?, [0.0; 16]);
    Ok(())
}

pub fn shapes_are_checked() -> Outcome {
    let stream = gpu()?.stream()?;
    let blas = Blas::new(&stream)?;
    let (a, mut c, invalid) = (
        stream.zeros::<f32>(6)?,
        stream.zeros::<f32>(4)?,
        ErrorKind::InvalidInput,
    );
    refused(
        Matrix::new(&a, 3, 3),
        invalid,
        "a 3 × 3 matrix takes 9 elements, but the buffer has 6",
    );
    refused(
        MatrixMut::new(&mut c, 1 << 32, 1 << 32),
        invalid,
        "BLAS counts only to",
    );
    let matrix = Matrix::new(&a, 2, 3)?;
    refused(
        blas.matmul(matrix, matrix, MatrixMut::new(&mut c, 2, 2)?),
        invalid,
        "a 2 × 3 matrix by a 2 × 3 matrix",
    );
    let (three, two) = (
        Matrix::batch(&a, 3, 2, 1)?,
        MatrixMut::batch(&mut c, 2, 2, 1)?,
    );
    refused(
        blas.matmul(three, Matrix::new(&a.slice(..1), 1, 1)?, two),
        invalid,
        "a batch of 3",
    );
    refused(
        blas.matvec(matrix, &a, &mut c),
        invalid,
        "a vector of 6 into one of 4",
    );
    Ok(())
}

pub fn a_graph_keeps_its_handle() -> Outcome {
    let (stream, other) = (gpu()?.stream()?, gpu()?.stream()?);
    let blas = Blas::new(&stream)?;
    let (a, mut c) = (
        stream.upload(&[1.0f32, 2.0, 3.0, 4.0])?,
        stream.zeros::<f32>(4)?,
    );
    let matrix = Matrix::new(&a, 2, 2)?;
    let graph = stream.capture(|_| {
        blas.matmul_scaled(1.0, matrix, matrix, 1.0, MatrixMut::new(&mut c, 2, 2)?)?;
        blas.with_raw((&mut c,), |handle, (c,)| {
            // SAFETY: the buffer has four elements.
            let status = unsafe { hipblas::hipblasSscal(handle, 4, &2.0, c, 1) };
            Ok(hipblas::check(status)?)
        })
    })?;
    assert_eq!(stream.download(&c)?, [0.0; 4]);
    blas.matmul(matrix, matrix, MatrixMut::new(&mut c, 2, 2)?)?;
    drop((blas, a, stream));
    other.replay(&graph)?;
    assert_eq!(other.download(&c)?, [28.0, 40.0, 60.0, 88.0]);
    Ok(())
}
