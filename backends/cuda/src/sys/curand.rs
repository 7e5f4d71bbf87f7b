//! Random numbers, from `curand.h`.

use rocrand_sys::rocrand_status;

use super::cuda::CUstream;
use super::declare::declare;

declare! {
    handles {
        curandGenerator_t = curandGenerator_st;
    }
    enums {
        curandStatus_t {
            CURAND_STATUS_ALLOCATION_FAILED = 102,
            CURAND_STATUS_OUT_OF_RANGE = 104,
            CURAND_STATUS_LENGTH_NOT_MULTIPLE = 105,
            CURAND_STATUS_LAUNCH_FAILURE = 201,
        }
        curandRngType_t {
            CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161,
        }
    }
    constants {}
    structs {}
    functions Functions, curandStatus_t, rocrand_status, from_curand {
        fn curandCreateGenerator(generator: *mut curandGenerator_t, kind: curandRngType_t);
        fn curandDestroyGenerator(generator: curandGenerator_t);
        fn curandSetStream(generator: curandGenerator_t, stream: CUstream);
        fn curandSetPseudoRandomGeneratorSeed(generator: curandGenerator_t, seed: u64);
        fn curandSetGeneratorOffset(generator: curandGenerator_t, offset: u64);
        fn curandGenerateSeeds(generator: curandGenerator_t);
        fn curandGenerateUniform(generator: curandGenerator_t, values: *mut f32, len: usize);
        fn curandGenerateUniformDouble(generator: curandGenerator_t, values: *mut f64, len: usize);
        fn curandGenerateNormal(generator: curandGenerator_t, values: *mut f32, len: usize,
            mean: f32, deviation: f32);
        fn curandGenerateNormalDouble(generator: curandGenerator_t, values: *mut f64, len: usize,
            mean: f64, deviation: f64);
    }
}

fn from_curand(code: u32) -> rocrand_status {
    match curandStatus_t(code) {
        CURAND_STATUS_ALLOCATION_FAILED => rocrand_status::ROCRAND_STATUS_ALLOCATION_FAILED,
        CURAND_STATUS_OUT_OF_RANGE => rocrand_status::ROCRAND_STATUS_OUT_OF_RANGE,
        CURAND_STATUS_LENGTH_NOT_MULTIPLE => rocrand_status::ROCRAND_STATUS_LENGTH_NOT_MULTIPLE,
        CURAND_STATUS_LAUNCH_FAILURE => rocrand_status::ROCRAND_STATUS_LAUNCH_FAILURE,
        _ => rocrand_status::ROCRAND_STATUS_INTERNAL_ERROR,
    }
}
