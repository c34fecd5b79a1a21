//! The place where one step runs, and all that the engine may ask of that place.

use super::case_files::{CaseFiles, ResultFiles};
use super::driver_output::DriverOutput;
use super::launcher::Launcher;
use super::remote::{FetchError, HostRequest, RemoteCaseDir, RemoteDriver, StepChannel};
use super::request::{Invocation, Request};
use super::resident::ResidentDriver;
use super::running::{Kind, RunningProcess};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;
use tokio::net::TcpStream;

const LOCAL_PORT_INTERVAL: Duration = Duration::from_millis(5);
/// This is longer because each refused connection adds a line to the host's system log.
const REMOTE_PORT_INTERVAL: Duration = Duration::from_millis(100);

/// This machine or a host, ready to start one step.
pub struct Executor<'a> {
    launcher: &'a Launcher,
    files: &'a CaseFiles,
    remote: Option<Box<Remote>>,
}

struct Remote {
    case_dir: Rc<RemoteCaseDir>,
    /// `None` once the step has started.
    channel: Option<StepChannel>,
}

impl<'a> Executor<'a> {
    /// Makes the invocation's place ready, which on a host means connecting and copying files. Nothing of the step
    /// has run if this fails or is cancelled.
    pub async fn prepare(
        launcher: &'a Launcher,
        invocation: &Invocation,
        files: &'a CaseFiles,
        variable_service: SocketAddr,
    ) -> Result<Self, String> {
        let Some(destination) = &invocation.host else { return Ok(Self { launcher, files, remote: None }) };
        let (case_folder, driver_files) = (&files.folder, &invocation.driver_files);
        let request = HostRequest { destination, variable_service, case_folder, driver_files };
        // The future is boxed so that local steps do not carry its size.
        let channel = Box::pin(launcher.hosts.prepare(&request, &files.copies)).await?;
        let remote = Remote { case_dir: channel.case_dir.clone(), channel: Some(channel) };
        Ok(Self { launcher, files, remote: Some(Box::new(remote)) })
    }

    /// Whether the step gets a case folder even if the one on this machine cannot be made.
    pub fn has_own_case_folder(&self) -> bool {
        self.remote.is_some()
    }

    /// Starts the step. It may return before the process exists; a failed start then comes from `wait`.
    pub fn start(&mut self, request: Request) -> Result<RunningProcess, String> {
        let Some(remote) = &mut self.remote else { return self.launcher.start(request) };
        let channel = remote.channel.take().expect("an executor starts one step");
        let kind = Kind::of(&request, &channel.file("sh"));
        Ok(RunningProcess::on_host(channel.start(&request, None)?, request.is_result, kind))
    }

    /// Starts a resident driver, whose own log is the request's `stderr`. As for a step, a failed start may only
    /// show later, at the first call.
    pub fn start_resident(self, request: Request) -> Result<ResidentDriver, String> {
        let output = Rc::new(DriverOutput::new(request.stderr.clone(), &request.secrets));
        let Some(channel) = self.remote.and_then(|remote| remote.channel) else {
            let (process, pipes) = self.launcher.start_piped(request)?;
            return Ok(ResidentDriver::local(process, pipes, output));
        };
        let kind = Kind::of(&request, &channel.file("sh"));
        let process = channel.start(&request, Some(output.clone()))?;
        let remote = RemoteDriver::of(&process);
        Ok(ResidentDriver::on_host(RunningProcess::on_host(process, request.is_result, kind), remote, output))
    }

    /// Gives access to the files that `results` names. Call it before the step starts.
    pub async fn result_files(&self, path: &Path) -> Result<ResultFiles, String> {
        match &self.remote {
            None => Ok(ResultFiles::local(path, self.files)),
            Some(remote) => Ok(self.files.results(Box::pin(remote.case_dir.results(path)).await?)),
        }
    }

    /// Brings what the step has written into the case folder on this machine.
    pub async fn collect_files(&self) -> Result<(), FetchError> {
        match &self.remote {
            None => Ok(()),
            Some(remote) => Box::pin(self.files.fetch(&remote.case_dir)).await,
        }
    }

    /// Whether something accepts connections on this port of the place's loopback.
    pub async fn is_port_open(&self, port: u16) -> io::Result<bool> {
        if let Some(remote) = &self.remote {
            return remote.case_dir.accepts_connections(port).await;
        }
        for address in [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()] {
            // A connection to a closed port in the ephemeral range can connect to itself.
            let connection = TcpStream::connect((address, port)).await;
            if connection.is_ok_and(|stream| stream.local_addr().is_ok_and(|own| own.port() != port)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub async fn await_open_port(&self, port: u16) -> io::Result<()> {
        let interval = if self.remote.is_some() { REMOTE_PORT_INTERVAL } else { LOCAL_PORT_INTERVAL };
        while !self.is_port_open(port).await? {
            tokio::time::sleep(interval).await;
        }
        Ok(())
    }
}
