//! CubeCL's own runtime tests, instantiated for cubecl-hip.

// The macro reaches for the module above its own.
mod hip {
    use half::f16;

    pub type TestRuntime = cubecl_hip::HipRuntime;

    cubecl_core::testgen_all!(f32: [f16, f32], i32: [i32], u32: [u32]);
}
