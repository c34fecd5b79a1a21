//! Finds the ReqIF documents in a file.

use crate::input::file::read_within_limit;
use crate::input::{Input, quoted, xml};
use std::io::Cursor;
use zip::ZipArchive;

/// The file itself if it is XML, the ReqIF files in it if it is a `.reqifz`, and none if it is a table.
pub fn documents(input: &Input) -> Result<Vec<Input>, String> {
    let opening = xml::decode_leniently(&input.bytes[..input.bytes.len().min(256)]);
    if opening.trim_start().starts_with('<') {
        return Ok(vec![input.clone()]);
    }
    let Ok(mut archive) = ZipArchive::new(Cursor::new(&input.bytes)) else { return Ok(Vec::new()) };
    let (mut documents, mut unpacked) = (Vec::new(), Vec::new());
    for index in 0..archive.len() {
        let file = archive.by_index(index).map_err(|cause| cause.to_string())?;
        let path = String::from_utf8_lossy(file.name_raw()).into_owned();
        // macOS packs each file's metadata under a copy of its name.
        if path.starts_with("__MACOSX/") {
            continue;
        }
        if path.to_lowercase().ends_with(".reqifz") {
            return Err(format!("it holds another archive, {}; unpack that one", quoted(&path)));
        }
        if path.to_lowercase().ends_with(".reqif") {
            let start = unpacked.len();
            unpacked = read_within_limit(file, unpacked).map_err(|cause| cause.to_string())?;
            documents.push(start..unpacked.len());
        }
    }
    let unpacked = bytes::Bytes::from(unpacked);
    Ok(documents.into_iter().map(|range| Input { bytes: unpacked.slice(range), ..input.clone() }).collect())
}
