use std::collections::BTreeMap;
use std::fs;

use super::{example, one_line_error, printed};
use crate::common::*;

#[test]
fn words_of_any_length_match_the_host() {
    let long = "Ab".repeat(40_000);
    let byte = |x: u64| b"aAbBzZ@[`{ \r\n\xc3\xe1\0"[x as usize % 16];
    let texts = [
        Vec::new(),
        b"1, 2!".to_vec(),
        b"x".to_vec(),
        format!("{long}c {long} {long}C {long}b a ab").into_bytes(),
        random(100_000, 2, byte),
    ];
    for text in texts {
        let words: Vec<_> = text
            .split(|byte| !byte.is_ascii_alphabetic())
            .filter(|word| !word.is_empty())
            .collect();
        let mut counts = BTreeMap::<String, usize>::new();
        words.iter().for_each(|word| {
            *counts.entry(String::from_utf8(word.to_ascii_lowercase()).unwrap()).or_default() += 1
        });
        let mut expected = format!("words {} distinct {}\n", words.len(), counts.len());
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|entry| std::cmp::Reverse(entry.1));
        expected.extend(counts.iter().take(20).map(|(word, count)| format!("{count} {word}\n")));

        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, &text).unwrap();
        assert!(
            printed(example("words").arg(file.path())) == expected,
            "a text of {} bytes",
            text.len()
        );
    }
    assert_eq!(one_line_error(&mut example("words")), "words: usage: words FILE\n");
    assert!(
        one_line_error(example("words").arg("missing.txt")).starts_with("words: missing.txt: ")
    );
}
