//! A disk cache of compiled kernels, shared between processes.
//!
//! An entry is a checksum, the whole key, and then the machine code. So a collision of file names,
//! or a truncated or damaged file, is only a miss. An entry is written to a temporary file and
//! renamed, so processes need no lock.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use impel_core::Result;

/// A folder of entries, or none if the cache is off.
pub struct Cache(Option<PathBuf>);

fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    hasher.finish()
}

impl Cache {
    /// `IMPEL_CACHE` is a folder or `off`. The default is `impel` in the user's cache folder.
    pub fn from_environment() -> Self {
        Self::at(env::var_os("IMPEL_CACHE").map(PathBuf::from))
    }

    fn at(setting: Option<PathBuf>) -> Self {
        Self(match setting.filter(|folder| folder != Path::new("")) {
            Some(folder) => Some(folder).filter(|folder| folder != Path::new("off")),
            None => dirs::cache_dir().map(|folder| folder.join("impel")),
        })
    }

    /// The code for `key`. A cache that cannot be read or written costs only time.
    pub fn get_or_make(
        &self,
        key: &str,
        make: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let Some(folder) = &self.0 else { return make() };
        let path = folder.join(format!("{:016x}.cuda", hash(key.as_bytes())));
        let key = [key.as_bytes(), &[0]].concat();
        if let Some(code) = read(&path, &key) {
            return Ok(code);
        }
        make().inspect(|code| _ = write(folder, &path, &[&key[..], code].concat()))
    }
}

fn read(path: &Path, key: &[u8]) -> Option<Vec<u8>> {
    let entry = fs::read(path).ok()?;
    let (checksum, body) = entry.split_first_chunk()?;
    body.strip_prefix(key).filter(|_| *checksum == hash(body).to_le_bytes()).map(Vec::from)
}

fn write(folder: &Path, path: &Path, body: &[u8]) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&hash(body).to_le_bytes())?;
    file.write_all(body)?;
    Ok(file.persist(path).map(drop)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get(cache: &Cache, key: &str, fresh: u8) -> Vec<u8> {
        cache.get_or_make(key, || Ok(vec![fresh; 50_000])).unwrap()
    }

    #[test]
    fn only_a_whole_entry_with_the_same_key_is_used() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(Some(folder.path().join("new")));
        assert_eq!([get(&cache, "ab", 1)[0], get(&cache, "ab", 2)[0]], [1, 1]);
        let path = fs::read_dir(folder.path().join("new")).unwrap().next().unwrap().unwrap().path();
        let entry = fs::read(&path).unwrap();

        fs::write(path.with_file_name(format!("{:016x}.cuda", hash(b"a"))), &entry).unwrap();
        assert_eq!(get(&cache, "a", 3)[0], 3);
        for damaged in [
            &entry[..0],
            &entry[..9],
            &entry[..entry.len() - 1],
            &[&entry[..99], &[7], &entry[100..]].concat(),
        ] {
            fs::write(&path, damaged).unwrap();
            assert_eq!([get(&cache, "ab", 4), get(&cache, "ab", 5)], [[4; 50_000]; 2]);
        }
    }

    #[test]
    fn writers_at_once_leave_whole_entries() {
        let folder = tempfile::tempdir().unwrap();
        let fill = || {
            (0..100).for_each(|n| {
                assert_eq!(
                    get(&Cache::at(Some(folder.path().into())), &n.to_string(), n),
                    [n; 50_000]
                )
            })
        };
        std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(fill)));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 100);
    }

    #[test]
    fn a_cache_that_is_off_or_cannot_be_written_compiles_each_time() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for cache in ["off".into(), file.path().into()].map(Some).map(Cache::at) {
            assert_eq!([get(&cache, "a", 1)[0], get(&cache, "a", 2)[0]], [1, 2]);
        }
    }
}
