//! Gremlin: the traversal tree, its parser and printer, dialects and the reference evaluator.
