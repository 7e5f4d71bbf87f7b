//! Handles can go to other threads and into `catch_unwind`, whatever locks they hold.

use std::panic::{RefUnwindSafe, UnwindSafe};

use hip_libs::blas::Blas;
use hip_libs::blas::linear::Linear;
use hip_libs::collectives::Communicator;
use hip_libs::fft::{Fft, RealFft};
use hip_libs::hip_safe::{
    Buffer, DynamicKernel, Event, Finished, Graph, ManagedBuffer, Module, PinnedBuffer,
    PitchedBuffer, Stream, Transfer, TransferError, View,
};
use hip_libs::rand::Generator;

fn holds<T: Send + Sync + UnwindSafe + RefUnwindSafe>() {}

#[test]
fn handles_are_send_sync_and_unwind_safe() {
    holds::<(Stream, Event, Finished, Graph, Module, DynamicKernel)>();
    holds::<(Buffer<u8>, View<'_, u8>, PitchedBuffer<u8>)>();
    holds::<(ManagedBuffer<u8>, PinnedBuffer<u8>)>();
    holds::<(Transfer<'_, u8>, TransferError<u8>)>();
    holds::<(Blas, Communicator, Fft<f32>, RealFft<f32>)>();
    holds::<(Linear, Generator)>();
}
