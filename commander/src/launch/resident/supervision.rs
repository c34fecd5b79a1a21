//! The task that follows a resident driver's process between calls as well as during them.

use crate::launch::driver_output::DriverOutput;
use crate::launch::execution::{Completion, Execution};
use crate::launch::running::RunningProcess;
use crate::process::{OutputPipe, Recipients};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use tokio::sync::mpsc::UnboundedReceiver;

/// What a driver's task is asked to do to its process.
pub enum Order {
    Interrupt(Recipients),
    CheckOutsideSignals,
    Terminate,
    Kill,
}

/// Whether a resident driver's process still runs. It can be asked while a call has the driver.
#[derive(Default)]
pub struct DriverHealth {
    has_exited: Cell<bool>,
    /// The interrupts and checks that the keeper has yet to answer. No call ends before it has, since an interrupt
    /// could otherwise hit the next call.
    pub(super) open_orders: Cell<u32>,
    /// The answer to the last check for signals from outside.
    pub(super) was_told_to_end: Cell<bool>,
    /// Set once the whole tree has ended and all its output has been read.
    pub(super) completion: OnceCell<Completion>,
}

impl DriverHealth {
    pub fn is_running(&self) -> bool {
        !self.has_exited.get()
    }
}

/// The output pipes of a driver on this machine.
pub struct LocalOutput {
    pub stdout: OutputPipe,
    pub stderr: OutputPipe,
    pub buffer: RefCell<Vec<u8>>,
}

impl LocalOutput {
    pub fn read_stdout_now(&self, output: &DriverOutput) {
        let buffer = &mut self.buffer.borrow_mut();
        self.stdout.read_now(buffer);
        output.take_stdout(buffer);
    }

    pub fn read_stderr_now(&self, output: &DriverOutput) {
        let buffer = &mut self.buffer.borrow_mut();
        self.stderr.read_now(buffer);
        output.take_stderr(buffer);
    }

    async fn keep_reading(&self, output: &DriverOutput) {
        let (mut answers, mut log) = (Vec::new(), Vec::new());
        loop {
            tokio::select! {
                () = self.stdout.read(&mut answers) => output.take_stdout(&answers),
                () = self.stderr.read(&mut log) => output.take_stderr(&log),
            }
        }
    }
}

/// Runs until the driver's tree has ended. `pipes` is `None` on a host, where the session's own task reads the output.
pub async fn supervise(
    mut process: RunningProcess,
    mut orders: UnboundedReceiver<Order>,
    pipes: Option<Rc<LocalOutput>>,
    output: Rc<DriverOutput>,
    health: Rc<DriverHealth>,
) {
    let mut reading = std::pin::pin!(async {
        match &pipes {
            Some(pipes) => pipes.keep_reading(&output).await,
            None => std::future::pending().await,
        }
    });
    let close_order = || {
        health.open_orders.update(|count| count - 1);
        output.changed.notify_one();
    };
    let completion = loop {
        tokio::select! {
            completion = process.wait() => {
                if health.has_exited.replace(true) {
                    break completion;
                }
                // What it has left running may hold the equipment that the next driver will open.
                process.terminate();
            }
            order = orders.recv() => match order {
                Some(Order::Interrupt(recipients)) => {
                    process.interrupt(recipients).await;
                    close_order();
                }
                Some(Order::CheckOutsideSignals) => {
                    health.was_told_to_end.set(process.was_told_to_end().await);
                    close_order();
                }
                Some(Order::Terminate) => process.terminate(),
                Some(Order::Kill) => process.kill(),
                None => return,
            },
            () = &mut reading => {}
        }
    };
    if let Some(pipes) = &pipes {
        pipes.read_stdout_now(&output);
        pipes.read_stderr_now(&output);
    }
    output.state().end_line();
    health.completion.get_or_init(|| completion);
    output.changed.notify_one();
}
