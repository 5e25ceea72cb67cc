//! A softmax and a convolution through MIOpen.

use std::ffi::c_void;
use std::ptr::{addr_of, null_mut};

use rocm_hip_sys::Error;
use rocm_libs_sys::miopen::*;

use crate::buffer::Buffer;
use crate::values::{compare, eighths};
use crate::Outcome;

/// Images, channels, height and width, from the slowest index to the fastest.
type Shape = [usize; 4];

struct Tensor {
    shape: Shape,
    values: Vec<f32>,
    buffer: Buffer<f32>,
    descriptor: miopenTensorDescriptor_t,
}

impl Tensor {
    fn new(shape: Shape, seed: u64) -> Result<Self, Error> {
        let values = eighths(shape.iter().product(), seed);
        let buffer = Buffer::new(&values)?;
        let ([n, c, h, w], mut descriptor) = (shape.map(|size| size as i32), null_mut());
        // SAFETY: the first call makes the descriptor that the second fills in.
        unsafe {
            check(miopenCreateTensorDescriptor(&mut descriptor))?;
            check(miopenSet4dTensorDescriptor(
                descriptor,
                miopenFloat,
                n,
                c,
                h,
                w,
            ))?;
        }
        Ok(Self {
            shape,
            values,
            buffer,
            descriptor,
        })
    }

    fn data(&self) -> *mut c_void {
        self.buffer.as_ptr().cast()
    }

    /// The value that was uploaded to that position, or zero outside the tensor.
    fn at(&self, position: Shape) -> f32 {
        let mut axes = position.into_iter().zip(self.shape);
        let index = axes.try_fold(0, |index, (at, size)| {
            (at < size).then(|| index * size + at)
        });
        index.map_or(0.0, |index| self.values[index])
    }
}

impl Drop for Tensor {
    fn drop(&mut self) {
        // SAFETY: the descriptor is not used again.
        let _ = unsafe { miopenDestroyTensorDescriptor(self.descriptor) };
    }
}

fn positions([n, c, h, w]: Shape) -> impl Iterator<Item = Shape> {
    (0..n * c * h * w).map(move |i| [i / (c * h * w), i / (h * w) % c, i / w % h, i % w])
}

/// Over the channels of each pixel.
pub fn softmax() -> Outcome {
    const SHAPE: Shape = [3, 11, 2, 5];
    let (x, y) = (Tensor::new(SHAPE, 10)?, Tensor::new(SHAPE, 11)?);
    let on_cpu = |[n, c, h, w]: Shape| {
        let weight = |channel| x.at([n, channel, h, w]).exp();
        weight(c) / (0..SHAPE[1]).map(weight).sum::<f32>()
    };
    let expected = Vec::from_iter(positions(SHAPE).map(on_cpu));

    let (alpha, beta, mut handle) = (1.0f32, 0.0f32, null_mut());
    // SAFETY: each descriptor describes its buffer, and the scalars are floats.
    unsafe {
        // `miopenCreate` would make a stream of its own, for which `to_vec` need not wait.
        check(miopenCreateWithStream(&mut handle, null_mut()))?;
        #[rustfmt::skip]
        check(miopenSoftmaxForward_V2(
            handle, addr_of!(alpha).cast(), x.descriptor, x.data(), addr_of!(beta).cast(), y.descriptor, y.data(),
            MIOPEN_SOFTMAX_ACCURATE, MIOPEN_SOFTMAX_MODE_CHANNEL,
        ))?;
        compare("y", &y.buffer.to_vec()?, &expected, 1e-6)?;
        Ok(check(miopenDestroy(handle))?)
    }
}

/// Five filters of 3 × 3 over three channels, with a padding of one.
pub fn convolution() -> Outcome {
    let x = Tensor::new([2, 3, 7, 9], 12)?;
    let filters = Tensor::new([5, 3, 3, 3], 13)?;
    let y = Tensor::new([2, 5, 7, 9], 14)?;
    let on_cpu = |[image, filter, row, column]: Shape| {
        let product = |[_, channel, down, right]: Shape| {
            let [h, w] = [row + down, column + right].map(|padded| padded.wrapping_sub(1));
            x.at([image, channel, h, w]) * filters.at([filter, channel, down, right])
        };
        positions([1, 3, 3, 3]).map(product).sum::<f32>()
    };
    let expected = Vec::from_iter(positions(y.shape).map(on_cpu));

    let (mut handle, mut convolution) = (null_mut(), null_mut());
    let (mut best, mut found) = (miopenConvSolution_t::default(), 0);
    // SAFETY: each descriptor describes its buffer, and the workspace is as large as asked for.
    unsafe {
        check(miopenCreateWithStream(&mut handle, null_mut()))?;
        check(miopenCreateConvolutionDescriptor(&mut convolution))?;
        #[rustfmt::skip]
        check(miopenInitConvolutionDescriptor(convolution, miopenConvolution, 1, 1, 1, 1, 1, 1))?;
        // The immediate mode takes MIOpen's first choice, where a search would time every kernel.
        #[rustfmt::skip]
        check(miopenConvolutionForwardGetSolution(
            handle, filters.descriptor, x.descriptor, convolution, y.descriptor, 1, &mut found, &mut best,
        ))?;
        assert_eq!(found, 1, "MIOpen offers a kernel");
        let workspace = Buffer::new(&vec![0u8; best.workspace_size.max(1)])?;
        #[rustfmt::skip]
        check(miopenConvolutionForwardImmediate(
            handle, filters.descriptor, filters.data(), x.descriptor, x.data(), convolution, y.descriptor, y.data(),
            workspace.as_ptr().cast(), best.workspace_size, best.solution_id,
        ))?;
        // Winograd's kernels round.
        compare("y", &y.buffer.to_vec()?, &expected, 1e-3)?;
        check(miopenDestroyConvolutionDescriptor(convolution))?;
        Ok(check(miopenDestroy(handle))?)
    }
}
