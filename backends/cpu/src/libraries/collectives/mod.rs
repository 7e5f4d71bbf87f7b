//! RCCL's calls, among the devices of one process. Communicators do not block, as hip-libs asks.
#![allow(non_snake_case)]

mod exchange;
mod world;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};

use hip_backend_common::arguments::{require_or, store_or};
use hip_backend_common::call::failure_of;
use hip_backend_common::handles::{self, Handles};
use hip_sys::backend::Replacement;
use hip_sys::hipStream_t;
use parking_lot::Mutex;
use rccl_sys::{ncclComm_t, ncclConfig_t, ncclDataType_t, ncclRedOp_t, ncclResult_t, ncclUniqueId};

use self::exchange::{Exchange, Pattern, Shape};
use self::world::Rank;
use super::memory::{self, Memory};

type Status<T = ()> = Result<T, ncclResult_t>;
type Address = *mut c_void;

const INVALID: ncclResult_t = ncclResult_t::ncclInvalidArgument;

// SAFETY: each function keeps the contract of RCCL's of its name, or refuses.
pub(super) static REPLACEMENT: Replacement = unsafe {
    Replacement::new(
        "rccl",
        rccl_sys::symbols![
            ncclAllGather,
            ncclAllReduce,
            ncclBroadcast,
            ncclCommAbort,
            ncclCommFinalize,
            ncclCommGetAsyncError,
            ncclCommInitRankConfig,
            ncclGetLastError,
            ncclGetUniqueId,
            ncclGroupEnd,
            ncclGroupStart,
            ncclRecv,
            ncclReduceScatter,
            ncclSend,
        ],
        || Ok("copies among the devices of this process".to_owned()),
    )
};

static RANKS: Handles<Rank, ncclResult_t> = Handles::new(INVALID);
/// Tells this process's ids from those of others.
static PROCESS: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(std::process::id()));

static LAST_REASON: Mutex<&CStr> = Mutex::new(c"");

thread_local! {
    /// How many groups are open, and their calls by stream.
    static GROUP: RefCell<(usize, BTreeMap<usize, Vec<Exchange>>)> = RefCell::default();
}

/// Leaves the reason for `ncclGetLastError`.
fn misuse(reason: &'static CStr) -> ncclResult_t {
    *LAST_REASON.lock() = reason;
    ncclResult_t::ncclInvalidUsage
}

fn call(body: impl FnOnce() -> Status) -> ncclResult_t {
    failure_of(body, ncclResult_t::ncclInternalError).unwrap_or(ncclResult_t::ncclSuccess)
}

/// # Safety
/// `place` is null or may be written.
unsafe fn store<T>(place: *mut T, value: impl FnOnce() -> Status<T>) -> ncclResult_t {
    // SAFETY: the caller's promise.
    call(|| unsafe { store_or(place, INVALID, value) })
}

unsafe extern "C" fn ncclGetUniqueId(id: *mut ncclUniqueId) -> ncclResult_t {
    let mut words = [0; 16];
    words[..2].copy_from_slice(&[*PROCESS, handles::reserve() as u64]);
    // SAFETY: the caller passes a place for the result.
    unsafe {
        store(id, || {
            Ok(ncclUniqueId {
                internal: bytemuck::cast(words),
            })
        })
    }
}

unsafe extern "C" fn ncclCommInitRankConfig(
    comm: *mut ncclComm_t,
    size: c_int,
    id: ncclUniqueId,
    rank: c_int,
    config: *mut ncclConfig_t,
) -> ncclResult_t {
    let [process, key, ..]: [u64; 16] = bytemuck::cast(id.internal);
    // SAFETY: the caller passes null or a configuration.
    if config.is_null() || unsafe { (*config).blocking } != 0 {
        return misuse(c"the CPU device has only communicators that do not block");
    }
    if process != *PROCESS {
        return misuse(
            c"the CPU device joins only ranks of one process, and this id is from another",
        );
    }
    let join = || Rank::join(key, number(rank, size.max(0) as usize)?, size as usize);
    // SAFETY: the caller passes a place for the result.
    unsafe { store(comm, || join().map(|rank| RANKS.insert(Arc::new(rank)))) }
}

unsafe extern "C" fn ncclCommGetAsyncError(
    comm: ncclComm_t,
    error: *mut ncclResult_t,
) -> ncclResult_t {
    // SAFETY: the caller passes a place for the result.
    unsafe { store(error, || RANKS.get(comm).map(|rank| call(|| rank.status()))) }
}

/// What a rank has posted stays for the others, so there is nothing to flush.
extern "C" fn ncclCommFinalize(comm: ncclComm_t) -> ncclResult_t {
    call(|| RANKS.get(comm).map(drop))
}

extern "C" fn ncclCommAbort(comm: ncclComm_t) -> ncclResult_t {
    call(|| RANKS.remove(comm).map(|rank| rank.abort()))
}

extern "C" fn ncclGetLastError(_: ncclComm_t) -> *mut c_char {
    LAST_REASON.lock().as_ptr().cast_mut()
}

extern "C" fn ncclGroupStart() -> ncclResult_t {
    call(|| {
        GROUP.with_borrow_mut(|(depth, _)| *depth += 1);
        Ok(())
    })
}

extern "C" fn ncclGroupEnd() -> ncclResult_t {
    call(|| {
        let is_open = GROUP.with_borrow(|(depth, _)| *depth > 0);
        require_or(is_open, ncclResult_t::ncclInvalidUsage)?;
        GROUP.with_borrow_mut(|(depth, _)| *depth -= 1);
        submit_unless_grouped()
    })
}

/// A group gives all before it takes any, so the order of its calls cannot deadlock.
fn submit_unless_grouped() -> Status {
    let ready =
        GROUP.with_borrow_mut(|(depth, calls)| (*depth == 0).then(|| std::mem::take(calls)));
    ready
        .into_iter()
        .flatten()
        .try_for_each(|(stream, exchanges)| {
            let work = move || {
                exchanges.iter().for_each(Exchange::give);
                for exchange in &exchanges {
                    exchange.take();
                }
            };
            memory::submit(stream, work).map_err(|_| ncclResult_t::ncclUnhandledCudaError)
        })
}

fn number(rank: c_int, size: usize) -> Status<usize> {
    usize::try_from(rank)
        .ok()
        .filter(|&rank| rank < size)
        .ok_or(INVALID)
}

/// What a call does, and each of its buffers with how many parts of `count` elements it holds.
type Plan = (Pattern, Option<(Address, usize)>, Option<(Address, usize)>);

fn add(
    count: usize,
    element: ncclDataType_t,
    comm: ncclComm_t,
    stream: hipStream_t,
    plan: impl FnOnce(&Rank) -> Status<Plan>,
) -> ncclResult_t {
    call(|| {
        let rank = RANKS.get(comm)?;
        let (pattern, input, output) = plan(&rank)?;
        let bytes = count
            .checked_mul(exchange::element(element)?.0)
            .ok_or(INVALID)?;
        let find = |side: Option<(Address, usize)>, find: fn(Address, usize) -> Option<Memory>| {
            side.map(|(start, parts)| {
                bytes
                    .checked_mul(parts)
                    .and_then(|all| find(start, all))
                    .ok_or(INVALID)
            })
            .transpose()
        };
        let (input, output) = (find(input, Memory::new)?, find(output, Memory::writable)?);
        let exchange = Exchange {
            rank,
            shape: Shape {
                pattern,
                element,
                bytes,
            },
            input,
            output,
        };
        GROUP.with_borrow_mut(|(_, calls)| calls.entry(stream.addr()).or_default().push(exchange));
        submit_unless_grouped()
    })
}

fn reduction(how: ncclRedOp_t) -> Status<ncclRedOp_t> {
    require_or(how.0 <= ncclRedOp_t::ncclAvg.0, INVALID).map(|()| how)
}

extern "C" fn ncclAllReduce(
    from: Address,
    to: Address,
    count: usize,
    element: ncclDataType_t,
    how: ncclRedOp_t,
    comm: ncclComm_t,
    stream: hipStream_t,
) -> ncclResult_t {
    add(count, element, comm, stream, |_| {
        Ok((
            Pattern::AllReduce(reduction(how)?),
            Some((from, 1)),
            Some((to, 1)),
        ))
    })
}

extern "C" fn ncclReduceScatter(
    from: Address,
    to: Address,
    count: usize,
    element: ncclDataType_t,
    how: ncclRedOp_t,
    comm: ncclComm_t,
    stream: hipStream_t,
) -> ncclResult_t {
    add(count, element, comm, stream, |rank| {
        Ok((
            Pattern::ReduceScatter(reduction(how)?),
            Some((from, rank.size())),
            Some((to, 1)),
        ))
    })
}

extern "C" fn ncclAllGather(
    from: Address,
    to: Address,
    count: usize,
    element: ncclDataType_t,
    comm: ncclComm_t,
    stream: hipStream_t,
) -> ncclResult_t {
    add(count, element, comm, stream, |rank| {
        Ok((Pattern::AllGather, Some((from, 1)), Some((to, rank.size()))))
    })
}

extern "C" fn ncclBroadcast(
    from: Address,
    to: Address,
    count: usize,
    element: ncclDataType_t,
    root: c_int,
    comm: ncclComm_t,
    stream: hipStream_t,
) -> ncclResult_t {
    add(count, element, comm, stream, |rank| {
        let root = number(root, rank.size())?;
        Ok((
            Pattern::Broadcast { root },
            (root == rank.number).then_some((from, 1)),
            Some((to, 1)),
        ))
    })
}

extern "C" fn ncclSend(
    start: Address,
    count: usize,
    element: ncclDataType_t,
    peer: c_int,
    comm: ncclComm_t,
    stream: hipStream_t,
) -> ncclResult_t {
    add(count, element, comm, stream, |rank| {
        let (from, to) = (rank.number, number(peer, rank.size())?);
        Ok((Pattern::Transfer { from, to }, Some((start, 1)), None))
    })
}

extern "C" fn ncclRecv(
    start: Address,
    count: usize,
    element: ncclDataType_t,
    peer: c_int,
    comm: ncclComm_t,
    stream: hipStream_t,
) -> ncclResult_t {
    add(count, element, comm, stream, |rank| {
        let (from, to) = (number(peer, rank.size())?, rank.number);
        Ok((Pattern::Transfer { from, to }, None, Some((start, 1))))
    })
}
