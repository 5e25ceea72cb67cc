//! The functions of AMD's device library, which are built on the approximate instructions.
//!
//! The host computes in `f64`. The tolerance covers the library's own error and the host's.

use super::Tables;
use crate::expression::within;

macro_rules! functions {
    ($float:ty) => {
        within::<$float, $float>(
            4,
            &[
                ("exp(a)", |a, _, _| f64::from(a).exp() as $float),
                ("exp2(a)", |a, _, _| f64::from(a).exp2() as $float),
                ("expm1(a)", |a, _, _| f64::from(a).exp_m1() as $float),
                ("log(a)", |a, _, _| f64::from(a).ln() as $float),
                ("log2(a)", |a, _, _| f64::from(a).log2() as $float),
                ("log1p(a)", |a, _, _| f64::from(a).ln_1p() as $float),
                ("pow(a, b)", |a, b, _| f64::from(a).powf(b.into()) as $float),
                ("cbrt(a)", |a, _, _| f64::from(a).cbrt() as $float),
                ("hypot(a, b)", |a, b, _| {
                    f64::from(a).hypot(b.into()) as $float
                }),
                ("sin(a)", |a, _, _| f64::from(a).sin() as $float),
                ("cos(a)", |a, _, _| f64::from(a).cos() as $float),
                ("tanh(a)", |a, _, _| f64::from(a).tanh() as $float),
                ("asin(a)", |a, _, _| f64::from(a).asin() as $float),
                ("atan2(a, b)", |a, b, _| {
                    f64::from(a).atan2(b.into()) as $float
                }),
            ],
        )
    };
}

pub fn checks() -> Tables {
    vec![
        functions!(f32),
        functions!(f64),
        within::<f64, f64>(4, &[("rsqrt(a)", |a, _, _| a.sqrt().recip())]),
        within::<f32, f32>(
            8,
            &[
                ("rsqrtf(a)", |a, _, _| a.sqrt().recip()),
                // The quick forms are accurate only in absolute terms, and for small arguments.
                ("4 + __sinf(fmodf(a, 4))", |a, _, _| 4.0 + (a % 4.0).sin()),
                ("4 + __cosf(fmodf(a, 4))", |a, _, _| 4.0 + (a % 4.0).cos()),
                ("__expf(fmodf(a, 4))", |a, _, _| (a % 4.0).exp()),
            ],
        ),
    ]
}
