//! Views as host slices.
//!
//! A mapping is a host copy. OpenCL's own maps would make it undefined for a kernel to use the rest
//! of the buffer meanwhile, which split views allow, and would stay open if a guard were forgotten.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crate::{Element, Result, Stream, View, ViewMut};

/// The elements of a view as a slice, from [`Stream::map`].
#[derive(Debug)]
pub struct Mapping<'a, T> {
    elements: Vec<T>,
    view: PhantomData<&'a [T]>,
}

/// The elements of a view as a mutable slice, from [`Stream::map_mut`].
///
/// Changes reach the device on [`unmap`](Self::unmap) or on drop. If the mapping is forgotten, the
/// view keeps its old elements.
///
/// ```
/// # let stream = cuport::Device::open("reference")?.stream()?;
/// let mut buffer = stream.upload(&[9, 3, 1, 2])?;
/// stream.map_mut(buffer.view_mut(1..)?)?.sort();
/// assert_eq!(*stream.map(buffer.view(..)?)?, [9, 1, 2, 3]);
/// # cuport::Result::<()>::Ok(())
/// ```
pub struct MappingMut<'a, T: Element> {
    elements: Vec<T>,
    stream: &'a Stream,
    /// Taken when the elements are written back.
    view: Option<ViewMut<'a, T>>,
}

impl Stream {
    /// Lets the host read a view. This is a synchronising call.
    pub fn map<'a, T: Element>(&'a self, view: View<'a, T>) -> Result<Mapping<'a, T>> {
        Ok(Mapping { elements: self.download(view)?, view: PhantomData })
    }

    /// Lets the host read and write a view. This is a synchronising call.
    pub fn map_mut<'a, T: Element>(&'a self, view: ViewMut<'a, T>) -> Result<MappingMut<'a, T>> {
        Ok(MappingMut { elements: self.download(&view)?, stream: self, view: Some(view) })
    }
}

impl<T: Element> MappingMut<'_, T> {
    /// Writes the elements back. Dropping does the same, but can only print an error.
    pub fn unmap(mut self) -> Result<()> {
        self.write_back()
    }

    fn write_back(&mut self) -> Result<()> {
        self.view.take().map_or(Ok(()), |view| self.stream.write(view, &self.elements))
    }
}

impl<T: Element> Drop for MappingMut<'_, T> {
    fn drop(&mut self) {
        if let Err(error) = self.write_back() {
            eprintln!("cuport: the changes to a mapping are lost: {error}");
        }
    }
}

impl<T> Deref for Mapping<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.elements
    }
}

impl<T: Element> Deref for MappingMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.elements
    }
}

impl<T: Element> DerefMut for MappingMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.elements
    }
}

impl<T: Element + fmt::Debug> fmt::Debug for MappingMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MappingMut").field("elements", &self.elements).finish_non_exhaustive()
    }
}
