//! A UDP socket with a large receive buffer, which tells when that was too small.

use std::io;
use std::net::UdpSocket;
use std::time::Duration;

use socket2::SockRef;

/// A frame with a map in it comes as one burst, which the usual buffer does not hold. Linux grants what it may of the
/// first, and macOS refuses it.
const BUFFER_BYTES: [usize; 2] = [64 << 20, 4 << 20];

pub struct Socket {
    socket: UdpSocket,
    /// How many datagrams had found the buffer full when that was last told.
    dropped: u32,
}

/// What a wait for a datagram has brought.
pub struct Arrival<'a> {
    /// `None` if the time ran out.
    pub datagram: Option<&'a [u8]>,
    /// Says that datagrams were dropped just before, and how to cure that.
    pub overflow: Option<String>,
}

impl Socket {
    pub fn new(socket: UdpSocket, patience: Duration) -> io::Result<Self> {
        socket.set_read_timeout(Some(patience))?;
        let _ = BUFFER_BYTES.into_iter().any(|bytes| SockRef::from(&socket).set_recv_buffer_size(bytes).is_ok());
        system::count_drops(&socket);
        Ok(Self { socket, dropped: 0 })
    }

    pub fn receive<'a>(&mut self, memory: &'a mut [u8]) -> io::Result<Arrival<'a>> {
        let (datagram, dropped) = match system::receive(&self.socket, memory) {
            Ok((length, dropped)) => (Some(&memory[..length]), dropped),
            Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) => {
                (None, system::drops_so_far(&self.socket))
            }
            Err(error) => return Err(error),
        };
        let newly = dropped.saturating_sub(self.dropped);
        self.dropped += newly;
        let overflow = (newly > 0).then(|| {
            let kib = SockRef::from(&self.socket).recv_buffer_size().unwrap_or(0) >> 10;
            format!(
                "the receive buffer of {kib} KiB is too small, and {newly} datagrams found it full; raise it with \
                 `sysctl -w net.core.rmem_max={}`",
                BUFFER_BYTES[0]
            )
        });
        Ok(Arrival { datagram, overflow })
    }
}

/// The kernel counts the datagrams that it has had no room for; see socket(7).
#[cfg(target_os = "linux")]
mod system {
    use std::mem::zeroed;
    use std::net::UdpSocket;
    use std::{io, os::fd::AsRawFd};

    /// Has the count come with each datagram, so that the place of a gap is known.
    pub fn count_drops(socket: &UdpSocket) {
        let yes: libc::c_int = 1;
        let (value, length) = ((&raw const yes).cast(), size_of_val(&yes) as libc::socklen_t);
        // SAFETY: the socket is open, and `value` points to `length` bytes.
        unsafe { libc::setsockopt(socket.as_raw_fd(), libc::SOL_SOCKET, libc::SO_RXQ_OVFL, value, length) };
    }

    /// The length of a datagram, and the count when it came.
    pub fn receive(socket: &UdpSocket, memory: &mut [u8]) -> io::Result<(usize, u32)> {
        #[repr(C)]
        struct Control(libc::cmsghdr, u32);
        let mut data = libc::iovec { iov_base: memory.as_mut_ptr().cast(), iov_len: memory.len() };
        // SAFETY: zeros are valid in these C structures, and the header points to memory of the lengths that it states.
        unsafe {
            let (mut header, mut control): (libc::msghdr, Control) = (zeroed(), zeroed());
            (header.msg_iov, header.msg_iovlen) = (&raw mut data, 1);
            (header.msg_control, header.msg_controllen) = ((&raw mut control).cast(), size_of::<Control>() as _);
            let length = libc::recvmsg(socket.as_raw_fd(), &raw mut header, 0);
            // No other control message is asked for, and none comes while the count is 0.
            usize::try_from(length).map(|length| (length, control.1)).map_err(|_| io::Error::last_os_error())
        }
    }

    /// For drops that no datagram has followed.
    pub fn drops_so_far(socket: &UdpSocket) -> u32 {
        let mut counts = [0_u32; libc::SK_MEMINFO_DROPS as usize + 1];
        let (mut length, value) = (size_of_val(&counts) as libc::socklen_t, counts.as_mut_ptr().cast());
        // SAFETY: the socket is open, and `value` points to `length` bytes.
        unsafe { libc::getsockopt(socket.as_raw_fd(), libc::SOL_SOCKET, libc::SO_MEMINFO, value, &raw mut length) };
        counts[libc::SK_MEMINFO_DROPS as usize]
    }
}

/// Other systems keep no count for one socket.
#[cfg(not(target_os = "linux"))]
mod system {
    use std::{io, net::UdpSocket};

    pub fn count_drops(_: &UdpSocket) {}

    pub fn receive(socket: &UdpSocket, memory: &mut [u8]) -> io::Result<(usize, u32)> {
        socket.recv(memory).map(|length| (length, 0))
    }

    pub fn drops_so_far(_: &UdpSocket) -> u32 {
        0
    }
}
