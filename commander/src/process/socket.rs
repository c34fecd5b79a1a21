//! Sends and receives open descriptors together with bytes, on a Unix socket.

use rustix::net::{self, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags};
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

const MOST_DESCRIPTORS: usize = 4;

/// Writes all the bytes. The descriptors travel with the first of them.
pub fn send(mut socket: &UnixStream, bytes: &[u8], descriptors: &[BorrowedFd]) -> io::Result<()> {
    let mut sent = 0;
    if !descriptors.is_empty() {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MOST_DESCRIPTORS))];
        let mut attached = SendAncillaryBuffer::new(&mut space);
        attached.push(SendAncillaryMessage::ScmRights(descriptors));
        sent = net::sendmsg(socket, &[IoSlice::new(bytes)], &mut attached, SendFlags::NOSIGNAL)?;
    }
    socket.write_all(&bytes[sent..])
}

/// A keeper's end of its socket to the commander. It keeps the descriptors that come with the bytes.
pub struct OrderSocket {
    pub socket: UnixStream,
    pub descriptors: Vec<OwnedFd>,
}

impl Read for OrderSocket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MOST_DESCRIPTORS))];
        let mut attached = RecvAncillaryBuffer::new(&mut space);
        let message = net::recvmsg(
            &self.socket,
            &mut [IoSliceMut::new(buffer)],
            &mut attached,
            RecvFlags::CMSG_CLOEXEC,
        )?;
        for attachment in attached.drain() {
            if let RecvAncillaryMessage::ScmRights(descriptors) = attachment {
                self.descriptors.extend(descriptors);
            }
        }
        Ok(message.bytes)
    }
}

impl AsFd for OrderSocket {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
