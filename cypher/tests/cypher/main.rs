mod support;
mod tck;
