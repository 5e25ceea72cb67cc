fn main() {
    // Unless an audit library has a `RUNPATH` of its own, the machine's loader looks for its libc in
    // the program's, and finds the other glibc there if the program is linked to HIP.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo:rustc-cdylib-link-arg=-Wl,--enable-new-dtags,-rpath,$ORIGIN");
    }
}
