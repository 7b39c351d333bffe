//! The coordinates in a PCD file.

use std::error::Error;
use std::panic;
use std::path::Path;

use pcd_rs::{DynReader, DynRecord, Field, PcdMeta};

use crate::Point;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub fn read(file: &Path) -> Result<Vec<Point>> {
    // pcd-rs panics when compressed data is shorter than its header says.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let opened = panic::catch_unwind(|| DynReader::open(file));
    panic::set_hook(hook);
    let reader = opened.map_err(|_| "the data does not match the header")??;

    let PcdMeta { width, height, num_points, .. } = *reader.meta();
    if width.checked_mul(height) != Some(num_points) {
        return Err(
            format!("the header has {num_points} points in a grid of {width} by {height}").into()
        );
    }
    let [x, y, z] = ["x", "y", "z"].map(|name| position(reader.meta(), name));
    let (x, y, z) = (x?, y?, z?);
    let point = |(n, record): (usize, pcd_rs::Result<DynRecord>)| {
        let DynRecord(fields) =
            record.map_err(|error| format!("point {} of {num_points}: {error}", n + 1))?;
        Ok(Point { x: number(&fields[x]), y: number(&fields[y]), z: number(&fields[z]) })
    };
    reader.enumerate().map(point).collect()
}

/// Where a record has this coordinate. Records leave out padding fields.
fn position(meta: &PcdMeta, name: &str) -> Result<usize> {
    let mut fields = meta.field_defs.iter().filter(|field| field.name != "_");
    let found = fields.position(|field| field.name == name && field.count == 1);
    Ok(found.ok_or(format!("there is no field `{name}` with one value"))?)
}

fn number(field: &Field) -> f32 {
    match field {
        Field::F32(values) => values[0],
        Field::F64(values) => values[0] as f32,
        Field::I8(values) => values[0].into(),
        Field::I16(values) => values[0].into(),
        Field::I32(values) => values[0] as f32,
        Field::I64(values) => values[0] as f32,
        Field::U8(values) => values[0].into(),
        Field::U16(values) => values[0].into(),
        Field::U32(values) => values[0] as f32,
        Field::U64(values) => values[0] as f32,
    }
}
