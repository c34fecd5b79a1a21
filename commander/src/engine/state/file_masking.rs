//! Finds and masks secrets in a file of any size.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::sync::Arc;
use variable_service::{Masker, Secrets};

const PIECE: usize = 64 * 1024;

pub enum Holding {
    NoSecret,
    InText,
    /// The content has a NUL byte.
    InBinary,
}

pub fn search(content: impl Read, secrets: &Arc<Secrets>) -> io::Result<Holding> {
    let (mut masker, mut is_binary) = (Masker::new(secrets.clone()), false);
    for_each_piece(content, |piece| {
        is_binary |= memchr::memchr(0, piece).is_some();
        masker.push(piece);
        Ok(())
    })?;
    masker.finish();
    Ok(match (masker.has_masked(), is_binary) {
        (false, _) => Holding::NoSecret,
        (true, false) => Holding::InText,
        (true, true) => Holding::InBinary,
    })
}

/// Puts the masked content in the file's place, in one move. Other hard links to the file are not changed.
pub fn replace(path: &Path, content: impl Read, secrets: &Arc<Secrets>) -> io::Result<()> {
    let mut masked = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    let mut masker = Masker::new(secrets.clone());
    for_each_piece(content, |piece| masked.write_all(masker.push(piece)))?;
    masked.write_all(masker.finish())?;
    masked.as_file().set_permissions(fs::metadata(path)?.permissions())?;
    masked.persist(path).map(drop).map_err(|failure| failure.error)
}

fn for_each_piece(content: impl Read, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let mut content = BufReader::with_capacity(PIECE, content);
    while let piece @ [_, ..] = content.fill_buf()? {
        take(piece)?;
        let length = piece.len();
        content.consume(length);
    }
    Ok(())
}
