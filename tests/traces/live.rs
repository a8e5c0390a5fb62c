//! Standard input and output, and datagrams on loopback.

#![allow(unsafe_code, reason = "it calls C functions")]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, UdpSocket};
use std::process::{Child, Stdio};
use std::time::Duration;

use osiray::files::Origin;

use super::*;
use crate::common::program::frames;

pub fn start(folder: &Folder, arguments: &str) -> Child {
    piped(&mut program(folder, &format!("run {SMALL} {arguments}")))
}

pub fn piped(command: &mut Command) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Waits for one scan on standard output.
pub fn next_scan(child: &mut Child) -> Vec<u8> {
    let (out, mut length) = (child.stdout.as_mut().unwrap(), [0; 4]);
    out.read_exact(&mut length).unwrap();
    let mut scan = vec![0; u32::from_le_bytes(length) as usize];
    out.read_exact(&mut scan).map(|()| scan).unwrap()
}

/// Leaves standard input open, and gives the text of standard error.
#[track_caller]
pub fn ends(mut child: Child, code: i32) -> String {
    let _input = child.stdin.take();
    let output = child.wait_with_output().unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(code), "{text}");
    text
}

#[cfg(unix)]
pub fn signal(child: &Child, signal: i32) {
    // SAFETY: the child has not been waited for, so the id is still its own.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

#[test]
fn a_pipe_gives_each_scan_as_soon_as_its_frame_has_come() {
    let folder = with_trace();
    let mut child = start(&folder, "- -o -");
    let mut expected = frames(&folder.path("expected.osi")).into_iter();
    for (index, frame) in encoded(&drive(9)).iter().enumerate() {
        osiray::files::write_frame(child.stdin.as_mut().unwrap(), frame).unwrap();
        assert!(index % 2 == 1 || next_scan(&mut child) == expected.next().unwrap());
    }
    drop(child.stdin.take());
    assert!(ends(child, 0).contains("wrote 5 scans to standard output"));
}

#[test]
fn silence_ends_a_run_and_a_closed_pipe_is_an_error() {
    let folder = with_trace();
    let mut child = start(&folder, "- --idle 0.5 -o out.osi");
    child.stdin.as_mut().unwrap().write_all(&read(&folder, "in.osi")).unwrap();
    ends(child, 0);
    assert!(read(&folder, "out.osi") == read(&folder, "expected.osi"));

    let mut child = start(&folder, "- -o -");
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(&read(&folder, "in.osi")).unwrap();
    assert!(ends(child, 1).contains("error: standard output: "));
}

#[test]
#[cfg(unix)]
fn ctrl_c_completes_the_output() {
    let folder = with_trace();
    folder.run(&format!("run in.osi {SMALL} -o expected.mcap -o expected.laz")).ends(0, "");
    let mut child = start(&folder, "- -o out.mcap -o out.laz -o -");
    child.stdin.as_mut().unwrap().write_all(&read(&folder, "in.osi")).unwrap();
    (0..5).for_each(|_| drop(next_scan(&mut child)));
    signal(&child, libc::SIGINT);
    assert!(ends(child, 0).contains("done: wrote 5 scans"));
    for ending in ["mcap", "laz"] {
        assert!(read(&folder, &format!("out.{ending}")) == read(&folder, &format!("expected.{ending}")));
    }
}

/// The program on a port that the system picks, and a socket that sends to it.
fn listen(folder: &Folder, arguments: &str) -> (Child, UdpSocket) {
    let (mut child, mut line) = (start(folder, &format!("udp:0 {arguments}")), String::new());
    BufReader::with_capacity(1, child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    let address: SocketAddr = line.trim().strip_prefix("note: listening on ").unwrap().parse().unwrap();
    assert!(address.ip().is_loopback());
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.connect(address).unwrap();
    (child, socket)
}

fn datagrams(frame: &[u8], piece_bytes: usize) -> Vec<Vec<u8>> {
    let count = frame.len().div_ceil(piece_bytes) as i32;
    let datagram = |(piece, number): (&[u8], i32)| {
        [&(if number == count { -number } else { number }).to_ne_bytes(), &(piece.len() as u32).to_ne_bytes(), piece]
            .concat()
    };
    frame.chunks(piece_bytes).zip(1..).map(datagram).collect()
}

#[test]
fn a_faulty_datagram_costs_at_most_its_frame() {
    let folder = with_trace();
    let mut sent: Vec<_> = encoded(&drive(9)).iter().map(|frame| datagrams(frame, 50)).collect();
    assert!(sent[0].len() >= 3);
    sent[1].remove(1);
    let repeated = sent[2][1].clone();
    sent[2].insert(1, repeated);
    sent[5].swap(0, 1);
    sent[7].insert(0, b"noise".into());
    let (child, socket) = listen(&folder, "--idle 1 -o out.osi");
    sent.concat().iter().for_each(|datagram| _ = socket.send(datagram).unwrap());
    let told = ends(child, 0);
    assert!(told.contains("a datagram was lost") && told.contains("at 2 of 8 frames"), "{told}");
    folder.run("compare out.osi expected.osi --reach 5 --max point_cloud.chamfer_m=1e-5").ends(0, "");
}

#[test]
fn datagrams_are_taken_in_while_the_scans_are_held_up() {
    const FRAMES: u32 = 201;
    let folder = Folder::new();
    // Nobody reads the scans until 3 MB have been sent, which is more than a socket holds by default.
    let (mut child, socket) = listen(&folder, "--idle 2 -o -");
    for frame in drive(FRAMES) {
        let padded = [frame.encode_to_vec(), b"\xfa\x3f\x00".repeat(5000)].concat();
        datagrams(&padded, 8192).iter().for_each(|datagram| _ = socket.send(datagram).unwrap());
        std::thread::sleep(Duration::from_millis(5));
    }
    (0..=FRAMES / 2).for_each(|_| drop(next_scan(&mut child)));
    let told = ends(child, 0);
    assert!(!told.contains("lost"), "{told}");
}

/// After fields that osiray does not know, which stand for the static content that esmini puts first.
fn after_static_bytes(frame: &osi3::GroundTruth) -> Vec<u8> {
    [b"\xfa\x3f\x00".repeat(100), frame.encode_to_vec()].concat()
}

#[test]
fn a_lost_datagram_costs_one_frame_where_all_frames_start_alike() {
    let folder = Folder::new();
    let mut sent: Vec<_> = drive(101).iter().map(|frame| datagrams(&after_static_bytes(frame), 250)).collect();
    sent[11].pop();
    sent[31].remove(0);
    sent[51].remove(1);
    let (child, socket) = listen(&folder, "--idle 0.5 -o out.osi");
    for frame in sent {
        frame.iter().for_each(|datagram| _ = socket.send(datagram).unwrap());
        std::thread::sleep(Duration::from_millis(1));
    }
    let told = ends(child, 0);
    assert!(told.contains("at 3 of 98 frames") && told.contains("wrote 51 scans"), "{told}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_receive_buffer_that_overflows_is_named() {
    let folder = Folder::new();
    let (child, socket) = listen(&folder, "--idle 0.5 -o out.osi");
    signal(&child, libc::SIGSTOP);
    datagrams(&drive(1)[0].encode_to_vec(), 8192).iter().for_each(|datagram| _ = socket.send(datagram).unwrap());
    // One frame of more than the largest buffer that the program can be given.
    for number in 1..2500_i32 {
        socket.send(&[&number.to_le_bytes(), &60_000_u32.to_le_bytes(), &[0; 60_000][..]].concat()).unwrap();
    }
    signal(&child, libc::SIGCONT);
    let told = ends(child, 0);
    assert!(told.contains("the receive buffer of") && told.contains("net.core.rmem_max"), "{told}");
}

#[test]
#[cfg(unix)]
fn frames_that_wait_at_an_interruption_get_their_scans() {
    let folder = Folder::new();
    // A pipe that nobody reads holds up the second scan.
    let (mut child, socket) = listen(&folder, "--idle 0 -o -");
    for frame in encoded(&drive(41)) {
        socket.send(&datagrams(&frame, 8192)[0]).unwrap();
    }
    next_scan(&mut child);
    std::thread::sleep(Duration::from_millis(200));
    signal(&child, libc::SIGTERM);
    assert!(ends(child, 0).contains("wrote 21 scans"));
}

#[test]
fn only_an_address_leads_off_loopback() {
    for (text, expected) in [
        ("udp:", "127.0.0.1:48198"),
        ("udp:5000", "127.0.0.1:5000"),
        ("udp://:5000", "127.0.0.1:5000"),
        ("udp://localhost:5000", "127.0.0.1:5000"),
        ("udp:0.0.0.0:5000", "0.0.0.0:5000"),
        ("udp:[::1]:5000", "[::1]:5000"),
    ] {
        let (address, idle) = (expected.parse().unwrap(), Some(Duration::from_secs(10)));
        assert_eq!(Origin::parse(text.as_ref(), None), Ok(Origin::Udp { address, idle }));
    }
    assert!(Origin::parse("udp:70000".as_ref(), None).is_err());
}
