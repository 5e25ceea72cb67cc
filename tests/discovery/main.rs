//! Discovery on mock machines. Each test has a folder for a root and its own variables, so none
//! needs privileges or touches the process's environment.

#![cfg(unix)]

mod amd;
mod distributions;
mod hipconfig;
mod hostile;
mod library_image;
mod machine;
mod messages;
mod nix;
mod untidy_variables;
mod windows;
