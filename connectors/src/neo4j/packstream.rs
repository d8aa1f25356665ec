//! PackStream, in which Bolt writes its messages and values.

use gdbfuzz_case::{Failure, FailureKind};
use gdbfuzz_graph::{Properties, Value};

use super::values::{Clock, Structure, from_structure, malformed, to_structure};
use crate::server::unsendable;

const NULL: u8 = 0xC0;
const FLOAT: u8 = 0xC1;
const FALSE: u8 = 0xC2;
const TRUE: u8 = 0xC3;
/// Each of these begins a run of markers, whose numbers take 1, 2, 4 and, for an integer, 8 bytes.
const INTEGER: u8 = 0xC8;
const BYTES: u8 = 0xCC;
const STRING: u8 = 0xD0;
const LIST: u8 = 0xD4;
const MAP: u8 = 0xD8;
/// Each of these has a size below 16 in its low bits.
const TINY_STRING: u8 = 0x80;
const TINY_LIST: u8 = 0x90;
const TINY_MAP: u8 = 0xA0;
const STRUCTURE: u8 = 0xB0;

const MAX_DEPTH: usize = 256;

pub(super) fn encode(
    structure: &Structure,
    clock: Clock,
    bytes: &mut Vec<u8>,
) -> Result<(), Failure> {
    bytes.extend([STRUCTURE | structure.fields.len() as u8, structure.tag]);
    structure.fields.iter().try_for_each(|field| write(field, clock, bytes))
}

fn write(value: &Value, clock: Clock, bytes: &mut Vec<u8>) -> Result<(), Failure> {
    match value {
        Value::Null => bytes.push(NULL),
        Value::Boolean(boolean) => bytes.push(if *boolean { TRUE } else { FALSE }),
        Value::Integer(tiny @ -16..=127) => bytes.push(*tiny as u8),
        Value::Integer(integer) => {
            bytes.push(INTEGER + 3);
            bytes.extend(integer.to_be_bytes());
        }
        Value::Float(float) => {
            bytes.push(FLOAT);
            bytes.extend(float.to_be_bytes());
        }
        Value::String(text) => write_text(text, bytes)?,
        Value::List(items) => {
            write_size(TINY_LIST, LIST, items.len(), bytes)?;
            for item in items.iter() {
                write(item, clock, bytes)?;
            }
        }
        Value::Map(entries) => {
            write_size(TINY_MAP, MAP, entries.len(), bytes)?;
            for (key, entry) in entries.iter() {
                write_text(key, bytes)?;
                write(entry, clock, bytes)?;
            }
        }
        _ => encode(&to_structure(value, clock).ok_or_else(|| unsendable(value))?, clock, bytes)?,
    }
    Ok(())
}

fn write_text(text: &str, bytes: &mut Vec<u8>) -> Result<(), Failure> {
    write_size(TINY_STRING, STRING, text.len(), bytes)?;
    bytes.extend(text.as_bytes());
    Ok(())
}

fn write_size(tiny: u8, marker: u8, size: usize, bytes: &mut Vec<u8>) -> Result<(), Failure> {
    match i32::try_from(size) {
        Ok(..16) => bytes.push(tiny | size as u8),
        Ok(size) => {
            bytes.push(marker + 2);
            bytes.extend(size.to_be_bytes());
        }
        Err(_) => return Err(Failure::new(FailureKind::Limit, "a value is too large for Bolt")),
    }
    Ok(())
}

pub(super) fn decode(bytes: &[u8]) -> Result<Structure, Failure> {
    let mut reader = Reader(bytes);
    let marker = reader.take(1)?[0];
    if marker & 0xF0 != STRUCTURE {
        return Err(malformed("a message is not a structure"));
    }
    reader.structure(marker, 0)
}

/// The bytes that are yet to be read.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8], Failure> {
        self.0.split_off(..count).ok_or_else(|| malformed("it ends in the middle of a value"))
    }

    /// Reads a number of `1 << place` bytes.
    fn unsigned(&mut self, place: u8) -> Result<u64, Failure> {
        let bytes = self.take(1 << place)?;
        Ok(bytes.iter().fold(0, |number, byte| number << 8 | u64::from(*byte)))
    }

    fn size(&mut self, marker: u8) -> Result<usize, Failure> {
        if marker < NULL {
            return Ok(usize::from(marker & 0x0F));
        }
        Ok(self.unsigned(marker & 3)? as usize)
    }

    fn structure(&mut self, marker: u8, depth: usize) -> Result<Structure, Failure> {
        let tag = self.take(1)?[0];
        Ok(Structure { tag, fields: self.items(marker, depth)? })
    }

    fn items(&mut self, marker: u8, depth: usize) -> Result<Vec<Value>, Failure> {
        let mut items = Vec::new();
        for _ in 0..self.size(marker)? {
            items.push(self.value(depth + 1)?);
        }
        Ok(items)
    }

    fn entries(&mut self, marker: u8, depth: usize) -> Result<Properties, Failure> {
        let mut entries = Properties::new();
        for _ in 0..self.size(marker)? {
            let Value::String(key) = self.value(depth + 1)? else {
                return Err(malformed("a key is not a string"));
            };
            entries.insert(key.to_string(), self.value(depth + 1)?);
        }
        Ok(entries)
    }

    fn bytes(&mut self, marker: u8) -> Result<&'a [u8], Failure> {
        let size = self.size(marker)?;
        self.take(size)
    }

    fn text(&mut self, marker: u8) -> Result<&'a str, Failure> {
        let bytes = self.bytes(marker)?;
        str::from_utf8(bytes).map_err(|_| {
            malformed(format_args!("a string is not valid UTF-8: \"{}\"", bytes.escape_ascii()))
        })
    }

    fn value(&mut self, depth: usize) -> Result<Value, Failure> {
        if depth > MAX_DEPTH {
            let why = format!("gdbfuzz reads no value that is nested over {MAX_DEPTH} deep");
            return Err(Failure::new(FailureKind::Limit, why));
        }
        let marker = self.take(1)?[0];
        Ok(match marker {
            ..TINY_STRING | 0xF0.. => Value::Integer((marker as i8).into()),
            NULL => Value::Null,
            FALSE | TRUE => Value::Boolean(marker == TRUE),
            FLOAT => Value::Float(f64::from_bits(self.unsigned(3)?)),
            INTEGER..BYTES => {
                let unused = 64 - (8 << (marker & 3));
                Value::Integer((self.unsigned(marker & 3)? as i64) << unused >> unused)
            }
            BYTES..=0xCE => Value::Opaque(format!("bytes {:02x?}", self.bytes(marker)?).into()),
            TINY_STRING..TINY_LIST | STRING..=0xD2 => self.text(marker)?.into(),
            TINY_LIST..TINY_MAP | LIST..=0xD6 => Value::list(self.items(marker, depth)?),
            TINY_MAP..STRUCTURE | MAP..=0xDA => Value::Map(self.entries(marker, depth)?.into()),
            STRUCTURE..NULL => from_structure(&self.structure(marker, depth)?)?,
            _ => return Err(malformed(format_args!("{marker:#04x} begins no value"))),
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    fn read(field: &[u8]) -> Result<String, FailureKind> {
        let record = decode(&[&[0xB1, 0x71], field].concat()).map_err(|failure| failure.kind)?;
        Ok(record.fields[0].to_string())
    }

    #[test]
    fn every_width_of_a_number_or_a_size_is_read() {
        for (bytes, value) in [
            (&b"\xF0"[..], "-16"),
            (b"\xC8\x80", "-128"),
            (b"\xC9\x7F\xFF", "32767"),
            (b"\xCA\xFF\xFF\x7F\xFF", "-32769"),
            (b"\xCB\x80\0\0\0\0\0\0\0", "-9223372036854775808"),
            (b"\xC1\x80\0\0\0\0\0\0\0", "-0.0"),
            (b"\xD4\x02\xD0\x01a\xD1\0\x01b", "['a', 'b']"),
            (b"\xDA\0\0\0\x01\x81k\xC3", "{k: true}"),
            (b"\xB1D\xFF", "date('1969-12-31')"),
            (b"\xB3F\x00\x00\x3C", "datetime('1970-01-01T00:00:00+00:01')"),
            (b"\xB3I\x00\x00\x3C", "datetime('1970-01-01T00:01:00+00:01')"),
        ] {
            assert_eq!(read(bytes).as_deref(), Ok(value));
        }
    }

    #[test]
    fn a_corrupt_value_is_the_engines_fault_and_an_unknown_one_is_not() {
        for corrupt in [&b"\x82\xC3\x28"[..], b"\x85ab", b"\xA1\x01\x01", b"\xE0", b"\xB1N\x01"] {
            assert_eq!(read(corrupt), Err(FailureKind::Internal), "{corrupt:?}");
        }
        for unknown in [&b"\xB1?\x01"[..], b"\xCC\x01\xFF", b"\xB1D\xCB\x7F\0\0\0\0\0\0\0"] {
            assert!(read(unknown).unwrap().starts_with("opaque("), "{unknown:?}");
        }
        assert_eq!(read(&[0x91; 100_000]), Err(FailureKind::Limit));
    }

    #[test]
    fn a_damaged_message_is_read_without_a_panic() {
        let node = b"\xB3N\x01\x91\x81A\xA1\x81p\xB3f\x01\x02\x83UTC";
        let path = [&b"\xB3P\x91"[..], node, b"\x91\xB3r\x07\x81T\xA0\x92\xFF\0"].concat();
        let others = b"\xB4E\x01\x02\x03\x04\xB2T\x01\x02\xB3F\xCB\x01\0\0\0\0\0\0\0\x01\x01";
        let message = [&b"\x94"[..], &path, others].concat();
        assert!(read(&message).unwrap().contains("[:T]"));
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let mut unreadable = 0;
        for _ in 0..20_000 {
            let mut damaged = message.clone();
            for _ in 0..2 {
                damaged[random.random_range(0..message.len())] = random.random();
            }
            unreadable += usize::from(read(&damaged).is_err());
        }
        assert!((1..20_000).contains(&unreadable));
    }
}
