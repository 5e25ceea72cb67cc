//! The settings that hipBLASLt's descriptors accept and its matrix product then ignores.
//!
//! They are noted as they are set, since hipBLASLt cannot be asked for a layout's order. An order
//! cannot be refused then, since `hipblasLtMatrixTransform` does honour it.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{PoisonError, RwLock};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setting {
    RowMajor,
    /// Honoured for A and B only.
    Swizzled,
    ScalarsOnDevice,
    AuxScale,
}

use Setting::*;

/// The descriptors that have such a setting, by their addresses.
pub struct IgnoredSettings {
    /// Spares the lock to a program that has none.
    has_any: AtomicBool,
    noted: RwLock<BTreeSet<(usize, Setting)>>,
}

impl IgnoredSettings {
    pub const fn new() -> Self {
        Self {
            has_any: AtomicBool::new(false),
            noted: RwLock::new(BTreeSet::new()),
        }
    }

    pub fn set(&self, descriptor: usize, setting: Setting, is_on: bool) {
        if !is_on && !self.has_any.load(Ordering::Acquire) {
            return;
        }
        let mut noted = self.noted.write().unwrap_or_else(PoisonError::into_inner);
        if is_on {
            noted.insert((descriptor, setting));
        } else {
            noted.remove(&(descriptor, setting));
        }
        self.has_any.store(!noted.is_empty(), Ordering::Release);
    }

    pub fn forget(&self, descriptor: usize) {
        for setting in [RowMajor, Swizzled, ScalarsOnDevice, AuxScale] {
            self.set(descriptor, setting, false);
        }
    }

    /// Fails if the result would be wrong. `layouts` are those of A, B, C and D.
    #[inline]
    pub fn check_product(&self, product: usize, layouts: [usize; 4]) -> Result<(), String> {
        if !self.has_any.load(Ordering::Acquire) {
            return Ok(());
        }
        self.first_fault(product, layouts).map_or(Ok(()), Err)
    }

    #[cold]
    fn first_fault(&self, product: usize, layouts: [usize; 4]) -> Option<String> {
        let noted = self.noted.read().unwrap_or_else(PoisonError::into_inner);
        let has = |descriptor, setting| noted.contains(&(descriptor, setting));
        for (matrix, layout) in ['A', 'B', 'C', 'D'].into_iter().zip(layouts) {
            if has(layout, RowMajor) {
                return Some(format!(
                    "the layout of {matrix} has HIPBLASLT_ORDER_ROW, which this hipBLASLt would multiply as \
                     column-major. Describe a row-major matrix as its column-major transpose, with rows and \
                     columns swapped; for a row-major result, also pass B before A."
                ));
            }
            if matches!(matrix, 'C' | 'D') && has(layout, Swizzled) {
                return Some(format!(
                    "the layout of {matrix} has an order that this hipBLASLt would ignore. \
                     C and D must have HIPBLASLT_ORDER_COL."
                ));
            }
        }
        let reason = if has(product, ScalarsOnDevice) {
            "the product has HIPBLASLT_POINTER_MODE_DEVICE, with which this hipBLASLt would read alpha as a \
             vector and beta on the host. Keep both on the host, or use \
             HIPBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST."
        } else if has(product, AuxScale) {
            "the product has HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER, which this hipBLASLt would \
             ignore. Leave it null, and scale the auxiliary output yourself."
        } else {
            return None;
        };
        Some(reason.to_owned())
    }
}
