//! Compressed offload bundles: a header, then a bundle as one zlib or zstd stream.

use std::io::{self, Read, Write};

use flate2::bufread::ZlibDecoder;
use object::ReadRef;
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder, StreamingDecoder};

use super::bundle::{self, HEAD_BYTES};
use super::checked_bytes::Input;
use super::error::{check_limit, check_range, Problem};
use crate::arch::Arch;

pub(super) const MAGIC: &[u8] = b"CCOB";
const HASH_BYTES: u64 = 8;
/// Far more than any compressor spends on the head of a bundle.
const HEAD_STREAM_BYTES: u64 = 1 << 20;
const MAX_VERSION_1_BYTES: u64 = 256 << 20;
const MAX_UNPACKED_BYTES: u64 = 1 << 30;
const BAD_STREAM: Problem = Problem::Damaged("its compressed data is truncated or corrupt");

#[derive(Clone, Copy)]
enum Method {
    Zlib,
    Zstd,
}

struct Header {
    version: u16,
    method: Method,
    bundle_len: u64,
    /// Where the compressed stream lies in the file.
    start: u64,
    stream_len: u64,
}

fn header<'a>(input: Input<impl ReadRef<'a>>) -> Result<Header, Problem> {
    let unsupported = |what, number| Problem::Unsupported(format!("{what} {number}"));
    let mut at = MAGIC.len() as u64;
    let version = input.number(&mut at, 2)?;
    let method = input.number(&mut at, 2)?;
    let (file_len, bundle_len) = match version {
        1 => (None, input.number(&mut at, 4)?),
        2 => (Some(input.number(&mut at, 4)?), input.number(&mut at, 4)?),
        3 => (Some(input.number(&mut at, 8)?), input.number(&mut at, 8)?),
        _ => return Err(unsupported("compressed bundle version", version)),
    };
    let method = match method {
        0 => Method::Zlib,
        1 => Method::Zstd,
        _ => return Err(unsupported("compression method", method)),
    };
    let start = at + HASH_BYTES;
    let end = file_len.unwrap_or(input.len());
    check_range(0, end.max(start), input.len())?;
    let stream_len = end.checked_sub(start).ok_or(BAD_STREAM)?;
    Ok(Header {
        version: version as u16,
        method,
        bundle_len,
        start,
        stream_len,
    })
}

/// The header's version, and the bundle.
pub(super) fn unpack(input: Input<&[u8]>) -> Result<(u16, Vec<u8>), Problem> {
    let header = header(input)?;
    check_limit(
        header.bundle_len,
        MAX_UNPACKED_BYTES,
        "bytes once decompressed",
    )?;
    let (stream, mut bundle) = (input.bytes(header.start, header.stream_len)?, Vec::new());
    header.method.copy(stream, header.bundle_len, &mut bundle)?;
    Ok((header.version, bundle))
}

pub(super) fn archs<'a>(input: Input<impl ReadRef<'a>>) -> Result<Vec<Arch>, Problem> {
    let Header {
        version,
        method,
        bundle_len,
        start,
        stream_len,
    } = header(input)?;
    let stream = input.bytes(start, stream_len.min(HEAD_STREAM_BYTES))?;
    let head = method.head(stream).ok_or(BAD_STREAM)?;
    if !head.starts_with(bundle::MAGIC) || head.len() as u64 != bundle_len.min(HEAD_BYTES) {
        return Err(Problem::Damaged(
            "it does not decompress to an intact bundle",
        ));
    }
    if version == 1 {
        // Only the stream itself can tell whether the file is intact.
        check_limit(bundle_len, MAX_VERSION_1_BYTES, "bytes once decompressed")?;
        check_limit(stream_len, MAX_VERSION_1_BYTES, "compressed bytes")?;
        let stream = input.bytes(start, stream_len)?;
        method.copy(stream, bundle_len, &mut io::sink())?;
    }
    bundle::archs(&head, bundle_len).map_err(|problem| match problem {
        // Its sizes would be those of the bundle, not of the file.
        Problem::Truncated { .. } => Problem::Damaged("the bundle inside it is truncated"),
        other => other,
    })
}

impl Method {
    /// The first [`HEAD_BYTES`] of the decompressed stream, or all of a shorter one.
    fn head(self, stream: &[u8]) -> Option<Vec<u8>> {
        let mut head = Vec::new();
        match self {
            Self::Zlib => ZlibDecoder::new(stream)
                .take(HEAD_BYTES)
                .read_to_end(&mut head),
            Self::Zstd => zstd_head(stream)?.take(HEAD_BYTES).read_to_end(&mut head),
        }
        .ok()?;
        Some(head)
    }

    /// Decompresses a stream that must give exactly `len` bytes.
    fn copy(self, stream: &[u8], len: u64, out: &mut impl Write) -> Result<(), Problem> {
        let decoder: Box<dyn Read> = match self {
            Self::Zlib => Box::new(ZlibDecoder::new(stream)),
            Self::Zstd => Box::new(StreamingDecoder::new(stream).map_err(|_| BAD_STREAM)?),
        };
        match io::copy(&mut decoder.take(len + 1), out) {
            Ok(copied) if copied == len => Ok(()),
            _ => Err(BAD_STREAM),
        }
    }
}

/// Decodes the blocks that hold the head, and no more.
fn zstd_head(mut stream: &[u8]) -> Option<FrameDecoder> {
    /// An empty raw block that is marked as the last, and room for the frame's checksum.
    const END_OF_FRAME: &[u8] = &[1, 0, 0, 0, 0, 0, 0];

    let mut decoder = FrameDecoder::new();
    decoder.init(&mut stream).ok()?;
    let enough = BlockDecodingStrategy::UptoBytes(HEAD_BYTES as usize);
    if !decoder.decode_blocks(stream, enough).ok()? {
        // Until the frame ends the decoder holds back a window of output, and clang's window
        // spans up to 128 MiB. So end the frame here.
        let rest = BlockDecodingStrategy::All;
        decoder.decode_blocks(END_OF_FRAME, rest).ok()?;
    }
    Some(decoder)
}
