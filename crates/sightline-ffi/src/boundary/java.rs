//! What an Android app lends of its Java side.

use std::ffi::c_void;

use super::{Failure, Result};

/// `void *`: a `JavaVM *` or a `jobject`, as the argument's name says.
#[repr(transparent)]
pub struct Java(*mut c_void);

impl Java {
    fn get(self, name: &str) -> Result<*mut c_void> {
        if self.0.is_null() { Err(Failure::null(name)) } else { Ok(self.0) }
    }
}

pub(crate) fn init_android(java_vm: Java, context: Java) -> Result {
    let pointers = (java_vm.get("java_vm")?, context.get("context")?);
    #[cfg(target_os = "android")]
    {
        // SAFETY: the caller has said that it is the process's virtual machine.
        let java_vm = unsafe { jni::JavaVM::from_raw(pointers.0.cast()) };
        let outcome = java_vm.attach_current_thread_for_scope(|env| {
            // SAFETY: the caller's reference is valid for the call, and a `JObject` doesn't delete it.
            let context = unsafe { jni::objects::JObject::from_raw(env, pointers.1.cast()) };
            sightline_net::Trust::init_android(env, context)
        });
        outcome.map_err(|cause| Failure::bad_argument(format!("can't use `context`: {cause}")))?;
    }
    #[cfg(not(target_os = "android"))]
    let _ = pointers;
    Ok(())
}
