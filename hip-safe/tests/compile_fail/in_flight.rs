use hip_safe::{Buffer, ManagedBuffer, PinnedBuffer, Result};

fn free_the_host_side(mut buffer: Buffer<u8>, pinned: PinnedBuffer<u8>) -> Result<()> {
    let transfer = buffer.start_upload(pinned)?;
    drop(pinned);
    transfer.wait().map(drop)
}

fn change_the_host_side(mut buffer: Buffer<u8>, mut pinned: PinnedBuffer<u8>) -> Result<()> {
    let transfer = buffer.start_upload(pinned)?;
    pinned.fill(1);
    transfer.wait().map(drop)
}

fn free_the_device_side(mut buffer: Buffer<u8>, pinned: PinnedBuffer<u8>) -> Result<()> {
    let transfer = buffer.start_upload(pinned)?;
    drop(buffer);
    transfer.wait().map(drop)
}

fn change_the_device_side(mut buffer: Buffer<u8>, pinned: PinnedBuffer<u8>) -> Result<()> {
    let transfer = buffer.start_download(pinned)?;
    buffer.zero()?;
    transfer.wait().map(drop)
}

fn change_managed_memory_that_the_host_reads(mut managed: ManagedBuffer<u8>) -> Result<u8> {
    let values = managed.as_slice()?;
    managed.zero()?;
    Ok(values[0])
}

fn free_under_a_view(buffer: Buffer<u8>) -> Result<Vec<u8>> {
    let view = buffer.slice(1..)?;
    drop(buffer);
    view.to_vec()
}

fn main() {}
