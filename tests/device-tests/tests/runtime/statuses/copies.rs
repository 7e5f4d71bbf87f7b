use std::ptr::null_mut as null;

use hip_sys::*;

use super::bench::BYTES;
use super::{INVALID_DEVICE, INVALID_VALUE, SUCCESS};

named! { hipError_t: BAD_DIRECTION = hipErrorInvalidMemcpyDirection, BAD_PITCH = hipErrorInvalidPitchValue }

const ANY: hipMemcpyKind = hipMemcpyKind::hipMemcpyDefault;
const UNKNOWN: hipMemcpyKind = hipMemcpyKind(99);

rows! { it;
    copy_to_null: hipMemcpy(null(), it.pinned, 8, ANY) => INVALID_VALUE;
    copy_from_null: hipMemcpy(it.device, null(), 8, ANY) => INVALID_VALUE;
    copy_too_much: hipMemcpy(it.device, it.pinned, 2 * BYTES, ANY) => INVALID_VALUE;
    copy_nothing: hipMemcpy(null(), null(), 0, ANY) => SUCCESS;

    async_to_null: hipMemcpyAsync(null(), it.pinned, 8, ANY, it.stream) => INVALID_VALUE;
    async_from_null: hipMemcpyAsync(it.device, null(), 8, ANY, it.stream) => INVALID_VALUE;
    async_too_much: hipMemcpyAsync(it.device, it.pinned, 2 * BYTES, ANY, it.stream) => INVALID_VALUE;
    async_nothing: hipMemcpyAsync(null(), null(), 0, ANY, it.stream) => SUCCESS;

    upload_to_null: hipMemcpyHtoD(null(), it.pageable, 8) => INVALID_VALUE;
    upload_from_null: hipMemcpyHtoD(it.device, null(), 8) => INVALID_VALUE;
    upload_too_much: hipMemcpyHtoD(it.device, it.pageable, 2 * BYTES) => INVALID_VALUE;
    upload_nothing: hipMemcpyHtoD(null(), null(), 0) => SUCCESS;

    async_upload_to_null: hipMemcpyHtoDAsync(null(), it.pageable, 8, it.stream) => INVALID_VALUE;
    async_upload_from_null: hipMemcpyHtoDAsync(it.device, null(), 8, it.stream) => INVALID_VALUE;
    async_upload_too_much: hipMemcpyHtoDAsync(it.device, it.pageable, 2 * BYTES, it.stream) => INVALID_VALUE;
    async_upload_nothing: hipMemcpyHtoDAsync(null(), null(), 0, it.stream) => SUCCESS;

    download_to_null: hipMemcpyDtoH(null(), it.device, 8) => INVALID_VALUE;
    download_from_null: hipMemcpyDtoH(it.pageable, null(), 8) => INVALID_VALUE;
    download_too_much: hipMemcpyDtoH(it.pageable, it.device, 2 * BYTES) => INVALID_VALUE;
    download_nothing: hipMemcpyDtoH(null(), null(), 0) => SUCCESS;

    async_download_to_null: hipMemcpyDtoHAsync(null(), it.device, 8, it.stream) => INVALID_VALUE;
    async_download_from_null: hipMemcpyDtoHAsync(it.pageable, null(), 8, it.stream) => INVALID_VALUE;
    async_download_too_much: hipMemcpyDtoHAsync(it.pageable, it.device, 2 * BYTES, it.stream) => INVALID_VALUE;
    async_download_nothing: hipMemcpyDtoHAsync(null(), null(), 0, it.stream) => SUCCESS;

    inner_to_null: hipMemcpyDtoD(null(), it.other_device, 8) => INVALID_VALUE;
    inner_from_null: hipMemcpyDtoD(it.device, null(), 8) => INVALID_VALUE;
    inner_too_much: hipMemcpyDtoD(it.device, it.other_device, 2 * BYTES) => INVALID_VALUE;
    inner_nothing: hipMemcpyDtoD(null(), null(), 0) => SUCCESS;

    async_inner_to_null: hipMemcpyDtoDAsync(null(), it.other_device, 8, it.stream) => INVALID_VALUE;
    async_inner_from_null: hipMemcpyDtoDAsync(it.device, null(), 8, it.stream) => INVALID_VALUE;
    async_inner_too_much: hipMemcpyDtoDAsync(it.device, it.other_device, 2 * BYTES, it.stream) => INVALID_VALUE;
    async_inner_nothing: hipMemcpyDtoDAsync(null(), null(), 0, it.stream) => SUCCESS;

    unknown_direction: hipMemcpy(it.device, it.pinned, 8, UNKNOWN) => BAD_DIRECTION;
    async_unknown_direction: hipMemcpyAsync(it.device, it.pinned, 8, UNKNOWN, it.stream) => BAD_DIRECTION;
    async_nothing_in_an_unknown_direction: hipMemcpyAsync(it.device, it.pinned, 0, UNKNOWN, it.stream) => BAD_DIRECTION;
    direction_without_kernels: hipMemcpy(it.device, it.other_device, 8, hipMemcpyKind(1024)) => SUCCESS;
    upload_to_pageable: hipMemcpyHtoD(it.pageable.byte_add(8), it.pageable, 8) => INVALID_VALUE;
    download_from_pageable: hipMemcpyDtoH(it.pageable.byte_add(8), it.pageable, 8) => INVALID_VALUE;
    inner_between_pageable: hipMemcpyDtoD(it.pageable.byte_add(8), it.pageable, 8) => INVALID_VALUE;

    rows_to_null: hipMemcpy2DAsync(null(), 64, it.device, 64, 64, 2, ANY, it.stream) => INVALID_VALUE;
    rows_from_null: hipMemcpy2DAsync(it.device, 64, null(), 64, 64, 2, ANY, it.stream) => INVALID_VALUE;
    rows_wider_than_target: hipMemcpy2DAsync(it.device, 63, it.other_device, 64, 64, 2, ANY, it.stream) => BAD_PITCH;
    rows_wider_than_source: hipMemcpy2DAsync(it.device, 64, it.other_device, 63, 64, 2, ANY, it.stream) => BAD_PITCH;
    rows_huge_target_pitch: hipMemcpy2DAsync(it.device, 1 << 31, it.other_device, 64, 64, 2, ANY, it.stream) => INVALID_VALUE;
    rows_huge_source_pitch: hipMemcpy2DAsync(it.device, 64, it.other_device, 1 << 31, 64, 2, ANY, it.stream) => INVALID_VALUE;
    rows_unknown_direction: hipMemcpy2DAsync(it.device, 64, it.other_device, 64, 64, 2, UNKNOWN, it.stream) => BAD_DIRECTION;
    rows_without_width: hipMemcpy2DAsync(it.device, 64, it.other_device, 64, 0, 2, ANY, it.stream) => SUCCESS;
    rows_without_height: hipMemcpy2DAsync(it.device, 64, it.other_device, 64, 64, 0, ANY, it.stream) => SUCCESS;

    peer_to_null: hipMemcpyPeerAsync(null(), 0, it.device, 0, 8, it.stream) => INVALID_VALUE;
    peer_from_null: hipMemcpyPeerAsync(it.device, 0, null(), 0, 8, it.stream) => INVALID_VALUE;
    peer_too_much: hipMemcpyPeerAsync(it.device, 0, it.other_device, 0, 2 * BYTES, it.stream) => INVALID_VALUE;
    peer_to_absent: hipMemcpyPeerAsync(it.device, it.device_count, it.other_device, 0, 8, it.stream) => INVALID_DEVICE;
    peer_from_absent: hipMemcpyPeerAsync(it.device, 0, it.other_device, it.device_count, 8, it.stream) => INVALID_DEVICE;

    fill_null: hipMemset(null(), 0, 8) => INVALID_VALUE;
    fill_pageable: hipMemset(it.pageable, 0, 8) => INVALID_VALUE;
    fill_too_much: hipMemset(it.device, 0, BYTES + 1) => INVALID_VALUE;
    fill_nothing: hipMemset(null(), 0, 0) => SUCCESS;
    async_fill_null: hipMemsetAsync(null(), 0, 8, it.stream) => INVALID_VALUE;
    async_fill_pageable: hipMemsetAsync(it.pageable, 0, 8, it.stream) => INVALID_VALUE;
    async_fill_too_much: hipMemsetAsync(it.device, 0, BYTES + 1, it.stream) => INVALID_VALUE;
    async_fill_nothing: hipMemsetAsync(null(), 0, 0, it.stream) => SUCCESS;
}
