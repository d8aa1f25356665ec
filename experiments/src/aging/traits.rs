//! What a history is made of, as the keys that tell one fault from another.

use gdbfuzz_case::{Control, Statement, Step, Transaction};
use gdbfuzz_language::Traits;

use super::operation::{Column, Operation};

/// It keeps a history's fault apart from an ordinary one that needs the same things.
const AGED: &str = "aged";
pub const BULK_LOAD: &str = "bulk-load";
pub const FAILED_WRITE: &str = "failed-write";
pub const TRANSACTION: &str = "transaction";
pub const ROLLBACK: &str = "rollback";
pub const REOPEN: &str = "reopen";
pub const LOOKUP: &str = "lookup";
const RELATIONSHIPS: &str = "relationships";
const CONSTRAINT: &str = "constraint";
/// An operation on more keys than this has many rows.
const FEW_ROWS: i64 = 40;

/// What a step does. A plain load has no name, as every history has one.
pub fn name_of(step: &Step) -> Option<String> {
    let operation = match (step, step.transaction()) {
        (Step::Control(Control::Reopen), _) => return Some(REOPEN.into()),
        (_, Some(Transaction::Rollback)) => return Some(ROLLBACK.into()),
        (_, Some(_)) => return Some(TRANSACTION.into()),
        (Step::Statement(statement), _) if statement.must_fail() => {
            return Some(FAILED_WRITE.into());
        }
        (Step::Statement(statement), _) => Operation::of(statement)?,
        _ => return None,
    };
    let name = match operation {
        Operation::Declare { .. } | Operation::Load { .. } => return None,
        Operation::Fan { .. } | Operation::Sprout { .. } => RELATIONSHIPS,
        Operation::AddColumn { .. } => "add-column",
        Operation::DropColumn { .. } => "drop-column",
        Operation::Update { .. } => "set",
        Operation::Delete { .. } => "delete",
        Operation::CreateIndex(index) if index.is_unique => CONSTRAINT,
        Operation::CreateIndex(_) => Traits::INDEX,
        Operation::DropIndex(_) => "drop-index",
        Operation::Maintain(text) => return Some(format!("statement:{text}")),
        Operation::Read(_) => "read",
    };
    Some(name.into())
}

pub fn type_name(column: Column) -> Option<&'static str> {
    match column {
        Column::Key | Column::Integer | Column::SecondInteger => None,
        Column::Float => Some("floats"),
        Column::Boolean => Some("booleans"),
        Column::String => Some("strings"),
        Column::List => Some("lists"),
    }
}

/// Any type, any amount and either way to load may do, so these are only means.
fn add_means(traits: &mut Traits, operation: &Operation) {
    if operation.is_bulk() {
        traits.tell_means(BULK_LOAD);
    }
    if operation.keys().is_some_and(|keys| keys.is_valid() && keys.count() > FEW_ROWS) {
        traits.tell_means(Traits::MANY_ROWS);
    }
    for name in operation.values().iter().filter_map(|value| type_name(value.column)) {
        traits.tell_means(name);
    }
}

pub fn setup_traits(setup: &[Step]) -> Traits {
    let mut traits = Traits::default();
    traits.tell_special(AGED);
    for step in setup {
        match name_of(step).as_deref() {
            Some(name @ (Traits::INDEX | CONSTRAINT)) => traits.tell_outline(name),
            Some(RELATIONSHIPS) => traits.tell_special(RELATIONSHIPS),
            Some(name) => traits.tell_special(&format!("{}{name}", Traits::EARLIER)),
            None => {}
        }
        if let Step::Statement(statement) = step
            && let Some(operation) = Operation::of(statement)
        {
            add_means(&mut traits, &operation);
        }
    }
    traits
}

pub fn subject_traits(subject: &Statement) -> Traits {
    let mut traits = Traits::default();
    traits.tell_special(AGED);
    match Operation::of(subject) {
        Some(Operation::Read(read))
            if read.filter.is_some() || (read.keys.is_some() && !read.scans) =>
        {
            traits.tell_means(LOOKUP)
        }
        Some(Operation::Read(_)) | None => {}
        Some(write) => {
            add_means(&mut traits, &write);
            traits.tell_outline(&format!(
                "subject:{}",
                name_of(&subject.clone().into()).unwrap_or("load".into())
            ));
        }
    }
    traits
}
