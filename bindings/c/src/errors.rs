//! Checking what C hands over, and reporting failures, so that no panic reaches it.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Why a call failed.
pub(crate) struct Failure(String);

impl<T: Display> From<T> for Failure {
    fn from(reason: T) -> Failure {
        Failure(reason.to_string())
    }
}

/// `text` for C, in which a zero would end it.
pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// The result of `work`. If it fails or panics, its message is kept for `uttt_last_error`.
pub(crate) fn attempt<T>(work: impl FnOnce() -> Result<T, Failure>) -> Option<T> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| {
        let message = cause.downcast_ref::<String>().map(String::as_str).or(cause.downcast_ref().copied());
        Err(format!("a fault in uttt itself: {}", message.unwrap_or("it has no message")).into())
    });
    // A thread that is ending has no place for the message.
    outcome.map_err(|Failure(reason)| LAST_ERROR.try_with(|last| last.replace(c_text(&reason)))).ok()
}

/// The argument of this `name`, unless it is null.
pub(crate) fn given<T>(argument: Option<T>, name: &str) -> Result<T, Failure> {
    argument.ok_or_else(|| format!("`{name}` is NULL").into())
}

/// The text at `start`, unless that is null. It must end with a zero, and outlive the result.
pub(crate) unsafe fn text<'a>(start: *const c_char) -> Result<Option<&'a str>, Failure> {
    // Safety: the caller has promised it.
    let text = (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_str());
    text.transpose().map_err(|_| "text must be UTF-8".into())
}

/// Why this thread's last failed call failed, or "" if none has. The text lasts until its next failure.
#[unsafe(no_mangle)]
pub extern "C" fn uttt_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_message() {
        assert_eq!(attempt::<()>(|| panic!("a broken promise")), None);
        let message = unsafe { CStr::from_ptr(uttt_last_error()) };
        assert_eq!(message, c"a fault in uttt itself: a broken promise");
    }
}
