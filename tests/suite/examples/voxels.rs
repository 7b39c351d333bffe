use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Output;

use pcd_rs::{DataKind, DynRecord, Field, Schema, ValueKind, WriterInit};

use super::{example, one_line_error, printed};
use crate::common::*;

/// Writes a cloud with fields before, between and after the coordinates.
fn write_cloud(path: &Path, data_kind: DataKind, points: &[[f32; 3]]) {
    let (f32s, u8s) = (ValueKind::F32, ValueKind::U8);
    let fields = [
        ("label", u8s, 2),
        ("z", f32s, 1),
        ("x", f32s, 1),
        ("time", ValueKind::F64, 1),
        ("y", f32s, 1),
        ("rgb", f32s, 1),
    ];
    let (width, schema) = (points.len() as u64, Some(Schema::from_iter(fields)));
    let init = WriterInit {
        width,
        height: 1,
        viewpoint: Default::default(),
        data_kind,
        schema,
        version: None,
    };
    let mut writer = init.create(path).unwrap();
    for &[x, y, z] in points {
        let [x, y, z, rgb] = [x, y, z, 9.0].map(|value| Field::F32(vec![value]));
        writer
            .push(&DynRecord(vec![Field::U8(vec![1, 2]), z, x, Field::F64(vec![0.5]), y, rgb]))
            .unwrap();
    }
    writer.finish().unwrap();
}

fn voxels_on_the_host(points: &[[f32; 3]], size: f32) -> Vec<Vec<f64>> {
    let mut cells = BTreeMap::<[i32; 3], Vec<[f32; 3]>>::new();
    for point in points.iter().filter(|point| point.iter().all(|x| x.is_finite())) {
        cells.entry(point.map(|x| (x / size).floor() as i32)).or_default().push(*point);
    }
    let row = |(cell, members): (&[i32; 3], &Vec<[f32; 3]>)| {
        let n = members.len() as f64;
        let centroid = [0, 1, 2]
            .map(|axis| members.iter().map(|point| f64::from(point[axis])).sum::<f64>() / n);
        [&cell.map(f64::from)[..], &[n], &centroid].concat()
    };
    let header = vec![cells.values().map(Vec::len).sum::<usize>() as f64, cells.len() as f64];
    [header].into_iter().chain(cells.iter().map(row)).collect()
}

#[test]
fn voxels_match_the_host_in_every_encoding() {
    let folder = tempfile::tempdir().unwrap();
    // Hundredths put many points exactly on the edges of cells of 0.1.
    let coordinate = |x: u64| match x % 500 {
        0 => f32::NAN,
        1 => f32::NEG_INFINITY,
        _ => ((x >> 20) % 200) as f32 / 100.0 - 0.7,
    };
    let cloud: Vec<[f32; 3]> =
        random(60_000, 1, coordinate).chunks(3).map(|p| [p[0], p[1], p[2]]).collect();
    let nothing = [[f32::NAN; 3]];
    let cases = [
        (DataKind::Ascii, &cloud[..]),
        (DataKind::Binary, &cloud),
        (DataKind::BinaryCompressed, &cloud),
        (DataKind::Ascii, &nothing),
    ];
    for (kind, points) in cases {
        let path = folder.path().join("cloud.pcd");
        write_cloud(&path, kind, points);
        let output = printed(example("voxels").arg(&path).arg("0.1"));
        assert!(output.starts_with("points ") && output.contains(" voxels "));
        let numbers =
            |line: &str| line.split(' ').filter_map(|word| word.parse().ok()).collect::<Vec<f64>>();
        let (found, expected) =
            (output.lines().map(numbers).collect::<Vec<_>>(), voxels_on_the_host(points, 0.1));
        assert_eq!(found.len(), expected.len());
        for (found, expected) in found.iter().zip(expected) {
            let close = found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-4);
            assert!(close && found.len() == expected.len(), "{found:?}, not {expected:?}");
        }
    }
}

#[test]
fn voxels_skips_padding_fields() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let header = "VERSION .7\r\nFIELDS _ x y z\r\nSIZE 4 8 2 4\r\nTYPE F F I F\r\nWIDTH 2\r\nHEIGHT 1\r\nPOINTS 2\r\nDATA ascii\r\n";
    fs::write(&file, format!("{header}9  0.5 -1 2\r\n9  1.5 -2 3\r\n")).unwrap();
    assert_eq!(
        printed(example("voxels").arg(file.path()).arg("2")),
        "points 2 voxels 1\n0 -1 1 2 1.0000 -1.5000 2.5000\n"
    );
}

#[test]
fn voxels_says_in_one_line_what_is_wrong() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let points = [[1.0, 2.0, 3.0]; 40];
    write_cloud(&path("good.pcd"), DataKind::Binary, &points);
    write_cloud(&path("packed.pcd"), DataKind::BinaryCompressed, &points);
    let (good, packed) =
        (fs::read(path("good.pcd")).unwrap(), fs::read(path("packed.pcd")).unwrap());
    let ascii = |fields: &str, counts: &str, data: &str| {
        format!(
            "VERSION .7\nFIELDS {fields}\nSIZE 4 4 4\nTYPE F F F\nHEIGHT 1\n{counts}\nDATA {data}\n"
        )
        .into_bytes()
    };
    let files = [
        ("empty.pcd", Vec::new()),
        ("cut.pcd", good[..good.len() - 30].to_vec()),
        ("cut-packed.pcd", packed[..packed.len() - 3].to_vec()),
        (
            "short-packed.pcd",
            [
                ascii("x y z", "WIDTH 9\nPOINTS 9", "binary_compressed"),
                vec![2, 0, 0, 0, 1, 0, 0, 0, 0, 7],
            ]
            .concat(),
        ),
        ("no-z.pcd", ascii("x y w", "WIDTH 1\nPOINTS 1", "ascii\n1 2 3")),
        ("word.pcd", ascii("x y z", "WIDTH 2\nPOINTS 2", "ascii\n1 2 3\n1 two 3")),
        ("miscounted.pcd", ascii("x y z", "WIDTH 2\nPOINTS 1", "ascii\n1 2 3\n1 2 3")),
    ];
    let run =
        |arguments: &[&str]| one_line_error(example("voxels").current_dir(&folder).args(arguments));
    let mut errors = run(&["good.pcd"]) + &run(&["missing.pcd", "1"]);
    errors.extend(["0", "-1", "nan", "inf", "big"].map(|size| run(&["good.pcd", size])));
    for (name, bytes) in files {
        fs::write(path(name), bytes).unwrap();
        errors += &run(&[name, "1"]);
    }
    insta::assert_snapshot!(errors, @r#"
    voxels: usage: voxels FILE SIZE
    voxels: missing.pcd: I/O error: No such file or directory (os error 2)
    voxels: SIZE must be a positive number, not "0"
    voxels: SIZE must be a positive number, not "-1"
    voxels: SIZE must be a positive number, not "nan"
    voxels: SIZE must be a positive number, not "inf"
    voxels: SIZE must be a positive number, not "big"
    voxels: empty.pcd: parsing error at line 1: Unexpected end of file before DATA line
    voxels: cut.pcd: point 39 of 40: I/O error: failed to fill whole buffer
    voxels: cut-packed.pcd: I/O error: failed to fill whole buffer
    voxels: short-packed.pcd: the data does not match the header
    voxels: no-z.pcd: there is no field `z` with one value
    voxels: word.pcd: point 2 of 2: invalid float literal
    voxels: miscounted.pcd: the header has 1 points in a grid of 2 by 1
    "#);

    // Drivers may print as they start, so this error is not always alone.
    let Output { status, stderr, .. } =
        example("voxels").arg(path("good.pcd")).arg("1e-20").output().unwrap();
    assert!(
        !status.success() && String::from_utf8_lossy(&stderr).contains("cell numbers past 32 bits")
    );
}
