//! Keeps the model's threads clear of the dynamic loader's lock.
//!
//! A library's constructor may wait for the GPU, as one with a `__managed__` variable does, while
//! `dlopen` holds that lock. glibc takes it to register a thread-local destructor, which `std` does
//! in every new thread. This definition, which only this library sees, registers nothing: the
//! model has no thread-local value that needs to be dropped.

#[cfg(not(test))]
std::arch::global_asm!(
    ".globl __cxa_thread_atexit_impl",
    ".hidden __cxa_thread_atexit_impl",
    "__cxa_thread_atexit_impl:",
    "xor eax, eax",
    "ret",
);
