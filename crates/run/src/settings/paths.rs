//! The settings that name files. They are kept absolute, so that a run resumes from any folder.

use std::path::{Path, PathBuf};

use uttt_bot::player::Spec;

use crate::settings::Settings;

/// An empty path stays empty.
fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).as_deref().unwrap_or(path).components().collect()
}

impl Settings {
    pub(super) fn make_paths_absolute(&mut self) {
        for path in self.data.sources.iter_mut().chain([&mut self.selfplay.openings]) {
            *path = absolute(Path::new(path)).display().to_string();
        }
        if let Ok(teacher) = self.data.teacher.parse::<Spec>()
            && let Some(path) = teacher.path().filter(|path| path.is_relative())
        {
            self.data.teacher = teacher.with_path(absolute(path)).to_string();
        }
    }
}
