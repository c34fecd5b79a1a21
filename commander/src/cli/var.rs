//! `commander var`: reads and writes the variables of a run, or serves some alone.

use super::format::Format;
use super::outcome::{self, CliError, Finding, Outcome};
use crate::console::streams;
use crate::input::{self, printable_bytes};
use crate::launch::Kits;
use crate::record::RunFolder;
use clap::{Args, Subcommand};
use serde_json::json;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::TcpListener;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::signal::unix::{SignalKind, signal};
use variable_service::client::{self, Client};
use variable_service::{MAX_VALUE, Options, Server, Store};

#[derive(Args)]
#[command(after_help = "\
Examples:
  commander var get tm.heater.state
  commander var wait tm.heater.state ON --timeout 5s
  commander var watch 'tm.*' --run runs/latest")]
pub struct Arguments {
    /// Reach this live run, instead of the service that COMMANDER_VARS names
    #[arg(long, global = true, value_name = "RUN")]
    run: Option<PathBuf>,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Prints a value; exits with 1 if there is none
    Get {
        name: String,
        /// Add no line end
        #[arg(long)]
        raw: bool,
    },
    /// Writes a value
    Set {
        name: String,
        #[arg(allow_hyphen_values = true, required_unless_present = "stdin")]
        value: Option<OsString>,
        /// Take the value from standard input, byte for byte
        #[arg(long, conflicts_with = "value")]
        stdin: bool,
    },
    /// Prints a value once it is set, or set to VALUE; exits with 1 if time runs out
    Wait {
        name: String,
        #[arg(allow_negative_numbers = true)]
        value: Option<OsString>,
        /// How long to wait, such as 500ms or 2m
        #[arg(long, default_value = "30s", value_name = "DURATION", value_parser = input::duration)]
        timeout: Duration,
    },
    /// Prints the variables, with secrets masked
    List(Showing),
    /// Prints every later write, with secrets masked, until the run or case ends
    Watch(Showing),
    /// Runs the service alone, for writing drivers; the first line printed is its URL
    Serve {
        /// Where to listen; port 0 picks a free one
        #[arg(long, default_value = "127.0.0.1:0", value_name = "ADDR")]
        listen: String,
        /// Record every write in this new file, in the form of a run's variables.jsonl
        #[arg(long, value_name = "FILE")]
        trace: Option<PathBuf>,
    },
}

#[derive(Args)]
struct Showing {
    /// Only the names that match, such as 'tm.*'
    #[arg(default_value = "*")]
    pattern: String,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

pub fn run(arguments: Arguments) -> Outcome {
    let url = || service_url(arguments.run.as_deref());
    match arguments.action {
        Action::Get { name, raw } => get(&url()?, &name, raw),
        Action::Set { name, value, stdin: _ } => set(&url()?, &name, value),
        Action::Wait { name, value, timeout } => wait(&url()?, &name, value.map(OsString::into_vec), timeout),
        Action::List(showing) => list(&url()?, &showing),
        Action::Watch(showing) => watch(&url()?, &showing),
        Action::Serve { .. } if arguments.run.is_some() => {
            Err("`var serve` is a service of its own: drop --run".into())
        }
        Action::Serve { listen, trace } => serve(&listen, trace.as_deref()),
    }
}

fn service_url(run: Option<&Path>) -> Result<String, CliError> {
    let Some(run) = run else {
        let url = std::env::var("COMMANDER_VARS").ok().filter(|url| !url.is_empty());
        return Ok(url.ok_or(
            "COMMANDER_VARS is not set, so there is no variable service. Reach a live run with --run RUN, \
             or start `commander var serve` and export the URL that it prints as COMMANDER_VARS.",
        )?);
    };
    let folder = RunFolder::open(run)?;
    fs::read_to_string(folder.service_url()).map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound => {
            format!("{} is not running; its writes are in its variables.jsonl", run.display()).into()
        }
        _ => format!("cannot read {}: {cause}", folder.service_url().display()).into(),
    })
}

fn get(url: &str, name: &str, raw: bool) -> Outcome {
    let mut client = Client::connect(url)?;
    match client.get(name)? {
        Some(value) => print_value(&value, if raw { "" } else { "\n" }),
        None => no_value(&format!("{name} is not set"), client.why_unset(name)?),
    }
}

fn set(url: &str, name: &str, value: Option<OsString>) -> Outcome {
    let mut client = Client::connect(url)?;
    let value = value.map(OsString::into_vec).map_or_else(read_standard_input, Ok)?;
    client.set(name, &value)?;
    Ok(Finding::AsExpected)
}

/// Reads at most one byte more than a value may have, which is enough for the service to refuse it.
fn read_standard_input() -> Result<Vec<u8>, String> {
    let mut value = Vec::new();
    let read = io::stdin().take(MAX_VALUE as u64 + 1).read_to_end(&mut value);
    read.map(|_| value).map_err(|cause| format!("cannot read standard input: {cause}"))
}

fn wait(url: &str, name: &str, wanted: Option<Vec<u8>>, timeout: Duration) -> Outcome {
    let mut client = Client::connect(url)?;
    if let Some(value) = client.wait(name, wanted.as_deref(), timeout)? {
        return print_value(&value, "\n");
    }
    let goal = wanted.map(|wanted| format!("to '{}' ", printable_bytes(&wanted))).unwrap_or_default();
    client.mask_secrets()?;
    let reason = match client.get(name)? {
        Some(value) => Some(format!("it is '{}'", printable_bytes(&value))),
        None => client.why_unset(name)?,
    };
    no_value(&format!("{name} was not set {goal}within {}", humantime::format_duration(timeout)), reason)
}

fn print_value(value: &[u8], ending: &str) -> Outcome {
    outcome::print_bytes(|output| {
        output.write_all(value).and_then(|()| output.write_all(ending.as_bytes()))
    })?;
    Ok(Finding::AsExpected)
}

fn no_value(message: &str, reason: Option<String>) -> Outcome {
    let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
    writeln!(streams::stderr(), "{message}{reason}")?;
    Ok(Finding::NotAsExpected)
}

fn list(url: &str, showing: &Showing) -> Outcome {
    let variables = Client::connect(url)?.list(&showing.pattern)?;
    outcome::print_bytes(|output| match showing.format {
        Format::Text => variables.iter().try_for_each(|(name, value)| write_text(output, name, Some(value))),
        Format::Json => {
            let pairs = variables.iter().map(|(name, value)| (name, String::from_utf8_lossy(value)));
            writeln!(output, "{:#}", serde_json::Value::from_iter(pairs))
        }
    })?;
    Ok(Finding::AsExpected)
}

fn watch(url: &str, showing: &Showing) -> Outcome {
    let mut watch = Client::connect(url)?.watch(&showing.pattern)?;
    let mut ending = None;
    outcome::print_bytes(|output| {
        while let Ok((name, value)) = watch.next_write().map_err(|cause| ending = Some(cause)) {
            match showing.format {
                Format::Text => write_text(output, &name, value.as_deref())?,
                Format::Json => writeln!(
                    output,
                    "{}",
                    json!({"name": name, "value": value.as_deref().map(String::from_utf8_lossy)})
                )?,
            }
            output.flush()?;
        }
        Ok(())
    })?;
    match ending {
        // The token still works, so it was not the end of the case that closed the connection.
        Some(client::Error::Closed) if Client::connect(url).is_ok() => {
            Err("the writes came faster than they were printed, and later ones are missing".into())
        }
        None | Some(client::Error::Closed) => Ok(Finding::AsExpected),
        Some(cause) => Err(cause.into()),
    }
}

fn write_text(output: &mut dyn Write, name: &str, value: Option<&[u8]>) -> io::Result<()> {
    let name = printable_bytes(name.as_bytes());
    match value {
        Some(value) => writeln!(output, "{name} = {}", printable_bytes(value)),
        None => writeln!(output, "{name} was deleted"),
    }
}

fn serve(listen: &str, trace: Option<&Path>) -> Outcome {
    let listener =
        TcpListener::bind(listen).map_err(|cause| format!("cannot listen on {listen}: {cause}"))?;
    let create = |path: &Path| {
        File::create_new(path).map_err(|cause| format!("cannot create {}: {cause}", path.display()))
    };
    let store = Store::new(Options {
        trace: trace.map(create).transpose()?,
        on_trace_error: Box::new(|cause| {
            drop(writeln!(io::stderr(), "error: cannot write the trace: {cause}"))
        }),
        ..Options::default()
    });
    let server = Server::start(store.clone(), listener)?;
    let (url, kits) = (server.url(&store.root()), Kits::unpack()?);
    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        outcome::print(|output| writeln!(output, "{url}"))?;
        // The service keeps running even if the instructions cannot be printed.
        let _ = io::stderr().write_all(advice(&url, &kits)?.as_bytes());
        Ok(Finding::Signalled(tokio::select! {
            _ = interrupt.recv() => libc::SIGINT,
            _ = terminate.recv() => libc::SIGTERM,
        }))
    })
}

fn advice(url: &str, kits: &Kits) -> Result<String, shlex::QuoteError> {
    let settings = [
        ("COMMANDER_VARS", url.into()),
        ("COMMANDER_SHELL_KIT", kits.shell().into_os_string()),
        ("PYTHONPATH", kits.python_path(std::env::var_os("PYTHONPATH"))),
    ];
    let mut advice =
        String::from("Serving until Ctrl-C. To try a driver, paste this into another terminal:\n");
    for (name, value) in settings {
        advice += &format!("export {name}={}\n", shlex::try_quote(&value.to_string_lossy())?);
    }
    Ok(advice)
}
