//! A real `sshd` on loopback, which schedules know as the host `rig`.

use super::{Workspace, eventually, repository};
use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

/// Its files are in the workspace's folder `rig`. It ends with the test, however that ends.
pub struct Sshd(Child);

/// Another test may take it first.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Workspace {
    /// A schedule of these declarations and the host `rig`.
    pub fn with_rig(declarations: &str) -> (Self, Sshd) {
        Self::with_rig_set_to(&[], declarations)
    }

    /// The settings are lines for `sshd_config`.
    pub fn with_rig_set_to(settings: &[&str], declarations: &str) -> (Self, Sshd) {
        let workspace =
            Self::with_schedule(&format!(r#"<host name="rig" options="-F rig/ssh_config"/>{declarations}"#));
        let sshd = (0..5).find_map(|_| Sshd::start(&workspace, settings)).expect("sshd did not start");
        (workspace, sshd)
    }

    /// Killing the process whose id is in `proxy.pid` then breaks the latest connection.
    pub fn connect_through_proxy(&self) {
        self.write("proxy", "echo $$ >proxy.pid; exec nc $1 $2");
        self.write("rig/ssh_config", self.read("rig/ssh_config") + "ProxyCommand sh proxy %h %p\n");
    }

    pub fn left_on_rig(&self) -> usize {
        fs::read_dir(self.path("rig/tmp")).unwrap().count()
    }

    /// Only the scripts on the host have its temporary folder as their `TMPDIR`.
    pub fn await_rig_at_rest(&self) {
        let setting = format!("TMPDIR={}\0", self.path("rig/tmp").display());
        let is_there = |process: fs::DirEntry| {
            let environment = fs::read(process.path().join("environ")).unwrap_or_default();
            String::from_utf8_lossy(&environment).contains(&setting)
        };
        eventually("nothing was left on the host", || {
            self.left_on_rig() == 0 && !fs::read_dir("/proc").unwrap().flatten().any(is_there)
        });
    }

    pub fn logins(&self) -> usize {
        self.read("rig/log").matches("Accepted publickey").count()
    }
}

impl Sshd {
    fn start(workspace: &Workspace, settings: &[&str]) -> Option<Self> {
        let mut command = Command::new(repository().join("scripts/private-sshd"));
        command.arg(workspace.path("rig")).args(["127.0.0.1", &free_port().to_string()]).args(settings);
        let mut sshd = Self(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        let greeting = BufReader::new(sshd.0.stdout.take()?).lines().next()?;
        greeting.is_ok_and(|line| line == "ready").then_some(sshd)
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        // Waiting closes its input.
        let _ = self.0.wait();
    }
}
