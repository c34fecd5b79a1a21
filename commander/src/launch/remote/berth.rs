//! Readies a session for a step on a host, and puts together the script that starts the step.

use super::link::Session;
use super::script::{self, Script};
use super::step::Running;
use super::visit::{Visit, replace};
use crate::launch::shell::{SHELL, SHELL_PREFIX};
use crate::launch::{Program, Request, kits, python};
use std::ffi::{OsStr, OsString};
use std::io::{self, PipeReader};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::rc::Rc;

/// A session in which a step can start.
pub struct Berth {
    pub visit: Rc<Visit>,
    session: Session,
    stderr: PipeReader,
    driver_files: Vec<PathBuf>,
    /// Tells this step's reports and files from all others.
    mark: String,
}

impl Berth {
    /// First copies the driver's files and the case folder.
    pub(super) async fn open(visit: Rc<Visit>, driver_files: &[PathBuf]) -> Result<Self, String> {
        visit.site.copy_drivers(driver_files).await?;
        visit.send_changes().await?;
        let (stderr, far_stderr) = io::pipe().map_err(|cause| format!("cannot start a process: {cause}"))?;
        let session = visit.site.link.open_session(far_stderr.as_fd()).await?;
        Ok(Self { visit, session, stderr, driver_files: driver_files.into(), mark: script::unique() })
    }

    /// The path on the host of one of the step's own files.
    pub(in crate::launch) fn file(&self, ending: &str) -> PathBuf {
        self.visit.site.root.join(format!("steps/{}.{ending}", self.mark))
    }

    /// The request's `dir` is relative to the case folder. `detach` readies it to outlive the connection.
    pub(in crate::launch) fn start(self, request: &Request, detach: bool) -> Result<Running, String> {
        let (mark, visit) = (self.mark.clone(), &self.visit);
        let file = |ending: &str| self.file(ending).into_os_string();
        let mut script = self.surroundings(Script::of(script::STEP).code("surround() {\n"), request)?;
        if let Some(stdin) = &request.stdin {
            script = script.store(visit.translate(OsStr::from_bytes(stdin)).as_bytes(), file("in"))?;
            script = script.code("exec <").word(file("in"))?.code("\n");
        }
        let mut words: Vec<OsString> = vec![
            visit.site.root.clone().into(),
            mark.clone().into(),
            visit.there.clone().into(),
            visit.there.join(visit.translate(request.dir.as_os_str())).into(),
            if detach { "detached" } else { "attached" }.into(),
        ];
        match &request.program {
            Program::Command(command) => words.extend(command.iter().map(|word| self.word(word))),
            Program::Shell(text) => {
                script = script.code("export COMMANDER_NOTE=").word(file("note"))?.code("\n");
                script = script.store([SHELL_PREFIX, text].concat().as_bytes(), file("sh"))?;
                words.extend(SHELL.map(OsString::from).into_iter().chain([file("sh")]));
            }
            Program::Python { script: path, args, interpreter, .. } => {
                script = script.code("export COMMANDER_NOTE=").word(file("note"))?.code("\n");
                words.push(visit.translate(interpreter.as_deref().unwrap_or(python::DEFAULT.as_ref())));
                words.extend([visit.site.kits().join(kits::PYTHON_STARTER).into(), "cold".into()]);
                words.push(self.word(path.as_os_str()));
                words.extend(args.iter().map(|word| visit.translate(word)));
            }
        }
        let script = script.code("}\n").call("supervise", words)?.finish();
        Running::start(self.visit, self.session, self.stderr, &mark, script, request)
            .map_err(|cause| format!("cannot start a process: {cause}"))
    }

    fn surroundings(&self, script: Script, request: &Request) -> Result<Script, String> {
        let site = &self.visit.site;
        let mut script = script.code("export COMMANDER_SHELL_KIT=").word(site.kits().join(kits::SHELL))?;
        for (name, value) in &request.env {
            let value = match name == "COMMANDER_VARS" {
                true => replace(value, site.service_here.as_ref(), site.service_there.as_ref()),
                false => self.visit.translate(value),
            };
            script = script.code(" ").word([name.as_os_str(), &value].join(OsStr::new("=")))?;
        }
        script = script.code("\nexport PYTHONPATH=\"${PYTHONPATH:+$PYTHONPATH:}\"").word(site.kits())?;
        Ok(script.code("\n"))
    }

    fn word(&self, word: &OsStr) -> OsString {
        match self.driver_files.iter().find(|file| file.as_os_str() == word) {
            Some(file) => self.visit.site.copy_of(file).into(),
            None => self.visit.translate(word),
        }
    }
}
