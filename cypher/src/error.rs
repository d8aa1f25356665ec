//! Why a statement has no answer, as the checker, the binder and the evaluator say it.

use gdbfuzz_case::{Failure, FailureKind};
use strum::{Display, EnumIter, IntoEnumIterator};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EvalError {
    /// The statement is wrong whatever the data.
    #[error("{kind}: {message}")]
    Invalid { kind: ErrorKind, message: String },
    #[error("{kind}: {message}")]
    Runtime { kind: ErrorKind, message: String },
    #[error("the reference evaluator does not model {0}")]
    Unsupported(String),
    #[error("the statement needs more steps or rows than the reference evaluator allows")]
    Budget,
}

/// The error as an engine would give it.
impl From<EvalError> for Failure {
    fn from(error: EvalError) -> Failure {
        let kind = match error {
            EvalError::Runtime { .. } => FailureKind::Expected,
            EvalError::Invalid { .. } => FailureKind::Refused,
            EvalError::Unsupported(_) | EvalError::Budget => FailureKind::Limit,
        };
        Failure::new(kind, error.to_string())
    }
}

/// openCypher's types of error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
pub enum ErrorKind {
    SyntaxError,
    SemanticError,
    ParameterMissing,
    TypeError,
    ArgumentError,
    ArithmeticError,
    EntityNotFound,
    ConstraintVerificationFailed,
}

/// The errors that no engine may do without. A type error is not among them, since an engine is
/// free to take more types than the language does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter)]
pub enum Due {
    #[strum(to_string = "division by zero")]
    DivisionByZero,
    #[strum(to_string = "integer overflow")]
    Overflow,
    #[strum(to_string = "there is no such date")]
    NoSuchDate,
    #[strum(to_string = "there is no such time")]
    NoSuchTime,
    #[strum(to_string = "a range takes no step of 0")]
    ZeroStep,
    #[strum(to_string = "a deleted node still has relationships")]
    ConnectedNode,
    #[strum(to_string = "a constraint is broken")]
    Constraint,
    #[strum(to_string = "a variable is out of scope")]
    OutOfScope,
}

impl Due {
    pub(crate) fn raise<T>(self) -> Result<T, EvalError> {
        let kind = match self {
            Due::DivisionByZero | Due::Overflow => ErrorKind::ArithmeticError,
            Due::OutOfScope => ErrorKind::SyntaxError,
            Due::NoSuchDate | Due::NoSuchTime | Due::ZeroStep => ErrorKind::ArgumentError,
            Due::ConnectedNode | Due::Constraint => ErrorKind::ConstraintVerificationFailed,
        };
        Err(EvalError::Runtime { kind, message: self.to_string() })
    }

    pub(crate) fn of(error: &EvalError) -> Option<Due> {
        let EvalError::Runtime { message, .. } = error else { return None };
        Due::iter().find(|due| due.to_string() == *message)
    }
}
