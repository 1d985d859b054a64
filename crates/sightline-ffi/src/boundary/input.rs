//! Reads the caller's memory.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::{ptr, slice};

use bytemuck::{AnyBitPattern, CheckedBitPattern, Zeroable, checked};

use super::{Count, Failure, Result, SizePrefixed, Stride, check_array, check_size};
use crate::status::Status;

/// `const T *`: one value, or the first of an array.
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T: CheckedBitPattern> In<T> {
    pub(crate) fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub(crate) fn read(&self, name: &str) -> Result<T> {
        // SAFETY: a pointer that isn't null leads to a `T`.
        let value = (!self.0.is_null()).then(|| unsafe { read(name, self.0.cast(), size_of::<T>()) });
        value.ok_or_else(|| Failure::null(name))?
    }

    pub(crate) fn sized(&self, name: &str) -> Result<T>
    where
        T: SizePrefixed,
    {
        let size = check_size::<T>(name, In::<u32>(self.0.cast()).read(name)? as usize)?;
        // SAFETY: the caller has said that its struct is this large.
        unsafe { read(name, self.0.cast(), size) }
    }

    /// An array of a type that never grows.
    pub(crate) fn array(&self, name: &str, count: Count) -> Result<impl Iterator<Item = Result<T>>> {
        self.records(name, Stride(size_of::<T>()), count)
    }

    pub(crate) fn records(
        &self,
        name: &str,
        Stride(stride): Stride,
        Count(count): Count,
    ) -> Result<impl Iterator<Item = Result<T>>> {
        check_array(name, self.0.is_null(), count, check_size::<T>(name, stride)?)?;
        // SAFETY: the array has `count` items of `stride` bytes.
        Ok((0..count)
            .map(move |index| unsafe { read(name, self.0.cast::<u8>().add(index * stride), stride) }))
    }
}

impl<T: AnyBitPattern> In<T> {
    pub(crate) fn optional(&self) -> Option<T> {
        // SAFETY: a pointer that isn't null leads to a `T`, which any bits are.
        (!self.0.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }
}

impl In<u8> {
    pub(crate) fn bytes(&self, name: &str, Count(length): Count) -> Result<&[u8]> {
        check_array(name, self.0.is_null(), length, 1)?;
        // SAFETY: the array has `length` bytes, and isn't null since it isn't empty.
        Ok(if length == 0 { &[] } else { unsafe { slice::from_raw_parts(self.0, length) } })
    }
}

/// Reads any version of a `T`. Fields that an older caller lacks are zero. Those that a newer one has must be
/// zero, since this version can't do what they ask.
///
/// # Safety
///
/// `from` leads to `size` readable bytes.
#[inline]
unsafe fn read<T: CheckedBitPattern>(name: &str, from: *const u8, size: usize) -> Result<T> {
    let (mut bits, known) = (T::Bits::zeroed(), size.min(size_of::<T>()));
    // SAFETY: both sides have `known` bytes, `Bits` may hold any, and the rest of the `size` is the caller's.
    let unknown = unsafe {
        ptr::copy_nonoverlapping(from, ptr::from_mut(&mut bits).cast(), known);
        slice::from_raw_parts(from.add(known), size - known)
    };
    if unknown.iter().any(|&byte| byte != 0) {
        let message = format!("`{name}` sets a field that is newer than this version of the library");
        return Err(Failure::new(Status::Unsupported, message));
    }
    if !T::is_valid_bit_pattern(&bits) {
        return Err(Failure::bad_argument(format!("an enum or a bool in `{name}` is out of its range")));
    }
    // SAFETY: `Bits` is laid out as `T`, and has just been found to be one.
    Ok(unsafe { ptr::from_ref(&bits).cast::<T>().read() })
}

/// `const char *`: UTF-8 that ends in a NUL.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Text(*const c_char);

// SAFETY: zero is the null pointer.
unsafe impl Zeroable for Text {}
// SAFETY: any bits are a raw pointer, and the only ones that this crate casts are the caller's own `Text`.
unsafe impl AnyBitPattern for Text {}

impl Text {
    pub(crate) fn read(&self, name: &str) -> Result<&str> {
        self.optional(name)?.ok_or_else(|| Failure::null(name))
    }

    pub(crate) fn optional(&self, name: &str) -> Result<Option<&str>> {
        // SAFETY: a pointer that isn't null leads to a C string.
        let text = (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) });
        let invalid = |cause| Failure::new(Status::InvalidUtf8, format!("`{name}` is not UTF-8: {cause}"));
        text.map(CStr::to_str).transpose().map_err(invalid)
    }
}

/// An enum that is passed by value. C lets it hold any number.
#[repr(transparent)]
pub struct Raw<T>(u32, PhantomData<T>);

impl<T: CheckedBitPattern> Raw<T> {
    pub(crate) fn read(&self, name: &str) -> Result<T> {
        checked::try_cast(self.0)
            .map_err(|_| Failure::bad_argument(format!("`{name}` is {}, which is out of its range", self.0)))
    }
}
