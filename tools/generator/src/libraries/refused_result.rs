//! What a function returns when it cannot be called.

use super::catalog::Library;

#[derive(Clone, Copy, PartialEq)]
pub enum Refusal {
    Status,
    Reason,
    MinusOne,
    Zero,
    Nothing,
}

impl Refusal {
    /// That of the function with the declaration `source`.
    pub fn of(source: &str, library: Option<&Library>) -> Self {
        let status_type = library.and_then(|library| library.description.status_type);
        match source.trim_end_matches(';').rsplit_once(") -> ") {
            None => Self::Nothing,
            Some((_, result)) if Some(result) == status_type => Self::Status,
            Some((_, "*const c_char")) => Self::Reason,
            Some((_, "c_int")) => Self::MinusOne,
            Some(_) => Self::Zero,
        }
    }

    /// The function of the crate's `declare.rs` that makes the result.
    pub fn function(self) -> &'static str {
        match self {
            Self::Status => "refused_status",
            Self::Reason => "refused_reason",
            Self::MinusOne => "refused_minus_one",
            Self::Zero | Self::Nothing => "refused_zero",
        }
    }

    pub fn sentence(self) -> &'static str {
        match self {
            Self::Status => "Pass its status to [`check`].",
            Self::Reason => "A refused call returns the reason.",
            Self::MinusOne => "A refused call returns -1.",
            Self::Zero => "A refused call returns zero.",
            Self::Nothing => "A refused call does nothing.",
        }
    }
}
