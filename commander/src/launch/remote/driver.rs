//! Sends a resident driver on a host its requests, as orders to the `step.sh` that watches over it.
//!
//! The host carries out orders in turn, so an interrupt cannot overtake or trail a request.

use super::case_dir::{RemoteCaseDir, RemoteCaseDirs};
use super::step::{Order, RemoteProcess};
use crate::launch::answer::CallRequest;
use crate::process::Recipients;
use std::path::Path;
use std::rc::Rc;
use tokio::sync::mpsc::UnboundedSender;

/// The input side of a resident driver on a host.
pub struct RemoteDriver {
    orders: UnboundedSender<Order>,
    /// The folder of the case that is calling.
    case_dir: Rc<RemoteCaseDir>,
}

impl RemoteDriver {
    pub fn of(process: &RemoteProcess) -> Self {
        Self { orders: process.orders.clone(), case_dir: process.case_dir.clone() }
    }

    /// Makes this case the caller, and copies its folder to the host. Returns a message for each loss of files
    /// from its other hosts. What calls write is fetched only when another place needs it, or the case ends.
    pub async fn enter_case(
        &mut self,
        copies: &RemoteCaseDirs,
        folder: &Path,
    ) -> Result<Vec<String>, String> {
        self.case_dir = copies.at(&self.case_dir.run_dir, folder);
        let losses = copies.fetch_all_but(Some(&self.case_dir)).await;
        self.case_dir.send_changes().await.map(|()| losses)
    }

    pub fn send(&self, mut request: CallRequest, id: u64) {
        let (case_dir, run_dir) = (&self.case_dir, &self.case_dir.run_dir);
        let arguments = &mut request.arguments;
        for text in arguments.positional.iter_mut().chain(arguments.named.iter_mut().map(|(_, value)| value))
        {
            *text = case_dir.translate(text.as_ref()).to_string_lossy().into();
        }
        request.dir = case_dir.there.to_string_lossy().into();
        request.vars = request.vars.replace(&run_dir.service_here, &run_dir.service_there);
        case_dir.note_change();
        let name = case_dir.there.file_name().unwrap_or_default().as_encoded_bytes();
        self.order([b"folder ", name, b"\ninput ", &request.to_line(id)].concat());
    }

    pub fn interrupt(&self, recipients: Recipients) {
        self.order(match recipients {
            Recipients::MainProcess => "interrupt driver\n".into(),
            Recipients::ProcessGroup => "interrupt group\n".into(),
        });
    }

    pub fn close_input(&self) {
        self.order("close\n".into());
    }

    fn order(&self, lines: Vec<u8>) {
        // If the session has ended, the call learns that from the driver's process.
        let _ = self.orders.send(Order::Verbatim(lines));
    }
}
