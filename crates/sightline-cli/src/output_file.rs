//! Output files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use crate::failure::Failure;

/// Collects output in a file without a name, so that even a killed run leaves nothing behind.
pub(crate) struct OutputFile {
    draft: File,
    /// As the user wrote it.
    name: PathBuf,
    target: Target,
}

enum Target {
    /// An ordinary file, by its path with links resolved, which a rename replaces.
    File(PathBuf),
    /// A pipe or a device, which must be written to and not replaced.
    Stream,
}

impl OutputFile {
    /// Fails at once if `path` can't be written, and not after the run.
    pub(crate) fn create(path: &Path) -> Result<Self, Failure> {
        if path == Path::new("-") {
            return Err(Failure::Input(
                "- is not an output file; standard output is for the result".to_owned(),
            ));
        }
        let open = || {
            let target = Target::at(path)?;
            let draft = match &target {
                Target::File(path) => tempfile::tempfile_in(folder(path))?,
                Target::Stream => tempfile::tempfile()?,
            };
            Ok(Self { draft, name: path.to_owned(), target })
        };
        open().map_err(|error| Failure::Input(cannot_write(path, &error)))
    }

    /// Whether committing would replace the file at `path`.
    pub(crate) fn replaces(&self, path: &Path) -> bool {
        matches!((&self.target, Target::at(path)), (Target::File(own), Ok(Target::File(other))) if *own == other)
    }

    /// The failure for an `error` in writing this file.
    pub(crate) fn failure(&self, error: &io::Error) -> Failure {
        Failure::Run(cannot_write(&self.name, error))
    }

    /// Puts what was written in place.
    pub(crate) fn commit(mut self) -> Result<(), Failure> {
        match self.publish() {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(self.failure(&error)),
            _ => Ok(()),
        }
    }

    fn publish(&mut self) -> io::Result<()> {
        self.draft.rewind()?;
        let Target::File(path) = &self.target else {
            return io::copy(&mut self.draft, &mut File::options().append(true).open(&self.name)?).map(drop);
        };
        // `create_new` gives the usual permissions, where a temporary file's are private.
        let mut copy = tempfile::Builder::new()
            .prefix(".sightline")
            .make_in(folder(path), |path| File::create_new(path))?;
        if let Ok(old) = fs::metadata(path) {
            copy.as_file().set_permissions(old.permissions())?;
        }
        io::copy(&mut self.draft, copy.as_file_mut())?;
        copy.as_file().sync_all()?;
        copy.persist(path)?;
        Ok(())
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.draft.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.draft.flush()
    }
}

impl Target {
    fn at(path: &Path) -> io::Result<Self> {
        let ends_in_separator = path.to_string_lossy().ends_with(std::path::is_separator);
        match (fs::metadata(path), path.file_name()) {
            // `/dev/stdout` leads to a file when the shell has redirected it.
            (Ok(_), _) if path == Path::new("/dev/stdout") || path.starts_with("/dev/fd") => Ok(Self::Stream),
            (Ok(found), _) if found.is_file() => path.canonicalize().map(Self::File),
            (Ok(found), _) if !found.is_dir() => Ok(Self::Stream),
            (Err(error), _) if error.kind() != io::ErrorKind::NotFound => Err(error),
            (Err(_), Some(name)) if !ends_in_separator => {
                Ok(Self::File(folder(path).canonicalize()?.join(name)))
            }
            _ => Err(io::ErrorKind::IsADirectory.into()),
        }
    }
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn cannot_write(path: &Path, error: &io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}
