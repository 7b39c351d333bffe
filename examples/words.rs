//! Counts the words of a text, with the splitting, sorting and counting on the device.
//!
//!     cargo run --release --example words -- FILE
//!
//! A word is a run of ASCII letters, in lower case. It prints `words N distinct D`, and then
//! `count word` for the 20 most frequent, with ties in alphabetical order.

use std::error::Error;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use impel::prelude::*;

#[impel::functor]
fn is_letter(byte: u8) -> bool {
    (byte | 0x20) - b'a' < 26
}

/// Where each word starts, and a number for each that orders as the words do.
fn number_words(
    gpu: &Device,
    text: &DeviceVec<u8>,
) -> impel::Result<(DeviceVec<u32>, DeviceVec<u32>)> {
    let letters = text.transform(is_letter);
    let places = gpu.exclusive_scan_by_key(letters, constant(1u32, text.len()), 0, Plus)?;
    let is_start = functor!(|letter: bool, place: u32| letter && place == 0);
    let starts = gpu.copy_if(counter(0u32, text.len()), (letters, &places).transform(is_start))?;

    // A word is a row of symbols, each with its place in the word. Each round joins them in pairs
    // and ranks the pairs, which halves every word, so the longest costs only a logarithm.
    let lower_case = text.transform(functor!(|byte: u8| u32::from(byte | 0x20)));
    let (mut symbols, mut places) = gpu.copy_if((lower_case, &places), letters)?;
    while symbols.len() > starts.len() {
        let joined = counter(0, symbols.len()).transform(
            functor!([symbols: [u32], places: [u32]] |i: usize| {
                let word_goes_on = i + 1 < places.len() && places[i + 1] > 0;
                ((symbols[i], if word_goes_on { symbols[i + 1] } else { 0 }), places[i] / 2)
            }),
        );
        let ((firsts, seconds), halved) =
            gpu.copy_if(joined, places.transform(functor!(|place: u32| place % 2 == 0)))?;
        let mut sorted = gpu.collect((&firsts, &seconds))?;
        gpu.sort((&mut sorted.0, &mut sorted.1), Ascending)?;
        // An upper bound is never 0, which stands for the end of a word.
        symbols = gpu.upper_bound((&sorted.0, &sorted.1), (&firsts, &seconds), Ascending)?;
        places = halved;
    }
    Ok((starts, symbols))
}

fn report(gpu: &Device, text: &[u8]) -> impel::Result<String> {
    let (mut starts, mut words) = number_words(gpu, &gpu.upload(text)?)?;
    gpu.sort_by_key(&mut words, &mut starts, Ascending)?;
    let tally = functor!(|a: (u32, u32), b: (u32, u32)| (a.0 + b.0, a.1));
    let (_, (mut counts, mut starts)) =
        gpu.reduce_by_key(&words, (constant(1, words.len()), &starts), tally)?;
    // The sort is stable, so ties stay in alphabetical order.
    gpu.sort_by_key(&mut counts, &mut starts, Descending)?;

    let mut report = format!("words {} distinct {}\n", words.len(), counts.len());
    counts.truncate(20);
    starts.truncate(20);
    for (count, start) in counts.to_vec()?.into_iter().zip(starts.to_vec()?) {
        let letters = text[start as usize..].iter().take_while(|byte| byte.is_ascii_alphabetic());
        let word: String = letters.map(|byte| char::from(byte.to_ascii_lowercase())).collect();
        report += &format!("{count} {word}\n");
    }
    Ok(report)
}

fn run() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [file] = &arguments[..] else { return Err("usage: words FILE".into()) };
    let text =
        std::fs::read(file).map_err(|error| format!("{}: {error}", Path::new(file).display()))?;
    u32::try_from(text.len()).map_err(|_| "the text must be under 4 GiB")?;
    Ok(std::io::stdout().write_all(report(&Device::open()?, &text)?.as_bytes())?)
}

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("words: {error}");
    ExitCode::FAILURE
}
