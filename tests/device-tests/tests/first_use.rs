//! The only test of its process, so that it really is the first use.

use std::sync::Barrier;

use hip_safe::Device;

#[test]
fn sixteen_threads_start_at_once() {
    let start = &Barrier::new(16);
    std::thread::scope(|scope| {
        for value in 0..16u32 {
            scope.spawn(move || {
                start.wait();
                let stream = Device::new(0).unwrap().stream().unwrap();
                assert_eq!(
                    stream.upload(&[value; 4]).unwrap().to_vec().unwrap(),
                    [value; 4]
                );
            });
        }
    });
}
