use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::{Name, names, optional};
use crate::ast::{Alteration, ColumnDefinition, CopyFrom, Expr, TableDefinition, TableKind};

impl Display for ColumnDefinition {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} {}", Name(&self.name), self.type_name)?;
        optional(f, " DEFAULT ", self.default.as_ref())
    }
}

pub(super) fn alteration(f: &mut Formatter, table: &str, change: &Alteration) -> fmt::Result {
    let change = match change {
        Alteration::Add(column) => format!("ADD {column}"),
        Alteration::Drop(column) => format!("DROP {}", Name(column)),
        Alteration::RenameColumn(old, new) => format!("RENAME {} TO {}", Name(old), Name(new)),
        Alteration::Rename(new) => format!("RENAME TO {}", Name(new)),
        Alteration::DropTable => return write!(f, "DROP TABLE {}", Name(table)),
    };
    write!(f, "ALTER TABLE {} {change}", Name(table))
}

impl Display for TableDefinition {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let ends =
            self.ends().iter().map(|(from, to)| format!("FROM {} TO {}", Name(from), Name(to)));
        let columns = self.columns.iter().map(ToString::to_string);
        let amount = |is_one: bool| if is_one { "ONE" } else { "MANY" };
        let (noun, last) = match &self.kind {
            TableKind::Nodes { primary_key } => {
                ("NODE", Some(format!("PRIMARY KEY({})", Name(primary_key))))
            }
            &TableKind::Relationships { one_source, one_target, .. } => {
                let multiplicity = format!("{}_{}", amount(one_source), amount(one_target));
                ("REL", (one_source || one_target).then_some(multiplicity))
            }
        };
        let entries = ends.chain(columns).chain(last).format(", ");
        write!(f, "CREATE {noun} TABLE {}({entries})", Name(&self.name))
    }
}

impl Display for CopyFrom {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "COPY {}", Name(&self.table))?;
        if !self.columns.is_empty() {
            write!(f, "({})", names(&self.columns).format(", "))?;
        }
        write!(f, " FROM {}", Expr::of(self.file.as_str()))?;
        if !self.options.is_empty() {
            let options =
                self.options.iter().map(|(name, value)| format!("{}={value}", Name(name)));
            write!(f, " ({})", options.format(", "))?;
        }
        Ok(())
    }
}
